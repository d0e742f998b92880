"""The plugin on the kernel's panfrost and lima."""
import re
from statistics import mean

import pytest

from checks import (LOADS, MIB, assert_follows_load, assert_stays_asleep, assert_survives_reload,
                    each_load, take_kernel_log)

PANFROST, OLD_PANFROST, LIMA = "rk3568-panfrost", "rk3568-panfrost@6.1-arm64", "a64-lima"
machines = pytest.mark.machines
pytestmark = machines(PANFROST)

BUSY, SUSPECT = "mali0/percent-busy", "mali0/gauge-busy_suspect"
PROFILING = "/sys/bus/platform/drivers/panfrost/38000004.gpu/profiling"

# Four jobs of 30 ms are queued together. The driver books 30 + 60 + 60 + 60 ms in every 200.
QUEUED_JOBS = dict(busy=120, period=200, jobs=4)


@pytest.fixture
def driver(guest):
    return guest.machine.partition("-")[2]


@pytest.fixture(autouse=True)
def quiet_kernel(guest):
    """The lima machine's MMU makes the driver log a line for each job."""
    take_kernel_log(guest)
    yield
    assert set(take_kernel_log(guest)) <= {" lima .gpu: gpmmu command  timeout"}


@pytest.fixture
def profiling(guest, cleanup):
    guest.run(f"echo 1 >{PROFILING}")
    cleanup.callback(guest.run, f"echo 0 >{PROFILING}")


def time_and_booked_seconds(guest, pid):
    text = guest.run(f"adjtimex; cat /proc/{pid}/fdinfo/*")
    seconds, microseconds, booked = (int(re.search(rf"{key}:\s*(\d+)", text)[1])
                                     for key in ("tv_sec", "tv_usec", "drm-engine-fragment"))
    return seconds + microseconds / 1e6, booked / 1e9


def test_the_driver_books_single_jobs_as_the_generator_measured_them(guest, profiling, load):
    """This is the error of the machine itself. The plugin takes no part."""
    jobs = load("panfrost", busy=60, period=100)
    guest.sleep(1)
    start, first = time_and_booked_seconds(guest, jobs.pid)
    guest.sleep(30)
    end, last = time_and_booked_seconds(guest, jobs.pid)
    booked = 100 * (last - first) / (end - start)
    assert booked == pytest.approx(jobs.percent_busy(start, end), abs=0.5)
    assert booked == pytest.approx(60, abs=1)


@each_load
def test_busy_follows_queued_jobs(shape, profiling, collectd, load):
    jobs, daemon = load("panfrost", jobs=2, **LOADS[shape]), collectd()
    assert assert_follows_load(daemon, jobs, BUSY) == pytest.approx(int(shape[:2]), abs=2)
    assert {report[SUSPECT] for report in daemon.reports[1:]} == {0}
    assert not daemon.warnings


@machines(OLD_PANFROST, LIMA)
def test_busy_needs_neither_root_nor_times_from_the_driver(driver, collectd, load):
    daemon, jobs = collectd(user="nobody"), load(driver, **LOADS["10-bursts"])
    assert_follows_load(daemon, jobs, BUSY, minutes=2)


@machines(PANFROST, LIMA)
def test_a_gpu_that_is_held_awake_is_not_busy(guest, driver, collectd, cleanup):
    power = guest.run(f"echo /sys/bus/platform/drivers/{driver}/*.gpu/power")
    daemon = collectd()
    for name, setting in ("control", "on"), ("autosuspend_delay_ms", -1):
        cleanup.callback(guest.run, f"echo {guest.read(f'{power}/{name}')} >{power}/{name}")
        guest.run(f"echo {setting} >{power}/{name}")
        assert daemon.next_whole_report().of("mali0").items() >= {
            "percent-awake": 100, "percent-busy": 0}.items()


def test_booked_time_is_exact_for_single_jobs(no_usage_count, profiling, collectd, load):
    jobs, daemon = load("panfrost", **LOADS["50-steady"]), collectd()
    before, report = daemon.next_reports(3)[1:]
    assert report[BUSY] == pytest.approx(jobs.percent_busy(before.time, report.time), abs=1)
    assert report["mali0/percent-engine_fragment"] == report[BUSY]
    assert report["mali0/percent-engine_vertex_tiler"] == report[SUSPECT] == 0


@pytest.mark.parametrize("options, booked", [
    pytest.param(QUEUED_JOBS, 100, id="more-than-the-interval"),
    pytest.param(dict(QUEUED_JOBS, busy=400, period=1000), 70, id="more-than-the-time-awake")])
def test_booked_time_that_cannot_be_true_is_flagged(
        options, booked, no_usage_count, profiling, collectd, load):
    load("panfrost", **options)
    report = collectd().next_reports(3)[-1]
    assert (report[BUSY], report[SUSPECT]) == (pytest.approx(booked, abs=3), 1)


