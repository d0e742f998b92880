"""conf/prometheus-rules.yml, evaluated by promtool."""
import json
import re
import subprocess

import pytest

from daemon import PROJECT
from receivers import SERVERS, shipped

RULES = PROJECT / "conf/prometheus-rules.yml"
SEVERITIES = {"Warning": "warning", "Failure": "critical"}


def series(name, values, host="edge7"):
    """`values` has one for each minute, in promtool's notation: 3x2 is 3 3 3, and _ is a gap."""
    type_, _, instance = name.partition("-")
    return {"series": f'collectd_gpu_{type_}{{instance="{host}", gpu="amd0", type="{instance}"}}',
            "values": values}


def firing(minute, label, values, host=".+"):
    """A check that the host's alerts at that minute have just those values of the label."""
    return {"eval_time": f"{minute}m",
            "expr": f'group by ({label}) (ALERTS{{alertstate="firing", instance=~"{host}"}})',
            "exp_samples": [{"labels": f'{{{label}="{value}"}}', "value": 1} for value in values]}


@pytest.fixture
def promtool(tmp_path):
    """promtool makes a database for each test, which is slow. So cases share one, as hosts."""
    def run(test, every="1m"):
        (tmp_path / "tests.yml").write_text(json.dumps({
            "rule_files": [str(RULES)], "evaluation_interval": every,
            "tests": [{"interval": "1m", **test}]}))
        result = subprocess.run(
            [SERVERS / "usr/bin/promtool", "test", "rules", tmp_path / "tests.yml"],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert result.returncode == 0, result.stdout
    return run


def limits():
    """Each limit of thresholds.conf: the value's name, the severity, "Min" or "Max", the number."""
    text = shipped("thresholds.conf")
    found = [(f"{type_}-{instance}", SEVERITIES[severity], side, int(number))
             for type_, instance, body
             in re.findall(r'<Type "(\w+)">\s*Instance "(\w+)"(.*?)</Type>', text, re.S)
             for severity, side, number in re.findall(r"(Warning|Failure)(Min|Max) (\d+)", body)]
    assert len({name for name, *_ in found}) == text.count("<Type") > 0
    return found


def test_each_limit_of_the_thresholds_is_a_rule(promtool):
    inputs, checks = [], []
    for name, severity, side, limit in limits():
        beyond = limit + 1 if side == "Max" else limit - 1
        host = f"{name} at {limit}, then at {beyond}"
        # A failure's limit lies beyond the warning's, where there is one.
        lesser = {s for n, s, _, _ in limits() if n == name and s != severity} & {"warning"}
        inputs.append(series(name, f"{limit}x4 {beyond}x4", host))
        checks += [firing(4, "severity", lesser, host),
                   firing(9, "severity", lesser | {severity}, host)]
    promtool({"input_series": inputs, "promql_expr_test": checks})


# A total's values, and whether its alert fires at some of the minutes.
TOTALS = {
    "one event": ("0x9 1x30", {9: False, 10: True, 23: True, 26: False}),
    "a second event": ("0x4 1x34 2x9", {39: False, 40: True}),
    "a first value that is not 0": ("3x40", {0: False, 5: False, 20: False, 40: False}),
    "a restart": ("3x19 0x30", {20: False, 25: False, 40: False}),
    "an event after a restart": ("1x19 0x1 1x30", {21: False, 22: True, 40: False}),
    "an event before a restart": ("0x19 1 0x30", {20: True, 25: True, 40: False}),
    "a long gap": ("2x4 _x120 2x30", {60: False, 125: False, 130: False}),
    "an event in a long gap": ("2x4 _x120 3x30", {60: False, 125: True, 135: True, 145: False}),
    "a restart in a long gap": ("2x4 _x120 0x30", {125: False, 130: False}),
    "a restart and an event in a long gap": ("2x4 _x120 1x30", {125: True, 145: False}),
}


@pytest.mark.parametrize("name, alert", [("count-outages_total", "GpuOutage"),
                                         ("count-resets_total", "GpuReset")])
def test_a_total_alerts_when_it_grows_and_only_then(promtool, name, alert):
    promtool({"input_series": [series(name, values, story)
                               for story, (values, _) in TOTALS.items()],
              "promql_expr_test": [firing(minute, "alertname", [alert] * fires, story)
                                   for story, (_, minutes) in TOTALS.items()
                                   for minute, fires in minutes.items()]})


def test_one_report_of_over_current_between_two_evaluations_alerts(promtool):
    promtool({"interval": "10s",
              "input_series": [series("gauge-throttled_overcurrent", "0x8 1 0x120")],
              "promql_expr_test": [firing(1, "alertname", []),
                                   firing(2, "alertname", ["GpuPowerSupplyWeak"]),
                                   firing(17, "alertname", [])]})


def test_a_silent_device_is_named_until_it_returns(promtool):
    promtool({"input_series": [series("count-gpus", "1x9 stale _x49 1x9", "robot"),
                               series("count-gpus", "1x70", "kiosk")],
              "promql_expr_test": [firing(13, "instance", []), firing(15, "instance", ["robot"]),
                                   firing(59, "instance", ["robot"]), firing(60, "instance", [])]})


def test_a_device_counts_as_retired_after_a_day(promtool):
    promtool({"input_series": [series("count-gpus", "1 stale")],
              "promql_expr_test": [firing(23 * 60, "alertname", ["GpuDeviceSilent"]),
                                   firing(25 * 60, "alertname", [])]}, every="1h")


def test_an_npu_stands_in_for_a_gpu_only_where_there_is_none(promtool):
    counts = {"camera": {"gpus": 0, "npus": 1, "main_devices": 1},
              "robot": {"gpus": 0, "npus": 1, "main_devices": 0},
              "old": {"gpus": 0}}
    promtool({"input_series": [series(f"count-{name}", f"{count}x5", host)
                               for host in counts for name, count in counts[host].items()],
              "promql_expr_test": [firing(2, "instance", ["old", "robot"])]})


def test_a_late_driver_and_short_peaks_raise_nothing(promtool):
    promtool({"input_series": [series("count-gpus", "0 1x5"), series("temperature-core", "90 60x5"),
                               series("percent-throttled", "100 0x5"),
                               series("percent-memory_full", "95 50x5")],
              "promql_expr_test": [firing(minute, "alertname", []) for minute in range(5)]})


def test_an_alert_says_where_and_what(promtool):
    promtool({"input_series": [series("percent-memory_full", "98.25x2")],
              "alert_rule_test": [{"eval_time": "1m", "alertname": "GpuMemoryFull", "exp_alerts": [{
                  "exp_labels": {"instance": "edge7", "gpu": "amd0", "type": "memory_full",
                                 "severity": "critical"},
                  "exp_annotations": {"summary": "edge7 amd0: memory is 98 % full"}}]}]})
