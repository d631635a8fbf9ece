"""Finds out, from their source, which options the tests give to which commands."""
import ast
import re

from harness import ROOT


def definitions(tree):
    """A module's functions, classes and tables, by name."""
    found = {}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign):
            found |= {name.id: node for target in node.targets for name in ast.walk(target) if isinstance(name, ast.Name)}
    return found


def words_in(text):
    """An option also counts by its negation, with a value attached, and in a cluster of letters."""
    words = set(re.findall(r"(?<![\w-])-{0,2}\w[\w-]*", text))
    letters = {f"-{letter}" for word in words if (cluster := re.match(r"-([a-zA-Z]{1,6})(?![a-z])", word)) for letter in cluster[1]}
    return words | letters | {word.replace("--no-", "--") for word in words}


def reach(test, known):
    """The words in a test and in all that it names, or none if nothing there checks anything."""
    words, waiting, seen, checks = set(), [test], {test.name}, False
    while waiting:
        for node in ast.walk(waiting.pop()):
            name = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", None)
            checks |= isinstance(node, ast.Assert)
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words |= words_in(node.value)
            elif name in known and name not in seen:
                seen.add(name)
                waiting.append(known[name])
    return words if checks else set()


def words_of_tests(without):
    """A set for each test, with the words of its file's name."""
    shared = {}
    for path in (ROOT / "tests").glob("*.py"):
        if path.stem not in ("harness", "conftest", "lab"):
            shared |= definitions(ast.parse(path.read_text()))
    for path in (ROOT / "tests").glob("*/test_*.py"):
        own = definitions(ast.parse(path.read_text())) if path.name != without else {}
        for name, node in own.items():
            if name.startswith("test_") and not is_about_refusals(node):
                yield reach(node, shared | own) | set(path.stem.split("_"))


def is_about_refusals(test):
    """All that it runs is expected to end as a wrong command line."""
    runs = [node for node in ast.walk(test) if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "tacho"]
    return runs and all(any(word.arg == "status" and ast.unparse(word.value) in ("129", "USAGE") for word in run.keywords) for run in runs)
