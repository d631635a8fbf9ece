"""Names for the values of tracepoints' fields, and containers. Scripts take all of this with `import *`."""
from __future__ import annotations

from collections import defaultdict
from typing import Any as _Any


def autodict() -> defaultdict[_Any, _Any]:
    """A dictionary in which a missing key holds another such dictionary."""
    return defaultdict(autodict)


# By event and field: "values" maps numbers to names, and "delim" stands between the names of flags.
flag_fields = autodict()
symbolic_fields = autodict()

trace_flags = {0: "NONE", 1: "IRQS_OFF", 2: "IRQS_NOSUPPORT", 4: "NEED_RESCHED", 8: "HARDIRQ", 16: "SOFTIRQ"}


def define_flag_field(event_name: str, field_name: str, delim: str) -> None:
    flag_fields[event_name][field_name]["delim"] = delim


def define_flag_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    flag_fields[event_name][field_name]["values"][value] = field_str


def define_symbolic_field(event_name: str, field_name: str) -> None:
    symbolic_fields[event_name].setdefault(field_name, autodict())


def define_symbolic_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    symbolic_fields[event_name][field_name]["values"][value] = field_str


def _name_bits(names: dict[int, str], value: int, joint: str) -> str:
    if not value:
        return names.get(0, "")
    found = []
    for bits in sorted(names):
        if bits and value & bits == bits:
            found.append(names[bits])
            value &= ~bits
    return joint.join(found)


def flag_str(event_name: str, field_name: str, value: int) -> str:
    field = flag_fields[event_name][field_name]
    return _name_bits(field["values"], value, f" {field['delim']} " if field["delim"] else "")


def symbol_str(event_name: str, field_name: str, value: int) -> str:
    return str(symbolic_fields[event_name][field_name]["values"].get(value, ""))


def trace_flag_str(value: int) -> str:
    return _name_bits(trace_flags, value, " | ")


def taskState(state: int) -> str:
    return {0: "R", 1: "S", 2: "D", 64: "DEAD"}.get(state, "Unknown")


class EventHeaders:
    """The arguments that all handlers of tracepoints share."""

    def __init__(self, common_cpu: int, common_secs: int, common_nsecs: int, common_pid: int, common_comm: str,
                 common_callchain: list[dict[str, _Any]]) -> None:
        self.cpu, self.secs, self.nsecs = common_cpu, common_secs, common_nsecs
        self.pid, self.comm, self.callchain = common_pid, common_comm, common_callchain

    def ts(self) -> int:
        return self.secs * 10**9 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000:06}"
