"""dashboards.py DIRECTORY: writes the Grafana dashboards of conf/dashboards/."""
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

QUESTIONS = Path(__file__).resolve().parents[1] / "docs/questions.md"


class Panel(NamedTuple):
    title: str
    unit: str
    type: str
    names: str  # separated by spaces; * stands for any text
    description: str = ""


class Question(NamedTuple):
    """A list whose queries are those under a heading of docs/questions.md."""
    title: str
    unit: str
    heading: str
    description: str

    def query(self, language: str) -> str:
        """The query in that language, on one line."""
        section = QUESTIONS.read_text().split(f"\n## {self.heading}\n")[1]
        text = section.split(f"```{language}\n")[1].partition("```")[0]
        return " ".join(text.split()).replace("( ", "(")


# The fleet's lists about the past. They cover the time in the variable `past`.
DOWN = Question("Down", "percent", "Which GPU was down, and for how long?",
                "GPUs that were down in any report, with the share of such reports.")
OUTAGES = Question("Outages and resets", "none", "Did a GPU hang or reset?",
                   "How often a GPU went down, however briefly, and how often its driver reset it. "
                   "Not every driver tells of resets.")
REASONS = Question("Throttled, and why", "percent", "Who is throttled, and why?",
                   "For each reason, the share of reports in which the GPU was held back.")
ROOM = Question("Room for a second model", "percent", "Who has room for a second model?",
                "GPUs whose mean load was under 50 %, with the share of their memory that stayed "
                "free at the fullest moment.")
LEAKS = Question("Memory growth in an hour", "bytes", "Which container leaks?",
                 "The median change in GPU memory from one hour to the next, for each process or "
                 'container that grows. Needs Collect "processes".')
ENERGY = Question("Energy", "watth", "How much energy a day?",
                  "board_total contains shared_total, which contains gpu_total. Do not add them.")

# The fleet's lists about the present. They cover the dashboard's time range.
INVENTORY = Question("Inventory", "none", "What does each device run?",
                     "Each device's board, release and kernel, and its GPUs' models, drivers and "
                     "power modes.")
DOWN_NOW = Panel("Down now", "none", "gauge", "up",
                 "GPUs whose last report says that they are down.")
# Older releases send only gpus.
NO_GPU = Panel("No GPU", "none", "count", "gpus main_devices",
               "Devices that found no GPU with a driver in their last report. A device that has "
               "only an NPU is listed if that has no driver.")
SILENT = Panel("Silent", "none", "count", "gpus",
               "Devices that are in the database but sent nothing in this time range.")
HOTTEST = Panel("Hottest", "celsius", "temperature",
                "core zone_cpu_thermal zone_soc_thermal zone_main0_thermal zone_x86_pkg_temp "
                "zone_imx_thermal_zone junction",
                "Mean temperature of the GPU's core. Its hottest spot or the chip's sensor is used "
                "instead if that is higher, or if the core has no sensor.")
BUSIEST = Panel("Busiest", "percent", "percent", "busy",
                "Mean share of time during which the GPU had any work.")
THROTTLED = Panel("Throttled", "percent", "percent", "throttled",
                  "Mean share of time during which heat or power limits slowed the GPU. "
                  "GPUs that were never throttled are not listed.")
UNUSED = Panel("Busy but mostly unused", "percent", "percent",
               "busy shader_active shader_active_estimate",
               "GPUs that often have work but use few of their shader cores. The value is the "
               "mean of busy minus shader_active (or its estimate), listed if over 50 points. "
               "A GPU that does not report shader use is not listed.")

# One device's graphs.
DEVICE = [
    Panel("Powered, busy and used", "percent", "percent",
          "awake busy shader_active shader_active_estimate",
          "awake is the time during which the GPU was powered, and busy the time during which it "
          "had any work. shader_active is the share of its shader cores that were working."),
    Panel("Inside the shaders", "percent", "percent",
          "shader_occupancy* shader_pixel shader_vertex shader_compute tensor_active "
          "valu_active block_shaders",
          "How full the shader cores are, and what kind of work they do. On most GPUs these "
          "values are off by default: see shader-use.md."),
    Panel("Engines", "percent", "percent", "engine_* core*_load npu_active block_npu_*",
          "Engines work at the same time, so do not add up their loads. The cores of an NPU are "
          "engines, and so is an NPU that the GPU's driver reports."),
    Panel("Load by process", "percent", "percent", "process_*", 'Needs Collect "processes".'),
    Panel("Memory by process", "bytes", "memory", "process_*", 'Needs Collect "processes".'),
    Panel("Memory", "bytes", "memory", "used* total gtt_used pool_* system_used system_total"),
    Panel("Memory full", "percent", "percent", "memory_full",
          "Memory in use, out of all that the GPU can get."),
    Panel("Memory bandwidth", "percent", "percent", "memory_busy memory_*throughput"),
    Panel("Clocks", "hertz", "frequency", "core core_limit memory engine_npu"),
    Panel("Throttled", "percent", "percent", "throttled*"),
    Panel("Why throttled", "percentunit", "gauge", "throttled_*",
          "For each reason, the share of reports in which the GPU was held back."),
    Panel("Temperature", "celsius", "temperature", "*"),
    Panel("Power", "watt", "power", "*", "Some rails include others, so do not add them up."),
    Panel("Energy", "joule", "energy", "*",
          "Running totals. They may begin again at 0 when collectd or the device restarts."),
    Panel("Fan", "rotrpm", "fanspeed", "fan"),
    Panel("Up", "none", "gauge", "up busy_suspect",
          "up is 1 while the GPU works. busy_suspect is 1 when the driver's load may be false."),
    Panel("Outages and resets", "none", "count", "outages_total resets_total",
          "Running totals since collectd started: look for increases."),
    Panel("Errors and recoveries", "none", "count",
          "ecc_correctable_total ecc_uncorrectable_total lockup_recoveries_total "
          "firmware_faults_total overcurrent_* pcie_replays_total",
          "Running totals: look for increases."),
]
HISTORY = Panel("Inventory", "none", "gauge", "info_* power_mode_*",
                "1 while the device had this release, driver, power mode and so on.")