@machines(OLD_PANFROST, LIMA)
def test_a_kernel_that_tells_no_load_gives_no_zeros_either(no_usage_count, driver, collectd, load):
    daemon = collectd()
    daemon.next_reports(3)
    load(driver, **LOADS["10-bursts"])
    daemon.next_reports(3)
    assert {name for report in daemon.reports for name in report.of("mali0")
            if "busy" in name or "engine" in name} == set()


def short_lived_processes(seconds, collectd, load):
    """Returns 40 seconds of reports, and the load in that time, which is about 90 %."""
    jobs = load("panfrost", busy=90, period=100, seconds=seconds)
    before, *reports = collectd().next_reports(6)[1:]
    truth = jobs.percent_busy(before.time, reports[-1].time)
    assert truth > 80
    return reports, truth


def test_busy_follows_processes_of_less_than_a_second(collectd, load):
    """The tolerance is more than 5 standard errors."""
    reports, truth = short_lived_processes(0.7, collectd, load)
    assert mean(report[BUSY] for report in reports) == pytest.approx(truth, abs=15)


def test_booked_time_follows_processes_of_3_seconds(no_usage_count, profiling, collectd, load):
    reports, truth = short_lived_processes(3, collectd, load)
    assert [report[BUSY] for report in reports] == pytest.approx([truth] * 4, abs=15)


def test_booked_time_is_flagged_for_shorter_processes(no_usage_count, profiling, collectd, load):
    reports, truth = short_lived_processes(0.7, collectd, load)
    assert all(report[SUSPECT] or abs(report[BUSY] - truth) < 15 for report in reports)


def test_each_process_has_its_own_load_and_memory(guest, profiling, collectd, load, cleanup):
    guest.run("cp /bin/panfrost-jobs /tmp/holder")
    cleanup.callback(guest.stop, guest.start("/tmp/holder --mib 4 --period 1000", "/dev/null"))
    load("panfrost", busy=60, period=200, mib=16)
    values = collectd('Collect "processes"').next_reports(3)[-1].of("mali0")
    assert values["percent-process_panfrost_jobs"] == pytest.approx(30, abs=1)
    assert values.get("percent-process_holder", 0) == values["percent-process_other"] == 0
    assert values["memory-process_panfrost_jobs"] == 16 * MIB
    assert values["memory-process_holder"] == 4 * MIB
    assert values["memory-used_estimate"] == 20 * MIB


def test_without_root_no_sum_over_clients_is_sent(no_usage_count, profiling, collectd, load):
    load("panfrost", mib=4, **LOADS["50-steady"])
    daemon = collectd(user="nobody")
    values = daemon.next_reports(3)[-1].of("mali0")
    assert values.items() >= {"gauge-up": 1, "frequency-core_max": 800e6}.items()
    assert not values.keys() & {"percent-busy", "percent-engine_fragment", "memory-used_estimate"}
    assert daemon.logged("root")


@machines(PANFROST, OLD_PANFROST, LIMA)
def test_an_idle_gpu_stays_asleep(guest, driver, collectd, load):
    load(driver, mib=4, period=1000)
    daemon = collectd('Collect "processes"')
    assert_stays_asleep(guest, daemon, driver, "mali0")
    assert daemon.reports[-1][BUSY] == daemon.reports[-1]["mali0/frequency-core"] == 0


@machines(PANFROST, OLD_PANFROST, LIMA)
def test_cooling_lowers_the_clock(guest, driver, collectd, load, cleanup):
    """The machine's clocks are 200, 400 and 800 MHz. A saturated GPU takes the highest allowed."""
    def clocks_and_throttling():
        values = daemon.next_whole_report().of("mali0")
        return [values[f"frequency-core{name}"] / 1e6 for name in ("_limit", "_max")], \
            values["percent-throttled"]

    state = "/sys/class/thermal/cooling_device0/cur_state"
    load(driver, busy=199, period=200)
    daemon = collectd()
    assert clocks_and_throttling() == ([800, 800], 0)
    assert daemon.reports[-1]["mali0/frequency-core"] == 800e6

    guest.run(f"echo 1 >{state}")
    cleanup.callback(guest.run, f"echo 0 >{state}")
    assert clocks_and_throttling() == ([400, 800], 100)
    assert daemon.reports[-1]["mali0/frequency-core"] == 400e6


@machines(PANFROST, LIMA)
def test_the_driver_can_be_reloaded(guest, driver, collectd, load):
    daemon = assert_survives_reload(guest, collectd, driver, "mali0")
    load(driver, **LOADS["90-steady"])
    assert daemon.next_whole_report()[BUSY] > 50
