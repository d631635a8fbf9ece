"""The names of guests' addresses, on made-up recordings."""
import json

import pytest
from recordings import Mode, Recording

TEXT, MODULE = 0xffffffff81000000, 0xffffffffc0000000


def symbols(prefix, shift=0):
    return (f"{TEXT + shift:x} T _text\n{TEXT + shift + 0x100:x} T {prefix}_work\n{TEXT + shift + 0x1000:x} T _etext\n"
            f"{MODULE:x} t {prefix}_driver\t[virtio]\n")


@pytest.fixture
def made(box):
    """The host and the guests of processes 7 and 8 have samples at the same addresses."""
    for name in "host", "any":
        (box.path / name).write_text(symbols(name))
    # The second one's size counts its data, so it seems to cover the first.
    (box.path / "modules").write_text(f"virtio 4096 1 - Live {MODULE:#x}\nwide 65536 1 - Live {MODULE - 4096:#x}\n")
    made = Recording()
    made.mmap(0, -1, TEXT, "[kernel.kallsyms]_text", offset=TEXT, mode=Mode.KERNEL)
    made.mmap(0, 7, 0x1000, "/bin/vmm")
    for time, (pid, address, mode) in enumerate([
            (7, TEXT + 0x100, Mode.KERNEL), (7, TEXT + 0x100, Mode.GUEST_KERNEL), (8, TEXT + 0x100, Mode.GUEST_KERNEL),
            (7, MODULE + 4, Mode.GUEST_KERNEL), (7, 0x1000, Mode.GUEST_USER)], 1):
        made.sample(time, pid, address, mode=mode)
    return made


def names(box, made, *words, path="perf.data.guest"):
    (box.path / path).write_bytes(made.as_file())
    document = json.loads(box.tacho(*words, "--kallsyms", "host", "--json", "-s", "pid,dso,symbol").stdout)
    box.notes = "\n".join(document["notes"])
    return {(int(row["keys"]["pid"].split(":")[0]), row["keys"]["symbol"] if row["named"] else row["keys"]["dso"])
            for row in document["events"][0]["rows"]}


def test_guests_never_get_the_hosts_names(box, made):
    unnamed = {(7, "[guest.kernel.kallsyms]"), (8, "[guest.kernel.kallsyms]"), (7, "[unknown]")}
    assert names(box, made, "kvm", "report") == unnamed and "--guestkallsyms FILE" in box.notes
    assert names(box, made, "kvm", "--host", "--guest", "rep", path="perf.data.kvm") == unnamed | {(7, "host_work")}
    assert names(box, made, "kvm", "--host", "--no-guest", "report", path="perf.data.host") == {(7, "host_work")}


def test_symbols_and_modules(box, made):
    named = {(7, "any_work"), (8, "any_work"), (7, "[unknown]")}
    assert names(box, made, "kvm", "--guestkallsyms", "any", "report") == named | {(7, "[guest.kernel.kallsyms]")}
    assert "--guestmodules" in box.notes
    given = "--guestkallsyms=any", "--guestmodules", "modules"
    assert names(box, made, "kvm", *given, "report") == named | {(7, "any_driver")}
    assert names(box, made, "report", *given, path="perf.data") == named | {(7, "any_driver"), (7, "host_work")}
    assert "any_driver" in box.tacho("script", *given).stdout


def test_symbols_of_another_boot(box, made):
    made.mmap(0, 0, TEXT, "[guest.kernel.kallsyms]_text", offset=TEXT, mode=Mode.GUEST_KERNEL)
    (box.path / "later").write_text(symbols("later", 0x200000))
    assert (8, "later_work") in names(box, made, "kvm", "--guestkallsyms", "later", "report")


def test_each_mounted_guest_has_its_own_names(box, made):
    def mount(pid):
        (box.path / f"guests/{pid}/proc").mkdir(parents=True)
        (box.path / f"guests/{pid}/proc/kallsyms").write_text(symbols(f"vm{pid}"))
        (box.path / f"guests/{pid}/proc/modules").write_text((box.path / "modules").read_text())
        return names(box, made, "kvm", "--guestmount", "guests", "report")

    of_first = {(7, "vm7_work"), (7, "vm7_driver"), (7, "[unknown]")}
    assert mount(7) == of_first | {(8, "[guest.kernel.kallsyms]")}
    assert mount(8) == of_first | {(8, "vm8_work")}


def test_a_guests_image(box, made):
    (box.path / "image.c").write_text('__asm__(".globl _text; _text: .skip 0x100, 0x90");\nvoid image_work(void) {}\n')
    box.build("vmlinux", "image.c", "-O0", "-nostdlib", "-static", f"-Wl,-e_text,-Ttext={TEXT:#x}")
    assert (8, "image_work") in names(box, made, "kvm", "--guestvmlinux", "vmlinux", "report") and "nokaslr" in box.notes
    assert "<image_work>:" in box.tacho("annotate", "-i", "perf.data.guest", "--guestvmlinux", "vmlinux", "image_work").stdout


def test_diff_and_buildid_list(box, made):
    (box.path / "perf.data.host").write_bytes(made.as_file())
    made.features[2] = made.framed(0, made.pack("i", 0) + bytes(range(1, 21)) + bytes(4) + b"[guest.kernel.kallsyms]\0" + bytes(4), Mode.GUEST_KERNEL)
    (box.path / "perf.data.guest").write_bytes(made.as_file())
    given = "--kallsyms", "host", "--guestkallsyms", "any"
    both, guests = (box.tacho("kvm", *side, "diff", *given).stdout for side in ([], ["--guest"]))
    assert "any_work" in both and "host_work" in both and "any_work" in guests and "host_work" not in guests
    assert box.tacho("kvm", "buildid-list").stdout == f"{bytes(range(1, 21)).hex()} [guest.kernel.kallsyms]\n"


@pytest.mark.parametrize("words, status, message", [
    ("--guestkallsyms absent report", 1, "absent: No such file"), ("--guestkallsyms modules report", 1, "made by root in the guest"),
    ("--guestmodules modules report", 129, "needs --guestkallsyms"), ("--guestmount home report", 1, "no folder that is named by a pid"),
    ("--guestvmlinux any report", 1, "any"), ("--no-guest report", 129, "needs --host"), ("", 129, "followed by stat"),
    ("stat", 129, "followed by record"), ("-i file record true", 129, "written to -o")])
def test_refusals(box, made, words, status, message):
    (box.path / "perf.data.guest").write_bytes(made.as_file())
    assert message in box.tacho("kvm", *words.split(), status=status).stderr


def test_a_recording_without_a_guest_says_so(box):
    made = Recording()
    made.sample(1, 7, 0x1000)
    (box.path / "perf.data.guest").write_bytes(made.as_file())
    assert "shows no guest running" in box.tacho("kvm", "report").stderr
