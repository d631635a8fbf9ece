"""A function is one row and one box, and no other reads like it."""
import json
import re
from collections import Counter

import pytest
from harness import need
from naming import assert_mostly, leaves, record, report


def build(box, sources, *flags, compiler="gcc"):
    for name, text in sources.items():
        (box.path / name).write_text('#include "spin.h"\n' + text)
    return box.build("app", *sources, *flags, compiler=compiler)


def rows(box, *arguments):
    """Each function with a tenth of the samples or more, heaviest first."""
    sheet = json.loads(box.tacho("report", "--json", "--no-children", "-g", "none", "--percent-limit", 10, *arguments).stdout)
    return [row["keys"]["symbol"] for row in sheet["events"][0]["rows"]]


def boxes(box):
    """The same for the leaves of folded stacks."""
    weights = Counter()
    for line in box.tacho("export", "--format", "folded").stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        weights[stack.split(";")[-1]] += int(weight)
    return [name for name, weight in weights.most_common() if weight >= sum(weights.values()) / 10]


def addresses(box, program, name):
    return [int(address, 16) for address in re.findall(rf"(?m)^(\w+) [tT] {name}$", box.run("nm", "-n", program).stdout)]


OVERLOADS = {"app.cc": """
    FUNCTION void parse(int) { SPIN(120); }
    FUNCTION void parse(const char *) { SPIN(60); }
    FUNCTION void alone(long) { SPIN(30); }
    int main() { parse(1); parse(""); alone(1); }"""}


def test_overloads_get_their_parameters(box):
    record(box, "-g", build(box, OVERLOADS, compiler="g++"))
    assert rows(box) == boxes(box) == ["parse(int)", "parse(char const*)", "alone"]
    assert "parse(char const*)" in box.tacho("flame", "--format", "svg", "-o", "-").stdout
    assert rows(box, "-S", "parse") == ["parse(int)", "parse(char const*)"]
    assert rows(box, "--no-demangle", "-S", "parse(char const*)") == ["_Z5parsePKc"]
    assert set(leaves(box)) >= {"parse", "alone"}
    need("objdump")
    both, one = (box.tacho("annotate", "--json", name).stdout.count('"symbol"') for name in ("parse", "parse(int)"))
    assert both == 2 * one > 0


def test_top_tells_overloads_apart_that_ran_in_different_batches(box):
    shown = box.tacho("top", "--stdio", "-e", "cpu-clock:u", "-d", 60, "--", build(box, OVERLOADS, compiler="g++")).stdout
    assert re.findall(r"\] (parse.*?) *$", shown, re.M)[-2:] == ["parse(int)", "parse(char const*)"]


def test_comparisons_tell_overloads_apart_even_where_one_side_ran_only_one(box):
    def run(output, body, parameter):
        source = f"""
            FUNCTION void parse(int) {{ SPIN(100); }}
            FUNCTION void parse(const char *) {{ SPIN(100); }}
            FUNCTION void alone({parameter}) {{ SPIN(50); }}
            int main() {{ {body}; alone(1); }}"""
        record(box, "-g", "-o", output, build(box, {"app.cc": source}, compiler="g++"))

    def compared(*arguments):
        [table] = json.loads(box.tacho("diff", "--json", "old", "new", *arguments).stdout)["events"]
        return {row["keys"]["symbol"] for row in table["rows"]}

    run("old", 'parse(1); parse("")', "int")
    run("new", "parse(1); parse(1)", "long")
    both = {"parse(int)", "parse(char const*)"}
    assert {name for name in compared() if name.startswith(("parse", "alone"))} == both | {"alone"}
    assert compared("-S", "parse") == both and compared("-S", "parse(int)") == {"parse(int)"}
    picture = box.tacho("flame", "-i", "new", "--diff", "old", "--format", "svg", "-o", "-").stdout
    assert set(re.findall(r"<title>((?:parse|alone).*)", picture)) == {"parse(int)", "alone"}


def test_static_functions_of_one_name_get_their_addresses(box):
    record(box, "-g", build(box, {
        "a.c": "FUNCTION static void step(void) { SPIN(100); } void b(void); int main(void) { step(); b(); }",
        "b.c": "FUNCTION static void step(void) { SPIN(50); } void b(void) { step(); }"}))
    assert rows(box) == boxes(box) == [f"step [{address:#x}]" for address in addresses(box, "app", "step")]


@pytest.mark.parametrize("source", ["files", "recording"])
def test_folded_functions_are_named_together(box, source):
    need("ld.lld")
    build(box, {"app.c": """
        FUNCTION void never_sum_prices(void) { BURN(); }
        FUNCTION void sum_weights(void) { BURN(); }
        int main(int argc, char **argv) { if (argc > 5) never_sum_prices(); REPEAT_FOR(80) sum_weights(); }"""},
          "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all")
    record(box, "-g", "-N", *(["--no-symbols"] if source == "files" else []), "./app")
    if source == "recording":
        (box.path / "app").unlink()
    assert rows(box) == boxes(box) == rows(box, "-S", "sum_weights") == ["never_sum_prices [or sum_weights]"]
    assert "share their code" in box.tacho("script").stderr
    assert "share their code" not in report(box).stderr


def test_aliases_are_not_taken_for_folded_functions(box):
    record(box, build(box, {"app.cc": """
        struct Till { Till(); };
        FUNCTION Till::Till() { SPIN(80); }
        extern "C" {
        FUNCTION void count(void) { SPIN(40); }
        void __count(void) __attribute__((alias("count")));
        void tally(void) __attribute__((weak, alias("count")));
        }
        int main() { Till till; count(); }"""}, "-rdynamic", compiler="g++"))
    assert rows(box) == ["Till::Till", "count"]
    assert box.tacho("script").stderr == ""


@pytest.mark.parametrize("mangled, plain", [("_D4shop4Till5countMFiZl", "shop.Till.count"), ("camlMill__$2b$3e_81", "Mill.+>_81")],
                         ids=["d", "ocaml"])
def test_other_languages_are_demangled(box, mangled, plain):
    box.build("app", "chain.c", "-DMS=80")
    box.run("objcopy", "--redefine-sym", f"hot={mangled}", "-R", ".note.gnu.build-id", "app", "renamed")
    record(box, "./renamed")
    assert_mostly(leaves(box), plain)
    assert rows(box) == [plain]


@pytest.mark.parametrize("source", ["files", "recording"])
def test_a_stripped_function_is_one_row_led_by_its_start(box, source):
    build(box, {"app.c": r"""
        #define WORK(ms) REPEAT_FOR(ms) for (int i = 0; i < 2000; i++) __asm__ volatile(".rept 500\nnop\n.endr")
        FUNCTION void hot(void) { WORK(100); }
        FUNCTION void warm(void) { WORK(50); }
        int main(void) { hot(); warm(); }"""})
    starts = addresses(box, "app", "hot") + addresses(box, "app", "warm")
    box.run("strip", "app")
    record(box, "-g", "-N", *(["--no-symbols"] if source == "files" else []), "./app")
    if source == "recording":
        (box.path / "app").unlink()
    assert rows(box) == [f"{start:#018x}" for start in starts]
    assert boxes(box) == [f"{start:#x} [app]" for start in starts]
    assert "stripped" in report(box).stderr
    assert len(re.findall(r"\[\.\] 0x", report(box, "--no-children", "-g", "none", "-s", "symoff").stdout)) > 10
