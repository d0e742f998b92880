"""Jetsons through a real collectd: tegrastats' fields, side effects, stalls and rights."""
import json
import math
import re
import subprocess
from pathlib import Path

import pytest

from boards import BOARDS, board_text, expected_values, readings
from daemon import BUILD, PROJECT, eventually

JETSONS = {"nano-r32": "Tegra X1", "tx1-r32": "Tegra X1", "tx2-r32": "Tegra X2",
           "agx-xavier-r32": "Xavier", "xavier-nx-r35": "Xavier", "agx-orin-r35": "Orin",
           "orin-nano-r36": "Orin", "orin-nx-r36": "Orin", "orin-nx-video-r36": "Orin",
           "orin-nx-r39": "Orin", "agx-thor-r38": "Thor"}
MIB = 1 << 20

NEVER_OPENED = re.compile(r"/(counters|counters_reset|gpc_fs_mask|trans_stat|maps)$")
ONLY_WHILE_ON = re.compile(r"/(load|tpc_fs_mask|usage|utilization_rate|vpu_stats)$")


def as_tegrastats(values):
    """Prints an Orin's values as tegrastats' fields, which truncate."""
    def whole(name, unit=1):
        return math.floor(values[name] / unit + 1e-6)

    fields = {
        f'RAM {whole("memory-system_used", MIB)}/{whole("memory-system_total", MIB)}MB',
        f'(lfb {whole("count-largest_free_blocks")}x{whole("memory-largest_free_block", MIB)}MB)',
        f'EMC_FREQ {whole("percent-memory_busy")}%@{whole("frequency-memory", 1e6)}',
        f'GR3D_FREQ {whole("percent-busy")}%@[{whole("frequency-gpc0", 1e6)}]',
        f'APE {whole("frequency-engine_ape", 1e6)}'}
    for name, value in values.items():
        if zone := re.fullmatch(r"temperature-zone_(\w+)_thermal", name):
            fields.add(f"{zone[1]}@{value:g}C")
        elif rail := re.fullmatch(r"power-rail_(\w+)", name):
            fields.add(f"{rail[1].upper()} {whole(name, 1e-3)}mW")
        elif match := re.fullmatch(r"gauge-engine_((?!ape)\w+)_awake", name):
            engine = match[1]
            state = "off" if not value else (f'{whole(f"percent-engine_{engine}")}%@'
                                             f'{whole(f"frequency-engine_{engine}", 1e6)}')
            fields.add(f'{engine.upper().replace("PVA0", "PVA0_FREQ")} {state}')
    return fields


@pytest.mark.parametrize("board, capture", [("orin-nx-r36", "one-thread"),
                                            ("orin-nx-video-r36", "video")])
def test_every_field_of_a_real_line_arrives(board, capture, captures, unpacked, collectd):
    line = (captures / f"tegra/tegrastats-orin-nx-{capture}.txt").read_text().splitlines()[0]
    # The time, the running means, and what stock plugins give.
    line = re.sub(r"^\S+ \S+ |/\d+mW|SWAP \S+ \(.*?\) |CPU \[.*?\] ", "", line)
    fields = re.findall(r"\(.*?\)|\S+@\S+C|\S+ \S+", line)
    assert " ".join(fields) == line

    expected = expected_values(board)
    report = collectd(unpacked(board_text(board))).wait_for(lambda r: len(r) >= len(expected))
    assert as_tegrastats(report.of("tegra0")) == set(fields)


def test_the_shipped_configuration_adds_cpu_and_swap(unpacked, collectd):
    daemon = collectd(unpacked(board_text("orin-nx-r36")),
                      extra=f'Include "{PROJECT}/conf/jetson.conf"')
    wanted = {("cpu", "percent", "active"), ("memory", "memory", "used"),
              ("swap", "swap", "used"), ("swap", "swap", "cached")}
    if Path("/sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq").exists():
        wanted.add(("cpufreq", "cpufreq", ""))

    def arrived():
        return {(v["plugin"], v["type"], v["type_instance"]) for v in daemon.other_values}

    eventually(lambda: wanted <= arrived(), lambda: f"{wanted - arrived()}\n{daemon.log}")
    daemon.wait_for(lambda report: report.get("tegra0/percent-busy") == 99)
    assert daemon.logged('plugin "cpufreq" successfully loaded')
    assert {value["dstypes"][0] for value in daemon.other_values} == {"gauge"}
    assert not daemon.logged("[error]")


