"""Loads a user's script, and calls its handlers for the messages of view/samples/handler_feed.h."""
from __future__ import annotations

import json
import os
import signal
import sys
import types
from typing import IO, Any, Callable, Dict, NoReturn

import Core
import Util
from perf_trace_context import perf_script_context as context

Values = Dict[str, Any]

WANTS_NOTHING, WANTS_FIELDS, WANTS_ALL = range(3)
NOT_RECORDED = 2**64 - 1
NO_CPU = 2**32 - 1
COMMON_KEYS = ("common_cpu", "common_s", "common_ns", "common_pid", "common_comm", "common_callchain")
DSO_KEYS = ("dso", "dso_bid", "dso_map_start", "dso_map_end", "map_pgoff")
# Scripts look for further modules under PERF_EXEC_PATH.
PERF_FOLDERS = ("/usr/lib/perf-core", "/usr/libexec/perf-core")


def refuse(text: str) -> NoReturn:
    sys.exit("tacho: " + text.replace("\n", "\n  "))


def parameters(function: Any) -> tuple[str, ...]:
    code = getattr(function, "__code__", None)
    return tuple(code.co_varnames[isinstance(function, types.MethodType):code.co_argcount]) if code else ()


class Place:
    """An address in one process, in the forms that handlers get."""
    __slots__ = ("address", "names", "frames", "line")

    def __init__(self, address: int, mapping: list[Any], symbol: list[int], *calls: list[Any]) -> None:
        self.address = address
        self.line = (calls[0][1], calls[0][2])
        self.names: Values = dict(zip(DSO_KEYS, mapping))
        if symbol:
            self.names.update(symbol=calls[-1][0], symoff=symbol[2])
        self.frames: list[Values] = []
        for function, path, line in calls:
            frame: Values = {"ip": address}
            if symbol:
                start, size, frame["sym_off"] = symbol
                frame["sym"] = {"start": start, "end": start + size, "binding": None, "name": function}
            if path:
                frame["sym_srcline"] = f"{os.path.basename(path)}:{line}"
            if mapping:
                frame["dso"] = mapping[0]
            self.frames.append(frame)

    def label(self) -> str:
        return "{symbol}+{symoff:#x}".format_map(self.names) if "symbol" in self.names else "[unknown]"


class Event:
    def __init__(self, name: str, attr: str, handler: str, fields: list[Values]) -> None:
        self.name, self.attr = name, bytes.fromhex(attr)
        self.handler = handler  # empty unless it is a tracepoint
        self.field_names = [field["name"] for field in fields]
        self.first_own = next((i for i, field in enumerate(fields) if not field["common"]), len(fields))
        self.own_names = tuple(self.field_names[self.first_own:])
        self.arrays = [i for i, field in enumerate(fields) if field["bytes"]]
        self.keys = COMMON_KEYS + self.own_names
        self.function: Any = None
        self.is_handled = self.omits_stack = self.wants_whole = False
        for field in fields:
            if "flags" in field:
                Core.define_flag_field(handler, field["name"], field["delimiter"])
            for value, text in field.get("flags", ()):
                Core.define_flag_value(handler, field["name"], value, text)
            for value, text in field.get("symbols", ()):
                Core.define_symbolic_value(handler, field["name"], value, text)

    def bind(self, script: Values) -> int:
        """Finds its handler. As in perf, the parameters decide whether that gets the sample's dictionary too."""
        self.is_handled = self.handler in script
        self.function = script.get(self.handler, script.get("trace_unhandled")) if self.handler else script.get("process_event")
        names, count = parameters(self.function), len(self.keys) + 2 if self.is_handled else 3
        self.wants_whole = not self.handler or len(names) == count + 1
        # The form in perf's manual.
        self.omits_stack = self.is_handled and len(names) == count - 1 and names[7:] == self.own_names
        return WANTS_NOTHING if not self.function else WANTS_ALL if self.wants_whole else WANTS_FIELDS


def add_branch(whole: Values, source: Place, target: Place, flags: int) -> None:
    missed, predicted, in_transaction, aborted = (bool(flags >> bit & 1) for bit in range(4))
    whole["brstack"].append({
        "from": source.address, "to": target.address, "mispred": missed, "predicted": predicted,
        "in_tx": in_transaction, "abort": aborted, "cycles": flags >> 4 & 0xffff,
        "from_dsoname": source.names.get("dso", "[unknown]"), "to_dsoname": target.names.get("dso", "[unknown]")})
    whole["brstacksym"].append({
        "from": source.label(), "to": target.label(), "pred": "M" if missed else "P" if predicted else "-",
        "in_tx": "X" if in_transaction else "-", "abort": "A" if aborted else "-"})


