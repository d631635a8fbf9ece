"""Real arm64 stacks: unwound on an arm64 kernel while recording, and afterwards on this machine."""
from signal_stacks import assert_stacks_of_frames_c


def test_stacks_pass_through_a_signal_frame(box, guest):
    guest.build_arm64("app", "frames.c", "-DSPINS", "-fomit-frame-pointer", "-fno-optimize-sibling-calls",
                      "-mbranch-protection=pac-ret")
    guest("for mode in unwind dwarf; do tacho record -e cpu-clock:u -F 500 --call-graph $mode -o $mode.data ./app; done",
          arm64=True)
    assert_stacks_of_frames_c(box, "unwind.data")
    assert_stacks_of_frames_c(box, "dwarf.data")
