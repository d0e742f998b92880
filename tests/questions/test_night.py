"""Every query of docs/questions.md, answered by the real databases about the night of night.py."""
import re
from contextlib import ExitStack

import pytest
import yaml
from pytest import approx

import databases
import receivers
from daemon import PROJECT
from databases import HOUR, scaled
from fleets import PLUGIN_INFO, Fleet
from grafana import QUESTION_LISTS
from night import BEHIND_GATEWAY, HOSTS, LEAK_KIB_PER_SECOND, Night
from victoria import FORGET_SOON, VictoriaMetrics

EVENTS = "Did a GPU hang or reset?"
RELEASES = "Did the new JetPack make the robots hotter?"
INVENTORY = "What does each device run?"


def questions():
    """The page's queries, by heading and language."""
    _, *sections = (PROJECT / "docs/questions.md").read_text().split("\n## ")
    return {heading: dict(re.findall(r"^```(\w+)\n(.*?)\n```", text, re.M | re.S))
            for heading, _, text in (section.partition("\n") for section in sections)
            if heading.endswith("?")}


@pytest.fixture
def night(tmp_path_factory):
    def scratch():
        return tmp_path_factory.mktemp("t")

    ports = {host: receivers.free_port() for host in HOSTS if host not in BEHIND_GATEWAY}
    with ExitStack() as running:
        prometheus = running.enter_context(receivers.Prometheus(scratch(), ports.values()))
        victoria = running.enter_context(VictoriaMetrics(scratch(), ports.values(), **FORGET_SOON))
        influxdb = running.enter_context(receivers.InfluxDB(scratch()))
        carbon = running.enter_context(receivers.carbon_by_the_second(scratch()))
        web = running.enter_context(receivers.GraphiteWeb(scratch(), carbon))
        pushed = influxdb.network_conf() + influxdb.udp_conf() + carbon.conf()
        # On a busy machine a read could be overdue, which is an outage that the night does not
        # have. Without root, nice warns and runs the daemon at the normal priority.
        played = Night(
            running.enter_context(Fleet(scratch(), prefix=("nice", "-n", "-15"))),
            [databases.InfluxDB(influxdb, "gpu_value"), databases.InfluxDB(influxdb, "gpu"),
             databases.Prometheus(prometheus), databases.VictoriaMetrics(victoria),
             databases.Graphite(web)],
            {host: pushed + receivers.exporter_conf(port) for host, port in ports.items()})
        played.play()
        yield played


def slack(night):
    """In seconds. A report at each end of a period may fall inside or outside it, Prometheus
    scrapes at moments of its own, and Graphite rounds times down."""
    return 2 * night.longest_interval() + 3


def inventory():
    """Without the devices that are off, and the names that have ended."""
    orin = "tegra0.info_model_nvidia_orin tegra0.info_driver_gk20a"
    am62 = "powervr0.info_model_ti_am62_pvr powervr0.info_driver_pvrsrvkm"
    names = {
        "robot1": f"{orin} host.info_release_l4t_35_4_1 tegra0.power_mode_maxn_super",
        "robot2": f"{orin} host.info_release_l4t_36_4_2 tegra0.power_mode_maxn_super",
        "robot3": f"{orin} host.info_release_l4t_36_4_2 tegra0.power_mode_15w "
                  "host.info_board_robot_mk3 host.info_kernel_5_15_148",
        "kiosk": am62, "sign": am62, "server": "amd0.info_driver_amdgpu", "gateway": ""}
    return {f"{host}.{name}": 1
            for host in names for name in (*names[host].split(), f"host.{PLUGIN_INFO}")}


