"""The plugin on the kernel's etnaviv: one core and three, 64 bits and 32, Linux 6.1 and 6.12."""
import re
from statistics import mean

import pytest

from checks import (LOADS, MIB, active_ms, assert_follows_load, assert_stays_asleep,
                    assert_survives_reload, each_load)
from guest import POWER_DIRS

ONE_CORE, THREE_CORES = "imx8mn-etnaviv@6.1-arm64", "imx8mp-etnaviv"
IMX6 = "imx6q-etnaviv@6.1-armhf"
machines = pytest.mark.machines
pytestmark = [machines(ONE_CORE, THREE_CORES, IMX6), pytest.mark.usefixtures("quiet_kernel")]

DRIVER = "etnaviv-gpu"
CORES = "38000000_gpu", "38008000_gpu", "38500000_npu"
BUSY = "vivante0/percent-busy"
SHADERS = "vivante0/percent-block_shaders"

# As in the machines' device trees. The i.MX6's does not name its chip, so the user names the clock.
MHZ = {"imx8mn-etnaviv": {"core": 400, "engine_shader": 600},
       "imx8mp-etnaviv": {"core": 1000, "engine_shader": 800, "engine_2d": 600, "engine_npu": 500},
       "imx6q-etnaviv": {"core": 528}}
CLOCK_OPTION = {"imx6q-etnaviv": 'Clock "gpu3d_core"'}


@pytest.fixture(params=["usage_count", "idle_register"])
def each_source(request):
    if request.param == "idle_register":
        request.getfixturevalue("no_usage_count")


def check_load(shape, collectd, load, core=0, user="root", minutes=5, also=()):
    """The jobs keep the shaders at work for all of their time."""
    jobs, daemon = load("etnaviv", core=core, **LOADS[shape]), collectd(user=user)
    truth = assert_follows_load(daemon, jobs, BUSY, f"vivante0/percent-engine_{CORES[core]}",
                                *also, minutes=minutes)
    assert truth == pytest.approx(int(shape[:2]), abs=2)
    others = [f"vivante0/percent-engine_{name}" for name in CORES if name != CORES[core]]
    assert not any(report.get(name) for report in daemon.reports for name in others)
    assert not daemon.warnings
    return daemon


def mean_of(daemon, name):
    return mean(report[f"vivante0/{name}"] for report in daemon.reports[1:])


@machines(ONE_CORE)
@each_load
def test_busy_from_the_idle_register(shape, no_usage_count, collectd, load):
    check_load(shape, collectd, load, also=[SHADERS])


@machines(THREE_CORES)
@each_load
def test_busy_of_one_core_in_three(shape, collectd, load):
    core = list(LOADS).index(shape) % len(CORES)
    daemon = check_load(shape, collectd, load, core)
    assert all(report.get("vivante0/percent-engine_npu") ==
               report.get(f"vivante0/percent-engine_{CORES[2]}") for report in daemon.reports)
    assert all(f"vivante0/percent-engine_{name}" in daemon.reports[-1] for name in CORES)
    assert mean_of(daemon, "gauge-busy_suspect") == 0

    # The others are woken once, when the plugin reads the cores' models.
    for idle_core in set(CORES) - {CORES[core]}:
        assert sum(report[f"vivante0/percent-awake_{idle_core}"] > 0
                   for report in daemon.reports[1:]) <= 2


@machines(ONE_CORE)
def test_busy_from_the_usage_count_needs_no_root(collectd, load):
    check_load("10-bursts", collectd, load, user="nobody", minutes=2)


@machines(THREE_CORES)
def test_the_idle_register_wakes_the_other_cores_for_a_fifth_of_the_time(
        no_usage_count, collectd, load):
    daemon = check_load("90-steady", collectd, load, core=2, also=[
        "vivante0/percent-engine_npu", "vivante0/percent-block_npu_shaders"])
    assert mean_of(daemon, "percent-block_shaders") == 0
    assert 15 < mean_of(daemon, f"percent-awake_{CORES[0]}") < 25


