"""A new user follows docs/install.md and docs/forwarding.md, from the .deb to a query's answer."""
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


def test_prometheus(machine):
    follow(machine, *pages.forwarding("Prometheus"))
    [config] = pages.forwarding("Prometheus", "yaml")
    machine.path("/tmp/prometheus.yml").write_text(config)
    shutil.copy(BUILD / "servers/usr/bin/prometheus", machine.path("/tmp"))
    machine.run("sudo systemd-run /tmp/prometheus --config.file=/tmp/prometheus.yml "
                "--storage.tsdb.path=/tmp/data --web.listen-address=127.0.0.1:9090")

    def answer(query):
        reply = ask(machine, "http://127.0.0.1:9090/api/v1/query", query=query)
        return [float(series["value"][1]) for series in (reply["data"]["result"] if reply else [])
                if (series["metric"]["instance"], series["metric"]["gpu"]) == (HOST, "amd0")]

    comes_to_be(lambda: [answer(query) for query in pages.queries("Prometheus", "promql")], ANSWERS)
