"""On every route, a value that is not known is absent: not 0, and not the last one again."""
import whisper

from boards import board_text, expected_values, readings
from daemon import eventually
from fleets import replace
from receivers import InfluxDB, Prometheus, carbon_by_the_second, exporter_conf, free_port
from victoria import FORGET_SOON, VictoriaMetrics, Vmagent

BOARD = "amd-navi23"
SENSOR = "sys/devices/pci0000:00/0000:03:00.0/hwmon/hwmon2/temp1_input"
HEAT, UP = "amd0/temperature-core", "amd0/gauge-up"
BEFORE, AFTER = 61, 70
# Far less than the five minutes for which a wrongly set server repeats a value.
PATIENCE = 90


def influxdb_points(server, measurement):
    series = server.query(f"SELECT value FROM {measurement} "
                          "WHERE type = 'temperature' AND type_instance = 'core'")
    return series[0]["values"] if series else []


def graphite_points(carbon):
    if HEAT not in carbon.latest():
        return []
    path = carbon.whisper / "collectd/test/gpu/amd0/temperature/core.wsp"
    times, values = whisper.fetch(str(path), 0)
    return [(time, value) for time, value in zip(range(*times), values) if value is not None]


def on_each(routes, condition):
    for name, look in routes.items():
        eventually(lambda: condition(look()), lambda: f"{name} has {look()}", PATIENCE, 0.2)


def test_a_sensor_fails_and_recovers_and_then_the_device_is_switched_off(start, fleet):
    port = free_port()
    prometheus = start(Prometheus, [port])
    scraping = start(VictoriaMetrics, [port], **FORGET_SOON)
    receiving = start(VictoriaMetrics, **FORGET_SOON)
    start(Vmagent, port, receiving, scrape_interval="1s", remoteWrite_flushInterval="1s")
    influxdb, carbon = start(InfluxDB), start(carbon_by_the_second)
    daemon = fleet.start(
        "test", board_text(BOARD),
        influxdb.network_conf() + influxdb.udp_conf() + carbon.conf() + exporter_conf(port), 1)

    # These answer with what holds now. The others answer with the points that they stored.
    present = {"Prometheus": prometheus.latest, "VictoriaMetrics": scraping.latest,
               "vmagent": receiving.latest}
    points = {"the network plugin": lambda: influxdb_points(influxdb, "gpu_value"),
              "write_influxdb_udp": lambda: influxdb_points(influxdb, "gpu"),
              "Graphite": lambda: graphite_points(carbon),
              "vmagent": lambda: receiving.history().get(HEAT, [])}
    on_each(present, lambda values: readings(values) == expected_values(BOARD))
    on_each(points, bool)

    replace(fleet.roots["test"] / SENSOR, "garbled")
    first = daemon.wait_for(lambda report: HEAT not in report)
    on_each(present, lambda values: values.get(UP) == 1 and HEAT not in values)
    last = daemon.wait_for(lambda report: report.time > first.time + 3)

    replace(fleet.roots["test"] / SENSOR, AFTER * 1000)
    on_each(present, lambda values: values.get(HEAT) == AFTER)
    on_each(points, lambda stored: stored[-1][1] == AFTER)
    for name, look in points.items():
        stored = look()
        assert {value for _, value in stored} == {BEFORE, AFTER}, name
        # Graphite rounds times to a second.
        assert not [time for time, _ in stored if first.time + 1 < time < last.time - 1], name

    daemon.stop()
    on_each(present, lambda values: not values)