@machines(IMX6)
def test_busy_on_32_bits(each_source, collectd, load):
    check_load("10-bursts", collectd, load, minutes=2)


@machines(ONE_CORE)
def test_one_core_gives_its_shaders_beside_a_usage_count(collectd, load):
    check_load("10-bursts", collectd, load, minutes=2, also=[SHADERS])


@machines(THREE_CORES)
def test_the_group_idle_register_gives_the_units_beside_usage_counts(collectd, load):
    jobs, daemon = load("etnaviv", **LOADS["90-steady"]), collectd('Collect "idle_register"')
    assert_follows_load(daemon, jobs, BUSY, SHADERS, minutes=2)
    assert mean_of(daemon, "percent-block_npu_shaders") == 0

    # Its reads hold the idle cores awake, but too briefly to pass for their jobs.
    assert mean_of(daemon, "percent-engine_npu") < 2


@machines(THREE_CORES)
def test_the_npus_units_are_those_that_the_driver_names(guest, no_usage_count, collectd, cleanup):
    control = f"/sys/bus/platform/drivers/{DRIVER}/38500000.npu/power/control"
    guest.run(f"echo on >{control}")
    cleanup.callback(guest.run, f"poke 0x500000 4=0x7fffffff; echo auto >{control}; usleep 500000")
    daemon = collectd(interval=2)
    units = {"NN": "neural", "TP": "tensor", "SH": "shaders"}
    for bit in 3, 17, 18:
        guest.run(f"poke 0x500000 4={0x7fffffff & ~(1 << bit)}")
        [named] = re.findall(r"(\w+) is not idle", guest.read("/sys/kernel/debug/dri/0/gpu"))
        values = daemon.next_whole_report().of("vivante0")
        assert {name for name, value in values.items() if "block" in name and value} == {
            f"percent-block_npu_{units.pop(named)}"}
        assert values["percent-engine_npu"] == 100


@machines(ONE_CORE)
@pytest.mark.parametrize("idle_register, busy", [
    pytest.param(0x7ffffffe, 0, id="front-end-polls"),
    pytest.param(0x7fffbffe, 0, id="memory-controller-too"),
    pytest.param(0xffffffff, 0, id="bus-at-low-power"),
    pytest.param(0x7ffffffd, 100, id="drawing-engine"),
    pytest.param(0x7ffffff7, 100, id="shader"),
    pytest.param(0x7ffbffff, 100, id="neural-network")])
def test_the_units_that_count_are_those_that_the_driver_waits_for(
        idle_register, busy, guest, no_usage_count, collectd, cleanup):
    control = f"$(echo {POWER_DIRS})/control"
    guest.run(f"echo on >{control}; poke 0 4={idle_register}")
    cleanup.callback(guest.run, f"poke 0 4=0x7fffffff; echo auto >{control}; usleep 500000")
    assert collectd().next_whole_report()[BUSY] == busy

    # The driver repeats its complaint for as long as a unit is busy.
    guest.run(f"echo auto >{control}; usleep 500000; poke 0 4=0x7fffffff; usleep 500000")
    assert ("GPU not yet idle" in guest.run("dmesg -c")) == bool(busy)


def test_an_idle_gpu_stays_asleep(each_source, guest, collectd):
    daemon = collectd('Collect "processes"')
    assert_stays_asleep(guest, daemon, DRIVER, "vivante0")
    assert daemon.reports[-1][BUSY] == 0


@machines(THREE_CORES)
def test_a_plain_reader_wakes_every_core(guest):
    """Without this, the test before would prove nothing."""
    before = active_ms(guest, DRIVER)
    guest.run("cat /sys/kernel/debug/dri/0/gpu; sleep 1")
    assert all(now - then >= 200 for now, then in zip(active_ms(guest, DRIVER), before))


