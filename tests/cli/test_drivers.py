"""Where the kernel's drivers and libpfm4 refuse, or accept and then do less: the count is right, or the cause is."""
import ctypes.util
import json
import platform
from errno import EINVAL, EOPNOTSUPP
from pathlib import Path

import pytest
from counts import stat, values
from harness import need, need_root
from library import use
from machines import HARDWARE, NO_GUEST, PMUS, RAW, SOFTWARE, Machine, models

BOX_FORMATS = {"event": "config:0-7", "umask": "config:8-15"}
READ_LOST = 1 << 4


def hardware(machine):
    return [attr for attr in machine.opened() if attr.type != SOFTWARE]


def refusal(box, command):
    said = box.tacho(*command.split(), "touch", "ran", status=1).stderr
    assert not (box.path / "ran").exists() and not (box.path / "perf.data").exists()
    return said


def check_of(box, name):
    return next(check for check in json.loads(box.tacho("doctor", "--json").stdout)["checks"] if check["name"] == name)


def force_libpfm(box, pmu):
    if not ctypes.util.find_library("pfm") or platform.machine() != "x86_64":
        pytest.skip("needs libpfm4 for x86")
    box.env["LIBPFM_FORCE_PMU"] = pmu


def show_pmus_to_libpfm(box, machine):
    """The library reads sysfs itself."""
    need_root()
    need("unshare")
    mounts = f"mount --bind {machine.root}/{PMUS} /{PMUS} && mount --bind {machine.root}/{PMUS} /sys/devices"
    box.prefix = ["unshare", "-m", "sh", "-c", f'{mounts} && exec "$@"', "sh"]
    if box.run(*box.prefix, "true", status=None).returncode:
        pytest.skip("needs to mount")


@pytest.mark.parametrize("name, types", [
    ("unc_m_cas_count.rd", {20, 21}), ("uncore_imc/unc_m_cas_count.rd/", {20, 21}),
    ("uncore_imc_1/unc_m_cas_count.rd/", {21}), ("skx_unc_imc0::UNC_M_CAS_COUNT:RD", {20})])
def test_a_makers_uncore_name_counts_every_box(box, name, types):
    machine = Machine(box, models.intel_server)
    force_libpfm(box, "skx_unc_imc0")
    show_pmus_to_libpfm(box, machine)
    assert values(stat(box, "-e", name, "true")[0]) == {name: 2 * 1000 * len(types)}  # on two sockets
    assert {(attr.type, attr.config) for attr in machine.opened()} == {(number, 0x304) for number in types}


@pytest.mark.parametrize("name", ["unc_c_tor_inserts.opc_rfo", "uncore_cbox/unc_c_tor_inserts.opc_rfo/"])
def test_a_makers_name_keeps_its_second_filter(box, name):
    machine = Machine(box, models.intel_server)
    models.uncore(machine, "uncore_cbox_0", 30, BOX_FORMATS, {}, "0")
    force_libpfm(box, "hswep_unc_cbo0")
    show_pmus_to_libpfm(box, machine)
    stat(box, "-e", name, "true")
    assert [attr.config2 for attr in machine.opened()] == [0x180 << 20]  # the opcode of a read for ownership


@pytest.mark.parametrize("name, expected", [
    ("br_inst_retired.near_call", {"cpu_atom/br_inst_retired.near_call/": (10, 0xf9c4),
                                   "cpu_core/br_inst_retired.near_call/": (RAW, 0x2c4)}),
    ("cpu_atom/br_inst_retired.near_call/", {"cpu_atom/br_inst_retired.near_call/": (10, 0xf9c4)}),
    ("mem_load_retired.l3_miss", {"cpu_core/mem_load_retired.l3_miss/": (RAW, 0x20d1)}),
])
def test_a_makers_name_has_its_own_code_on_each_kind_of_core(box, name, expected):
    box.build("libpfm.so.4", Path(models.__file__).with_name("hybrid_libpfm.c"), "-shared", "-fPIC")
    box.env["LD_LIBRARY_PATH"] = str(box.path)
    machine = Machine(box, models.intel_hybrid)
    names = values(stat(box, "-e", name, "true")[0])
    assert dict(zip(names, [(attr.type, attr.config) for attr in machine.opened()], strict=True)) == expected


