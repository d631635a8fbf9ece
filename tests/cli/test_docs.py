"""The examples in README.md and docs/: every line of an indented block that starts with `tacho`.

A page's examples run in order, in a folder that holds ./program and a perf.data of it. Those that
need hardware run on a simulated machine. Those that need something filled in (PID), a terminal, a
VM or the whole machine only have their options checked. An example that reads a recording goes the
same way as the last one that made one. `trace` runs with --no-strings, and so without its BPF programs.
"""
import itertools
import re
import shlex
import shutil

import pytest
from harness import BUILD, ROOT, TACHO, need_root
from machines import Machine, models

PROGRAM = """#include <unistd.h>
#include "spin.h"
FUNCTION void parse(void) { SPIN(20); }
int main(void) { parse(); return usleep(5000); }
"""
MEASURES = re.compile(r"^tacho (record|(mem|c2c) record|trace(?! -i)|stat(?! report)|(flame|export) .*-- )")
LISTED_ONLY = re.compile(r"^tacho (probe|top|sched|kvm|lock record)|[ =/:](?!IPC|CPI)[A-Z]{3,}\b(?![-=])|\.\.\.")
BEYOND_THE_PROGRAM = re.compile(r" (-[a-zA-Z]*[aCGptu]|--all-cpus|--cgroup|--cpu|--pid|--tid|--uid)")
HARDWARE = re.compile(r"^tacho (mem|c2c) | -[bjM] |cycles|instructions|cache-|lbr")
TRACEPOINT = re.compile(r"\b(sched|syscalls|raw_syscalls|kvm|irq|block):(\w+)")
TRACES = re.compile(rf"{TRACEPOINT.pattern}|tacho trace ")
SIMULATED = BUILD / "tests/machines/tacho-simulated"


def examples(page):
    lines = re.findall(r"^    +(?:\$ )?(tacho(?: .*)?)$", re.sub(r" *\\\n *", " ", page.read_text()), re.M)
    lines = (re.sub(r"\s+#.*", "", line) for line in lines)
    return [line for line in lines if "  " not in line]  # columns are output, such as top's title


def way_of(line, tracing):
    if LISTED_ONLY.search(line):
        return "check"
    if line.startswith("tacho doctor"):  # it would try events on whole CPUs
        return "simulate"
    if not MEASURES.search(line):
        return None
    if BEYOND_THE_PROGRAM.search(line.split(" -- ")[0]) or "./program" not in line or (TRACES.search(line) and not tracing):
        return "check"
    return "simulate" if HARDWARE.search(line) else "run"


def lacks_a_program(line):
    return any(not shutil.which(name) for name in re.findall(r"(?:\||&&) +(?!tacho)([\w.-]+)", line))


def check_options(box, line):
    """--help is acted on only after the options before it have been accepted."""
    words = list(itertools.takewhile(lambda word: word not in ("--", "|", "&&", ">", "&"), shlex.split(line)[1:]))
    words = [re.sub(r"^(PID|TID|CPU|N)\b", "1", word) for word in words]
    done = box.run(SIMULATED, *words, "--help", status=None)
    assert done.stdout.startswith("usage: tacho"), f"{line}\n(a command must follow --)\n{done.stderr}"


def run_line(box, line, program):
    line = re.sub(r"tacho trace( record)?(?! -i)", r"\g<0> --no-strings", line)
    # With a pipe as standard output, record would write there.
    with open(box.path / "output", "w") as output:
        done = box.run("bash", "-o", "pipefail", "-c", f'tacho() {{ "$0" "$@"; }}; {line}', program, stdout=output, status=None)
    assert done.returncode in (0, 2 if "--fail-above" in line else 0), f"{line}\n{done.stderr}"


PAGES = [page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))) if examples(page)]


@pytest.mark.once
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(box, page):
    if any("-e uprobe:" in line or " --calls parse" in line for line in examples(page)):
        need_root()
    (box.path / "program.c").write_text(PROGRAM)
    box.tacho("record", "-g", box.build("program", "program.c", "-g"))
    tracing = TRACES.search(page.read_text()) and not box.tacho(
        "record", "-e", "sched:sched_switch", "-o", "trial.data", "true", status=None).returncode
    machine = Machine(box, models.intel_server)
    for number, (system, event) in enumerate(TRACEPOINT.findall(page.read_text())):
        machine.tracepoints(**{system: {event: 100 + number}})
    recorded = "run"
    for line in examples(page):
        way = way_of(line, tracing)
        if way and " record " in line:
            recorded = way
        way = way or recorded
        if way == "check" or lacks_a_program(line):
            check_options(box, line)
        else:
            run_line(box, line, SIMULATED if way == "simulate" else TACHO)


def test_links_lead_somewhere():
    for page in *ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md"):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], \
                f"{page.name}: {path}#{anchor}"


def test_the_source_files_that_the_docs_name_exist():
    for page in ROOT / "CONTRIBUTING.md", *(ROOT / "docs").glob("*.md"):
        for path in re.findall(r"`([a-z_]+/[a-z_/]+\.[ch])`", page.read_text()):
            assert (ROOT / path).exists() or (ROOT / "src" / path).exists(), f"{page.name}: {path}"
