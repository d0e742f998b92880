"""Asks each database a query of docs/questions.md. An answer is by "host.gpu.name"."""
import json
import re
from typing import NamedTuple

from grafana import OnGraphite, OnInfluxDB


class Span(NamedTuple):
    """Whole seconds since 1970. The page's "last 24 hours" begin at dusk, and its "last five
    minutes" at dawn. Both last until the end."""
    dusk: int
    dawn: int
    end: int


HOUR = 2  # seconds


def scaled(query, span):
    """The query, with the durations of a real day turned into those of the test's night."""
    seconds = {"24h": span.end - span.dusk, "5m": span.end - span.dawn, "1h": HOUR, "1m": 1}
    return re.sub(r"\b(24h|5m|1h|1m)\b", lambda found: f"{seconds[found[1]]}s", query)


def by_name(rows):
    answer = dict(rows)
    assert len(answer) == len(rows), f"two rows share a name: {rows}"
    return answer


class InfluxDB:
    language = "sql"
    extrapolates = False

    def __init__(self, server, measurement):
        self.server, self.measurement = server, measurement
        self.name = f"InfluxDB's {measurement}"
        self.grafana = OnInfluxDB(server, measurement)

    def latest(self, host, gpu, type_, name):
        """The time and value of a series' last point, or None."""
        found = self.server.query(
            f"SELECT last(value) FROM {self.measurement} WHERE host = '{host}' "
            f"AND instance = '{gpu}' AND type = '{type_}' AND type_instance = '{name}'")
        return found[0]["values"][0] if found else None

    def ask(self, query, span):
        query = scaled(query, span).replace("gpu_value", self.measurement)
        query = re.sub(r"time > now\(\) - (\w+)",
                       rf"time > {span.end}s - \1 AND time <= {span.end}s", query)
        return by_name([(".".join(series.get("tags", {}).values()), value)
                        for series in self.server.query(query) for _, value in series["values"]])


class Graphite:
    name = "Graphite"
    language = "graphite"
    extrapolates = False

    def __init__(self, server):
        self.server = server
        self.grafana = OnGraphite(server)

    def render(self, target, arguments):
        return json.loads(self.server.get("render", {
            "target": target, "format": "json", "noCache": "true", **arguments}))

    def latest(self, host, gpu, type_, name):
        found = self.render(f"collectd.{host}.gpu.{gpu}.{type_}.{name}",
                            {"from": "-1min", "noNullPoints": "true"})
        return found[0]["datapoints"][-1][::-1] if found else None

    def ask(self, query, span):
        query = query.replace("'-5min'", f"'{span.dawn + 1}'")  # timeSlice() ignores `now`.
        found = self.render(scaled(query, span), {"from": scaled("-24h", span), "now": span.end})
        return by_name([(series["target"], value)
                        for series in found for value, _ in series["datapoints"]])


class Prometheus:
    name = "Prometheus"
    language = "promql"
    extrapolates = True
    counts_first_value = False
    grafana = None

    def __init__(self, server):
        self.server = server

    def latest(self, host, gpu, type_, name):
        found = self.server.query(
            f'collectd_gpu_{type_}{{instance="{host}", gpu="{gpu}", type="{name}"}}[1m]')
        return list(map(float, found[0]["values"][-1])) if found else None

    def ask(self, query, span):
        def name(labels):
            whole = ".".join(labels[key] for key in ("instance", "gpu", "type") if key in labels)
            # The other databases' queries leave out a name that is the same in every row.
            return re.sub(r"\.(up|memory_full|host\.gpus)$", "", whole)

        return by_name([(name(series["metric"]), float(series["value"][1]))
                        for series in self.server.query(scaled(query, span), time=span.end)])


class VictoriaMetrics(Prometheus):
    name = "VictoriaMetrics"
    extrapolates = False
    counts_first_value = True
