"""Jobs that never end, and rebinds, on the kernel's own drivers and the real /dev/kmsg."""
import pytest

machines = pytest.mark.machines

V3D = "pi4-v3d"
V3D_RESETS = "videocore0/count-resets_total"
V3D_LINE = "v3d 38000000.gpu: [drm:v3d_reset [v3d]] *ERROR* Resetting GPU for hang."

DROP_CORE_DUMPS = "for f in /sys/class/devcoredump/*/data; do [ ! -e $f ] || echo >$f; done"

ONE_JOB = "--busy 20 --seconds 0.05"

INSTANCES = {"etnaviv": "vivante0", "panfrost": "mali0", "lima": "mali0", "v3d": "videocore0"}

# Longer than the driver waits for a job, so that the process is there until the reset.
HANG_MS = {"lima": 11000}
DEFAULT_HANG_MS = 1500


@pytest.fixture
def driver(guest):
    return guest.machine.partition("-")[2]


@pytest.fixture
def hang(guest, driver, cleanup):
    """Submits one job, and returns when the driver has given it up. A good job follows the test."""
    cleanup.callback(guest.run, f"{driver}-jobs {ONE_JOB}; {DROP_CORE_DUMPS}; sleep 1; dmesg -c")
    period = HANG_MS.get(driver, DEFAULT_HANG_MS)
    return lambda core=0: guest.run(
        f"{driver}-jobs --hang 1 --core {core} --period {period} --seconds 1")


@machines("imx8mp-etnaviv", "imx6q-etnaviv@6.1-armhf", "rk3568-panfrost",
          "rk3568-panfrost@6.1-arm64", "a64-lima", V3D, f"{V3D}@6.1-arm64")
def test_each_hang_counts_once_and_is_told(guest, driver, hang, collectd):
    instance = INSTANCES[driver]
    name = f"{instance}/count-resets_total"
    hang()  # before collectd starts
    daemon = collectd()
    assert daemon.next_reports(1)[0][name] == 0
    hang()
    assert daemon.next_whole_report()[name] == 1
    daemon.next_reports(1)
    assert daemon.notified(name) == ["WARNING", "OKAY"]

    hang()
    hang(core=1 if guest.machine.startswith("imx8mp") else 0)
    report = daemon.next_whole_report()
    assert report[name] == 3
    assert report[f"{instance}/count-outages_total"] == 0
    assert report.get(f"{instance}/percent-busy", 0) == 0
    assert daemon.notified(name)[2] == "WARNING"
    assert [line for line in daemon.warnings if "has reported a hang" not in line] == []


@machines(V3D)
def test_v3ds_false_load_after_a_reset_is_withheld_until_the_next_job(guest, hang, collectd):
    daemon = collectd()
    daemon.next_reports(1)
    hang()
    values = daemon.next_whole_report().of("videocore0")
    assert not values.keys() & {"percent-busy", "percent-engine_tfu"}
    assert values["percent-engine_render"] == 0
    assert daemon.logged("v3d times the hung job")
    guest.run(f"v3d-jobs {ONE_JOB}")
    assert daemon.next_whole_report()["videocore0/percent-busy"] == 0


@machines(V3D)
def test_a_hang_just_before_a_reload_counts_and_the_reload_does_not(guest, hang, collectd):
    daemon = collectd()
    daemon.next_reports(1)
    hang()
    guest.run("rmmod v3d")
    down = daemon.wait_for(lambda report: report["videocore0/gauge-up"] == 0)
    assert down[V3D_RESETS] == 1
    guest.run("load_modules")
    assert daemon.wait_for(lambda report: report["videocore0/gauge-up"] == 1)[V3D_RESETS] == 1


@machines(V3D, "a64-lima")
def test_a_rebind_between_two_reports_is_one_outage_and_no_reset(guest, driver, collectd, cleanup):
    instance = INSTANCES[driver]
    outages = f"{instance}/count-outages_total"
    cleanup.callback(guest.run, "dmesg -c")
    daemon = collectd()
    assert daemon.next_reports(1)[0][outages] == 0
    guest.run(f"cd /sys/bus/platform/drivers/{driver}; gpu=$(echo *.gpu); "
              "echo $gpu >unbind && echo $gpu >bind")
    report = daemon.next_reports(3)[-1]
    assert (report[outages], report[f"{instance}/count-resets_total"]) == (1, 0)
    assert {report[f"{instance}/gauge-up"] for report in daemon.reports} == {1}
    assert daemon.notified(outages) == ["WARNING", "OKAY"]


@machines(V3D)
def test_a_programs_lines_do_not_count_and_an_overflow_is_logged(guest, hang, collectd):
    daemon = collectd()
    daemon.next_reports(1)
    guest.run(f"echo '<3>{V3D_LINE}' >/dev/kmsg; dmesg | grep -qF '{V3D_LINE}'")
    assert daemon.next_whole_report()[V3D_RESETS] == 0
    assert not daemon.warnings

    # The log holds 128 KiB. The kernel limits the rate for each open(), so each line has its own.
    guest.run(f"for _ in $(seq 200); do echo '<7>{'x' * 900}' >/dev/kmsg; done")
    hang()
    assert daemon.next_whole_report()[V3D_RESETS] == 1
    assert len(daemon.logged("the kernel's log overflowed")) == 1


@machines(V3D)
def test_without_root_it_is_sent_only_where_the_log_is_open_to_all(guest, collectd, cleanup):
    restrict = "/proc/sys/kernel/dmesg_restrict"
    assert guest.read(restrict) == "1"
    daemon = collectd(user="nobody")
    assert V3D_RESETS not in daemon.next_whole_report()
    assert any("count-resets_total" in line for line in daemon.logged("root"))

    guest.run(f"echo 0 >{restrict}")
    cleanup.callback(guest.run, f"echo 1 >{restrict}")
    daemon.wait_for(lambda report: report.get(V3D_RESETS) == 0)
