"""`tacho config`, and what the keys of ~/.perfconfig do."""
import os

import pytest
from harness import TACHO, need, need_root
from recordings import IN_USER, USUAL, Event, Field, Recording

CALLS = """#include "spin.h"
FUNCTION void leaf(void) { SPIN(30); }
int main(void) { leaf(); return 0; }
"""


def configure(box, text):
    (box.path / "home/.perfconfig").write_bytes(text if isinstance(text, bytes) else text.encode())


def made_up(box, name="perf.data", stacks=True):
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN * stacks), Event("idle", USUAL))
    made.group()
    for pid, comm in (7, "seven"), (8, "eight"):
        made.comm(1, pid, comm)
    for time, (pid, period, *chain) in enumerate([(7, 60, 0x10, 0x20, 0x30), (7, 25, 0x10, 0x40), (8, 15, 0x50, 0x30)], 2):
        made.sample(time, pid, chain[0], period, chain=[IN_USER, *chain])
    (box.path / name).write_bytes(made.as_file())


def setting(key, value):
    section, name = key.split(".")
    return f"[{section}]\n\t{name} = {value}\n"


def test_the_file_is_read_as_perf_reads_it(box, perf):
    configure(box, '# c\n[Report]\n Children = false ; why\n[a "B c"]\nk = "x  y # z" w\\\n  q   r\\\\\n[x.y]\nz=1\nz=2')
    assert box.tacho("config", "--list").stdout == box.run(perf, "config", "--list").stdout != ""
    assert box.tacho("config", "report.children", "report.unset").stdout == "report.children=false\n"


@pytest.mark.parametrize("text", [b"\xef\xbb\xbf[a]\r\nb = c\r\n", b"[a]\rb=c\r", b"\n[ a ] b\t=\t\"c\" # caf\xe9"])
def test_other_ways_to_save_it_read_alike(box, text):
    configure(box, text)
    assert box.tacho("config").stdout == "a.b=c\n"


def test_setting_a_key_keeps_the_rest_of_the_file(box, perf):
    configure(box, "# mine\n[report]\n\tchildren = true ; why\n[top]\n\tchildren = no\n")
    box.tacho("config", "report.children=false", "report.sort_order=sym", 'a.b=x # "y"')
    assert (box.path / "home/.perfconfig").read_text() == (
        '# mine\n[report]\n\tchildren = false ; why\n\tsort_order = sym\n[top]\n\tchildren = no\n[a]\n\tb = "x # \\"y\\""\n')
    assert box.run(perf, "config", "a.b").stdout == 'a.b=x # "y"\n'


@pytest.mark.parametrize("word", ["children=1", "report.=1", "report.children=", "a b.c=1"])
def test_a_bad_key_changes_nothing(box, word):
    box.tacho("config", "top.children=no", word, status=129)
    assert not (box.path / "home/.perfconfig").exists()


def test_keys_that_are_set_at_once_are_all_kept(box):
    box.run("bash", "-c", 'for n in {1..12}; do "$0" config a.k$n=1 & done; wait', TACHO)
    assert set(box.tacho("config").stdout.split()) == {f"a.k{n}=1" for n in range(1, 13)}


def test_a_key_is_not_set_where_it_would_be_lost(box):
    link = box.path / "home/.perfconfig"
    link.symlink_to("dotfiles/perfconfig")
    assert "no key can be kept" in box.tacho("config", "a.b=c", status=1).stderr and link.is_symlink()
    box.env["PERF_CONFIG"] = "/dev/null"
    assert "no key can be kept" in box.tacho("config", "a.b=c", status=1).stderr


def test_which_file_is_read(box):
    configure(box, setting("a.b", "home"))
    (box.path / "other").write_text(setting("a.b", "other"))
    box.env["PERF_CONFIG"] = "other"
    box.tacho("config", "a.c=new")
    assert box.tacho("config").stdout == "a.b=other\na.c=new\n"
    assert box.tacho("config", "--user").stdout == "a.b=home\n"
    assert "a.b" not in box.tacho("config", "--system").stdout
    box.env["PERF_CONFIG"] = "/dev/null"
    assert box.tacho("config").stdout == ""


def test_another_users_file_is_not_read(box):
    need_root()
    configure(box, setting("annotate.objdump", "./theirs"))
    os.chown(box.path / "home/.perfconfig", 12345, 12345)
    done = box.tacho("config", status=1)
    assert done.stdout == "" and "another user" in done.stderr


@pytest.mark.parametrize("text, said", [("[a]\nb=c".encode("utf-16"), "UTF-8"), (b"#" * 2**21, "over 1 MiB")], ids=["utf-16", "large"])
def test_a_file_that_cannot_be_read_is_not_changed(box, text, said):
    configure(box, text)
    assert said in box.tacho("config", "a.b=d", status=1).stderr
    assert (box.path / "home/.perfconfig").read_bytes() == text


