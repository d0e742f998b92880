"""`make fleet`: the shipped conf/ pieces, at collectd's usual interval and a fleet's size."""
import json
import time
from itertools import cycle

from pytest import approx

from boards import BOARDS, board_text
from daemon import eventually
from fleets import Fleet
from receivers import InfluxDB, shipped

DEVICES = 200
INTERVAL = 10
REPORTS = 6
PATIENCE = 300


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
