"""PowerVR through a real collectd: a driver that resets on read, and real boards' files."""
import time

import pytest

from boards import board_text
from drawing import Drawing

PVR = "/sys/kernel/debug/pvr"
DEVICE = "/sys/devices/platform/bus@f0000/fd00000.gpu"


def file_statement(path, text):
    return f'file {path} "' + text.replace("\n", "\\n") + '"'


class Driver(Drawing):
    """Each read of the load begins a new window, and a read of anything but the harmless files
    powers the GPU up."""

    HARMLESS = {f"{PVR}/{name}" for name in ("status", "driver_stats", "gpu00/utilisation_stats")}

    def __init__(self, load_file, share):
        self.load_file = f"{PVR}/{load_file}"
        super().__init__(share)

    def load_text(self):
        now = time.monotonic()
        work = self.work_until(now)
        window, busy = now - self.time, int(100 * (work - self.work) / (now - self.time))
        self.time, self.work = now, work
        self.reads += 1
        if self.load_file.endswith("status"):
            return ("Driver Status:   OK\n\nDevice ID: 0:128\nFirmware Status: OK\n"
                    f"GPU Utilisation: {busy}%\n{'VM0':>23}\n3D    Utilisation: {busy:3}% \n")
        return (f"GPU Utilisation: {busy}%\n  Measured over {int(window * 1e9)} ns\n\n"
                f"DM Utilisation:  VM0\n           3D: {busy:3}% \n"
                f"  Measured over {int(window * 3125000)} GPU timer ticks\n")

    def on_open(self, path):
        if path == self.load_file:
            return file_statement(path, self.load_text())
        if path.startswith(PVR) and path not in self.HARMLESS:
            self.woken.append(path)
            return f"file {DEVICE}/power/runtime_status active"


@pytest.mark.parametrize("share, power", [(0.3, "active"), (0, "suspended")])
@pytest.mark.parametrize("board, load_file", [
    ("am62-ddk23.3", "status"), ("am62-utilisation-stats", "gpu00/utilisation_stats")])
def test_a_known_load_comes_out_and_an_idle_gpu_sleeps(
        board, load_file, share, power, served, collectd):
    mounted = served(board_text(board) + f"""
file {DEVICE}/power/runtime_status {power}
file {PVR}/gpu00/debug_dump
file {PVR}/gpu00/firmware_trace
file {PVR}/gpu00/power_data
""")
    driver = Driver(load_file, share)
    mounted.on_open = driver.on_open
    daemon = collectd(mounted.root, "SampleInterval 0.1", interval=0.6)
    for _ in range(3):
        last = daemon.wait_for(lambda report: "powervr0/percent-busy" in report)
    daemon.stop()

    for report in daemon.reports:
        for name in report.keys() & {"powervr0/percent-busy", "powervr0/percent-engine_3d"}:
            assert report[name] == pytest.approx(100 * share, abs=2)
    assert "powervr0/percent-engine_3d" in last
    assert last["powervr0/gauge-awake"] == (power == "active")
    assert driver.reads <= len(daemon.reports) + 1
    assert not driver.woken


def loads_of(values):
    return {name: value for name, value in values.items() if name.startswith("percent-")}


@pytest.mark.parametrize("file, text, up, loads", [
    ("status", "Driver Status:   OK\nFirmware Status: OK\nGPU Utilisation: -\n", 1, {}),
    ("status", "Driver Status:   OK\nFirmware Status: NOT RESPONDING (KCCB stalled)\n", 0, {}),
    ("gpu00/utilisation_stats",
     "GPU Utilisation: 41%\n  Measured over 10000412345 ns\nDM Utilisation: -",
     1, {"percent-busy": 41}),
], ids=["no figure", "stalled", "no final newline"])
def test_files_that_lack_a_figure(file, text, up, loads, unpacked, collectd):
    board = board_text("am62-utilisation-stats") + file_statement(f"{PVR}/{file}", text)
    daemon = collectd(unpacked(board), interval=0.3)
    daemon.wait_reports(2)
    values = daemon.wait_for(
        lambda r: {"memory-used", *loads} <= r.of("powervr0").keys()).of("powervr0")
    assert (values["gauge-up"], loads_of(values)) == (up, loads)


IDLE = {f"percent-{name}": 0 for name in (
    "busy", "engine_2d", "engine_geom", "engine_3d", "engine_cdm", "engine_geom2")}


@pytest.mark.parametrize("status, loads, others", [
    ("status-spacemit-k1-ddk24.2.txt", IDLE, {"gauge-up": 1, "count-driver_errors_total": 24}),
    ("status-spacemit-k3-ddk24.2.txt", IDLE,
     {"gauge-up": 1, "count-power_down_requests_total": 2026}),
    ("status-eic7700-firmware-dead.txt", {}, {"gauge-up": 0, "count-lockup_recoveries_total": 1}),
])
def test_files_from_real_boards(status, loads, others, captures, unpacked, collectd):
    root = unpacked(board_text("am62-ddk23.3"))
    for name, capture in ("status", status), ("driver_stats", "driver_stats-eic7700.txt"):
        (root / PVR[1:] / name).write_bytes((captures / "powervr" / capture).read_bytes())
    expected = {**loads, **others, "memory-used": 606085120 + 4296704, "memory-imported": 8294400}

    daemon = collectd(root, interval=0.3)
    daemon.wait_reports(1)
    values = daemon.wait_for(lambda r: expected.keys() <= r.of("powervr0").keys()).of("powervr0")
    assert {name: values[name] for name in expected} == expected
    assert loads_of(values) == loads
