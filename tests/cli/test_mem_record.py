"""mem record picks the events that each processor samples memory with."""
import pytest
from machines import NO_KERNEL, PMUS, RAW, SOFTWARE, Machine, models

ADDRESS, DATA_SOURCE, PHYSICAL_ADDRESS, WEIGHTS = 1 << 3, 1 << 15, 1 << 19, 1 << 14 | 1 << 24


def sampled(box, machine, *options):
    box.tacho("mem", "record", *options, "true")
    attrs = [attr for attr in machine.opened() if attr.type != SOFTWARE]
    assert all(attr.sample_type & ADDRESS and attr.sample_type & DATA_SOURCE and attr.sample_type & WEIGHTS
               for attr in attrs)
    return attrs


@pytest.mark.parametrize("options, expected", [
    ([], {(0x1cd, 30), (0x82d0, 0)}),
    (["-t", "load", "--ldlat", "100"], {(0x1cd, 100)}),
    (["-t", "load", "--l", "100"], {(0x1cd, 100)}),
    (["--type=store"], {(0x82d0, 0)}),
    (["-e", "mem-loads:P"], {(0x1cd, 3)}),
])
def test_intel(box, options, expected):
    attrs = sampled(box, Machine(box, models.intel_server), *options)
    assert {(attr.config, attr.config1) for attr in attrs} == expected and {attr.precise for attr in attrs} == {3}


def test_hybrid_loads_follow_their_auxiliary_leader(box):
    attrs = sampled(box, Machine(box, models.intel_hybrid))
    assert sorted((attr.cpu, attr.type, attr.config, attr.position) for attr in attrs) == [
        *[(cpu, RAW, *event) for cpu in range(4) for event in ((0x1cd, 1), (0x2cd, 0), (0x8203, 0))],
        *[(cpu, 10, config, 0) for cpu in range(4, 8) for config in (0x5d0, 0x6d0)]]


def test_the_auxiliary_event_leaves_the_first_counter_to_the_stores(box):
    """Precision 3 confines an event to counter 0, which alone can sample stores."""
    precision = {attr.config: attr.precise for attr in sampled(box, Machine(box, models.intel_hybrid))}
    assert (precision[0x8203], precision[0x2cd]) == (2, 3)


def test_amd(box):
    machine = Machine(box, models.amd_ibs)
    assert {(attr.type, attr.config, attr.config2) for attr in sampled(box, machine)} == {(11, 0, 0)}
    assert {(attr.config2, attr.flags & NO_KERNEL) for attr in sampled(box, machine, "-U")} == {(1, NO_KERNEL)}
    assert "every kind" in box.tacho("mem", "record", "-t", "load", "true").stderr
    assert "cannot choose" in box.tacho("mem", "record", "--ldlat", "256", "true", status=1).stderr
    machine.write(f"{PMUS}/ibs_op/caps/ldlat", 1)
    machine.write(f"{PMUS}/ibs_op/format/ldlat", "config1:0-11")
    machine.opened()
    assert {attr.config1 for attr in sampled(box, machine, "--ldlat", "256")} == {256}
    assert "from 128" in box.tacho("mem", "record", "--ldlat", "30", "true", status=129).stderr


@pytest.mark.parametrize("model", [models.vm_without_pmu, models.arm])
def test_without_the_hardware_page_faults_are_offered(box, model):
    Machine(box, model)
    said = box.tacho("mem", "record", "true", status=1).stderr
    assert "PEBS" in said and "-e page-faults" in said and not (box.path / "perf.data").exists()


@pytest.mark.parametrize("options", ["-t fetch", "-t store --ldlat 9", "-e cycles -t load"])
def test_options_that_do_not_go_together(box, options):
    machine = Machine(box, models.intel_server)
    box.tacho("mem", "record", *options.split(), "true", status=129)
    assert machine.opened() == []


def test_options_before_the_subcommand(box):
    machine = Machine(box, models.intel_server)
    box.tacho("mem", "-t", "store", "-p", "-C", "2", "rec", "true")
    assert [(attr.config, attr.cpu, bool(attr.sample_type & PHYSICAL_ADDRESS))
            for attr in machine.opened() if attr.type == RAW] == [(0x82d0, 2, True)]
    assert "'record' or 'report'" in box.tacho("mem", status=129).stderr
