"""Real arm64 stacks: unwound on an arm64 kernel while recording, and afterwards on this machine."""
import os
from pathlib import Path

import pytest
from harness import NEWEST_PERF, ROOT, WORKLOADS, need
from runtime_stacks import folded, share
from signal_stacks import assert_stacks_of_frames_c

LEAF = """
#include <stdio.h>
#include <string.h>
#include <tacho.h>
#define FUNCTION __attribute__((noinline))
FUNCTION void leaf(void) { for (volatile int i = 0; i < 3000000; i++); }
FUNCTION void middle(void) { leaf(); }
FUNCTION void outer(void) { middle(); }

static struct tacho_sampler *sampler;

static void print(void *context, const struct tacho_sample *sample)
{
    const struct tacho_frame *frames;
    size_t count;

    if (!tacho_sampler_name(sampler, sample, &frames, &count) && count > 2)
        printf("%s %s %s\\n", frames[0].function, frames[1].function, frames[2].function);
}

int main(int argc, char **argv)
{
    struct tacho_sampler_options options = { sizeof(options), .period = 1000000, .fields = TACHO_STACK, .on_sample = print };

    if (argc > 1 && (tacho_sampler_open("cycles:u", &options, &sampler) || tacho_sampler_start(sampler)))
        return 1;
    outer();
    if (sampler)
        tacho_sampler_drain(sampler);
}
"""


def test_frame_pointers_give_a_leaf_its_caller(box, guest):
    archive = ROOT / "build-arm64/src/lib/libtacho.a"
    if not archive.exists():
        pytest.skip("needs `make arm64`")
    (box.path / "leaf.c").write_text(LEAF)
    guest.build_arm64("app", "leaf.c", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", f"-I{ROOT}/include", archive,
                      "-lzstd", "-llzma", "-ldeflate", "-lm")
    guest("""
        tacho record -N -e cycles:u -c 1000000 --call-graph fp -o tacho.data ./app
        perf record -e cycles:u -c 1000000 --call-graph fp -o perf.data ./app
        ./app itself >library
        for file in tacho perf; do tacho script -i $file.data -F ip,sym >$file; done
    """, arm64=True)
    (box.path / "app").unlink()
    texts = [(box.path / name).read_text() for name in ("tacho", "perf")] + [box.tacho("script", "-i", "tacho.data", "-F", "ip,sym").stdout]
    sources = [[stack.split()[1:6:2] for stack in text.split("\n\n")] for text in texts]
    for stacks in *sources, map(str.split, (box.path / "library").read_text().splitlines()):
        in_leaf = [stack for stack in stacks if stack[:1] == ["leaf"]]
        assert len(in_leaf) > 5 and all(stack == ["leaf", "middle", "outer"] for stack in in_leaf)


def test_stacks_pass_through_a_signal_frame(box, guest):
    guest.build_arm64("app", "frames.c", "-DSPINS", "-fomit-frame-pointer", "-fno-optimize-sibling-calls",
                      "-mbranch-protection=pac-ret")
    guest("for mode in unwind dwarf; do tacho record -e cpu-clock:u -F 500 --call-graph $mode -o $mode.data ./app; done",
          arm64=True)
    assert_stacks_of_frames_c(box, "unwind.data")
    assert_stacks_of_frames_c(box, "dwarf.data")


@pytest.mark.parametrize("go", ["go", NEWEST_PERF.with_name("go-new")], ids=["installed", "newest"])
def test_go_stacks_go_on_to_the_goroutine(box, guest, go):
    need(go)
    guest.need_arm64()
    env = {**os.environ, "GOCACHE": str(Path.home() / ".cache/tacho-dev/go-cache"), "GOARCH": "arm64", "CGO_ENABLED": "1",
           "CC": str(ROOT / "tools/arm64-cc")}
    box.run(go, "build", "-ldflags=-linkmode=external", "-o", "app", WORKLOADS / "goroutines.go", env=env, timeout=600)
    guest("""
        cat >all <<<'for work in ask cgo clock grow; do ./app $work 100; done'
        tacho record -N -e cpu-clock:u -F 2000 -g -o bpf.data sh all
        tacho record -N -e cpu-clock:u -F 2000 --call-graph unwind,8192 -o copy.data sh all
    """, arm64=True, packages="libbpf1")
    main = "runtime.goexit[^;]*;runtime.main;main.main;main.drive;"
    crossings = {
        "runtime.callers.func1": f"{main}main.ask;runtime.Callers;runtime.callers;",
        ";c_leaf": f"{main}main.cgo;main._Cfunc_c_middle[^;]*;runtime.cgocall;",
        "newstack[^;]*;runtime.copystack": "runtime.goexit[^;]*;main.grow.func1;(main.descend;)+",
    }
    switch = "runtime.(systemstack|asmcgocall|morestack)"
    for name, cut in ("bpf", ""), ("copy", r"|\[truncated\];"):
        (box.path / f"{name}.data").rename(box.path / "perf.data")
        stacks = folded(box)
        for among, callers in crossings.items():
            assert share(stacks, f"^({callers}{cut}){switch}", among) > 0.9, (name, among)
        assert share(stacks, "runtime.main;main.main;main.drive;(main.clock;)?time.Now;", "runtime.walltime") > 0.7, name
