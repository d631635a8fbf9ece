"""kvm on a real kernel, with guests whose exits and time are known."""
import json
import re

EXITS = {"io": 150, "cpuid": 70, "npf": 51, "hlt": 9}
GUEST_SYMBOLS = "0000000000001000 T _text\n0000000000001002 T spin\n0000000000001006 T exits\n0000000000002000 T _etext\n"
MS = 1e6


def counts(sheet):
    """Timer interrupts come as they like."""
    return {row["name"]: row["count"] for row in sheet["rows"] if row["name"] not in ("interrupt", "nmi")}


def check_busy_vm(sheet):
    (vm,) = sheet["vms"]
    (vcpu,) = vm["vcpus"]
    io = next(row for row in sheet["rows"] if row["name"] == "io")
    assert (io["count"], io["to_vmm"], sheet["without_entry"]) == (20, 20, 1)
    # Emulation makes everything else slow, and the machine around it may pause at any time.
    assert 180 * MS <= vcpu["vmm_ns"] and vcpu["halted_ns"] >= 100 * MS and vcpu["unknown_ns"] == 0
    assert 0 < vcpu["guest_ns"] and 0 < vcpu["host_kernel_ns"]
    threads = {thread["name"]: thread for thread in vm["threads"]}
    assert 90 * MS <= threads["helper"]["cpu_ns"] <= vcpu["halted_ns"] + vcpu["host_ns"]
    assert vm["vhost_cpu_ns"] == threads[f"vhost-{vm['pid']}"]["cpu_ns"] > 0


def test_kvm(box, guest):
    box.build("tiny-vm", guest.lab / "tiny-vm.c")
    box.build("busy-vm", "busy_vm.c", "-pthread")
    (box.path / "symbols").write_text(GUEST_SYMBOLS)
    guest("""
        await() { until grep -q "$1" "$2"; do sleep 0.1; done; }
        for words in 'stat record true' 'stat live' 'record true' top; do
            tacho kvm $words 2>>no-kvm.log || [ $? = 1 ]
        done
        modprobe kvm_amd; modprobe vhost_net
        tacho kvm stat record -a -o idle.data true 2>idle.log
        tacho kvm stat live -d 0.1 --interval-count 1 >idle.txt 2>>idle.log || [ $? = 1 ]

        tacho kvm stat record ./tiny-vm
        tacho kvm stat record -o busy.data ./busy-vm
        tacho kvm stat live --json -d 0.2 >live.json & live=$!
        await rows live.json; ./tiny-vm; kill -TERM $live; wait $live
        tacho kvm stat live --json --key time --duration 1 --verbose -- ./tiny-vm >command.json 2>command.log
        tacho kvm stat live --json --vcpu 7 -- ./tiny-vm >other.json 2>other.log || [ $? = 1 ]

        mkfifo /tmp/go; ./busy-vm /tmp/go & vm=$!
        until grep -qs vhost /proc/*/task/*/comm; do sleep 0.1; done
        tacho kvm stat live --json -d 0.2 --mmap-pages 256 --proc-map-timeout 0 -p $vm >attached.json 2>attached.log & live=$!
        await rows attached.json; grep perf_event /proc/$live/maps >rings; : >/tmp/go; wait $vm; wait $live

        tacho kvm --guest --guestkallsyms symbols record -e cpu-clock -o named.data ./tiny-vm 50000000
        tacho kvm --host record --no-symbols -e cpu-clock ./tiny-vm 20000000
        tacho annotate -i perf.data.kvm -d '[kernel.kallsyms],[kvm]' --json >kernel.json
        ./tiny-vm 4000000000 & vm=$!
        tacho kvm --guestkallsyms symbols top --stdio -d 0.2 >top.txt & top=$!
        await spin top.txt; kill $top $vm
    """, modules="vhost_net")

    def text(name):
        return (box.path / name).read_text()

    def report(*options):
        return json.loads(box.tacho("kvm", "stat", "report", "--json", *options).stdout)

    assert text("no-kvm.log").count("this machine has no KVM") == 4
    assert "No guest is running" in text("idle.txt")
    for words in "no guest is running", "idle.data shows no guest running", "no guest was running":
        assert words in text("idle.log")

    assert counts(report()) == EXITS and report()["notes"] == []
    assert counts(report("--event", "mmio")) == {"0x8000:W": 30, "0x9000:R": 20}
    assert counts(report("--event", "ioport")) == {"0x10:POUT": 100, "0x20:PIN": 50}
    by_perf = box.run("perf", "kvm", "stat", "report").stderr
    assert EXITS.items() <= {name: int(count) for name, count in re.findall(r"^ +(\w+) +(\d+) ", by_perf, re.M)}.items()

    *intervals, whole = map(json.loads, text("live.json").splitlines())
    assert counts(whole) == EXITS and not whole["interval"] and all(sheet["interval"] for sheet in intervals)
    sheet = json.loads(text("command.json").splitlines()[-1])
    means = [row["mean_ns"] for row in sheet["rows"] if row["name"] in ("io", "cpuid", "npf")]
    assert counts(sheet) == EXITS and means == sorted(means, reverse=True) and sheet["slow_count"] >= EXITS["io"]
    assert "kvm:kvm_exit" in text("command.log")
    assert "--vcpu" in text("other.log") and "cpuid" not in text("other.json")
    assert {int(end, 16) - int(start, 16) for start, end in re.findall(r"(?m)^(\w+)-(\w+)", text("rings"))} == {257 * 4096}
    assert "timed out after 0 ms" in text("attached.log")
    check_busy_vm(report("-i", "busy.data"))
    check_busy_vm(json.loads(text("attached.json").splitlines()[-1]))
    assert "no guest" not in text("attached.log")

    for options in ["-i", "named.data"], ["--host", "--guestkallsyms", "symbols"]:
        rows = json.loads(box.tacho("kvm", "report", "--json", *options).stdout)["events"][0]["rows"]
        assert (rows[0]["keys"]["symbol"], rows[0]["mode"]) == ("spin", "guest kernel")
        assert any(row["mode"] == "kernel" for row in rows) == ("--host" in options)
    assert "[g] spin" in box.run("perf", "kvm", "--guestkallsyms", "symbols", "-i", "named.data", "report", "--stdio").stdout
    assert "[g] spin" in text("top.txt") and "[k]" not in text("top.txt")

    functions = json.loads(text("kernel.json"))["events"][0]["functions"]
    assert {each["dso"] for each in functions} == {"[kernel.kallsyms]", "[kvm]"}
    assert all(sum(line["samples"] for line in each["instructions"]) == each["samples"] for each in functions)