@machines(THREE_CORES)
def test_the_cores_fall_asleep_after_work_at_the_fastest_sampling(
        no_usage_count, guest, collectd, load):
    daemon, jobs = collectd("SampleInterval 0.1"), load("etnaviv", **LOADS["50-steady"])
    assert daemon.next_whole_report()["vivante0/percent-awake"] == 100
    jobs.stop()
    guest.sleep(5)
    assert_stays_asleep(guest, daemon, DRIVER, "vivante0")


def test_memory_is_what_was_allocated(collectd, load):
    """Until Linux 6.14 the driver does not tell whose it is."""
    daemon = collectd('Collect "processes"')
    clients = load("etnaviv", mib=8, busy=100, period=200), load("etnaviv", mib=3, period=1000)
    values = daemon.next_whole_report().of("vivante0")
    assert values["memory-used"] == 11 * MIB
    assert not [name for name in values if "process" in name]
    for client in clients:
        client.stop()
    assert daemon.next_whole_report()["vivante0/memory-used"] == 0


def test_clocks_are_those_of_the_device_tree_and_0_in_sleep(guest, collectd, load):
    def clocks():
        values = daemon.next_whole_report().of("vivante0")
        return {name: values[f"frequency-{name}"] / 1e6 for name in MHZ[guest.machine]}

    daemon = collectd(CLOCK_OPTION.get(guest.machine, ""))
    assert set(clocks().values()) == {0}
    load("etnaviv", **LOADS["50-steady"])
    assert clocks() == MHZ[guest.machine]


@machines(THREE_CORES, IMX6)
def test_cooling_shows_as_throttling(guest, collectd, load, cleanup):
    """The i.MX6's core halves its clock itself for each state. The other asks its clock for a
    lower rate, which a fixed clock does not give: so the rate that is sent stays."""
    device = guest.run("dirname $(grep -l 38000000.gpu /sys/class/thermal/cooling_device*/type)")
    load("etnaviv", **LOADS["50-steady"])
    daemon = collectd(CLOCK_OPTION.get(guest.machine, ""))
    assert daemon.next_whole_report()["vivante0/percent-throttled"] == 0

    guest.run(f"echo 2 >{device}/cur_state")
    cleanup.callback(guest.run, f"echo 0 >{device}/cur_state")
    values = daemon.next_whole_report().of("vivante0")
    divider = 4 if guest.machine == "imx6q-etnaviv" else 1
    assert values["percent-throttled"] == 100
    assert values["frequency-core"] == MHZ[guest.machine]["core"] * 1e6 / divider


@machines(THREE_CORES)
def test_without_root_the_time_awake_is_sent(no_usage_count, collectd, load):
    load("etnaviv", **LOADS["50-steady"])
    daemon = collectd(user="nobody")
    values = daemon.next_whole_report().of("vivante0")
    assert [values[f"percent-awake_{core}"] for core in CORES] == [100, 0, 0]
    assert not values.keys() & {"percent-busy", "memory-used", "frequency-core"}
    assert any("percent-busy" in line for line in daemon.logged("root"))


@machines(THREE_CORES)
def test_without_root_sleep_is_not_sent_as_a_load_of_0(no_usage_count, collectd, load):
    daemon = collectd(user="nobody")
    daemon.next_reports(3)
    jobs = load("etnaviv", **LOADS["50-bursts"])
    daemon.next_reports(2)
    jobs.stop()
    daemon.next_reports(3)
    assert not {name for report in daemon.reports for name in report
                if re.search("busy|engine|block|frequency", name)}


def test_the_driver_can_be_reloaded(guest, collectd, load):
    daemon = assert_survives_reload(guest, collectd, "etnaviv", "vivante0")
    load("etnaviv", mib=2, **LOADS["90-steady"])
    reports = daemon.next_reports(4)[1:]
    assert mean(report[BUSY] for report in reports) > 50
    assert reports[-1]["vivante0/memory-used"] == 2 * MIB
