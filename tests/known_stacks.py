"""Made-up recordings whose stacks, threads and times are given by name."""
import os
from collections import Counter
from typing import NamedTuple

from harness import need
from recordings import IN_KERNEL, IN_USER, SWITCH_OUT, USUAL, Event, Feature, Field, Mode, Recording, Type

MS = 10**6
START = 7 * 2**32 - 450 * MS  # the upper half of the time changes on the way
USER, KERNEL, SPACING = 0x400000, 0xffffffff81000000, 0x1000
APP, WORKER, TOOL = ("app", 100, 100), ("worker", 100, 101), ("tool", 200, 200)
KERNEL_FUNCTIONS = ["_text", "sys_read", "copy_page", "_etext"]

# As a program has them, and as they are shown.
ODD_NAMES = {
    "</script><script>alert(1)</script>": None,
    "<!--<script>": None,
    "operator<<": None,
    "<img src=x onerror=alert(1)>&amp;]]>": None,
    "say \"it's\" \\ {{script}} naïve 日本": None,
    "bell\x07 escape\x1b[31m line\nend": r"bell\x07 escape\x1b[31m line\x0aend",
    "broken\udcff\udcc3": r"broken\xff\xc3",
}
ODD_SHOWN = [shown or name for name, shown in ODD_NAMES.items()]

# In 20 characters, with * for what stands for the arguments.
LONG_NAMES = {
    "std::vector<int, std::allocator<int> >::push_back": "vector<*>::push_back",
    "std::unique_ptr<Widget, Deleter<Widget> >::operator->": "operator->",
    "std::basic_ostream<char, Traits>::operator<<": "operator<<",
    "compiler::backend::emit_block::<compiler::Builder>": "emit_block::<*>",
    "core::ops::function::call_once::<fn() -> u8, (u8, u8)>": "call_once::<*>",
    "units::duration::operator< <long, std::ratio<1l, 1l> >": "operator< <*>",
    "net::Server::accept(std::string const&, std::size_t)": "Server::accept(*)",
    "(anonymous namespace)::Parser::statement": "Parser::statement",
    "compiler::backend::generate_all_code::{closure#1}": "generate_all_code::…",
}


class Sample(NamedTuple):
    time: int
    thread: tuple
    stack: tuple  # root first
    period: int = MS
    event: int = 0


def in_turn(*runs):
    """A sample each millisecond. A run is a count, a thread and a stack."""
    stacks = [(thread, tuple(stack.split() if isinstance(stack, str) else stack))
              for count, thread, stack in runs for _ in range(count)]
    return [Sample(START + number * MS, *both) for number, both in enumerate(stacks)]


CLOCK = in_turn((100, APP, "main parse lex"), (250, APP, "main parse"), (50, APP, "main render lex"),
                (300, WORKER, "main render draw"), (100, WORKER, "main render render draw"),
                (200, TOOL, "main lex sys_read copy_page"))
FAULTS = [Sample(START + 30 * number * MS, APP, ("main", "draw" if number % 3 else "lex"), 4 + number % 3, 1)
          for number in range(30)]


def build_program(box, path, functions):
    """Function n lies at the file offset (n + 1) * SPACING."""
    need("gcc", "objcopy")
    (box.path / "program.s").write_text("".join(
        f".balign {SPACING}\n.type f{n},@function\nf{n}: .skip {SPACING}\n.size f{n},{SPACING}\n" for n in range(len(functions))))
    box.run("gcc", "-shared", "-nostdlib", "-Wl,-z,separate-code,-z,max-page-size=4096", "program.s", "-o", path)
    box.run("objcopy", *(f"--redefine-sym=f{n}={name}" for n, name in enumerate(functions)), path)


def recording_from_here(*events):
    """Programs without build-ids are read only on the machine that ran them."""
    made = Recording(*events)
    made.features[Feature.HOSTNAME] = made.text(os.uname().nodename)
    return made


def write(box, samples, path="perf.data", program="program", stacks=True, offset=lambda sample: 8):
    """Returns the options that name its kernel."""
    functions = sorted({name for sample in samples for name in sample.stack} - set(KERNEL_FUNCTIONS))
    build_program(box, program, functions)
    addresses = {name: USER + (n + 1) * SPACING for n, name in enumerate(functions)}
    addresses |= {name: KERNEL + n * SPACING for n, name in enumerate(KERNEL_FUNCTIONS)}
    (box.path / "kallsyms").write_text("".join(f"{addresses[name]:x} T {name}\n" for name in KERNEL_FUNCTIONS))

    fields = USUAL | Field.CALLCHAIN * stacks
    made = recording_from_here(Event("cpu-clock", fields), Event("page-faults", fields, config=2))
    made.mmap(0, -1, KERNEL, "[kernel.kallsyms]_text", 4 * SPACING, KERNEL, Mode.KERNEL)
    for name, pid, tid in sorted({sample.thread for sample in samples}, key=lambda thread: thread[1:]):
        made.add_with_trailer(Type.COMM, made.pack("ii", pid, tid) + os.fsencode(name) + b"\0", 1, pid)
        made.mmap(2, pid, USER, str(box.path / program), (len(functions) + 1) * SPACING)
    for sample in samples:
        frames = [addresses[name] + offset(sample) for name in reversed(sample.stack)]
        kernel = [address for address in frames if address >= KERNEL]
        made.sample(sample.time, sample.thread[1], frames[0], sample.period, sample.event,
                    Mode.KERNEL if kernel else Mode.USER, tid=sample.thread[2],
                    chain=[IN_KERNEL] * bool(kernel) + kernel + [IN_USER] + frames[len(kernel):])
    (box.path / path).write_bytes(made.as_file())
    return "--kallsyms", "kallsyms"


def sums(samples, key, value=lambda sample: sample.period):
    found = Counter()
    for sample in samples:
        found[key(sample)] += value(sample)
    return found


def folded(text):
    """Each stack must stand once."""
    lines = [line.rpartition(" ") for line in text.splitlines()]
    found = {tuple(stack.split(";")): int(value) for stack, _, value in lines}
    assert len(found) == len(lines)
    return found


def write_waits(box, path, milliseconds):
    """One thread that sleeps once, under a clock of 1 ms."""
    fields = USUAL | Field.CALLCHAIN
    made = Recording(Event(fields=fields, period=1_000_000), Event("off-cpu-switches", fields, config=3))
    made.switch(100, 10)
    made.switch(101, 10, SWITCH_OUT)
    made.switch(101 + milliseconds * 1_000_000, 10)
    (box.path / path).write_bytes(made.as_file())