@pytest.mark.parametrize("pmu, known", [("ix86arch", False), ("skl", True)])
def test_a_library_older_than_the_processor_is_named(box, pmu, known):
    Machine(box, models.intel_server)
    force_libpfm(box, pmu)
    for name in "topdown_fe_bound.predecode", "cpu/topdown_fe_bound.predecode/":
        assert ("does not know this processor" in box.tacho("stat", "-e", name, "true", status=129).stderr) != known
    assert check_of(box, "vendor-names")["works"] == known


def test_a_bare_alias_of_the_cores_leaves_the_clusters_out(box):
    machine = Machine(box, models.arm)
    machine.write(f"{PMUS}/armv8_pmuv3_0/events/l3d_cache", "event=0x002b")
    for cluster in range(2):
        models.uncore(machine, f"arm_dsu_{cluster}", 20 + cluster, {"event": "config:0-31"}, {"l3d_cache": "event=0x2b"},
                      2 * cluster)
        machine.count(50000, f"type={20 + cluster}")
    assert values(stat(box, "-e", "l3d_cache,arm_dsu/l3d_cache/", "true")[0]) == {
        "l3d_cache": 1000, "arm_dsu/l3d_cache/": 100000}
    models.ordinary_user(machine)
    assert values(stat(box, "-e", "l3d_cache", "true")[0]) == {"l3d_cache:u": 1000}


@pytest.mark.parametrize("text, name", [("clockticks", "{}/clockticks/"), ("uncore_*/clockticks/", "{}/clockticks/"),
                                        ("clockticks/name=ticks/", "ticks [{}]")])
def test_units_that_share_an_alias_are_not_added_up(box, text, name):
    machine = Machine(box, models.intel_server)
    models.uncore(machine, "uncore_cha_0", 30, BOX_FORMATS, {"clockticks": "event=0"}, "0,2")
    machine.count(7, "type=30")
    assert values(stat(box, "-e", text, "true")[0]) == {name.format("uncore_cha"): 14, name.format("uncore_imc"): 4000}


def too_precise(machine):
    models.intel_server(machine)
    machine.refuse(EOPNOTSUPP, "precise>1")


CAUSES = [
    (models.arm, "record -e cycles -b", "does not record branches"),
    (models.vm_without_pmu, "record -b", "Only the processor's own counters"),
    (too_precise, "record -e cycles:pp", "precision 2"),
    (models.intel_server, "record -e {r1,r2,r3,r4,r5,r6,r7}", "cannot join its group"),
    (models.intel_server, "record -k boottime", "-k monotonic"),
    (models.intel_hybrid, "record -k realtime -e cpu_atom/event=1/", "-k monotonic"),
    (models.arm, "record -k tai -e cpu_cycles", "-k monotonic"),
    (models.intel_hybrid, "record -e cpu_core/stalled-cycles-frontend/", "no such generic event"),
    (models.intel_hybrid, "record -e iTLB-loads", "no such generic event"),
    (models.intel_hybrid, "record -e {slots,cpu_core/topdown-retiring/}", "{slots,cycles,topdown-retiring}:S"),
    (models.amd_zen3, "record -b", "-e branch-brs -c"),
    (models.amd_zen3, "record -b -e branch-brs", "at a fixed period"),
    (models.amd_ibs, "record -e cycles:upp", "come from IBS"),
]


