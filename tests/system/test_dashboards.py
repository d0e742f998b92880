"""Every query of conf/dashboards/, answered by the real databases about a small fleet."""
import re
import subprocess
import sys
import time
from fnmatch import fnmatch
from unittest.mock import ANY

import pytest
from pytest import approx

import receivers
from boards import board_text, expected_values
from daemon import PROJECT, eventually
from fleets import PLUGIN_INFO, Fleet, replace
from grafana import DASHBOARDS, QUESTION_LISTS, OnGraphite, OnInfluxDB

CARD = "sys/devices/pci0000:00/0000:03:00.0"
SENSOR = f"{CARD}/hwmon/hwmon2/temp1_input"
COUNTED = """option Collect "pm_sampling"
file /bridges/cupti/17000000.gpu/read percent-shader_active {}
| percent-shader_occupancy 3
"""
TRACED = """option Collect "cuda_trace"
file /bridges/cuda-trace/17000000.gv11b/read percent-shader_active_estimate {}
| percent-shader_occupancy_estimate 2
| percent-busy_traced 99
"""

# Each host's board, and what is added to it.
FLEET = {
    "one-thread": ("orin-nx-r36", COUNTED.format(12.5)),
    "full-grid": ("orin-nx-r36", COUNTED.format(95) + "file /sys/devices/platform/gpu.0/load 980"),
    "traced": ("agx-xavier-r32", TRACED.format(25)),
    "panel": ("imx8mn-galcore6.4", "file /sys/class/thermal/thermal_zone0/temp 90000"),
    "kiosk": ("am62-ddk23.3", ""),
    "two-gpus": ("powervr-two-gpus", ""),
    "encoder": ("intel-arc-xe", ""),
    "lost": ("amd-navi23", ""),
    "recovered": ("amd-navi23", ""),
    "unplugged": ("amd-navi23", f"file /{SENSOR} 99000"),
    "no-driver": ("amd-navi23", "remove /sys"),
    "camera": ("rv1106-rknpu", ""),
    "laptop": ("amd-strix-npu", ""),
}

# With `top` at 3. The kiosk is as busy as any, but nothing says how much of it is used.
LISTS = {
    "Down now": {"lost.amd0": 0},
    "Silent": {"unplugged": 0},
    "No GPU": {"lost.host": 0, "no-driver.host": 0},
    "Hottest": {"traced.tegra0": 93.5, "panel.vivante0": 90, "recovered.amd0": 81},
    "Busiest": {"traced.tegra0": 99.7, "one-thread.tegra0": 99, "full-grid.tegra0": 98},
    "Busy but mostly unused": {"one-thread.tegra0": 99 - 12.5, "traced.tegra0": 99.7 - 25},
    "Throttled": {"traced.tegra0": 100, "encoder.intel0": 100},
}

# For each graph: a host, and which of its board's expected values are drawn.
# ANY is a total that depends on the machine's speed. tests/questions/ checks such totals.
ADDED = {"one-thread": {"tegra0/percent-shader_active": 12.5, "tegra0/percent-shader_occupancy": 3,
                        "tegra0/energy-shared_total": ANY, "tegra0/energy-board_total": ANY,
                        "tegra0/gauge-info_model_nvidia_orin": 1,
                        "tegra0/gauge-info_driver_gk20a": 1, f"host/gauge-{PLUGIN_INFO}": 1},
         "kiosk": {"powervr0/count-outages_total": ANY},
         "traced": {"tegra0/percent-shader_active_estimate": 25,
                    "tegra0/percent-shader_occupancy_estimate": 2}}
GRAPHS = [
    ("Powered, busy and used", "one-thread", "percent-(awake|busy|shader_active)"),
    ("Powered, busy and used", "traced", "percent-(awake|busy|shader_active_estimate)"),
    ("Powered, busy and used", "two-gpus", "percent-busy"),
    ("Inside the shaders", "one-thread", "percent-shader_occupancy"),
    ("Inside the shaders", "traced", "percent-shader_occupancy_estimate"),
    ("Engines", "kiosk", "percent-engine_(2d|geom|3d)"),
    ("Powered, busy and used", "camera", "percent-(awake|busy)"),
    ("Engines", "camera", "percent-engine_core0"),
    ("Engines", "laptop", "percent-(engine_npu|engine_vcn|npu_active)"),
    ("Clocks", "laptop", "frequency-engine_npu"),
    ("Power", "laptop", "power-.*"),
    ("Load by process", "encoder", "percent-process_(jellyfin|other)"),
    ("Memory by process", "encoder", "memory-process_(jellyfin|other)"),
    ("Memory", "one-thread", "memory-(used|system_used|system_total)"),
    ("Memory", "recovered", "memory-(used|total)"),
    ("Memory", "encoder", "memory-used_estimate"),
    ("Memory full", "one-thread", "percent-memory_full"),
    ("Memory bandwidth", "recovered", "percent-memory_busy"),
    ("Clocks", "traced", "frequency-(core|core_limit|memory)"),
    ("Throttled", "traced", "percent-throttled"),
    ("Why throttled", "traced", "gauge-throttled_.*"),
    ("Temperature", "traced", "temperature-.*"),
    ("Power", "one-thread", "power-.*"),
    ("Energy", "one-thread", "energy-.*"),
    ("Fan", "one-thread", "fanspeed-fan"),
    ("Up", "two-gpus", "gauge-up"),
    ("Outages and resets", "kiosk", "count-(outages|resets)_total"),
    ("Inventory", "one-thread", "gauge-(info|power_mode)_.*"),
    ("Errors and recoveries", "kiosk", "count-(lockup_recoveries|firmware_faults)_total"),
]


