"""AMD GPUs that hang, perf events from this machine's kernel, and the manual's tables."""
import fnmatch
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from boards import board_text, expected_values, readings, unpack
from daemon import BUILD, PROJECT, Collectd
from test_command import values

PMUS = "/sys/bus/event_source/devices"
TRAFFIC = "amd0/gauge-xgmi_link0_tx_bytes_per_second"
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

# The software PMU's event 0 counts the nanoseconds of a CPU, and its event 9 nothing.
SOFTWARE_PMU = board_text("amd-navi23") + f"""
dir /sys/devices/pci0000:00/0000:03:00.0/drm/card2
in {PMUS}/amdgpu_2
file type 1
file format/event config:0-1
file format/umask config:2-7
file events/xgmi_link0_data_outbound event=0x0,umask=0x0
file events/xgmi_link1_data_outbound event=0x1,umask=0x2
"""


def test_one_wedged_gpu_of_eight_leaves_seven_whole(served, collectd):
    whole = expected_values("amd-mi300x-8")
    seven = {name: value for name, value in whole.items() if not name.startswith("amd3/")}
    board = served(board_text("amd-mi300x-8"))
    daemon = collectd(board.root, "SampleInterval 10", interval=1)
    daemon.wait_for(lambda report: readings(report) == whole)

    files = [f"/sys/devices/pci0000:65/0000:65:00.0/{name}"
             for name in ("gpu_metrics", "ras/aca_umc")]
    board.change("\n".join(f"block {path}" for path in files))
    for _ in range(2):
        daemon.wait_for(lambda report: readings(report) == {**seven, "amd3/gauge-up": 0})
    board.change("\n".join(f"mend {path}" for path in files))
    daemon.wait_for(lambda report: readings(report) == whole)
    assert len(daemon.logged("found at")) == 8


def test_pcie_bw_delays_nothing_however_long_it_sleeps(served, collectd):
    everything = expected_values("amd-polaris")
    board = served(board_text("amd-polaris"))
    daemon = collectd(board.root, 'Collect "pcie_bw"')
    daemon.wait_for(lambda report: readings(report) == everything)
    board.change("block /sys/devices/pci0000:00/0000:03:00.0/pcie_bw")
    rest = {name: value for name, value in everything.items() if "_estimate" not in name}
    for _ in range(2):
        daemon.wait_for(lambda report: readings(report) == rest)
    assert not daemon.logged("pcie_bw")


def test_hawaiis_slow_power_read_costs_no_other_value(served, collectd):
    everything = expected_values("amd-hawaii")
    board = served(board_text("amd-hawaii"))
    daemon = collectd(board.root, interval=3)  # so that a busy machine misses no deadline
    daemon.wait_for(lambda report: readings(report) == everything)
    board.change("block /sys/devices/pci0000:00/0000:03:00.0/hwmon/hwmon1/power1_average")
    rest = {name: value for name, value in everything.items() if name != "amd0/power-gpu"}
    for _ in range(2):
        daemon.wait_for(lambda report: readings(report) == rest)
    assert not daemon.logged("down")


def test_the_command_waits_for_hawaiis_power_read(served):
    """No other file opens while on_open runs, as none can while the driver holds its lock."""
    board = served(board_text("amd-hawaii"))
    board.on_open = lambda path: time.sleep(3) if path.endswith("/power1_average") else None
    sent = values("--root", board.root, "--interval", "2")
    assert sent["amd0/gauge-up"] == 1
    assert sent["amd0/power-gpu"] == expected_values("amd-hawaii")["amd0/power-gpu"]


@pytest.mark.skipif(os.getuid() != 0 and PARANOID > 0, reason="perf events need root here")
def test_a_real_perf_event_is_counted(unpacked, collectd):
    daemon = collectd(unpacked(SOFTWARE_PMU), 'Collect "xgmi_events"')
    report = daemon.wait_for(lambda report: report.get(TRAFFIC) == pytest.approx(32e9, rel=0.01))
    assert report["amd0/gauge-xgmi_link1_tx_bytes_per_second"] == 0


@pytest.mark.skipif(PARANOID <= 0, reason="this kernel refuses perf events to nobody")
def test_a_refused_perf_event_costs_only_its_values():
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        shutil.copy(BUILD / "gpu.so", directory)
        daemon = Collectd(directory, unpack(directory, SOFTWARE_PMU), 'Collect "xgmi_events"',
                          plugin_dir=directory)
        (directory / "log").touch()
        (directory / "log").chmod(0o666)
        directory.chmod(0o777)
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
        try:
            daemon.start(**nobody).wait_reports(3)
            daemon.wait_for(lambda report: readings(report) == expected_values("amd-navi23"))
        finally:
            daemon.stop()
        [line] = daemon.logged("XGMI")
        assert "CAP_PERFMON" in line


def table_rows():
    """The cells of each row of each table in the manual's page."""
    lines = re.findall(r"^\|(.*)\|$", (PROJECT / "docs/amd.md").read_text(), re.M)
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def identifiers(text, catalogue):
    types = "|".join({metric["type"] for metric in catalogue["metrics"]})
    return re.findall(rf"`((?:{types})-[^`]+)`", text)


def exporter_rows():
    return [(names, row[1]) for row in table_rows()
            if (names := re.findall(r"\b(?:GPU|PCIE)_[A-Z0-9_]+", row[0]))]


def test_every_identifier_in_the_manual_is_one_that_amd_gpus_send(catalogue):
    sent = [f'{m["type"]}-{m["name"]}' for m in catalogue["metrics"]
            if "amd" in m["families"] or m["group"] == "health"]
    named = identifiers((PROJECT / "docs/amd.md").read_text(), catalogue)
    assert named
    assert [name for name in named
            if not any(fnmatch.fnmatch(name, pattern) for pattern in sent)] == []


def test_each_of_the_exporters_metrics_has_an_identifier_or_a_reason(catalogue):
    names = [name for names, _ in exporter_rows() for name in names]
    assert len(names) == len(set(names))
    assert len([name for name in names if not name.startswith("GPU_PROF_")]) == 97
    assert [names for names, ours in exporter_rows()
            if not identifiers(ours, catalogue) and not re.match(r"[Nn]one\W+\w", ours)] == []