class Session:
    """Each method without an underscore is a kind of message."""

    def __init__(self, script: Values, channel: int) -> None:
        self.script, self.channel = script, channel
        self.events: list[Event] = []
        self.places: dict[int, Place] = {}
        self.blank_sample: Values = {}
        self.has_ended = False

    def event(self, *description: Any) -> None:
        self.events.append(Event(*description))

    def place(self, number: int, *description: Any) -> None:
        self.places[number] = Place(*description)

    def call(self, name: str, *arguments: Any) -> None:
        if name in self.script:
            self.script[name](*arguments)

    def begin(self, syscalls: dict[str, int], datasrc: int, datasrc_decode: str) -> None:
        Util._syscall_names.update((number, name) for name, number in syscalls.items())
        self.blank_sample = {"id": NOT_RECORDED, "stream_id": NOT_RECORDED, "phys_addr": 0, "addr": 0, "weight": 0,
                             "ins_lat": 0, "transaction": 0, "datasrc": datasrc, "datasrc_decode": datasrc_decode}
        self.call("trace_begin")
        others = WANTS_ALL if self.script.keys() & {"context_switch", "throttle", "unthrottle"} else WANTS_NOTHING
        with open(self.channel, "wb", closefd=False) as answer:
            answer.write(bytes([*(event.bind(self.script) for event in self.events), others]))

    def end(self) -> None:
        self.has_ended = True
        self.call("trace_end")

    def _stack(self, numbers: list[int], more: Values) -> list[Values]:
        """Each call gives new frames, since scripts change them."""
        first = 1 + ("names_addr" in more) + 2 * len(more.get("branch_flags", ()))
        places = self.places
        return [frame.copy() for number in numbers[first:] for frame in places[number].frames]

    def _whole(self, index: int, pid: int, tid: int, cpu: int, time: int, period: int, mode: int, comm: str,
               numbers: list[int], rare: Values, more: Values) -> Values:
        event, own = self.events[index], self.places[numbers[0]]
        sample = {**self.blank_sample, "pid": pid, "tid": tid, "cpu": cpu, "ip": own.address, "time": time,
                  "period": period, "cpumode": mode, "values": [(0, 0, 0)], **rare}
        whole = {"ev_name": event.name, "attr": event.attr, "sample": sample, "raw_buf": b"", "comm": comm, **own.names,
                 "callchain": self._stack(numbers, more) if len(numbers) > 1 else [], "brstack": [], "brstacksym": []}
        if "values" in rare:
            sample["values"] = [tuple(value) for value in rare["values"]]
        if more:
            self._attach(whole, numbers, more)
        return whole

    def _attach(self, whole: Values, numbers: list[int], more: Values) -> None:
        places = (self.places[number] for number in numbers[1:])
        whole["raw_buf"] = bytes.fromhex(more.get("raw", ""))
        if "names_addr" in more:
            whole["sample"].update({"addr_" + key: value for key, value in next(places).names.items()},
                                   addr_correlates_sym=True)
        for flags in more.get("branch_flags", ()):
            add_branch(whole, next(places), next(places), flags)
        for key in ("iregs", "uregs"):
            if key in more:
                whole[key] = more[key][len(" ABI:2 "):]

    def sample(self, index: int, pid: int, tid: int, cpu: int, time: int, period: int, mode: int, comm: str,
               numbers: list[int], rare: Values, more: Values) -> None:
        """The hot path, so it calls little."""
        event = self.events[index]
        name, handler = event.handler, event.function
        context.line = self.places[numbers[0]].line
        context.field_names = event.field_names
        if not name:
            handler(self._whole(index, pid, tid, cpu, time, period, mode, comm, numbers, rare, more))
            return
        fields = context.fields = more["fields"]
        for i in event.arrays:
            fields[i] = bytearray.fromhex(fields[i])
        arguments = [name, context, -1 if cpu == NO_CPU else cpu, time // 10**9, time % 10**9, tid, comm,
                     self._stack(numbers, more) if len(numbers) > 1 else []]
        if event.omits_stack:
            arguments.pop()
        arguments += fields[event.first_own:]
        if not event.is_handled:
            arguments = [name, context, dict(zip(event.keys, arguments[2:]))]
        if event.wants_whole:
            arguments.append(self._whole(index, pid, tid, cpu, time, period, mode, comm, numbers, rare, more))
        handler(*arguments)


def load(path: str) -> Values:
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    script.__file__ = path
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    os.environ.setdefault("PERF_EXEC_PATH", next(filter(os.path.isdir, PERF_FOLDERS), PERF_FOLDERS[0]))
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True)
    exec(code, vars(script))
    if vars(script).get("perf_db_export_mode"):
        refuse("perf_db_export_mode is not built\nWrite the rows from process_event, or see 'tacho data convert'.")
    if any(name.startswith("stat__") for name in vars(script)):
        print("tacho: the script's stat__ handlers are not called\n  'tacho stat report' reads a file of counts.",
              file=sys.stderr)
    return vars(script)


def serve(feed: IO[bytes], session: Session) -> None:
    methods: dict[str, Callable[..., None]] = {name: getattr(session, name) for name in dir(Session) if name[0] != "_"}
    for line in feed:
        if not line.endswith(b"\n"):
            break
        for message in json.loads(line):
            methods[message.pop(0)](*message)


def report(error: BaseException) -> None:
    """Without the frames of this file, where the script has some of its own."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    sys.excepthook(type(error), error.with_traceback(trace), trace)


def main(feed: IO[bytes], config: dict[str, str], outlives_interrupt: bool) -> None:
    os.set_inheritable(feed.fileno(), False)
    sys.argv, context.config = sys.argv[2:], config
    if outlives_interrupt:
        signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, signal.default_int_handler))
    try:
        session = Session(load(sys.argv[0]), feed.fileno())
        serve(feed, session)
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        report(error)
        sys.exit(1)
    # Without its last message, tacho has failed, and says why.
    sys.exit(not session.has_ended)
