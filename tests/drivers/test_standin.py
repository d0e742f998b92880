"""The plugin against a real kernel's sysfs, devfreq, runtime PM and debugfs: see standin.c."""
import functools
import json

import pytest

from boards import readings

ADDRESS = "17000000.gpu"
DRIVER = "/sys/bus/platform/drivers/gk20a"
GPU = f"/sys/devices/platform/{ADDRESS}"
WORK, IDLE = f"echo 630 >{GPU}/work", f"echo 0 >{GPU}/work"
BIND, UNBIND = f"echo {ADDRESS} >{DRIVER}/bind", f"echo {ADDRESS} >{DRIVER}/unbind"
LOAD, UNLOAD = "insmod /standin.ko", "rmmod standin"

WORKING = {
    "gauge-up": 1, "gauge-awake": 1, "percent-awake": 100,
    "percent-busy": 63, "percent-busy_peak": 63, "percent-busy_at_limit_estimate": 63,
    "frequency-core": 918e6, "frequency-core_limit": 918e6, "frequency-core_max": 918e6,
    "count-shader_cores": 4 * 2, "memory-used": 300 << 20,
    "power-rail_vdd_cpu_gpu_cv": 5 * 1.5, "power-shared": 5 * 1.5}
ASLEEP = {"gauge-up": 1, "gauge-awake": 0, "percent-awake": 0, "percent-busy": 0,
          "frequency-core": 0}
SYSTEM_MEMORY = {"memory-system_total", "memory-system_used", "percent-memory_system_used",
                 "memory-largest_free_block", "count-largest_free_blocks", "percent-memory_full"}

pytestmark = pytest.mark.machines("standin@6.1-arm64")


@pytest.fixture(autouse=True)
def unloaded_afterwards(guest, cleanup):
    cleanup.callback(guest.run, f"[ ! -e /sys/module/standin ] || {UNLOAD}")


@pytest.fixture
def collectd(collectd):
    return functools.partial(collectd, interval=1)


def wait_for_values(daemon, values):
    return daemon.wait_for(lambda report: values.items() <= report.of("tegra0").items())


def wait_until_gone(daemon):
    """The board's own values, such as system RAM, are still sent."""
    report = daemon.wait_for(lambda report: report["host/count-gpus"] == 0)
    assert report["tegra0/gauge-up"] == 0
    assert not report.of("tegra0").keys() & {"gauge-awake", "percent-busy", "frequency-core"}
    assert "its driver was unloaded" in daemon.logged("tegra0: down:")[-1]


def instances(daemon):
    return {name.partition("/")[0] for report in daemon.reports for name in report}


def suspended_ms(guest):
    return int(guest.run(f"cat {GPU}/power/runtime_suspended_time"))


def test_values_arrive_and_follow_the_kernel(guest, collectd):
    guest.run(f"{LOAD} && {WORK}")
    daemon = collectd()
    values = wait_for_values(daemon, WORKING).of("tegra0")
    assert readings(values).keys() == WORKING.keys() | SYSTEM_MEMORY | {"count-resets_total"}
    _, kib, _ = guest.run("grep MemTotal /proc/meminfo").split()
    assert values["memory-system_total"] == 1024 * int(kib)

    guest.run(f"echo 612000000 >{GPU}/devfreq/{ADDRESS}/max_freq")
    wait_for_values(daemon, {**WORKING, "frequency-core": 612e6, "frequency-core_limit": 612e6})


def test_unbind_and_rebind_recover_under_the_same_name(guest, collectd):
    guest.run(f"{LOAD} && {WORK}")
    daemon = collectd("SampleInterval 0.05")
    wait_for_values(daemon, WORKING)

    # By now searches for GPUs are rare, so the reader finds its files gone before the next one.
    daemon.next_reports(9)
    guest.run(UNBIND)
    wait_until_gone(daemon)
    assert not [line for line in daemon.logged("no longer there") if ADDRESS in line]
    guest.run(f"{BIND} && {WORK}")
    wait_for_values(daemon, WORKING)

    # Too fast for the plugin to see each, and with its reads under way.
    guest.run(f"for i in $(seq 30); do {UNBIND} && {BIND} && {WORK} || exit; usleep 70000; done")
    daemon.next_reports(1)
    wait_for_values(daemon, WORKING)
    assert instances(daemon) == {"host", "tegra0"}


