"""Times, statistics and the names of system calls. Scripts take all of this with `import *`, the two modules too."""
from __future__ import annotations

import errno
import os  # noqa: F401
from typing import Any as _Any

NSECS_PER_SEC = 10**9

FUTEX_WAIT, FUTEX_WAKE = 0, 1
FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME = 128, 256
FUTEX_CMD_MASK = ~(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME)

# Those of the recording's architecture, once it is open.
_syscall_names: dict[int, str] = {}


def nsecs(secs: int, nsecs: int) -> int:
    return secs * NSECS_PER_SEC + nsecs


def nsecs_secs(nsecs: int) -> int:
    return nsecs // NSECS_PER_SEC


def nsecs_nsecs(nsecs: int) -> int:
    return nsecs % NSECS_PER_SEC


def nsecs_str(nsecs: int) -> str:
    return "%5u.%09u" % divmod(nsecs, NSECS_PER_SEC)


def avg(total: float, n: float) -> float:
    return total / n


def add_stats(stats: dict[_Any, tuple[float, float, float, int]], key: _Any, value: float) -> None:
    """Keeps the least, the most, the mean and the count of each key's values."""
    least, most, mean, count = stats.get(key, (value, value, value, 0))
    stats[key] = (min(least, value), max(most, value), mean + (value - mean) / (count + 1) if count else value, count + 1)


def syscall_name(id: int) -> str:
    return _syscall_names.get(id, str(id))


def strerror(nr: int) -> str:
    return errno.errorcode.get(abs(nr), f"Unknown {nr} errno")


def clear_term() -> None:
    print("\x1b[H\x1b[2J")
