"""Asks the databases the queries of conf/dashboards/, in place of Grafana."""
import json
import re

from daemon import PROJECT

DASHBOARDS = PROJECT / "conf/dashboards"
# The fleet's lists that repeat a question of docs/questions.md. tests/questions/ checks them.
QUESTION_LISTS = {
    "Down": "Which GPU was down, and for how long?",
    "Outages and resets": "Did a GPU hang or reset?",
    "Throttled, and why": "Who is throttled, and why?",
    "Room for a second model": "Who has room for a second model?",
    "Memory growth in an hour": "Which container leaks?",
    "Energy": "How much energy a day?",
    "Inventory": "What does each device run?",
}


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
        return {"min": min(points), "max": max(points), "mean": sum(points) / len(points)}[reducer]
