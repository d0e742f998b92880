"""The plugin on the kernel's v3d. The driver times its jobs, so nothing here is sampled."""
import pytest

from checks import LOADS, MIB, assert_follows_load, assert_survives_reload, each_load
from daemon import eventually

pytestmark = [pytest.mark.machines("pi4-v3d"), pytest.mark.usefixtures("quiet_kernel")]

OTHER_QUEUES = "bin", "render", "csd", "cache_clean"
HOST_SEEN_FROM_GUEST = "10.0.2.2"


def assert_next_report_is_exact(daemon, jobs, *names):
    before, report = daemon.next_reports(3)[1:]
    truth = jobs.percent_busy(before.time, report.time)
    assert truth > 5
    for name in names:
        assert report[f"videocore0/{name}"] == pytest.approx(truth, abs=1)
    return report.of("videocore0")


@each_load
def test_busy_follows_the_load(shape, collectd, load):
    jobs, daemon = load("v3d", **LOADS[shape]), collectd()
    daemon.next_reports(1)
    truth = assert_follows_load(
        daemon, jobs, "videocore0/percent-busy", "videocore0/percent-engine_tfu", minutes=2)
    assert truth == pytest.approx(int(shape[:2]), abs=2)
    values = assert_next_report_is_exact(daemon, jobs, "percent-busy")
    assert [values[f"percent-engine_{name}"] for name in OTHER_QUEUES] == [0, 0, 0, 0]
    assert not daemon.warnings


def test_an_idle_gpu_has_no_load_and_no_power_state(guest, collectd):
    """The driver has no runtime PM, so there is no sleep to disturb, and no cooling device."""
    assert guest.read("/sys/bus/platform/drivers/v3d/*.gpu/power/runtime_status") == "unsupported"
    values = collectd().next_whole_report().of("videocore0")
    assert values.items() >= {"gauge-up": 1, "percent-busy": 0, "frequency-core": 500e6}.items()
    assert not values.keys() & {"gauge-awake", "percent-awake", "percent-throttled"}


def test_each_process_has_its_own_load_and_memory(guest, collectd, load, cleanup):
    guest.run("cp /bin/v3d-jobs /tmp/holder")
    cleanup.callback(guest.stop, guest.start("/tmp/holder --mib 4 --period 1000", "/dev/null"))
    jobs = load("v3d", busy=60, period=200, mib=16)
    values = assert_next_report_is_exact(
        collectd('Collect "processes"'), jobs, "percent-process_v3d_jobs")
    assert values["memory-process_v3d_jobs"] == 16 * MIB
    assert values["memory-process_holder"] == 4 * MIB
    assert values.get("percent-process_holder", 0) == values["percent-process_other"] == 0


def test_without_root_the_load_is_sent_but_not_the_clock(collectd, load):
    daemon = collectd(user="nobody")
    values = assert_next_report_is_exact(daemon, load("v3d", busy=60, period=200), "percent-busy")
    assert "frequency-core" not in values
    assert any("frequency-core" in line for line in daemon.logged("root"))


def test_the_driver_can_be_reloaded(guest, collectd, load):
    daemon = assert_survives_reload(guest, collectd, "v3d", "videocore0")
    assert_next_report_is_exact(daemon, load("v3d", busy=60, period=200), "percent-busy")


@pytest.mark.machines("pi4-v3d@6.1-arm64")
def test_a_kernel_that_times_no_jobs_gives_no_load(collectd, load):
    load("v3d", busy=60, period=200)
    values = collectd('Collect "processes"').next_whole_report().of("videocore0")
    assert values.items() >= {"gauge-up": 1, "frequency-core": 500e6}.items()
    assert [name for name in values if name.startswith("percent-")] == ["percent-memory_full"]


def test_influxdb_answers_with_the_load(guest, collectd, load, influxdb, cleanup):
    guest.run("ifconfig eth0 10.0.2.15")
    cleanup.callback(guest.run, "ifconfig eth0 down; dmesg -c")
    jobs = load("v3d", busy=60, period=200)
    daemon = collectd(extra=influxdb.network_conf().replace("127.0.0.1", HOST_SEEN_FROM_GUEST))
    reports = daemon.next_reports(9)
    daemon.stop()

    # The guest's clock has run ahead of the server's, so the query names its times.
    start, end = reports[1].time, reports[7].time
    query = ("SELECT count(value), mean(value) FROM gpu_value "
             "WHERE instance = 'videocore0' AND type = 'percent' AND type_instance = 'busy' "
             f"AND time > {int(start) + 1}s AND time <= {int(end) + 1}s")
    expected = [6, pytest.approx(jobs.percent_busy(start, end), abs=1)]
    eventually(lambda: [series["values"][0][1:] for series in influxdb.query(query)] == [expected],
               lambda: influxdb.query(query), patience=60)
