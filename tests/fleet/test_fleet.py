"""`make fleet`: the shipped conf/ pieces, at collectd's usual interval and a fleet's size."""
import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from pytest import approx

from boards import BOARDS, board_text
from daemon import PROJECT, eventually
from fleets import Fleet
from receivers import InfluxDB, shipped

DEVICES = 200
INTERVAL = 10
REPORTS = 6
REPORTS_A_DAY = 86400 / INTERVAL
PATIENCE = 300

# The rows and the columns of the table in docs/dashboards.md.
EXAMPLES = ["am62-ddk23.3", "amd-navi23", "orin-nx-r36"]
ROUTES = {"influxdb-network.conf": ("25826", socket.SOCK_DGRAM),
          "influxdb-udp.conf": ("8089", socket.SOCK_DGRAM),
          "graphite.conf": ("2003", socket.SOCK_STREAM)}


def dispatched(daemon):
    """Every value in its log, those of a report that shutdown cut short included."""
    lines = (daemon.dir / "log").read_text().splitlines()
    return [json.loads(line)[0] for line in lines if line.startswith("[{")]


def sent(fleet):
    series = {}
    for daemon in fleet.daemons.values():
        for v in dispatched(daemon):
            key = v["host"], v["plugin_instance"], v["type"], v["type_instance"]
            series.setdefault(key, []).append(v["values"][0])
    return series


def stored(influxdb):
    return {(s["tags"]["host"], s["tags"]["instance"], s["tags"]["type"],
             s["tags"]["type_instance"]): [value for _, value in s["values"]]
            for s in influxdb.query("SELECT value FROM gpu_value GROUP BY *")}


def count(influxdb):
    return sum(s["values"][0][1] for s in influxdb.query("SELECT count(value) FROM gpu_value"))


def test_a_fleet_stores_every_value_sent(tmp_path):
    names = sorted(path.stem for path in BOARDS.glob("*.board"))
    with InfluxDB(tmp_path) as influxdb:
        conf = shipped("influxdb-network.conf", port=("25826", influxdb.collectd_port))
        with Fleet(tmp_path) as fleet:
            for number, name in zip(range(DEVICES), cycle(names)):
                fleet.start(f"edge{number:03}", board_text(name), conf, INTERVAL)
            time.sleep((REPORTS - 1) * INTERVAL)
            for daemon in fleet.daemons.values():
                daemon.wait_reports(REPORTS)
        expected = sent(fleet)
        total = sum(map(len, expected.values()))
        eventually(lambda: time.sleep(1) or count(influxdb) >= total,
                   lambda: f"{count(influxdb)} of {total} values were stored", PATIENCE)
        found = stored(influxdb)

    assert found.keys() == expected.keys()
    assert [key for key in found if found[key] != approx(expected[key], rel=1e-12)] == []
    assert len({host for host, *_ in found}) == DEVICES
    print(f"{DEVICES} daemons on {len(names)} boards sent {total} values in {len(found)} series. "
          "All were stored.")


def bytes_received(listener):
    """From a daemon that has ended, and whose every byte waits in the kernel."""
    if listener.type == socket.SOCK_STREAM:
        with listener.accept()[0] as connection, connection.makefile("rb") as stream:
            return len(stream.read())
    listener.setblocking(False)
    size = 0
    try:
        while True:
            size += len(listener.recv(65536))
    except BlockingIOError:
        return size


def megabytes_a_day(directory, board, route):
    port, kind = ROUTES[route]
    directory.mkdir(parents=True)
    with socket.socket(socket.AF_INET, kind) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        listener.settimeout(PATIENCE)
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        with Fleet(directory) as fleet:
            conf = shipped(route, port=(port, listener.getsockname()[1]))
            daemon = fleet.start("edge007", board_text(board), conf, INTERVAL)
            time.sleep((REPORTS - 1) * INTERVAL)
            values = max(map(len, daemon.wait_reports(REPORTS)))
        bytes_a_value = bytes_received(listener) / len(dispatched(daemon))
    return values, bytes_a_value * values * REPORTS_A_DAY / 1e6


def test_the_page_gives_the_bytes_that_a_device_sends_a_day(tmp_path):
    with ThreadPoolExecutor(len(EXAMPLES) * len(ROUTES)) as pool:
        runs = {board: [pool.submit(megabytes_a_day, tmp_path / board / route, board, route)
                        for route in ROUTES] for board in EXAMPLES}
    measured = {board: [row[0].result()[0], *(round(run.result()[1], 1) for run in row)]
                for board, row in runs.items()}
    for board, row in measured.items():
        print(f"| `{board}` |", " | ".join(map(str, row)), "|")

    page = (PROJECT / "docs/dashboards.md").read_text()
    rows = re.findall(r"^\| `(\S+)` \| ([\d. |]+) \|$", page, re.M)
    assert {board: approx([float(cell) for cell in cells.split("|")], rel=0.1)
            for board, cells in rows} == measured
