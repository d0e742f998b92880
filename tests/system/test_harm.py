"""A GPU that hangs costs nothing else, and an idle one is let sleep."""
import os
import signal
import time

from boards import board_text

CARD = "/sys/devices/pci0000:00/0000:03:00.0"
TWO_CARDS = board_text("amd-navi23") + """
device pci amdgpu /sys/devices/pci0000:00/0000:04:00.0
file gpu_busy_percent 77
"""


def threads(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/task"))


def block_first_card(served, collectd):
    board = served(TWO_CARDS)
    daemon = collectd(board.root, interval=1, extra="LoadPlugin load")
    daemon.wait_for(lambda report: report.get("amd0/percent-busy") == 42)
    board.change(f"block {CARD}/gpu_busy_percent")
    daemon.wait_for(lambda report: report["amd0/gauge-up"] == 0)
    return board, daemon


def test_a_stuck_gpu_costs_nothing_else_and_returns(served, collectd):
    board, daemon = block_first_card(served, collectd)
    first, threads_before = len(daemon.reports), threads(daemon)
    reports = daemon.wait_reports(first + 4)[first:first + 4]
    loads = [v["time"] for v in daemon.other_values if v["time"] > reports[0].time - 0.5]
    inventory = {name: 1 for name in daemon.reports[0].of("amd0") if "-info_" in name}

    for report in reports:
        assert report.of("amd0") == {"gauge-up": 0, "count-outages_total": 1, **inventory}
        assert report["amd1/percent-busy"] == 77
    assert round(reports[3].time - reports[0].time) == 3
    assert round(loads[2] - loads[0]) == 2
    assert threads(daemon) == threads_before

    board.change(f"file {CARD}/gpu_busy_percent 55")
    report = daemon.wait_for(lambda report: report["amd0/gauge-up"] == 1)
    assert report["amd0/percent-busy"] == 55
    assert len(daemon.logged("[warning] gpu plugin: amd0: down")) == 1
    assert len(daemon.logged("gpu plugin: amd0: up again")) == 1
    assert daemon.logged("severity = FAILURE, host = test, plugin = gpu, plugin_instance = amd0")
    assert daemon.logged("severity = OKAY, host = test, plugin = gpu, plugin_instance = amd0")


def test_sigterm_ends_the_daemon_beside_a_stuck_gpu(served, collectd):
    _, daemon = block_first_card(served, collectd)
    assert daemon.stop() < 3


class SleepyCard:
    """Sleeps 5 s after the last read of a sensor, and is woken by one."""

    def __init__(self):
        self.touched = time.monotonic()
        self.woken_by = []

    def on_open(self, path):
        asleep = time.monotonic() - self.touched > 5
        name = os.path.basename(path)
        if name == "runtime_status":
            return f"file {path} {'suspended' if asleep else 'active'}"
        if name.endswith(("_percent", "_input", "_average", "_cap")) or "pp_dpm" in name:
            self.woken_by += [name] * asleep
            self.touched = time.monotonic()


def test_an_idle_gpu_falls_asleep_and_stays_so_at_interval_1(served, collectd):
    board = served(board_text("amd-navi23") + f"file {CARD}/gpu_busy_percent 0\n")
    card = SleepyCard()
    board.on_open = card.on_open
    daemon = collectd(board.root, interval=1)

    asleep = daemon.wait_for(lambda report: report.get("amd0/gauge-awake") == 0)
    assert asleep.time - daemon.reports[0].time < 20
    report = daemon.wait_reports(len(daemon.reports) + 3)[-1].of("amd0")
    assert card.woken_by == []
    assert report["gauge-up"] == 1
    assert report["gauge-awake"] == report["percent-busy"] == report["frequency-core"] == 0
    assert report["memory-used"] == 2147483648
    assert "temperature-core" not in report


def test_the_second_read_after_a_pause_sends_no_load(served, collectd):
    """After a pause, collectd reads twice within a few milliseconds."""
    board = served(board_text("short-interval").partition("\nframe ")[0] + """
ramp /proc/100/fdinfo/4 pos: 0
| drm-driver: panfrost
| drm-client-id: 3
| drm-engine-fragment: {0+400000000} ns
""")
    daemon = collectd(board.root, interval=1)
    daemon.wait_for(lambda report: "mali0/percent-busy" in report)
    daemon.process.send_signal(signal.SIGSTOP)
    time.sleep(3)
    first = len(daemon.reports)
    daemon.process.send_signal(signal.SIGCONT)
    reports = daemon.wait_reports(first + 4)[first:]
    at_once = [b for a, b in zip(reports, reports[1:]) if b.time - a.time < 0.25]
    assert [report.of("mali0").keys() & {"gauge-up", "percent-busy"}
            for report in at_once] == [{"gauge-up"}]
