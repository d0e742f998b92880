"""`show --format line`, `csv` and `influx`, and `--count`."""
import csv
import json
import re
import socket
import subprocess
import time
import urllib.request
from datetime import datetime

from pytest import approx

from boards import BOARDS, board_text, command_on_board, shown_on_board
from daemon import BUILD

HEADING = "collectd-gpu board 1\norigin written by a test\n"
CARD = "/sys/devices/pci0000:00/0000:03:00.0"
FALLS_ASLEEP = HEADING + f"""
    device pci amdgpu {CARD}
    file power/runtime_status active
    file gpu_busy_percent 42
    file hwmon/hwmon2/temp1_input 61000
    frame 10
    frame 20
    file power/runtime_status suspended
    frame 30
    file power/runtime_status active
    error gpu_busy_percent EIO
"""


def printed(board, *flags):
    return command_on_board(board, *flags).stdout.splitlines()


def lines(board, *flags):
    output = printed(board, "--format", "line", *flags)
    assert all(re.match(r"\d\d:\d\d:\d\d ", line) and len(line) <= 100 for line in output)
    return [line[9:] for line in output]


def test_a_line_leaves_out_what_is_unknown():
    assert lines(FALLS_ASLEEP, "--count", "3") == [
        "amd0 awake 100% busy 42% 61C", "amd0 awake 0% busy 0%", "amd0 awake 100% 61C"]


def test_a_line_has_busy_against_used_and_tells_of_trouble():
    assert re.match(r"nvidia0 awake 100% busy 100% used 24\.9% .*1980/1980MHz$",
                    *lines(board_text("nvidia-h200")))
    assert lines(board_text("amd-navi31"))[0].endswith(" throttled:power")
    assert [line.split()[0] for line in lines(board_text("amd-mi300x-8"))] == [
        f"amd{n}" for n in range(8)]
    assert lines(FALLS_ASLEEP + "error hwmon/hwmon2/temp1_input EIO\n")[0].startswith("amd0 DOWN")
    assert lines(HEADING) == ["no GPU"]


def test_csv_keeps_its_columns_while_names_come_and_go():
    reports = {}
    for row in csv.DictReader(printed(FALLS_ASLEEP, "--format", "CSV", "--count", "3"),
                              strict=True):
        when = datetime.strptime(row["time"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
        assert list(row) == ["time", "instance", "name", "value", "unit"]
        reports.setdefault(when, {})[row["instance"], row["name"]] = row["value"], row["unit"]
    assert [when - min(reports) for when in reports] == approx([0, 10, 20], abs=0.01)
    assert [report.get(("amd0", "percent-busy")) for report in reports.values()] == [
        ("42", "%"), ("0", "%"), None]
    assert [("amd0", "temperature-core") in report for report in reports.values()] == [
        True, False, True]


def test_count_ends_a_watch_and_counts_any_format():
    board = board_text("amd-navi23") + "option Skip power\n"  # its energy grows
    assert len([json.loads(line) for line in printed(board, "--json", "--count", "4")]) == 4
    assert printed(board, "--count", "1") == printed(board)
    once = printed(board, "--skip", "power")  # since energy grows from report to report
    assert printed(board, "--skip", "power", "--count", "2") == [*once, "", *once]
    assert len(lines(board, "--count", "2", "--watch", "--interval", "0.1")) == 2


def test_influxdb_stores_what_the_command_shows_under_the_dashboards_names(influxdb):
    def write(protocol):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{influxdb.http}/write?db=collectd", protocol) as answer:
            assert answer.status == 204

    influxdb.query("CREATE DATABASE collectd")
    before = time.time()
    write(subprocess.check_output([BUILD / "collectd-gpu", "--format", "influx", "--interval", "10",
                                   "--board", BOARDS / "orin-nx-r36.board"]))

    # A board has its own clock, on which the third report is 20 s after the start.
    series = influxdb.query("SELECT value FROM gpu_value WHERE time < now() + 1h GROUP BY *")
    stored = {"{instance}/{type}-{type_instance}".format(**s["tags"]): s["values"][0][1]
              for s in series}
    assert stored == shown_on_board(board_text("orin-nx-r36"))
    assert {s["tags"]["host"] for s in series} == {socket.gethostname()}
    assert all(before + 19 <= s["values"][0][0] <= time.time() + 20 for s in series)