def choice(name: str, *values: str) -> dict:
    return {"name": name, "type": "custom", "query": ",".join(values),
            "current": {"text": values[0], "value": values[0]}}


class InfluxDB:
    name = "influxdb"
    spread = "spread"
    hosts = "SHOW TAG VALUES FROM $measurement WITH KEY = host"
    # The network plugin's values are in gpu_value, and write_influxdb_udp's are in gpu.
    variables = [choice("measurement", "gpu_value", "gpu")]

    def source(self, panel: Panel) -> str:
        names = panel.names.replace(" ", "|").replace("*", ".*")
        return f"$measurement WHERE type = '{panel.type}' AND type_instance =~ /^({names})$/"

    def table(self, query: str, column: str) -> dict:
        return {"targets": [{"refId": "A", "rawQuery": True, "query": query,
                             "resultFormat": "table"}],
                "transformations": [{"id": "organize", "options": {
                    "excludeByName": {"Time": True}, "renameByName": {column: "Value"}}}]}

    def answer(self, question: Question) -> dict:
        query = re.sub(r"time > now\(\) - \w+", "$timeFilter", question.query("sql"))
        return self.table(query.replace("gpu_value", "$measurement"), column=query.split()[1])

    def last_is_zero(self, panel: Panel) -> dict:
        last = f"SELECT last(value) FROM {self.source(panel)} AND $timeFilter GROUP BY *"
        highest = f"SELECT max(last) FROM ({last}) GROUP BY host, instance"
        return self.table(f"SELECT max FROM ({highest}) WHERE max = 0 GROUP BY host, instance",
                          "max")

    def silent(self, panel: Panel) -> dict:
        ever = f"SELECT 0 * last(value) AS n FROM {self.source(panel)} GROUP BY host"
        lately = (f"SELECT 1 + last(value) AS n FROM {self.source(panel)} AND $timeFilter "
                  "GROUP BY host")
        either = f"SELECT sum(n) FROM ({ever}), ({lately}) GROUP BY host"
        return self.table(f"SELECT sum FROM ({either}) WHERE sum = 0 GROUP BY host", "sum")

    def highest(self, source: str, above: float | None) -> dict:
        means = f"SELECT mean(value) FROM {source} GROUP BY host, instance"
        where = "" if above is None else f" WHERE mean > {above}"
        return self.table(f"SELECT top(mean, host, instance, $top) FROM ({means}){where}", "top")

    def values(self, panel: Panel) -> str:
        return f"{self.source(panel)} AND $timeFilter"

    def across(self, panel: Panel, function: str) -> str:
        """Combines the values of each report, which all have the same timestamp."""
        return (f"(SELECT {function}(value) AS value FROM {self.values(panel)} "
                "GROUP BY time(1s), host, instance fill(none))")

    def graph(self, panel: Panel) -> dict:
        query = (f"SELECT mean(value) FROM {self.values(panel)} AND host =~ /^${{host:regex}}$/ "
                 "GROUP BY time($__interval), instance, type_instance fill(null)")
        return {"interval": "10s", "targets": [{
            "refId": "A", "rawQuery": True, "query": query, "resultFormat": "time_series",
            "alias": "$tag_instance.$tag_type_instance"}]}


