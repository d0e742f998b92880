"""Files from real AMD machines, through a real collectd."""
import csv
import fnmatch

import pytest

from boards import readings

MACHINES = [
    "hd7870-radeon", "mi300x-cpx-kfd-only", "phoenix-apu", "r7-240", "rx5500xt", "rx580",
    "rx6600xt", "rx6900xt", "rx7600s", "rx7900xtx", "rx9070", "vangogh-apu", "vega56"]

# Beyond expected.tsv, read off the machines' files. None: it must not be sent.
MORE = {
    "hd7870-radeon": {"temperature-core": 27, "frequency-core": 300e6, "percent-fan": 20,
                      "gauge-pcie_speed": 8, "count-pcie_lanes": 1, "percent-busy": None},
    "phoenix-apu": {"power-shared": 3.401, "power-gpu": None, "frequency-core_max": 2700e6,
                    "frequency-memory": 400e6, "voltage-core": 0.814, "voltage-soc": 0.615,
                    "percent-engine_vcn": 0, "gauge-pcie_speed": None},
    "r7-240": {"gauge-pcie_speed": 5, "gauge-pcie_speed_max": 8, "count-pcie_lanes": 4,
               "frequency-core_max": None, "power-gpu": None},
    "rx5500xt": {"gauge-pcie_speed": 8, "count-pcie_lanes": 8, "frequency-core_max": 1900e6,
                 "count-pcie_replays_total": None},
    "rx580": {"count-pcie_replays_total": 3, "power-cap": 155, "fanspeed-fan": 595,
              "frequency-core_max": 1366e6, "count-pcie_lanes": 16},
    "rx6600xt": {"frequency-core_max": None, "gauge-pcie_speed": 8},
    "rx6900xt": {"count-pcie_replays_total": None,
                 "voltage-soc": 0.818, "voltage-memory": 1.356, "percent-throttled": 0},
    "rx7600s": {"percent-throttled": 0, "gauge-throttled_thermal": 0, "voltage-core": 0},
    "rx7900xtx": {"frequency-core_max": 2219e6, "gauge-pcie_speed": 16},
    "rx9070": {"gauge-pcie_speed": 16, "fanspeed-fan": 1944},
    "vangogh-apu": {"frequency-memory": 687e6, "power-cap": 15, "power-gpu": None},
    "vega56": {"frequency-core_max": 1590e6, "gauge-pcie_speed": 8, "voltage-core": 0.762},
}

# Read off the dumps with od.
DUMPS = {
    "v1_3-rdna2": {"percent-busy": 64, "percent-memory_busy": 6, "power-gpu": 33,
                   "temperature-core": 36, "temperature-junction": 49, "frequency-core": 2173e6,
                   "frequency-memory": 1000e6, "gauge-pcie_speed": 8, "voltage-core": 1.025},
    "v1_3-rx7600": {"percent-busy": 27, "power-gpu": 19, "temperature-memory": 50,
                    "frequency-core": 1480e6, "frequency-memory": 96e6, "fanspeed-fan": 755,
                    "percent-throttled": 0},
    "v2_2-ryzen5600g": {"percent-busy": 0.02, "power-shared": 22, "power-gpu": None,
                        "temperature-core": 36, "frequency-core": 400e6,
                        "frequency-memory": 2000e6, "percent-fan": None},
    "v2_2-vangogh": {"percent-busy": 100, "power-shared": 18.844, "power-gpu": 6.161,
                     "temperature-core": 81.75, "frequency-core": 1040e6,
                     "frequency-memory": 687e6, "gauge-throttled_power": 1},
    "v3_0-ryzen-ai-365": {"percent-busy": 3, "power-shared": 8.991, "temperature-core": 51.88,
                          "frequency-core": 845e6, "frequency-memory": 937e6,
                          "count-throttled_prochot_ticks_total": 46},
    "invalid": {"percent-busy": None, "temperature-core": None, "power-gpu": None},
}

# Narrower than the catalogue's ranges: what a desktop card or an APU can do.
PLAUSIBLE = {"percent-*": (0, 100), "temperature-*": (15, 110), "power-*": (0, 400),
             "voltage-*": (0, 1.6), "frequency-*": (0, 3e9), "fanspeed-*": (0, 4000),
             "memory-*": (0, 2 ** 36), "gauge-*": (0, 32), "count-*": (0, 2 ** 31)}


def check(daemon, *expectations):
    daemon.wait_reports(1)
    values = daemon.wait_for(lambda report: report.get("amd0/gauge-up")).of("amd0")
    values = readings(values)
    for expected in expectations:
        assert {name: values.get(name) for name in expected} == expected
    for name, value in values.items():
        (low, high), = [span for key, span in PLAUSIBLE.items() if fnmatch.fnmatch(name, key)]
        assert low <= value <= high, name
    assert len(values) < 50

    # None of these chips has an energy counter whose unit is known, so each total starts from 0.
    for supply in "gpu", "shared":
        name = f"amd0/energy-{supply}_total"
        first = next((report[name] for report in daemon.reports if name in report), None)
        assert first == (0 if f"power-{supply}" in values else None)
    assert not daemon.warnings


def exactly(values):
    return {name: value and pytest.approx(value) for name, value in values.items()}


def listed(amd_captures, machine):
    with open(amd_captures / "expected.tsv") as table:
        return {
            row["identifier"]: None if row["value"] == "absent" else pytest.approx(
                float(row["value"]), rel=0.15 if row["identifier"] == "power-shared" else 0.01)
            for row in csv.DictReader(table, delimiter="\t") if row["machine"] == machine}


def test_every_capture_is_tested(amd_captures, amd_machines):
    assert sorted(path.name for path in amd_machines.iterdir()) == MACHINES
    assert {path.stem for path in (amd_captures / "gpu_metrics").iterdir()} == set(DUMPS)


@pytest.mark.parametrize("machine", MORE)
def test_a_real_machine_gives_its_values(machine, amd_captures, amd_machines, collectd):
    check(collectd(amd_machines / machine), listed(amd_captures, machine), exactly(MORE[machine]))


def test_a_compute_topology_alone_is_no_gpu(amd_machines, collectd):
    daemon = collectd(amd_machines / "mi300x-cpx-kfd-only")
    assert readings(daemon.wait_reports(2)[1]) == {"host/count-gpus": 0}
    assert not daemon.warnings


@pytest.mark.parametrize("dump", DUMPS)
def test_a_real_table_alone_gives_its_values(dump, amd_captures, unpacked, collectd):
    table = (amd_captures / "gpu_metrics" / f"{dump}.bin").read_bytes()
    root = unpacked("collectd-gpu board 1\norigin captured\n"
                    "device pci amdgpu /sys/devices/pci0000:00/0000:03:00.0\n"
                    f"hex gpu_metrics {table.hex(' ')}\n")
    check(collectd(root), exactly(DUMPS[dump]))
