"""Vivante through a real collectd: drivers that reset and wake on read, and real boards' files."""
import re
import time

import pytest

from boards import board_text, readings
from drawing import Drawing

GC = "/sys/kernel/debug/gc"
DRI = "/sys/kernel/debug/dri/1"
BUSY = "vivante0/percent-busy"


class Galcore(Drawing):
    """Each read of `idle` resets its timers."""

    def on_open(self, path):
        if path == f"{GC}/idle":
            now = time.monotonic()
            on = self.work_until(now) - self.work
            times = {"Start": self.time + 3600, "End": now + 3600, "On": on, "Off": 0, "Idle": 0,
                     "Suspend": now - self.time - on}
            self.time, self.work = now, self.work_until(now)
            self.reads += 1
            return f"file {path} " + "\n| ".join(
                f"{name + ':':9}{max(0, int(seconds * 1e9))} ns" for name, seconds in times.items())
        if path in (f"{GC}/{name}" for name in ("clk", "load", "database", "dump_trigger")):
            self.woken.append(path)


def test_a_known_load_comes_out_of_timers_that_reset(served, collectd):
    board = served(board_text("imx6q-galcore5.0")
                   + "file clk\nfile load\nfile database\nfile dump_trigger\n")
    driver = Galcore(0.3)
    board.on_open = driver.on_open
    daemon = collectd(board.root, "SampleInterval 0.1", interval=0.6)
    for _ in range(3):
        daemon.wait_for(lambda report: BUSY in report)
    daemon.stop()

    loads = [report[BUSY] for report in daemon.reports if BUSY in report]
    assert loads == pytest.approx([30] * len(loads), abs=2)
    assert driver.reads <= len(daemon.reports) + 1
    assert not driver.woken


def test_a_false_100_is_withheld_with_one_notification(unpacked, collectd):
    daemon = collectd(unpacked(board_text("imx6q-galcore5.0") + f"""
file /sys/module/galcore/parameters/powerManagement 0
file {GC}/idle Start:   5021000000000 ns
| End:     5031000000000 ns
| On:      10000000000 ns
| Off:     0 ns
| Idle:    0 ns
| Suspend: 0 ns
"""), interval=0.3)
    for _ in range(3):
        last = daemon.wait_for(lambda report: report.get("vivante0/gauge-busy_suspect") == 1)

    assert last["vivante0/gauge-up"] == 1
    assert not any(BUSY in report for report in daemon.reports)
    notification, warning = sorted(daemon.logged("power management is off"),
                                   key=lambda line: "Notification" not in line)
    assert "severity = WARNING" in notification and "plugin_instance = vivante0" in notification
    assert notification.endswith("galcore.powerManagement=1 on the kernel's command line)")
    assert warning.startswith("[warning]")


def etnaviv_board(cores):
    return ("collectd-gpu board 1\norigin written by a test\n"
            f"device platform etnaviv /sys/devices/platform/etnaviv\ndir drm/card1\ndir {DRI}\n"
            + "".join(f"device platform etnaviv-gpu /sys/devices/platform/{core}\n"
                      "file power/runtime_status active\n" for core in cores))


def test_an_idle_core_that_reads_keep_awake_falls_asleep(served, collectd):
    board = served(etnaviv_board(["130000.gpu"]) + "file power/autosuspend_delay_ms 200\n"
                   f"file {DRI}/gpu 130000.gpu Status:\n| model: 0x2000\n| idle: 0x7ffffffe\n")
    reads = []

    def on_open(path):
        if path == f"{DRI}/gpu":
            reads.append(time.monotonic())
        elif path.endswith("runtime_status") and reads:
            return f"file {path} {'active' if time.monotonic() - reads[-1] < 0.2 else 'suspended'}"

    board.on_open = on_open
    daemon = collectd(board.root, "SampleInterval 0.05", interval=0.6)
    daemon.wait_for(lambda report: report.get("vivante0/percent-awake") == 0)
    before = len(reads)
    assert daemon.wait_for(lambda report: BUSY in report)[BUSY] == 0
    assert len(reads) == before > 0


@pytest.mark.parametrize("capture, engines", [
    ("gc1000-fe-polling", ["0000_00_06_0"]),
    ("gc860-gc300-idle", ["etnaviv_gpu_3d_0", "etnaviv_gpu_2d_0"]),
    ("two-gc9200-idle", ["etnaviv_gpu_3d_0", "etnaviv_gpu_3d_1"]),
])
def test_real_idle_cores_read_as_idle(capture, engines, captures, unpacked, collectd):
    text = (captures / f"vivante/etnaviv-gpu-{capture}.txt").read_text()
    root = unpacked(etnaviv_board(re.findall(r"^(\S+) Status:", text, re.M)))
    (root / DRI[1:] / "gpu").write_text(text)

    daemon = collectd(root, interval=0.3)
    assert readings(daemon.wait_for(lambda report: BUSY in report).of("vivante0")) == {
        "gauge-up": 1, "gauge-awake": 1, "percent-awake": 100, "percent-busy": 0,
        "percent-block_shaders": 0,
        **{f"percent-engine_{name}": 0 for name in engines}}


def test_a_real_suspended_core_reads_as_asleep(captures, unpacked, collectd):
    text = (captures / "vivante/runtime-pm-imx8mp-gpu2d.txt").read_text()
    files = re.sub(r"^(\w+) = ", r"file power/\1 ", text, flags=re.M)
    daemon = collectd(unpacked(etnaviv_board(["38008000.gpu2d"]) + files), interval=0.3)
    values = daemon.wait_for(lambda report: BUSY in report).of("vivante0")
    assert (values["gauge-awake"], values["percent-busy"]) == (0, 0)
    assert not daemon.logged("malformed")
