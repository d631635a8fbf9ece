"""The modes of `probe` that write nothing. tests/guest/test_probe_system.py has those that do."""
import re

import pytest
from harness import need, need_root
from tracing import mount_tracefs

OPTIMISATION = pytest.mark.parametrize("level", ["-O0", "-O2"])


def show(box, mode, *words, program="./orders", status=0):
    assert mode in ("-D", "-F", "-L", "-V")
    done = box.tacho("probe", "-x", program, mode, *words, status=status)
    return done.stderr if status else done.stdout


@OPTIMISATION
def test_definitions_are_perfs(box, perf, level):
    mount_tracefs(box)  # where perf learns that the kernel has hexadecimal types
    box.build("orders", "orders.c", "-g", level)
    for probe in ("place", "place%return $retval", "shop:placed=place n=%si:s32", "twice number",
                  "place order count why:string order->id order->name:string order->packing.low n=count:u",
                  "place order->next->sizes[2]", "place $params"):
        theirs = box.run(*box.prefix, perf, "probe", "-x", "./orders", "-D", probe).stdout
        assert set(show(box, "-D", probe).splitlines()) == set(theirs.splitlines()), probe


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("form", ["-gdwarf-4", "-gdwarf-5", "-gsplit-dwarf"])
def test_functions_lines_and_variables(box, compiler, form):
    box.build("orders", "orders.c", "-g", form, "-O0", compiler=compiler)
    assert {"main", "place", "twice"} <= set(show(box, "-F").split())
    assert show(box, "-F", "(pl* | tw*) & !*ice").split() == ["place"]
    lines = show(box, "-L", "place").splitlines()
    assert re.fullmatch(r"<place@/.*/orders.c:0>", lines[0])
    assert re.fullmatch(r" +2 +long sum = order->id;", lines[3]) and not lines[4].strip()
    assert "main" not in "".join(lines[1:]) and "return sum" in "".join(lines)
    assert [line.split()[0] for line in show(box, "-L", "place:4+2").splitlines()[1:]] == ["4", "5"]
    assert [line.split()[0] for line in show(box, "-L", "orders.c:32-33").splitlines()[1:]] == ["32", "33"]

    def names(*words):
        return set(re.findall(r"^\t\t.*\t(\w+)$", show(box, "-V", *words), re.M))

    assert names("place:5") == names("orders.c:33") == {"order", "count", "why", "sum", "i"}
    assert names("place:6", "--externs", "--filter", "[ips]*") == {"sum", "placed", "sink"}
    assert "\t\tstruct order*\torder\n" in show(box, "-V", "place")


def test_the_lines_of_an_inlined_function_end_before_its_callers(box):
    box.build("orders", "orders.c", "-g")
    lines = show(box, "-L", "twice")
    assert "sink = number" in lines and "sum" not in lines


def test_a_separate_debug_file_and_cxx(box):
    (box.path / "cart.cc").write_text("""namespace shop { struct Base { long a, total; };
struct Cart : Base { __attribute__((noinline)) void add(int price) { total += price; } }; }
int main(int count, char **) { shop::Cart cart{}; cart.add(count); return cart.total; }""")
    box.build("cart", "cart.cc", "-g", "-O1", compiler="g++")
    box.run("objcopy", "--only-keep-debug", "cart", "cart.debug")
    box.run("objcopy", "--strip-all", "--add-gnu-debuglink=cart.debug", "cart")
    assert re.fullmatch(r"p:probe_cart/shop_Cart_add \S+ total=\+8\(%(di|x0)\):s64 price=%(si|x1):s32\n",
                        show(box, "-D", "shop::Cart::add this->total price", program="./cart"))


def test_a_kernels_debug_file(box):
    box.build("vmlinux", "orders.c", "-g", "-Wl,--defsym,_text=main")
    addresses = {name: int(value, 16) for value, name in re.findall(r"(\w+) \w (\w+)", box.run("nm", "vmlinux").stdout)}
    place, placed = (addresses[name] - addresses["_text"] for name in ("place", "placed"))
    assert box.tacho("probe", "-k", "./vmlinux", "-D", "place placed").stdout == \
        f"p:probe/place _text+{place % 2**64} placed=@_text{placed:+}:s32\n"


def test_lines_for_the_boot_configuration(box):
    box.build("vmlinux", "orders.c", "-g", "-O0", "-Wl,--defsym,_text=place")
    shown = box.tacho("probe", "-k", "./vmlinux", "--cache", "--bootconfig", "-D", "place n=%si", "-D", "place%return $retval").stdout
    assert shown.splitlines() == ["ftrace.event.kprobes.place.probes = '_text+0 n=%si'",
                                  "ftrace.event.kprobes.place__return.probes = '_text+0%return $retval'"]