@pytest.fixture
def routes(influxdb, scratch):
    """What a device adds to its collectd.conf to take every route, and a Grafana on each."""
    with receivers.carbon_by_the_second(scratch()) as carbon, \
            receivers.GraphiteWeb(scratch(), carbon) as web:
        yield (influxdb.network_conf() + influxdb.udp_conf() + carbon.conf(),
               [OnInfluxDB(influxdb, "gpu_value"), OnInfluxDB(influxdb, "gpu"), OnGraphite(web)])


@pytest.fixture
def fleet(routes, scratch):
    with Fleet(scratch()) as devices:
        for host, (board, addition) in FLEET.items():
            text = f"{board_text(board)}\n{addition}\n"
            devices.start(host, text, routes[0], interval=1, serve="\nramp " in text)
        yield devices


def have_mishaps(daemons, roots):
    def move(host, source, target, up):
        (roots[host] / source).rename(roots[host] / target)
        return lambda: daemons[host].wait_for(lambda report: report["amd0/gauge-up"] == up)

    for host in "unplugged", "lost", "recovered":
        eventually(lambda: any("amd0/temperature-core" in r for r in daemons[host].reports), host)
    daemons["unplugged"].stop()
    for wait in [move(host, "sys", "away", 0) for host in ("lost", "recovered")]:
        wait()
    replace(roots["recovered"] / SENSOR.replace("sys", "away", 1), 81000)
    move("recovered", "away", "sys", 1)()


def settles(ask, expected, what):
    answers = []

    def agrees():
        time.sleep(0.5 if answers else 0)
        answers.append(ask())
        return answers[-1] == expected

    eventually(agrees, lambda: f"{what}: {answers[-1]}, not {expected}")


def drawn(host, pattern):
    values = expected_values(FLEET[host][0]) | ADDED.get(host, {})
    return {re.sub(r"/\w+-", ".", name): value for name, value in values.items()
            if re.fullmatch(rf"\w+/{pattern}", name)}


def test_every_query_gives_the_boards_values(routes, fleet):
    start = time.time() - 60
    have_mishaps(fleet.daemons, fleet.roots)
    for grafana in routes[1]:
        def lately(dashboard, title, **values):
            return grafana.ask(dashboard, title, time.time() - 4, time.time(), **values)

        def ever(title):
            return grafana.ask("fleet", title, start, time.time(), top=10)

        assert set(grafana.panels["fleet"]) == {*LISTS, *QUESTION_LISTS}
        assert set(grafana.panels["device"]) == {title for title, _, _ in GRAPHS}
        settles(grafana.hosts, set(FLEET), "hosts")
        for title, expected in LISTS.items():
            settles(lambda: lately("fleet", title, top=3), approx(expected), title)
        for title, host, pattern in GRAPHS:
            assert drawn(host, pattern)
            settles(lambda: lately("device", title, host=host), drawn(host, pattern), title)

        # Over a longer range, only the last report says what is down now, and the rest are means.
        settles(lambda: ever("Down now"), LISTS["Down now"], "Down now")
        settles(lambda: 0 < ever("Down").get("recovered.amd0", 0) < 100, True, "Down")
        assert ever("Silent") == {}
        assert ever("Hottest")["unplugged.amd0"] == 99
        assert 61 < ever("Hottest")["recovered.amd0"] < 81


def test_every_name_in_a_query_is_in_the_catalogue(catalogue):
    queries = "".join(path.read_text() for path in DASHBOARDS.glob("graphite-*.json"))
    wanted = {f"{type_}-{name}"
              for type_, names in re.findall(r"\.gpu\.\*\.(\w+)\.({.*?}|[\w*]+)", queries)
              for name in names.strip("{}").split(",")}
    known = [f"{metric['type']}-{metric['name']}" for metric in catalogue["metrics"]]
    assert "percent-shader_active_estimate" in wanted
    assert [name for name in wanted
            if not any(fnmatch(k, name) or fnmatch(name, k) for k in known)] == []


def test_the_dashboards_are_current(tmp_path):
    def files(directory):
        return {path.name: path.read_text() for path in directory.iterdir()}

    subprocess.run([sys.executable, PROJECT / "scripts/dashboards.py", tmp_path], check=True)
    assert files(DASHBOARDS) == files(tmp_path), "run `make dashboards`"
