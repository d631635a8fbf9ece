"""Folded stacks with their weights, and shares of them."""
import re
from collections import Counter


def folded(box):
    lines = box.tacho("export", "--format", "folded").stdout.splitlines()
    stacks = Counter()
    for line in lines:
        stacks[line.split(";", 1)[1].rsplit(" ", 1)[0]] += int(line.split()[-1])
    return stacks


def share(stacks, pattern, among=""):
    chosen = {stack: weight for stack, weight in stacks.items() if re.search(among, stack)}
    assert chosen, f"no stack has {among}"
    return sum(weight for stack, weight in chosen.items() if re.search(pattern, stack)) / sum(chosen.values())