@pytest.mark.parametrize("model, command, words", CAUSES, ids=[command for _, command, _ in CAUSES])
def test_the_cause_is_the_same_for_an_ordinary_user_and_on_an_old_kernel(box, model, command, words):
    machine = Machine(box, model)
    for change in None, models.ordinary_user, models.before_linux_6_0:
        if change:
            change(machine)
        said = refusal(box, command)
        assert words in said and "paranoid" not in said, change


def test_an_ordinary_user_is_sent_to_sudo_only_where_it_helps(box):
    machine = Machine(box, models.intel_hybrid)
    machine.pmu("msr", 6, {"event": "config:0-63"}, {"tsc": "event=0x00"})
    machine.refuse(EINVAL, "type=6", f"flags&{models.EXCLUDES}")
    models.ordinary_user(machine)
    for options, words in ("-dd", "no such generic event"), ("-etopdown-retiring", "'slots' leads"):
        said = stat(box, options, "true")[1]
        assert words in said and "not permitted" not in said
    assert "Use sudo" in refusal(box, "stat -e msr/tsc/")


def test_a_lower_precision_keeps_what_the_kernel_knows(box):
    machine = Machine(box, models.intel_server)
    machine.refuse(EINVAL, "precise=3")
    box.tacho("record", "true")
    assert {(attr.precise, attr.read_format & READ_LOST) for attr in hardware(machine)} == {(2, READ_LOST)}


def test_an_old_kernel_whose_pmu_cannot_count_guests(box):
    machine = Machine(box, models.arm)
    machine.refuse(EOPNOTSUPP, f"type={HARDWARE}", f"flags!{NO_GUEST}")
    models.before_linux_6_0(machine)
    box.tacho("record", "-e", "cycles", "true")
    assert {attr.flags & NO_GUEST for attr in hardware(machine)} == {NO_GUEST}


@pytest.mark.parametrize("command", ["mem record", "record -e cycles:pp"])
def test_ibs_that_cannot_follow_a_task(box, command):
    machine = Machine(box, models.amd_zen4_on_linux_6_1)
    assert "Add -a," in refusal(box, command)
    box.tacho(*command.split(), "-a", "true")
    assert {attr.pid for attr in hardware(machine)} == {-1}


def test_branches_are_not_asked_of_ibs(box):
    machine = Machine(box, models.amd_zen4_on_linux_6_1)
    for event in "cycles:pp", "ibs_op//":
        assert "IBS, which records none" in refusal(box, f"record -a -b -e {event}")
    for options in [], ["-e", "cycles:P"]:
        box.tacho("record", "-a", "-b", *options, "true")
        assert {(attr.precise, attr.branch_sample_type) for attr in hardware(machine)} == {(0, 8)}


def test_the_cure_for_zen_3_works(box):
    machine = Machine(box, models.amd_zen3)
    cure = refusal(box, "record -b").split("Use ")[1].split(";")[0]
    machine.opened()
    box.tacho("record", *cure.split(), "true")
    assert {(attr.config, attr.branch_sample_type) for attr in hardware(machine)} == {(0xc4, 8)}


@pytest.mark.parametrize("model, options, pmu", [
    (models.intel_hybrid, "-e intel_pt//", "intel_pt"), (models.intel_hybrid, "-e cycles,intel_pt/tsc/u", "intel_pt"),
    (models.arm, "-e arm_spe//", "arm_spe_0"), (models.arm, "-c 4096 -e arm_spe_0/ts_enable/", "arm_spe_0"),
    (models.arm, "-e cs_etm//", "cs_etm")])
def test_a_hardware_trace_is_refused_by_name(box, model, options, pmu):
    Machine(box, model).pmu("cs_etm", 12)
    said = refusal(box, f"record {options}")
    assert "not built" in said and f"{pmu} writes a trace" in said


def test_stat_says_that_a_hardware_trace_counts_nothing(box):
    Machine(box, models.intel_hybrid)
    assert "counts nothing: intel_pt writes a trace" in box.tacho("stat", "-e", "intel_pt//", "true").stderr


