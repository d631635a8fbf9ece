"""Questions about the sample that a handler has been called for."""
from __future__ import annotations

import linecache as _linecache
from typing import Any as _Any


class _Context:
    """Filled in before each call of a handler."""

    def __init__(self) -> None:
        self.field_names: list[str] = []
        self.fields: list[_Any] = []
        self.line: tuple[str | None, int] = (None, 0)
        self.config: dict[str, str] = {}

    def number(self, name: str) -> int:
        return int(dict(zip(self.field_names, self.fields)).get(name, 0))


perf_script_context = _Context()


def common_pc(context: _Context) -> int:
    return context.number("common_preempt_count")


def common_flags(context: _Context) -> int:
    return context.number("common_flags")


def common_lock_depth(context: _Context) -> int:
    return context.number("common_lock_depth")


def perf_sample_srcline(context: _Context) -> tuple[str | None, int]:
    return context.line


def perf_sample_srccode(context: _Context) -> tuple[str | None, int, str | None]:
    path, number = context.line
    return path, number, (_linecache.getline(path, number).rstrip("\n") or None) if path else None


def perf_config_get(config_name: str) -> str | None:
    return perf_script_context.config.get(config_name)


def perf_sample_insn(context: _Context) -> bytes:
    raise NotImplementedError("perf_sample_insn is not built; 'tacho annotate --json' has the sampled instructions")


def perf_set_itrace_options(context: _Context, itrace_options: str) -> int:
    raise NotImplementedError("perf_set_itrace_options is not built, since tacho does not decode hardware traces")
