"""Every query of conf/dashboards/, answered by the real databases about a small fleet."""
import json
import re
import subprocess
import sys
import time
from fnmatch import fnmatch

import pytest
from pytest import approx

import receivers
from boards import board_text, expected_values
from daemon import PROJECT, eventually
from fleets import Fleet, replace

DASHBOARDS = PROJECT / "conf/dashboards"
CARD = "sys/devices/pci0000:00/0000:03:00.0"
SENSOR = f"{CARD}/hwmon/hwmon2/temp1_input"
COUNTED = """option Collect "pm_sampling"
file /bridges/cupti/17000000.gpu/read percent-shader_active {}
| percent-shader_occupancy 3
"""
TRACED = """option Collect "cuda_trace"
file /bridges/cuda-trace/17000000.gv11b/read percent-shader_active_estimate {}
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
}

# With `top` at 3. The kiosk is as busy as any, but nothing says how much of it is used.
LISTS = {
    "Down": {"lost.amd0": 0},
    "Silent": {"unplugged": 0},
    "No GPU": {"lost.host": 0, "no-driver.host": 0},
    "Hottest": {"traced.tegra0": 93.5, "panel.vivante0": 90, "recovered.amd0": 81},
    "Busiest": {"traced.tegra0": 99.7, "one-thread.tegra0": 99, "full-grid.tegra0": 98},
    "Busy but mostly unused": {"one-thread.tegra0": 99 - 12.5, "traced.tegra0": 99.7 - 25},
    "Throttled": {"traced.tegra0": 100, "encoder.intel0": 100},
}

# For each graph: a host, and which of its board's expected values are drawn.
ADDED = {"one-thread": {"tegra0/percent-shader_active": 12.5, "tegra0/percent-shader_occupancy": 3},
         "traced": {"tegra0/percent-shader_active_estimate": 25}}
GRAPHS = [
    ("Powered, busy and used", "one-thread", "percent-(awake|busy|shader_active)"),
    ("Powered, busy and used", "traced", "percent-(awake|busy|shader_active_estimate)"),
    ("Powered, busy and used", "two-gpus", "percent-busy"),
    ("Inside the shaders", "one-thread", "percent-shader_occupancy"),
    ("Engines", "kiosk", "percent-engine_(2d|geom|3d)"),
    ("Load by process", "encoder", "percent-process_(jellyfin|other)"),
    ("Memory by process", "encoder", "memory-process_(jellyfin|other)"),
    ("Memory", "one-thread", "memory-(used|system_used|system_total)"),
    ("Memory", "recovered", "memory-(used|total)"),
    ("Memory", "encoder", "memory-used_estimate"),
    ("Memory bandwidth", "recovered", "percent-memory_busy"),
    ("Clocks", "traced", "frequency-(core|core_limit|memory)"),
    ("Throttled", "traced", "percent-throttled"),
    ("Temperature", "traced", "temperature-.*"),
    ("Power", "one-thread", "power-.*"),
    ("Fan", "one-thread", "fanspeed-fan"),
    ("Up", "two-gpus", "gauge-up"),
    ("Errors and recoveries", "kiosk", "count-(lockup_recoveries|firmware_faults)_total"),
]


class Grafana:
    """Fills in a query's variables and asks, as Grafana would. Answers are by series."""

    def __init__(self, database, **chosen):
        self.chosen, self.panels, self.variables = chosen, {}, {}
        for path in DASHBOARDS.glob(f"{database}-*.json"):
            dashboard = json.loads(path.read_text())
            self.panels[path.stem.partition("-")[2]] = {p["title"]: p for p in dashboard["panels"]}
            self.variables |= {v["name"]: v for v in dashboard["templating"]["list"]}
        for name in chosen:
            assert chosen[name] in self.variables[name]["query"].split(",")

    def fill(self, query, **values):
        values = {**self.chosen, **values}

        def value(found):
            text = str(values[found[1] or found[2]])
            return re.escape(text) if found[2] else text

        return re.sub(r"\$(\w+)|\${(\w+):regex}", value, query)

    def ask(self, dashboard, title, since, until, **values):
        [target] = self.panels[dashboard][title]["targets"]
        series = self.series(target, int(since), int(until), **values)
        known = {name: [y for y in points if y is not None] for name, points in series}
        assert len(known) == len(series), f"two series share a name: {series}"
        if dashboard == "device":
            return {name: points[-1] for name, points in known.items()}
        return {name: self.reduce(title, points) for name, points in known.items()}


class OnInfluxDB(Grafana):
    def __init__(self, server, measurement):
        super().__init__("influxdb", measurement=measurement)
        self.server = server

    def hosts(self):
        found = self.server.query(self.fill(self.variables["host"]["query"]))
        return {host for series in found for _, host in series["values"]}

    def series(self, target, since, until, **values):
        found = self.server.query(self.fill(
            target["query"], **{"__interval": "1s"},
            timeFilter=f"time >= {since}000ms and time <= {until}000ms", **values))
        if target["resultFormat"] == "time_series":
            return [(re.sub(r"\$tag_(\w+)", lambda tag: s["tags"][tag[1]], target["alias"]),
                     [y for _, y in s["values"]]) for s in found]
        return [(".".join([*s.get("tags", {}).values(), *names]), [y])
                for s in found for _, y, *names in s["values"]]

    def reduce(self, title, points):
        return points[0]


class OnGraphite(Grafana):
    def __init__(self, server):
        super().__init__("graphite")
        self.server = server

    def hosts(self):
        found = self.server.get("metrics/find", {"query": self.variables["host"]["query"]})
        return {node["text"] for node in json.loads(found)}

    def series(self, target, since, until, **values):
        found = self.server.get("render", {"target": self.fill(target["target"], **values),
                                           "from": since, "until": until, "format": "json"})
        return [(s["target"], [y for y, _ in s["datapoints"]]) for s in json.loads(found)]

    def reduce(self, title, points):
        [reducer] = self.panels["fleet"][title]["transformations"][0]["options"]["reducers"]
        return {"min": min(points), "mean": sum(points) / len(points)}[reducer]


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

        assert set(grafana.panels["fleet"]) == set(LISTS)
        assert set(grafana.panels["device"]) == {title for title, _, _ in GRAPHS}
        settles(grafana.hosts, set(FLEET), "hosts")
        for title, expected in LISTS.items():
            settles(lambda: lately("fleet", title, top=3), approx(expected), title)
        for title, host, pattern in GRAPHS:
            assert drawn(host, pattern)
            settles(lambda: lately("device", title, host=host), drawn(host, pattern), title)

        # Over a longer range, only the last report says what is down, and the rest are means.
        settles(lambda: ever("Down"), LISTS["Down"], "Down")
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
