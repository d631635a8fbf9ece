"""Finds the modules of Python's library that are most alike, by the names in their syntax trees."""
import ast
import sysconfig
from collections import Counter
from pathlib import Path

import numpy

MODULES, NAMES, TOPICS = 90, 3000, 20


def names_in(path: Path) -> Counter[str]:
    return Counter(node.id for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Name))


paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[:MODULES]
counts = [names_in(path) for path in paths]
common = [name for name, _ in sum(counts, Counter[str]()).most_common(NAMES)]
matrix = numpy.log1p([[count[name] for name in common] for count in counts])
# Non-negative factors, by multiplicative updates.
dice = numpy.random.default_rng(1)
weights, topics = dice.random((len(paths), TOPICS)), dice.random((TOPICS, len(common)))
for _ in range(500):
    topics *= weights.T @ matrix / (weights.T @ weights @ topics + 1e-9)
    weights *= matrix @ topics.T / (weights @ (topics @ topics.T) + 1e-9)
likeness = numpy.triu(numpy.nan_to_num(numpy.corrcoef(weights)), 1)
print(*(paths[index].name for index in numpy.unravel_index(likeness.argmax(), likeness.shape)))
