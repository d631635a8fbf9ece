"""libtacho on a real PMU driver. In this guest a turn of the loop is two instructions, each of one cycle."""
import pytest
from harness import ROOT
from library import parse

ARCHIVE = ROOT / "build-arm64/src/lib/libtacho.a"


def test_counters_and_samplers(box, guest):
    if not ARCHIVE.exists():
        pytest.skip("needs `make arm64`")
    user = guest.build_arm64("user", ROOT / "tests/tools/use_library.c", "-D_GNU_SOURCE", f"-I{ROOT}/include", ARCHIVE,
                             "-lzstd", "-llzma", "-ldeflate", "-lm")
    many = ",".join(["instructions:u"] * 12)
    guest(f"""
        {user} count instructions:u turns=1000000 between=100000 >forbidden
        sysctl kernel.perf_user_access=1
        {user} count instructions:u,cycles:u,inst_retired:u turns=1000000 between=100000 >allowed
        {user} count {many} turns=60000000 between=0 >shared
        {user} sample cycles:u period=10000 turns=20000000 ring=8192 delivery=2 signal=10 every=50 >sampled
    """, arm64=True)

    def lines(name, when):
        return [line for line in parse((box.path / name).read_text()) if line.when == when]

    [by_call], direct = lines("forbidden", "running"), lines("allowed", "running")
    assert not by_call.direct and [line.direct for line in direct] == [1, 1, 1]
    assert all(200_000 < line.rise < 201_000 and line.share == 1 for line in [by_call, *direct])
    assert by_call.value == pytest.approx(2_200_000, abs=5000) == direct[0].value
    for running, afar, stopped in zip(direct, lines("allowed", "afar"), lines("allowed", "stopped"), strict=True):
        assert not afar.direct and not stopped.direct
        assert running.value < afar.value <= stopped.value < 2_700_000 and 2_000_000 < running.enabled < stopped.enabled
    shared = lines("shared", "running")
    assert [line.value for line in shared] == pytest.approx([1.2e8] * 12, rel=0.03)
    assert all(0.3 < line.share < 0.7 for line in shared) and {line.direct for line in shared} == {0, 1}
    [sampled] = parse((box.path / "sampled").read_text())
    assert 4000 <= sampled.delivered < 4400 and not sampled.lost
    assert sampled.signals == pytest.approx(sampled.delivered / 50, abs=2)
