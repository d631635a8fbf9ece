"""What a recording of workloads/deep.c must show, on any machine."""
import re

OUTER_FRAMES = {
    "main": r"main;.+;_start",
    "asleep": r"main;.+;_start",
    "thread": r"in_thread;start_thread;\w*(clone3?|thread_start)",
    "signal": r"in_handler;.+;interrupted;main;.+;_start",
    "coroutine": r"in_coroutine;[^;]+",
}
FLAGS = "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-fno-stack-clash-protection", "-pthread"


def leaf_stacks(box, recording="perf.data"):
    """The stacks of the samples in the two leaves, from there outward."""
    text = box.tacho("script", "-f", "-i", recording, "--no-inline", "--max-stack", 10000, "-F", "tid,ip,sym").stdout
    stacks = (";".join(re.findall(r"^\s+[0-9a-f]+ (\S+)$", sample, re.M)) for sample in text.split("\n\n"))
    return [found[0] for stack in stacks if (found := re.search(r"(read|write)_leaf.*", stack))]


def wholeness(box, place, depth, recording="perf.data"):
    """For each of those, in time order, whether it is whole. One that is not must be right as far as it was measured."""
    verdicts = []
    for stack in leaf_stacks(box, recording):
        stack = stack.partition(";[joined]")[0]
        caller = "reader" if stack.startswith("read") else "writer"
        inner = f"{stack.partition(';')[0]};{'descend;' * depth}{caller};work;"
        assert stack.startswith(inner) or inner.startswith(stack + ";"), stack
        verdicts.append(bool(re.fullmatch(OUTER_FRAMES[place], stack[len(inner):])))
    assert verdicts
    return verdicts
