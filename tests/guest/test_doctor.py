"""doctor on a real kernel. It tries events on whole CPUs, so it runs only in a guest."""
import json
import shutil

from harness import BUILD


def test_doctor_agrees_with_what_stat_can_do(box, guest):
    shutil.copy(BUILD / "tacho-static", box.path)
    events = {"counting": "task-clock", "hardware-counters": "cycles", "kernel": "cpu-clock:k"}
    guest(f"""
        tacho doctor --json >root.json
        tacho doctor >screen
        ./tacho-static doctor >static
        for event in {" ".join(events.values())}; do tacho stat -x, -e $event true 2>$event || :; done
        cp guest-bin/tacho /tmp && sysctl kernel.perf_event_paranoid=2
        (cd /tmp; setpriv --reuid=9 --regid=9 --clear-groups ./tacho doctor --json) >user.json
    """)
    root, user = ({check["name"]: check for check in json.loads((box.path / name).read_text())["checks"]}
                  for name in ("root.json", "user.json"))
    for name, event in events.items():
        assert root[name]["works"] == (box.path / event).read_text()[0].isdigit()
    screen = (box.path / "screen").read_text()
    assert len(screen.splitlines()) <= 50
    assert all(check["title"] in " ".join(screen.split()) for check in root.values())
    assert "static build leaves out" in (box.path / "static").read_text()

    broken = {name: check["why"] + check["fix"] for name, check in user.items() if not check["works"]}
    assert "perf_event_paranoid=0" in broken["whole-cpus"] and "kptr_restrict" in broken["kernel-names"]
    assert root["deep-stacks"]["works"] and "CAP_BPF" in broken["deep-stacks"]
    assert "counting" not in broken and "sampling" not in broken
