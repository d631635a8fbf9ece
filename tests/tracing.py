"""Gives a test tracefs without changing the machine's mounts."""
from pathlib import Path

import pytest
from harness import need, need_root

TRACEFS = "/sys/kernel/tracing"


def mount_tracefs(box):
    """From here on tacho, and whatever else is run after box.prefix, finds tracefs."""
    need_root()
    if Path(TRACEFS, "events").exists():
        return
    need("unshare")
    box.prefix = ["unshare", "-m", "sh", "-c", f'mount -t tracefs none {TRACEFS} && exec "$@"', "sh"]
    if box.run(*box.prefix, "true", status=None).returncode:
        pytest.skip("needs to mount tracefs")