def test_the_kernels_names_are_demangled_by_choice(box):
    (box.path / "kernel.cc").write_text("void tick(int) {} int main() {}")
    box.build("vmlinux", "kernel.cc", "-Wl,--defsym,_text=main", compiler="g++")
    assert "_Z4ticki" in box.tacho("probe", "-k", "./vmlinux", "--no-demangle-kernel", "-F", "*tick*").stdout
    assert box.tacho("probe", "-k", "./vmlinux", "--no-demangle", "--demangle-kernel", "-F", "*tick*").stdout.startswith("tick")


@OPTIMISATION
def test_ranges_of_variables_are_perfs(box, perf, level):
    def offsets(text):
        found = re.findall(r"\[VAL\]\t.*\t(\w+)\t@<place\+\[(.*)\]>", text)
        return {name: {at for span in spans.split(",") for at in range(*map(int, span.split("-")))} for name, spans in found}

    box.build("orders", "orders.c", "-g", level)
    ours = offsets(show(box, "-V", "place:6", "--range"))
    theirs = offsets(box.run(perf, "probe", "-x", "./orders", "-V", "place:6", "--range").stdout)
    assert {"sum", "why"} <= ours.keys() and ours.items() <= theirs.items()


def test_debug_information_under_another_root(box):
    box.build("orders", "orders.c", "-g", "-O0")
    expected = show(box, "-D", "place:5 count")
    box.run("install", "-D", "orders", f"root{box.path.resolve()}/orders")
    box.run("strip", "orders")
    show(box, "-D", "place:5 count", status=1)
    assert show(box, "-D", "place:5 count", "--symfs", "root") == expected


def test_a_program_in_another_mount_namespace(box):
    need_root()
    box.build("orders", "orders.c")
    inside = box.start("unshare", "-m", "sh", "-c", "mount -t tmpfs none home; cp orders home/app; ln -s $PWD/home/app home/link; echo; read _",
                       stdin=-1, stdout=-1)
    inside.stdout.readline()
    home = box.path.resolve() / "home"
    offset = show(box, "-D", "place").rpartition(":")[2]
    assert show(box, "-D", "place", "--target-ns", inside.pid, program=home / "link") == \
        f"p:probe_app/place /proc/{inside.pid}/root{home}/app:{offset}"


def test_a_pattern_chooses_lines(box):
    box.build("orders", "orders.c", "-g", "-O0")
    numbers = re.findall(r"(?m)^ +(\d+) +.*sum", show(box, "-L", "place"))
    expected = [show(box, "-D", f"place:{number} count").split(maxsplit=1)[1] for number in numbers]
    for point in "place;*sum*", "orders.c;*sum*":
        assert [line.split(maxsplit=1)[1] for line in show(box, "-D", f"{point} count").splitlines(True)] == expected
    assert len(expected) > 1 and "--max-probes" in show(box, "-D", "place;*sum*", "--max-probes", 1, status=1)
    assert show(box, "-D", "all=place;longsum=order->id;") == show(box, "-D", "all=place:2")


def test_mistakes(box):
    box.build("orders", "orders.c", "-g", "-O0")
    for probe, message in {
        "plaec": "place", "place cuont": "count", "place order.id": "Use '->id'", "place order->nope": "struct order has no member",
        "place order->packing": "not a number", "place count:string": "pointer to char", "place%return count": "$retval",
        "place:90": "ends at its line", "place+9999": "past the function's end", "place+2": "no instruction starts",
        "place;sum": "whole line", "place:2;sum*": "at most one", "%sdt_a:b": "not built", "9=place": "cannot be a name", "place:2%return": "at most one",
        "place@other.c": "not in other.c", "place %di\r-:probe/x": "control character", "place a[": "not a line number",
    }.items():
        done = box.tacho("probe", "-x", "./orders", "-D", probe, status=None)
        assert done.returncode and not done.stdout and message in done.stderr, probe
    assert "not a filter" in show(box, "-F", "(a", status=129)
    assert "no cache of probes" in box.tacho("probe", "--cache", "-n", "-d", "*", status=129).stderr
    box.build("bare", "orders.c")
    assert "Build with -g" in show(box, "-V", "place", program="./bare", status=1)


def test_no_return_probe_in_go(box):
    need("go")
    (box.path / "main.go").write_text("package main\nfunc main() {}\n")
    box.run("go", "tool", "compile", "-p", "main", "main.go")
    box.run("go", "tool", "link", "-o", "program", "main.o")
    assert "crash a Go program" in show(box, "-D", "main.main%return", program="./program", status=1)