class Graphite:
    name = "graphite"
    spread = "range"
    hosts = "collectd.*"
    variables: list[dict] = []

    def source(self, panel: Panel, host: str = "*") -> str:
        names = "{%s}" % panel.names.replace(" ", ",") if " " in panel.names else panel.names
        return f"collectd.{host}.gpu.*.{panel.type}.{names}"

    def query(self, target: str) -> dict:
        return {"targets": [{"refId": "A", "textEditor": True, "target": target}]}

    def table(self, target: str, reducer: str, column: str) -> dict:
        return {**self.query(target), "transformations": [
            {"id": "reduce", "options": {"reducers": [reducer]}},
            {"id": "organize", "options": {"renameByName": {"Field": "Name", column: "Value"}}}]}

    def answer(self, question: Question) -> dict:
        # On a dashboard, the time range says what "now" is.
        target = re.sub(r"timeSlice\((.*), '-5min'\)", r"\1", question.query("graphite"))
        return self.table(target, "max", "Max")

    def last_is_zero(self, panel: Panel) -> dict:
        highest = self.across(panel, "max")
        return self.table(f"filterSeries({highest}, 'last', '=', 0)", "min", "Min")

    def silent(self, panel: Panel) -> dict:
        reported = f"isNonNull({self.source(panel)})"
        return self.table(f"aliasByNode(filterSeries({reported}, 'max', '=', 0), 1)", "min", "Min")

    def highest(self, series: str, above: float | None) -> dict:
        if above is not None:
            series = f"filterSeries({series}, 'average', '>', {above})"
        return self.table(f"highestAverage({series}, $top)", "mean", "Mean")

    def values(self, panel: Panel) -> str:
        return f"aliasByNode(removeEmptySeries({self.source(panel)}), 1, 3)"

    def across(self, panel: Panel, function: str) -> str:
        return f"groupByNodes(removeEmptySeries({self.source(panel)}), '{function}', 1, 3)"

    def graph(self, panel: Panel) -> dict:
        return self.query(f"aliasByNode(removeEmptySeries({self.source(panel, '$host')}), 3, 5)")


Database = InfluxDB | Graphite


def dashboard(database: Database, subject: str, since: str, refresh: str,
              variables: list[dict], look: dict, panels: dict[Panel | Question, dict]) -> dict:
    datasource = {"type": database.name, "uid": "${datasource}"}
    variables = [{**variable, "datasource": datasource} if variable["type"] == "query" else variable
                 for variable in variables]
    return {
        "uid": f"gpu-{subject}-{database.name}",
        "title": f"GPU {subject} ({type(database).__name__})",
        "description": "Made by `make dashboards` from scripts/dashboards.py of collectd-gpu.",
        "schemaVersion": 36,
        "tags": ["collectd-gpu"],
        "links": [{"type": "dashboards", "tags": ["collectd-gpu"]}],
        "time": {"from": f"now-{since}", "to": "now"},
        "refresh": refresh,
        "templating": {"list": [
            {"name": "datasource", "type": "datasource", "query": database.name},
            *database.variables, *variables]},
        "panels": [
            {"id": i + 1, "title": panel.title, "description": panel.description, **look, **query,
             "datasource": datasource,
             "fieldConfig": {"defaults": {"unit": panel.unit}, "overrides": []},
             "gridPos": {"x": i % 3 * 8, "y": i // 3 * 9, "w": 8, "h": 9}}
            for i, (panel, query) in enumerate(panels.items())]}


def fleet(database: Database) -> dict:
    look = {"type": "table", "options": {"sortBy": [{"displayName": "Value", "desc": True}]}}
    variables = [choice("past", "24h", "12h", "7d", "30d"), choice("top", "10", "50", "1000")]

    def past(question: Question) -> dict:
        return {**database.answer(question), "timeFrom": "$past"}

    # The lists about the past read a day of every device, so they are not refreshed each minute.
    return dashboard(database, "fleet", "5m", "5m", variables, look, {
        DOWN_NOW: database.last_is_zero(DOWN_NOW),
        SILENT: database.silent(SILENT),
        NO_GPU: database.last_is_zero(NO_GPU),
        DOWN: past(DOWN),
        OUTAGES: past(OUTAGES),
        REASONS: past(REASONS),
        ROOM: past(ROOM),
        LEAKS: past(LEAKS),
        ENERGY: past(ENERGY),
        HOTTEST: database.highest(database.across(HOTTEST, "max"), None),
        BUSIEST: database.highest(database.values(BUSIEST), None),
        # If a GPU sends only busy, the spread is 0. So unknown shader use is not taken for 0 %.
        UNUSED: database.highest(database.across(UNUSED, database.spread), 50),
        THROTTLED: database.highest(database.values(THROTTLED), 0),
        INVENTORY: {**database.answer(INVENTORY), "options": {}}})


def device(database: Database) -> dict:
    host = {"name": "host", "type": "query", "query": database.hosts, "refresh": 1, "sort": 1}
    return dashboard(database, "device", "1h", "1m", [host], {"type": "timeseries"}, {
        **{panel: database.graph(panel) for panel in DEVICE},
        HISTORY: {**database.graph(HISTORY), "type": "state-timeline"}})


def as_text(board: dict) -> str:
    """Puts each panel on one line, so that changing a panel changes one line in a diff."""
    head = "".join(f"{json.dumps(key)}: {json.dumps(value)},\n"
                   for key, value in board.items() if key != "panels")
    panels = ",\n".join(json.dumps(panel) for panel in board["panels"])
    return f'{{\n{head}"panels": [\n{panels}\n]}}\n'


def main(directory: Path) -> None:
    for database in InfluxDB(), Graphite():
        for make in fleet, device:
            path = directory / f"{database.name}-{make.__name__}.json"
            path.write_text(as_text(make(database)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
