"""A new user follows the manual, from the .deb through each route to a query's answer."""
import json
import re
import shlex
import shutil

import pytest

import pages
from boards import expected_values, readings
from daemon import BUILD, eventually
from machine import HOST

BOARD = "amd-navi23"
EXPECTED = expected_values(BOARD)
# Of each database's three queries.
ANSWERS = [[EXPECTED[f"amd0/{name}"]] for name in ("percent-busy", "temperature-core", "gauge-up")]


@pytest.fixture
def machine(installed):
    return installed(BOARD)


def follow(machine, *steps):
    for commands in steps:
        machine.run(commands)


def comes_to_be(observe, expected):
    """Each look starts programs, so they are not frequent."""
    eventually(lambda: observe() == expected, lambda: f"{observe()} is not {expected}",
               patience=90, pause=1)


def ask(machine, url, **arguments):
    """The JSON of a server on the copy's loopback; None while it gives none."""
    data = [word for pair in arguments.items() for word in ("--data-urlencode", "=".join(pair))]
    return json.loads(machine.attempt(shlex.join(["curl", "-sfG", url, *data])).stdout or "null")


def influxql(machine, query):
    answer = ask(machine, "http://127.0.0.1:8086/query", db="collectd", q=query)
    return answer["results"][0].get("series", []) if answer else []


def stored(machine, command):
    """What the manual's first query prints, by "amd0/percent-busy"."""
    rows = re.findall(
        rf"tags: host={HOST}, instance=(\w+), type=(\w+), type_instance=(\w+)\n.*\n.*\n\d+ +(\S+)",
        machine.attempt(command).stdout)
    return readings({f"{gpu}/{type_}-{name}": float(value) for gpu, type_, name, value in rows})


def test_influxdb_by_both_routes(machine):
    [command] = pages.forwarding("Ask InfluxDB")
    follow(machine, *pages.forwarding("InfluxDB"))
    comes_to_be(lambda: stored(machine, command), EXPECTED)
    assert [[series["values"][0][1] for series in influxql(machine, query)]
            for query in pages.queries("Ask InfluxDB", "sql")] == ANSWERS
    assert "TypesDB" not in machine.journal("influxdb")

    follow(machine, *pages.forwarding("InfluxDB in line protocol"))
    comes_to_be(lambda: stored(machine, command.replace("gpu_value", "gpu")), EXPECTED)


@pytest.mark.parametrize("level", ["Encrypt", "Sign"])
def test_influxdb_takes_only_values_with_the_password(machine, level):
    [command] = pages.forwarding("Ask InfluxDB")
    server, device = pages.forwarding("InfluxDB")
    secure_server, secure_device = pages.forwarding("Sign or encrypt")
    machine.run(f"sudo sed -i s/Encrypt/{level}/ /usr/share/collectd-gpu/conf/*-network.conf")

    follow(machine, server, secure_server.replace("encrypt", level.lower()))
    comes_to_be(lambda: bool(influxql(machine, "SHOW DIAGNOSTICS")), True)
    follow(machine, device)  # with no password yet
    comes_to_be(lambda: "UdpInDatagrams" in machine.run("nstat -as"), True)
    machine.run("sudo systemctl stop collectd")
    secured = machine.run("date +%s%N").strip()

    follow(machine, secure_device)
    comes_to_be(lambda: stored(machine, command), EXPECTED)
    assert not influxql(machine, f"SELECT value FROM /./ WHERE time < {secured}")


def test_graphite(machine):
    follow(machine, *pages.forwarding("Graphite"))
    machine.run("sudo systemd-run -p User=_graphite sh -c "
                "'graphite-manage migrate && graphite-manage runserver --noreload 127.0.0.1:8000'")

    def points(target):
        answer = ask(machine, "http://127.0.0.1:8000/render",
                     target=target, format="json", **{"from": "-5min"})
        return [series["datapoints"] for series in answer or []]

    def answers():
        return [list({value for series in points(target) for value, _ in series} - {None})
                for target in pages.queries("Graphite", "graphite")]

    comes_to_be(answers, ANSWERS)
    [[(_, first), (_, second), *_]] = points(f"collectd.{HOST}.gpu.amd0.percent.busy")
    assert second - first == 10
    up = f"/var/lib/graphite/whisper/collectd/{HOST}/gpu/amd0/gauge/up.wsp"
    comes_to_be(lambda: machine.attempt(f"whisper-info {up} aggregationMethod").stdout, "min\n")


def test_prometheus(machine):
    follow(machine, *pages.forwarding("Prometheus"))
    shutil.copy(BUILD / "servers/usr/bin/prometheus", machine.path("/tmp"))
    machine.run("sudo systemd-run /tmp/prometheus "
                "--config.file=/home/user/conf/receivers/prometheus.yml "
                "--storage.tsdb.path=/tmp/data --web.listen-address=127.0.0.1:9090")

    def answer(query):
        reply = ask(machine, "http://127.0.0.1:9090/api/v1/query", query=query)
        return [float(series["value"][1]) for series in (reply["data"]["result"] if reply else [])
                if (series["metric"]["instance"], series["metric"]["gpu"]) == (HOST, "amd0")]

    comes_to_be(lambda: [answer(query) for query in pages.queries("Prometheus", "promql")], ANSWERS)


def test_store_and_forward_from_a_device_that_starts_offline(machine):
    [server], (device, _), [query] = (
        pages.blocks("store-and-forward.md", heading)
        for heading in ("The server", "Each device", "Ask VictoriaMetrics"))
    # The shipped delays would make this test wait for two minutes.
    machine.run("sed -i s/latencyOffset=1m/latencyOffset=1s/ conf/receivers/victoria-metrics\n"
                "sudo sed -i s/Interval=30s/Interval=1s/ /usr/share/collectd-gpu/conf/vmagent/*")
    machine.run("sudo ip address delete 127.0.0.2/8 dev lo")
    follow(machine, server, device)

    def answer():
        reply = json.loads(machine.attempt(query).stdout or "null")
        return [(series["metric"]["instance"], series["metric"]["gpu"], series["value"][1])
                for series in (reply["data"]["result"] if reply else [])]

    comes_to_be(answer, [(HOST, "amd0", "1")])
    assert "change-me" not in machine.run("ps -eo args | grep -v grep")


def test_a_metered_device_sends_only_the_gpu_and_at_its_own_interval(machine):
    server, device = pages.forwarding("InfluxDB")
    machine.run("sudo sed -i '/^Interval/s/60/3/' /usr/share/collectd-gpu/conf/metered.conf")
    follow(machine, *pages.blocks("traffic.md", "Metered links"), server, device)

    def times():
        series = influxql(machine, "SELECT elapsed(value, 100ms) FROM gpu_value "
                                   "WHERE type_instance = 'gpus'")
        return {round(tenths / 10) for _, tenths in series[0]["values"]} if series else set()

    comes_to_be(lambda: 3 in times(), True)
    assert influxql(machine, "SHOW MEASUREMENTS")[0]["values"] == [["gpu_value"]]
