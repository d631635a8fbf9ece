"""The keys type and typeoff, and annotate --data-type. Page faults are exact, and the workload knows what it touches."""
import json
import re

import pytest
from harness import need
from recordings import Feature, Recording
from sharing_recordings import HEAP, LOCAL_HITM, PID, WRITE, Sharing, claim_this_machine

TOUCHED = {"count_miss": "struct counters +0x8 (misses)", "push": "struct queue +0x8 (tail)",
           "count_hit": "struct counters +0 (hits)", "fill": "struct queue +0x1c (slots[].value)"}


def record_faults(box, *flags, compiler="gcc"):
    box.tacho("record", "-e", "page-faults:u", "-c", "1", "-d", box.build("program", "shared_data.c", *flags, compiler=compiler))


def rows(box, keys, *options):
    [event] = json.loads(box.tacho("report", "-s", keys, "--json", *options).stdout)["events"]
    return {tuple(row["keys"].values()) for row in event["rows"]}


def only_ours():
    return "-S", ",".join(TOUCHED)


@pytest.mark.parametrize("compiler, flags", [("gcc", "-g"), ("gcc", "-g -O0 -no-pie"), ("clang", "-g")])
def test_each_access_has_its_member(box, compiler, flags):
    record_faults(box, *flags.split(), compiler=compiler)
    assert rows(box, "symbol,typeoff", *only_ours()) >= set(TOUCHED.items())
    assert ("struct queue", "struct queue: cache-line 0") in rows(box, "type,typecln", "-S", "push")


def test_members_add_up_to_their_types(box):
    record_faults(box, "-g")
    [event] = json.loads(box.tacho("annotate", "--data-type=queue", "--json", "-S", "push,fill").stdout)["events"]
    assert [(field["depth"], field["name"], field["offset"], field["size"], field["samples"]) for field in event["types"][0]["fields"]] == [
        (0, None, 0, 88, 2), (1, "head", 0, 8, 0), (1, "tail", 8, 8, 1), (1, "counters", 16, 8, 0), (1, "slots", 24, 64, 1)]
    text = box.tacho("annotate", "--data-type", "-n", *only_ours()).stdout
    assert re.findall("Annotate type: '(.*)'", text) == ["struct counters", "struct queue"]
    assert re.search(r"\n +0 +0x30 +0x1 +unsigned int ready:1\n", text) and re.search(r"\n +0 +0x34 +0x4 {10}int number\n", text)
    assert "lists the types" in box.tacho("annotate", "--data-type=absent", "-S", "push", status=1).stderr
    assert "--data-type=NAME" in box.tacho("annotate", "--data-type", "queue", status=129).stderr


def test_without_debug_information_the_note_says_so(box):
    record_faults(box)
    assert rows(box, "type", "-S", "push") == {("(unknown)",)}
    assert "build with -g" in box.tacho("annotate", "--data-type", "-S", "push", status=1).stderr


def map_code(box, made, machine, *flags):
    """Returns each function's first store."""
    need("llvm-objdump")
    (box.path / "touch.c").write_text("""struct queue { long head, tail; struct queue *next; int slots[8]; } global;
        void push(struct queue *queue) { queue->tail = 1; }
        void link(struct queue *queue) { queue->next->head = 1; }
        void fill(struct queue *queue, long index) { queue->slots[index] = 1; }
        void reset(void) { global.slots[1] = 1; }""")
    box.build("program", "touch.c", "-g", f"--target={machine}-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,-e,push",
              *flags, compiler="clang")
    claim_this_machine(made)
    made.features[Feature.ARCH] = made.text(machine)
    offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E", box.run("readelf", "-lW", "program").stdout).groups()
    made.mmap(0, PID, int(address, 16), str(box.path / "program"), offset=int(offset, 16))
    functions = re.findall(r"<(\w+)>:\n((?:.+\n)+)", box.run("llvm-objdump", "-d", "program").stdout)
    return {name: int(re.findall(r"(?m)^ *(\w+):.*(?:\tstr\t|\$1, )", code)[-1], 16) for name, code in functions}


@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_arm64(box, level):
    made = Recording()
    for address in map_code(box, made, "aarch64", level).values():
        made.sample(1, PID, address)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert rows(box, "symbol,typeoff") == {("push", "struct queue +0x8 (tail)"), ("link", "struct queue +0 (head)"),
                                           ("fill", "struct queue +0x18 (slots[])"), ("reset", "struct queue +0x1c (slots[1])")}
    assert "just past" in box.tacho("report", "-s", "type").stderr


def test_shared_lines_on_the_heap_have_members(box):
    made = Sharing()
    stores = map_code(box, made, "x86_64")
    made.access(0, HEAP, LOCAL_HITM, ip=stores["link"])
    made.access(1, HEAP + 8, WRITE, ip=stores["push"])
    made.write(box)
    assert re.findall(r"false sharing  \((.*)\)|  (\(struct.*)", box.tacho("c2c", "report").stdout) == [
        ("struct queue", ""), ("", "(struct queue).head"), ("", "(struct queue).tail")]
