"""What a recording of workloads/frames.c, built with -DSPINS, must show on any architecture."""
import re


def assert_stacks_of_frames_c(box, recording):
    text = box.tacho("script", "-f", "-i", recording, "--no-inline", "-F", "tid,ip,sym").stdout
    stacks = [";".join(re.findall(r"^\s+[0-9a-f]+ (\S+)$", sample, re.M)) for sample in text.split("\n\n")]
    spinning = [stack for stack in stacks if stack.startswith("in_handler")]
    assert len(spinning) > 30
    for stack in spinning:
        assert re.fullmatch(r"in_handler;handler;.+;\w*(raise|gsignal);interrupted;main;.+;_start", stack)