def test_the_module_can_come_late_be_unloaded_and_come_again(guest, collectd):
    daemon = collectd()
    daemon.wait_for(lambda report: readings(report) == {"host/count-gpus": 0})
    for _ in range(2):
        guest.run(f"{LOAD} && {WORK}")
        wait_for_values(daemon, WORKING)
        # A descriptor that is kept would show, as this one does.
        assert not guest.succeeds(f"{UNLOAD} </sys/kernel/debug/nvmap/iovmm/clients")
        guest.wait_until(UNLOAD)
        wait_until_gone(daemon)
    assert instances(daemon) == {"host", "tegra0"}


def test_a_plain_poller_keeps_the_gpu_awake(guest):
    """Without this, the next test would prove nothing."""
    guest.run(f"{LOAD} railgate_delay=2000 && {WORK}")
    before = suspended_ms(guest)
    status = guest.run(f"{IDLE}; for i in $(seq 30); do read -r load <{GPU}/load; usleep 200000; "
                       f"done; cat {GPU}/power/runtime_status")
    assert (status, suspended_ms(guest)) == ("active", before)


@pytest.mark.parametrize("delay_ms, options", [(500, ""), (2000, "SampleInterval 0.2")])
def test_an_idle_gpu_falls_asleep_and_is_seen_to_wake(delay_ms, options, guest, collectd):
    guest.run(f"{LOAD} railgate_delay={delay_ms} && {WORK}")
    daemon = collectd(options)
    wait_for_values(daemon, WORKING)

    guest.run(IDLE)
    guest.wait_until(f"grep -q suspended {GPU}/power/runtime_status")
    wait_for_values(daemon, ASLEEP)
    guest.run(WORK)
    wait_for_values(daemon, WORKING)


def test_a_sleeping_gpu_is_never_woken(guest, collectd):
    guest.run(LOAD)
    active_time = f"cat {GPU}/power/runtime_active_time"
    before = guest.run(active_time)
    daemon = collectd("SampleInterval 0.2")
    for _ in range(3):
        wait_for_values(daemon, ASLEEP)
    assert guest.run(active_time) == before

    guest.run(f"cat {GPU}/tpc_fs_mask; usleep 100000")
    assert guest.run(active_time) != before


def test_a_read_that_the_kernel_holds_costs_one_thread_and_the_rest_goes_on(guest, collectd):
    guest.run(f"{LOAD} && {WORK}")
    daemon = collectd("SampleInterval 0.2")
    wait_for_values(daemon, WORKING)

    guest.run(f"echo 1 >{GPU}/stalled")
    try:
        for _ in range(3):
            report = wait_for_values(daemon, {"gauge-up": 0, "power-shared": 7.5})
        assert "tegra0/percent-busy" not in report
        guest.wait_until(f"[ $(grep -l State:.D /proc/{daemon.pid}/task/*/status | wc -l) = 1 ]")
    finally:
        guest.run(f"echo 0 >{GPU}/stalled")
    wait_for_values(daemon, WORKING)


def test_without_root_only_debugfs_is_lost(guest, collectd):
    guest.run(f"{LOAD} && {WORK}")
    daemon = collectd(user="nobody")
    the_rest = {name: value for name, value in WORKING.items() if name != "memory-used"}
    for _ in range(2):
        assert "tegra0/memory-used" not in wait_for_values(daemon, the_rest)
    [line] = daemon.logged("running as root would give")
    assert "memory-used" in line


def test_a_capture_of_real_files_replays_as_the_live_run(guest):
    def values(command):
        shown = json.loads(guest.run(f"collectd-gpu --json {command}").splitlines()[0])
        return {name: value["value"] for name, value in shown["tegra0"]["values"].items()}

    guest.run(f"{LOAD} && {WORK}")
    live = values("capture /tmp/board --frames 2 --interval 2")
    assert WORKING.items() <= live.items()
    assert values("--board /tmp/board") == live
