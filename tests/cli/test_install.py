"""What users get from make install, make deb and make static, outside the checkout."""
import os
import re
import shutil

import pytest
from harness import BUILD, ROOT, TACHO, need
from naming import need_namespaces

pytestmark = pytest.mark.once


def make(box, *arguments, **options):
    """The build is up to date, so ninja only looks."""
    if BUILD != ROOT / "build":
        pytest.skip("make installs from build/")
    return box.run("make", "-C", ROOT, *arguments, **options)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def profile_as_ordinary_user(box, program):
    workload = box.build("inlined", "inlined.c", "-g", "-DMS=100")
    box.drop_root()
    box.program = program
    box.tacho("record", "-g", "--", workload)
    assert re.search(r"\d+\.\d+%.* hot\b", box.tacho("report", "--stdio").stdout)


def test_install_and_uninstall(box):
    need("pkg-config", "g++", "man")
    prefix = box.path / "my tools"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/other").touch()
    make(box, "install", f"PREFIX={prefix}")
    assert files_in(prefix) >= {"bin/tacho", "include/tacho.h", "lib/libtacho.so.0", "share/zsh/site-functions/_tacho",
                                "share/bash-completion/completions/tacho", "share/man/man1/tacho-mem-record.1"}
    box.env.update(PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig", LD_LIBRARY_PATH=f"{prefix}/lib", MANPATH=f"{prefix}/share/man")
    check_examples(box, prefix / "share/doc/tacho/examples")
    assert "tacho_sampler_drain" in box.run("man", "tacho_counters_open").stdout
    make(box, "uninstall", f"PREFIX={prefix}")
    assert files_in(prefix) == {"bin/other"}
    assert "not installed" in make(box, "uninstall", f"PREFIX={prefix}", status=2).stderr
    assert "absolute" in make(box, "uninstall", "PREFIX=here", status=2).stderr


def check_examples(box, examples):
    def build(output, command, how=""):
        box.run("bash", "-c", f'eval "{command} -O2 -Wall -Wextra -Werror -o {output} $(pkg-config {how} --cflags --libs tacho)"')

    for source in examples.glob("*.c"):
        shutil.copy(source, box.path)
    # Names that the library has inside.
    (box.path / "rival.c").write_text("int print, error_new, events_parse, cplus_demangle_v3_callback;\n")
    build("counter", "cc -std=c99 -pedantic count_region.c")
    build("counter++", "g++ -std=c++11 -pedantic -x c++ count_region.c")
    build("sampler", "cc -fno-omit-frame-pointer sample_memory.c")
    build("sampler-static", "cc -static -fno-omit-frame-pointer sample_memory.c rival.c", "--static")
    for counter in "./counter", "./counter++":
        first, second = map(int, re.findall(r"(\d+)  page-faults", box.run(counter).stdout))
        assert first >= 8 > second
    for sampler in "./sampler", "./sampler-static":
        said = box.run(sampler, "own.data").stdout
        assert " samples, 0 lost" in said and "one was in wander" in said
        if "sampling page-faults" in said:
            # A page faults twice if the compiler reads it and then writes it.
            pages = (8 << 20) // os.sysconf("SC_PAGE_SIZE")
            assert re.findall(r"(\d+) in quarter", said) in ([str(pages)] * 4, [str(2 * pages)] * 4)
        assert "wander" in box.tacho("report", "-i", "own.data").stdout


def test_the_package(box):
    need("dpkg-deb", "dpkg-shlibdeps")
    package = box.run(ROOT / "tools/make-deb", BUILD).stdout.split(maxsplit=1)[1].strip()
    assert re.match(r"libc6 \(>= ", box.run("dpkg-deb", "-f", package, "Depends").stdout)
    assert "libpfm4" in box.run("dpkg-deb", "-f", package, "Recommends").stdout
    box.run("dpkg-deb", "-x", package, "root")
    assert {"usr/share/man/man1/tacho.1.gz", "usr/share/zsh/vendor-completions/_tacho"} < files_in(box.path / "root")
    [settings] = box.path.glob("root/usr/lib/*/pkgconfig/tacho.pc")
    assert settings.read_text().startswith("prefix=/usr\nincludedir=${prefix}/include\nlibdir=${prefix}/lib/")
    profile_as_ordinary_user(box, box.path / "root/usr/bin/tacho")


def test_the_static_build_runs_and_says_what_it_lacks(box):
    assert "leaves out libpfm4" in make(box, "static").stdout
    box.program = shutil.copy(BUILD / "static/tacho", box.path / "alone")
    assert "There is no dynamic section" in box.run("readelf", "-d", box.program).stdout
    wanted = box.run("nm", "-uA", BUILD / "libtacho-core.a").stdout
    assert set(re.findall(r"(\w+)\.c\.o: +U (?:dlopen|getpw(?:nam|uid)|getgr(?:nam|gid)|getaddrinfo|iconv)", wanted)) == {"src_base_linkage"}
    assert "static build leaves out" in box.tacho("version").stdout
    assert "libpfm4: [ OFF ]" in box.tacho("version", "--build-options").stdout
    assert "in /etc/passwd" in box.tacho("stat", "-u", "no-such-user", "true", status=1).stderr
    profile_as_ordinary_user(box, box.program)
    box.build("gone", "inlined.c", "-DMS=30")
    box.tacho("record", "--no-symbols", "-N", "./gone")
    (box.path / "gone").unlink()
    box.env["DEBUGINFOD_URLS"] = f"file://{box.path}"
    assert "The static build leaves it out" in box.tacho("report").stderr


def test_under_the_name_perf(box):
    perf = shutil.copy(TACHO, box.path / "perf")
    for spelling in "--version", "-v", "version":
        assert re.fullmatch(r"perf version 7\.2\.0-tacho-[\d.]+\n", box.run(perf, spelling).stdout)
    assert re.search(r"^ +dwarf: \[ on  \]", box.run(perf, "version", "--build-options").stdout, re.M)
    assert box.tacho("--version").stdout.startswith("tacho version ")
    profile_as_ordinary_user(box, perf)


def test_the_manual_has_every_command_and_option(box):
    need("groff")
    box.run(ROOT / "tools/manual-pages", TACHO, "man")
    pages = [page for page in box.path.glob("man/*/*") if not page.read_text().startswith(".so")]
    assert box.run("groff", "-man", "-ww", "-z", "-Tutf8", *pages).stderr == ""
    commands = re.findall(r"^  ([a-z0-9-]+)  +[A-Z]", box.tacho("--help").stdout, re.M)
    for command in [*commands, "mem record", "mem report", "stat report"]:
        page = box.run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=300n", f"man/man1/tacho-{command.replace(' ', '-')}.1").stdout
        options = re.findall(r"^  (?:-., |    )(--[\w-]+)", box.tacho(*command.split(), "--help").stdout, re.M)
        assert options and all(re.search(rf"^ +(-., )?{option}\b", page, re.M) for option in options), command
    rendered = box.run("groff", "-man", "-Tutf8", "-P-cbou", *pages).stdout
    assert "\N{HYPHEN}\n" not in rendered
    assert not re.search(r"<img|flame\.png|The page \(tacho-flame", rendered), "a picture left a trace"
    for page in pages:
        headings = re.findall(r"^\.SH (.*)", page.read_text(), re.M)
        assert len(headings) == len(set(headings)), page.name
        for name, section in re.findall(r"\\fB((?:lib)?tacho[\w\\-]*)\\fR\((\d)\)", page.read_text()):
            assert (box.path / f"man/man{section}/{name}.{section}".replace("\\", "")).exists(), page.name
    assert "'nothing' is not a command" in box.tacho("--manual", "nothing", status=1).stderr


def test_the_static_build_finds_a_user_in_etc_passwd(box):
    need_namespaces(box)
    make(box, "static")
    user = 2000000000 + os.getpid()
    (box.path / "passwd").write_text(f"made-up:x:{user}:{user}::/:/bin/false\n")
    spinner = box.start("sh", "-c", "while :; do :; done", user=user, cwd="/")
    box.prefix = ["unshare", "-m", "sh", "-c", 'mount --bind passwd /etc/passwd && exec "$@"', "sh"]
    box.program = BUILD / "static/tacho"
    said = box.tacho("stat", "-u", "made-up", "--per-thread", "-x,", "-e", "task-clock", "sleep", "0.3").stderr
    [(thread, milliseconds)] = re.findall(r"(?m)^(sh-\d+),([\d.]+),", said)
    assert thread == f"sh-{spinner.pid}" and float(milliseconds) > 0