@pytest.mark.parametrize("model, precise", [(models.arm, False), (models.arm_big_little, False), (models.intel_server, True)])
def test_precision_that_is_accepted_and_not_given(box, model, precise):
    Machine(box, model)
    assert box.tacho("record", "-e", "cycles:ppp", "true").stderr.count("not precise") == (not precise)
    assert "not precise" not in box.tacho("record", "true").stderr
    assert check_of(box, "precise-sampling")["works"] == precise


@pytest.mark.parametrize("delivers", [True, False])
def test_a_guest_whose_counters_open_and_give_no_samples(box, delivers):
    machine = Machine(box, models.intel_server)
    machine.write("hypervisor", "KVMKVMKVM")
    machine.count(1000 * delivers, f"type={HARDWARE}", "period>0")
    assert ("give no samples" in box.tacho("record", "true").stderr) != delivers
    assert box.tacho("evlist").stdout.split() == ["cycles:P" if delivers else "cpu-clock"]
    assert ("-e cpu-clock" in box.tacho("record", "-e", "instructions", "true").stderr) != delivers
    assert box.tacho("evlist").stdout.split() == ["instructions"]


@pytest.mark.parametrize("model, asked", [(models.arm, 2), (models.arm_big_little, 0)])
def test_registers_are_not_read_across_kinds_of_core(box, model, asked):
    machine = Machine(box, model)
    for pmu in (machine.root / PMUS).glob("armv8*"):
        (pmu / "format/rdpmc").write_text("config1:1\n")
    use(box, "count", "cycles")
    assert {attr.config1 for attr in machine.attempts() if attr.read_format} == {asked}


VENDOR, PRODUCT = "sys/class/dmi/id/sys_vendor", "sys/class/dmi/id/product_name"
ON_ARM64 = {"sys/devices/system/cpu/cpu0/regs/identification/midr_el1": "0x00000000413fd0c1"}


@pytest.mark.parametrize("files, words", [
    ({"hypervisor": "Microsoft Hv", "proc/sys/kernel/osrelease": "5.15.167.4-microsoft-standard-WSL2"}, ".wslconfig"),
    ({**ON_ARM64, VENDOR: "Amazon EC2", PRODUCT: "t4g.small"}, "Amazon EC2 guest"),
    ({**ON_ARM64, VENDOR: "Amazon EC2", PRODUCT: "c8g.metal-24xl"}, "no driver"),
    ({**ON_ARM64, VENDOR: "Google", PRODUCT: "Google Compute Engine"}, "Google Compute Engine guest"),
    ({**ON_ARM64, VENDOR: "Google", PRODUCT: "Lazor"}, "no driver"),
    ({VENDOR: "Google", PRODUCT: "Google Compute Engine"}, "no driver"),
    ({**ON_ARM64, VENDOR: "Microsoft Corporation", PRODUCT: "Virtual Machine"}, "virtual guest"),
])
def test_guests_that_their_signature_does_not_tell(box, files, words):
    machine = Machine(box, models.vm_without_pmu)
    for path, text in {"hypervisor": "", **files}.items():
        machine.write(path, text)
    assert words in stat(box, "-e", "cycles", "true")[1]


@pytest.mark.parametrize("group, sampler", [("{slots,cycles,topdown-retiring}:S", RAW << 32),
                                            ("{slots,topdown-retiring,instructions}:S", RAW << 32 | 1),
                                            ("{slots,cycles}:S", 0x400)])
def test_slots_leaves_the_sampling_to_another_where_it_leads_top_down_events(box, group, sampler):
    machine = Machine(box, models.intel_hybrid)
    box.tacho("record", "-e", group, "true")
    attrs = [attr for attr in hardware(machine) if attr.cpu == 0]
    assert (attrs[0].config, len(attrs)) == (0x400, group.count(",") + 1)
    assert [attr.config for attr in attrs if attr.period] == [sampler]