@pytest.mark.parametrize("name, chip", JETSONS.items())
def test_the_command_names_the_chip(name, chip):
    shown = json.loads(subprocess.check_output(
        [BUILD / "collectd-gpu", "--json", "--board", BOARDS / f"{name}.board"]))
    assert [gpu["model"] for instance, gpu in shown.items()
            if instance != "host"] == [f"NVIDIA {chip}"]


def switched(text, on):
    """The board with its GPU and every engine on, or off."""
    for file, words in [("is_railgated", ("yes", "no")), ("gpu_powered_on", ("0", "1")),
                        ("runtime_status", ("suspended", "active")), ("stats_enabled", "YY")]:
        text = re.sub(rf"^(file \S*{file}) .*", rf"\1 {words[on]}", text, flags=re.M)
    return text


@pytest.mark.parametrize("name", JETSONS)
def test_no_file_with_a_side_effect_is_opened_at_the_wrong_time(name, served, collectd):
    text = board_text(name)
    board = served(switched(text, on=False))
    # A PVA's load is not read at an interval of 0.5 s or less.
    daemon = collectd(board.root, "SampleInterval 0.1",
                      interval=0.6 if "vpu_stats" in text else 0.2)

    def opened(pattern):
        return [path for _, path in board.opened if pattern.search(path)]

    def complete(report):
        return any("/temperature-zone_" in k for k in report)

    for _ in range(2):
        daemon.wait_for(complete)
    assert opened(re.compile("is_railgated|runtime_status"))
    assert opened(ONLY_WHILE_ON) == []

    # Each of those files is read once there is no harm in it.
    guarded = [path for path in re.findall(r"^file (\S+)", text, re.M)
               if ONLY_WHILE_ON.search("/" + path)]
    board.change(re.sub(r"^(collectd-gpu|name|origin|link) .*", "", switched(text, on=True),
                        flags=re.M))
    eventually(lambda: len(set(opened(ONLY_WHILE_ON))) == len(guarded),
               lambda: f"{guarded} against {set(opened(ONLY_WHILE_ON))}")
    daemon.wait_reports(len(daemon.reports) + 2)
    assert len(opened(re.compile("tpc_fs_mask"))) == ("tpc_fs_mask" in text)
    assert opened(NEVER_OPENED) == []


@pytest.mark.parametrize("name, file", [
    ("orin-nx-r36", "/sys/class/hwmon/hwmon0/curr2_input"),
    ("tx2-r32", "/sys/devices/i2c/0-0041/iio:device1/in_power0_input")])
def test_a_blocked_power_monitor_costs_the_rails_alone(name, file, served, collectd):
    everything = expected_values(name)
    the_rest = {k: v for k, v in everything.items() if "/power-" not in k}
    board = served(board_text(name) + f"block {file}\n")
    daemon = collectd(board.root, interval=1)

    for _ in range(2):
        daemon.wait_for(lambda report: readings(report) == the_rest)
    assert daemon.logged("jetson-rails: a read has not returned")
    board.change(f"mend {file}")
    daemon.wait_for(lambda report: readings(report) == everything)


@pytest.mark.parametrize("change, cure", [
    ("error /sys/kernel/debug EACCES", "permission denied; running as root would give"),
    ("remove /sys/kernel/debug\ndir /sys/kernel/debug", "debugfs is not mounted; mounting it")])
def test_without_debugfs_the_rest_arrives_and_the_log_says_once_what_is_missing(
        change, cure, served, collectd):
    needs_root = re.compile(r"/(frequency-(gpc0|memory|engine_(nvdla.|pva0|ape))|memory-used"
                            r"|percent-(memory_busy|engine_\w+)|gauge-engine_ape_awake)$")
    everything = expected_values("orin-nx-r36")
    the_rest = {k: v for k, v in everything.items() if not needs_root.search(k)}
    daemon = collectd(served(board_text("orin-nx-r36") + change + "\n").root, interval=4)

    assert readings(daemon.wait_reports(2)[1]) == the_rest
    [line] = daemon.logged("would give")
    assert cure in line
    for name in everything.keys() - the_rest.keys():
        assert name.partition("/")[2] in line
    assert not daemon.warnings