@pytest.mark.parametrize("command, key, value, options", [
    ("report", "report.children", "false", "--no-children"),
    ("report", "report.sort_order", "comm", "-s comm"),
    ("report", "report.sort-order", "pid", "-s pid"),
    ("report", "report.percent-limit", "20", "--percent-limit 20"),
    ("report", "report.group", "off", "--no-group"),
    ("report --no-group", "report.skip-empty", "0", "--no-skip-empty"),
    ("report -c seven", "hist.percentage", "relative", "--percentage relative"),
    ("report --no-group", "call-graph.print-type", "folded", "-g folded"),
    ("report --no-group", "call-graph.order", "callee", "-g callee"),
    ("report --no-group", "call-graph.threshold", "30", "-g 30"),
    ("report --no-group", "call-graph.value", "period", "-g period"),
    ("report --no-group -g flat", "call-graph.print-limit", "1", "-g 0.5,1"),
    ("diff perf.data other.data", "diff.compute", "ratio", "-c ratio"),
])
def test_a_key_does_what_its_option_does(box, command, key, value, options):
    made_up(box)
    made_up(box, "other.data")
    plain, wanted = (box.tacho(*command.split(), *more).stdout for more in ([], options.split()))
    configure(box, setting(key, value))
    done = box.tacho(*command.split())
    assert done.stdout == wanted != plain and "followed" not in done.stderr


def test_the_command_line_wins(box):
    made_up(box)
    command = ("report", "--children", "-s", "pid", "-g", "caller")
    wanted = box.tacho(*command).stdout
    configure(box, "[report]\nchildren=no\nsort_order=comm\n[call-graph]\norder=callee\n")
    assert box.tacho(*command).stdout == wanted


@pytest.mark.parametrize("option", ["--json", "-t,"])
def test_output_for_programs_stays_as_it_is(box, option):
    made_up(box)
    wanted = box.tacho("report", option).stdout
    configure(box, "[report]\nchildren=no\nsort_order=comm\n")
    done = box.tacho("report", option)
    assert done.stdout == wanted and done.stderr.count("report.children") == 1


def test_keys_of_call_graphs_suit_a_recording_without_stacks(box):
    made_up(box, stacks=False)
    wanted = box.tacho("report").stdout
    configure(box, setting("call-graph.print-type", "graph"))
    assert box.tacho("report").stdout == wanted


def test_what_is_not_followed_is_named_once_and_fails_nothing(box):
    made_up(box)
    wanted = box.tacho("report").stdout
    configure(box, "[colors]\ntop=red\ntop=blue\n[report]\nchildren=perhaps\nnonsense\n[kmem]\ndefault=slab\n[reprot]\ngroup=1\n")
    done = box.tacho("report")
    assert done.stdout == wanted and "kmem" not in done.stderr
    assert [done.stderr.count(word) for word in ("colors.top", "report.children", "line 6", "reprot.group")] == [1] * 4
    assert box.tacho("report", "-q").stderr == ""
    assert "perfconfig" not in box.tacho("script").stderr
    assert "perfconfig" not in box.tacho("stat", "-x,", "-e", "page-faults", "true").stderr
    assert "line 6" in box.tacho("config", status=1).stderr


def test_a_failure_names_the_keys_that_were_followed(box):
    made_up(box)
    configure(box, setting("report.sort_order", "nonsense"))
    assert "report.sort_order=nonsense" in box.tacho("report", status=129).stderr


@pytest.mark.parametrize("options, present, absent", [
    ("", "IP|TID", "CALLCHAIN"), ("-g", "sample_stack_user: 4096", "?"), ("--call-graph dwarf", "sample_stack_user: 4096", "?"),
    ("--call-graph dwarf,512", "sample_stack_user: 512", "?"), ("--call-graph fp", "CALLCHAIN", "STACK_USER")])
def test_the_way_to_take_stacks_counts_only_where_stacks_are_asked_for(box, options, present, absent):
    configure(box, "[call-graph]\nrecord-mode=dwarf\ndump-size=4096\n")
    box.tacho("record", "-e", "cpu-clock:u", *options.split(), "true")
    listed = box.tacho("evlist", "-v").stdout
    assert present in listed and absent not in listed


def test_keys_of_the_cache_and_of_annotate(box):
    need("objdump")
    (box.path / "calls.c").write_text(CALLS)
    program = box.build("calls", "calls.c", "-g")
    configure(box, "[buildid]\ndir=~/kept\n[record]\nbuild-id=no-cache\n")
    box.tacho("record", "-e", "cpu-clock:u", program)
    assert not (box.path / "home/kept").exists()
    box.tacho("buildid-cache", "-a", program)
    assert (box.path / "home/kept/.build-id").exists() and not (box.path / "home/.debug").exists()

    plain, wanted = (box.tacho("annotate", "leaf", *more).stdout for more in ([], ["--no-source", "-n"]))
    configure(box, "[annotate]\nhide_src_code=true\nshow_nr_samples=true\n")
    assert box.tacho("annotate", "leaf").stdout == wanted != plain
    box.tacho("annotate", "leaf", "--show-total-period")
    configure(box, setting("annotate.objdump", "/no/such/objdump"))
    assert "/no/such/objdump" in box.tacho("annotate", "leaf", status=1).stderr


def test_a_command_can_do_without_the_pager(box):
    need("script")
    made_up(box)
    box.env.update(TERM="xterm", PAGER="sed s/^/paged:/")
    for value in True, False:
        configure(box, setting("pager.script", value))
        assert ("paged:" in box.run("script", "-qec", f"{box.program} script", "/dev/null").stdout) == value
