"""Recordings of virtual machines on processors that are not at hand, event by event."""
import struct

from recordings import USUAL, Event, Feature, Field, Flag, Recording, Type, padded

TRACING_DATA, CONTEXT_SWITCH, SWITCH_OUT, PREEMPTED = 1, 1 << 26, 1 << 13, 1 << 14
TYPES = {"I": "unsigned int", "i": "int", "Q": "u64", "16s": "char", "48s": "unsigned long", "?": "bool"}


def symbolic(value, **names):
    return f"__print_symbolic({value}, " + ", ".join(f'{{ {number}, "{name}" }}' for name, number in names.items()) + ")"


# A tracepoint is its fields, each with a code of `struct`, and how it prints.
COMMON = {
    "kvm:kvm_fpu": ({"load": "I"}, '""'),  # only x86 fires it
    "kvm:kvm_userspace_exit": ({"reason": "I", "errno": "i"}, '""'),
    "kvm:kvm_vcpu_wakeup": ({"ns": "Q"}, '""'),
    "kvm:kvm_mmio": ({"type": "I", "len": "I", "gpa": "Q"}, '""'),
    "task:task_newtask": ({"pid": "i", "comm": "16s"}, '""'),
}
VMX = symbolic("REC->exit_reason & 0xffff", CPUID=10, HLT=12, VMCALL=18, IO_INSTRUCTION=30, INVALID_STATE=33,
               EPT_MISCONFIG=49, NOT_YET_INVENTED=99)
X86 = {
    "kvm:kvm_entry": ({"vcpu_id": "I"}, '"vcpu %u", REC->vcpu_id'),
    "kvm:kvm_exit": (
        {"exit_reason": "I", "isa": "I", "guest_rip": "Q"},
        f'"reason %s%s%s rip 0x%lx", (REC->isa == 1) ? {VMX} : {symbolic("REC->exit_reason", read_cr12=12, hlt=0x78)}, '
        '(REC->isa == 1 && REC->exit_reason & ~0xffff) ? " " : "", (REC->isa == 1) ? '
        '__print_flags(REC->exit_reason & ~0xffff, " ", { 0x80000000, "FAILED_VMENTRY" }) : "", REC->guest_rip'),
    "kvm:kvm_fast_mmio": ({"gpa": "Q"}, '""'),
    "kvm:kvm_pio": ({"rw": "I", "port": "I"}, '""'),
    "kvm:kvm_msr": ({"write": "I", "ecx": "I"}, '""'),
    **COMMON,
}
ARM64 = {
    "kvm:kvm_entry": ({"vcpu_pc": "Q"}, '"PC: 0x%016lx", REC->vcpu_pc'),
    "kvm:kvm_exit": (
        {"ret": "i", "esr_ec": "I", "vcpu_pc": "Q"},
        f'"%s: HSR_EC: 0x%04x (%s), PC: 0x%016lx", {symbolic("REC->ret", IRQ=0, SERROR=1, TRAP=2)}, REC->esr_ec, '
        f'{symbolic("REC->esr_ec", UNKNOWN=0, WFx=1, HVC64=0x16, DABT_LOW=0x24)}, REC->vcpu_pc'),
    "kvm:kvm_wfx_arm64": ({"vcpu_pc": "Q", "is_wfe": "?"}, '""'),
    "syscalls:sys_enter_ioctl": ({"fd": "Q", "cmd": "Q"}, '""'),
    **COMMON,
}


def format_text(name, number, fields, printing):
    lines, offset = ["\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"], 8
    for field, code in fields.items():
        size = struct.calcsize(code)
        lines.append(f"\tfield:{TYPES[code]} {field}{'[16]' * (code == '16s')}{'[6]' * (code == '48s')};\toffset:{offset};\tsize:{size};"
                     f"\tsigned:{int(code == 'i')};\n")
        offset += size
    return f"name: {name}\nID: {number}\nformat:\n{''.join(lines)}\nprint fmt: {printing}\n".encode()


class VmRecording(Recording):
    """Times are in microseconds. A task is a pid, or (pid, tid). `cpu` is where the next records are made."""

    def __init__(self, tracepoints, switches=True, release="6.12.0", period=1, others=()):
        flags = Flag.SAMPLE_ID_ALL | CONTEXT_SWITCH * switches
        super().__init__(*(Event(name, USUAL | Field.CPU | Field.RAW, flags, 2, 100 + number, period)
                           for number, name in enumerate(tracepoints)), *others)
        self.tracepoints, self.cpu = tracepoints, 0
        data = b"\x17\x08\x44tracing0.6\0\0\x08" + self.pack("I", 4096) + b"header_page\0" + self.words(0)
        data += b"header_event\0" + self.words(0) + self.pack("II", 0, len(tracepoints))
        for number, (name, definition) in enumerate(tracepoints.items()):
            system, name = name.split(":")
            text = format_text(name, 100 + number, *definition)
            data += system.encode() + b"\0" + self.pack("I", 1) + self.words(len(text)) + text
        self.features[TRACING_DATA] = data + self.pack("II", 0, 0) + self.words(0)
        self.features[Feature.OSRELEASE] = self.text(release)
        if tracepoints.get("kvm:kvm_exit") == ARM64["kvm:kvm_exit"]:
            self.features[Feature.ARCH] = self.text("aarch64")

    def ids(self, task):
        return self.pack("ii", *(task if isinstance(task, tuple) else (task, task)))

    def trace(self, time, task, name, **values):
        number, full = next((number, full) for number, full in enumerate(self.tracepoints) if full.split("_", 1)[1] == name)
        fields = self.tracepoints[full][0]
        raw = bytes(8) + self.pack("".join(fields.values()), *(values.get(field, 0) for field in fields))
        raw += bytes(-(len(raw) + 4) % 8)
        self.add(Type.SAMPLE, self.words(number + 1, 0) + self.ids(task) + self.words(round(1000 * time), self.cpu, 1)
                 + self.pack("I", len(raw)) + raw, 1)

    def other(self, kind, body, time, task, misc=0):
        self.add(kind, padded(body) + self.ids(task) + self.words(round(1000 * time), self.cpu, 1), misc)

    def name(self, task, name):
        self.other(Type.COMM, self.ids(task) + name.encode() + b"\0", 0, task)

    def runs(self, task, start, end=None, how=SWITCH_OUT):
        if start:
            self.other(Type.SWITCH, b"", start, task)
        if end:
            self.other(Type.SWITCH, b"", end, task, how)

    def life(self, kind, time, task, parent):
        self.other(kind, self.pack("iiiiQ", task[0], parent, task[1], parent, 1000 * time), time, parent)

    def lost(self, time, count):
        self.other(Type.LOST, self.words(1, count), time, 0)

    def vmx_exit(self, task, start, end, reason, vcpu=0):
        self.trace(start, task, "exit", exit_reason=reason, isa=1)
        self.trace(end, task, "entry", vcpu_id=vcpu)
