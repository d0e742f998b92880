"""What is asked of every driver."""
import re
from statistics import mean

import pytest

from guest_collectd import DEFAULT_INTERVAL

MIB = 1 << 20

# Options for the job generator. In a pause between bursts, a GPU has time to fall asleep.
LOADS = {
    "10-steady": dict(busy=20, period=200),
    "50-steady": dict(busy=100, period=200),
    "90-steady": dict(busy=180, period=200),
    "10-bursts": dict(busy=190, period=200, frames=5, pause=8500),
    "50-bursts": dict(busy=190, period=200, frames=10, pause=1800),
    "90-bursts": dict(busy=190, period=200, frames=45, pause=500),
}
each_load = pytest.mark.parametrize("shape", LOADS)

TOLERANCE = 5
REPORTS_IN_FIVE_MINUTES = 300 // DEFAULT_INTERVAL
MINUTES_MAX = 40


def assert_follows_load(daemon, jobs, *identifiers, minutes=5):
    """The mean of each over 5 minutes must be within 5 points of the load that `jobs` measured.

    A mean of 300 random samples of a 50 % load has a standard error of 2.9 points, so a correct
    plugin misses in 8 % of runs. After a miss, the run goes on for 5 minutes more, and the mean
    of all of it counts. After 40 minutes the tolerance is 4.9 standard errors: a correct plugin
    fails less than once in a million. One that is 10 points off passes 5 times in 100 at a load
    of 50 %, and almost never at 10 or 90 %.

    Fewer `minutes` save time where the driver's figure is exact, or where another test has
    already measured the accuracy of the same source.
    """
    start = daemon.next_reports(1)[0].time
    for _ in range(MINUTES_MAX // minutes):
        daemon.next_reports(minutes * 60 // DEFAULT_INTERVAL)
        reports = [report for report in daemon.reports if report.time > start]
        truth = jobs.percent_busy(start, reports[-1].time)
        sent = {name: mean(report[name] for report in reports) for name in identifiers}
        if all(abs(value - truth) <= TOLERANCE for value in sent.values()):
            return truth
    raise AssertionError(f"the load was {truth:.1f} %, but the plugin sent {sent}")


def active_ms(guest, driver):
    """For each device of a platform driver, how long it has been powered."""
    times = guest.read(f"/sys/bus/platform/drivers/{driver}/*.?pu/power/runtime_active_time")
    return [int(time) for time in times.split()]


def assert_stays_asleep(guest, daemon, driver, instance):
    guest.sleep(1)
    before = active_ms(guest, driver)
    reports = daemon.next_reports(7)
    assert active_ms(guest, driver) == before
    for report in reports[1:]:
        assert report.of(instance).items() >= {
            "gauge-up": 1, "gauge-awake": 0, "percent-awake": 0}.items()


def take_kernel_log(guest):
    """Its new lines, without their numbers."""
    return re.sub(r"\[ *[\d.]+\]|\d+", "", guest.run("dmesg -c")).splitlines()


def assert_survives_reload(guest, collectd, module, instance):
    """Returns the daemon, which has the GPU back under its name."""
    take_kernel_log(guest)
    guest.run(f"rmmod {module}; load_modules")
    drivers_own_lines = take_kernel_log(guest)

    daemon = collectd()
    before = daemon.next_whole_report()
    guest.run(f"rmmod {module}")
    daemon.wait_for(lambda report: report[f"{instance}/gauge-up"] == 0, patience=2)
    guest.run("load_modules")
    daemon.wait_for(lambda report: report[f"{instance}/gauge-up"] == 1, patience=8)
    assert daemon.next_whole_report().keys() >= before.keys()
    assert {name.partition("/")[0] for name in daemon.reports[-1]} == {"host", instance}
    assert take_kernel_log(guest) == drivers_own_lines
    return daemon