def answers(night):
    def share(host, seconds):
        on = night.seconds_on(host)
        return approx(100 * seconds / on, abs=100 * slack(night) / on)

    def energy(host, watts, seconds_unknown=0):
        seconds = night.seconds_on(host) - seconds_unknown
        return approx(watts * seconds / 3600, abs=watts * slack(night) / 3600)

    return {
        EVENTS: {"robot1.tegra0.outages_total": 1, "robot2.tegra0.outages_total": 1,
                 "server.amd0.outages_total": 1, "kiosk.powervr0.resets_total": 1},
        "Which GPU was down, and for how long?": {
            "sign.powervr0": 100, "server.amd0": share("server", night.down_seconds)},
        "Which device has gone silent?": {"panel": 1},
        "Who is throttled, and why?": {
            "panel.tegra0.throttled_thermal": 100,
            "robot3.tegra0.throttled_overcurrent": share("robot3", night.alarm_seconds)},
        "Who has room for a second model?": approx({
            "robot3.tegra0": 30, "panel.tegra0": 55,
            "server.amd0": 100 - 100 * 2147483648 / 8573157376}),
        # Each rail has 5 V.
        "How much energy a day?": {
            "robot1.tegra0.board_total": energy("robot1", 5 * 3),
            "robot2.tegra0.board_total": energy("robot2", 5 * 2),
            "robot3.tegra0.board_total": energy("robot3", 5 * 4),
            "panel.tegra0.board_total": energy("panel", 5 * 1.5),
            **{f"{host}.tegra0.shared_total": energy(host, 5 * 0.549)
               for host in ("robot1", "robot2", "robot3")},
            "panel.tegra0.shared_total": energy("panel", 5 * 0.48),
            # The interval in which the card returns has no known power at its start.
            "server.amd0.gpu_total": energy("server", 88, night.down_seconds + 1)},
        "Which container leaks?": {
            "robot3.tegra0.process_detector": approx(1024 * LEAK_KIB_PER_SECOND * HOUR, rel=0.5)},
        INVENTORY: inventory(),
        RELEASES: approx({"robot2": 70, "robot3": 66}),
    }


def variations(night, database):
    """What the page tells the reader to change in a query: the heading, the change, the answer."""
    length = night.span.end - night.span.dusk
    extrapolated = round(night.alarms * slack(night) / length) if database.extrapolates else 0
    totals = (("{outages_total,resets_total}", "overcurrent_*") if database.language == "graphite"
              else ("(outages|resets)", "overcurrent_.+"))
    return [(EVENTS, totals,
             {"robot3.tegra0.overcurrent_3_total": approx(night.alarms, abs=extrapolated)}),
            (RELEASES, ("l4t_36_4_2", "l4t_35_4_1"),
             approx({"robot1": 55, "robot2": 51, "panel": 45.5}))]


def on_the_page(night, database):
    """Yields what was asked, the answer, and the right answer."""
    queries = {heading: by_language[database.language]
               for heading, by_language in questions().items()}
    assert set(queries) == set(answers(night))
    for heading, right in answers(night).items():
        yield heading, database.ask(queries[heading], night.span), right
    for heading, change, right in variations(night, database):
        yield (f"{heading} With {change[1]}",
               database.ask(queries[heading].replace(*change), night.span), right)


def on_the_dashboard(night, grafana):
    for title, heading in QUESTION_LISTS.items():
        panel = grafana.panels["fleet"][title]
        [target] = panel["targets"]
        for key in {"query", "target"} & set(target):
            target[key] = scaled(target[key], night.span)
        since = night.span.dusk if panel.get("timeFrom") == "$past" else night.span.dawn
        yield (f"The list {title}", grafana.ask("fleet", title, since, night.span.end),
               answers(night)[heading])


def in_the_rules(night, prometheus):
    """promtool's series are made up, so this holds the rules to those that collectd really sends.
    Their ranges include the evening."""
    [group] = yaml.safe_load(receivers.shipped("prometheus-rules.yml"))["groups"]

    def lately(expression):
        """One failed scrape would hide a present value."""
        return expression if "[" in expression else f"last_over_time(({expression})[5m:1m])"

    series = {rule["alert"]: prometheus.ask(lately(rule["expr"]), night.span)
              for rule in group["rules"]}
    hosts = {alert: {name.partition(".")[0] for name in names} for alert, names in series.items()}
    # The sign's first report already has an outage.
    outages = {"robot1", "robot2", "server", *["sign"] * prometheus.counts_first_value}
    yield "The rules", {alert: found for alert, found in hosts.items() if found}, {
        "GpuOutage": outages, "GpuReset": {"kiosk"},
        "GpuPowerSupplyWeak": {"robot3"}, "GpuDown": {"sign"}, "GpuMissing": {"gateway"},
        "GpuDeviceSilent": {"panel", "retired"}}


def test_every_answer_is_right(night):
    """One test, because each worker of pytest would play a shared night again."""
    wrong = []
    for database in night.databases:
        others = (on_the_dashboard(night, database.grafana) if database.grafana
                  else in_the_rules(night, database))
        wrong += [f"{database.name}: {asked}\n  gave {answer}\n  not  {right}"
                  for asked, answer, right in (*on_the_page(night, database), *others)
                  if answer != right]
    assert not wrong, "\n".join(wrong)
