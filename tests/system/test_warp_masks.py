"""The group warp_masks: the real bridge over a model of nvgpu, by hand and under collectd."""
import errno
import fcntl
import json
import os
import re
import signal
import statistics
import subprocess
from contextlib import ExitStack

import pytest
from pytest import approx

from boards import command_on_board, shown_on_board
from bridges import is_running
from daemon import BUILD, eventually
from nodes import harmless_use_of
from nvgpu import (ACTIVE, AGX_ORIN, CONTROL, NANO, NODES, OCCUPANCY, PROFILER, TX2, XAVIER_NX,
                   board, settings)

BRIDGE = "warp-masks"
COLLECT = 'Collect "warp_masks"'
SNAPSHOTS = 32
SENT = f"tegra0/{ACTIVE}"
ONE_OF_SIX = approx(100 / 6)


class Machine:
    def __init__(self, driver, jetson, release):
        self.driver, self.jetson, self.release = driver, jetson, release
        self.root = driver.root

    def answers(self, request="sample", count=1):
        return self.driver.answers(BRIDGE, self.jetson.address, f"L4T {self.release}",
                                   request, count)

    def write(self, name, text):
        new = self.root / "new"
        new.write_text(f"{text}\n")
        new.rename(self.root / "sys/devices/platform" / self.jetson.address / name)

    def reads(self):
        return [line for line in self.driver.log() if line.startswith("read ")]

    def gating_is_on(self):
        with open(self.root / PROFILER[1:]) as node:
            try:
                fcntl.flock(node, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    def command(self, *arguments):
        bridges = self.root / "bridges"
        if not bridges.exists():
            bridges.mkdir()
            (bridges / BRIDGE).symlink_to(self.driver.bridges(BRIDGE)[BRIDGE])
        return subprocess.run(
            [BUILD / "collectd-gpu", *arguments, "--root", self.root, "--collect", "warp_masks",
             "--option", f"BridgeDir={bridges}"], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def machine(unpacked):
    """By default, a Xavier NX with one block of 8 warps."""
    with ExitStack() as stack:
        def make(jetson=XAVIER_NX, release="35.4.1", load=990, **changes):
            root = unpacked(board(jetson, release, load))
            driver = stack.enter_context(harmless_use_of("nvgpu", root, NODES))
            driver.set(**{**settings(jetson, release), "warps": "0 0 8", **changes})
            return Machine(driver, jetson, release)
        yield make


@pytest.fixture
def daemon_on(collectd):
    return lambda xavier: collectd(xavier.root, COLLECT, bridges=xavier.driver.bridges(BRIDGE))


@pytest.mark.parametrize("jetson, release, warps, words, active, occupancy", [
    (NANO, "32.7.6", "16", 4, 1, 16 / 64),
    (NANO._replace(chip=0x12e, slots=64), "32.2.0", "64", 2, 1, 1),
    (TX2, "32.7.1", "0 3", 2 * 4, 1 / 2, 3 / 128),
    (XAVIER_NX, "32.5.2", "0 0 8", 6 * 2, 1 / 6, 8 / 384),
    (XAVIER_NX._replace(gpcs="8"), "35.6.0", "64 " * 8, 8 * 2, 1, 1),
    (AGX_ORIN._replace(gpcs="4"), "34.1.1", "48 0 0 1", 4 * 2, 2 / 4, 49 / 192),
    (AGX_ORIN._replace(gpcs="6 8"), "35.1.0", "0 " * 13 + "24", 14 * 2, 1 / 14, 24 / (14 * 48)),
    (AGX_ORIN, "36.4.3", "48 " * 16, 16 * 2, 1, 1),
])
def test_every_sm_is_read_and_no_other(machine, jetson, release, warps, words, active, occupancy):
    gpu = machine(jetson, release, warps=warps)
    assert gpu.answers() == [{ACTIVE: approx(100 * active), OCCUPANCY: approx(100 * occupancy)}]
    assert gpu.driver.log()[-SNAPSHOTS - 3:] == [
        f"open {PROFILER}", "gating off", *[f"read {words} words"] * SNAPSHOTS, f"close {PROFILER}"]


def test_idle_snapshots_count(machine):
    assert machine(duty=8).answers()[0][ACTIVE] == approx(100 / 6 * 8 / SNAPSHOTS)


def test_a_load_that_repeats_at_the_mean_gap_is_sampled_fairly(machine):
    """Equal gaps would read 0 or 100. The tolerances are over five standard errors."""
    bursts = [answer[ACTIVE] for answer in
              machine(NANO, "32.7.6", warps=8, beat_ns=625000).answers(count=100) if answer]
    assert statistics.mean(bursts) == approx(30, abs=4.5)
    assert statistics.stdev(bursts) == approx(100 * (0.3 * 0.7 / SNAPSHOTS) ** 0.5, abs=3)


def test_masks_that_never_show_a_warp_give_no_zeros(machine):
    xavier = machine(warps="")
    assert xavier.answers(count=2) + xavier.answers("read") == [{}] * 3


@pytest.mark.parametrize("release", ["28.2.1", "32.1.0", "32.8.0", "35.7.0", "36.5.0", "38.2", ""])
def test_an_unchecked_release_opens_nothing(machine, release):
    xavier = machine()
    xavier.release = release
    assert "has not been checked" in xavier.answers()[0]["!"]
    assert xavier.driver.log() == []


@pytest.mark.parametrize("changes, complaint", [
    (dict(chip=0x140), "chip 0x140 on L4T 35 are not known"),
    (dict(chip=0x12b, gpcs=1), "chip 0x12b on L4T 35 are not known"),
    (dict(gpcs=""), "reports 0 SMs"),
    (dict(gpcs="8 8 2"), "reports 18 SMs"),
    (dict(gpcs="10"), "10 SMs in GPC 0"),
    (dict(gpcs="5"), "5 SMs in GPC 0"),
    (dict(gpcs="4 2"), "2 SMs in GPC 1"),
    (dict(gpcs="2 2 2"), "reports GPC 2"),
    (dict(ioctl_error=errno.ENOTTY), "cannot identify the chip"),
    (dict(open_error=errno.EACCES), "Permission denied; run collectd as root"),
])
def test_a_gpu_that_is_not_as_expected_has_no_register_read(machine, changes, complaint):
    xavier = machine(**changes)
    assert complaint in xavier.answers()[0]["!"]
    assert "gating off" not in xavier.driver.log() and not xavier.reads()


@pytest.mark.parametrize("named, real", [("35.4.1", 36), ("36.3.0", 35)])
def test_a_driver_from_another_release_is_noticed(machine, named, real):
    orin = machine(AGX_ORIN, named)
    orin.driver.set(release=real)
    assert f"not that of L4T {named[:2]}" in orin.answers()[0]["!"]
    assert not orin.reads()


def test_a_missing_node_is_a_fault_only_once_the_gpu_has_been_powered_up(machine):
    xavier = machine()
    (xavier.root / PROFILER[1:]).unlink()
    assert f"{PROFILER} is missing" in xavier.answers("read")[0]["!"]
    (xavier.root / CONTROL[1:]).unlink()
    assert xavier.answers("read", 2) == [{}, {}]
    assert f"{CONTROL} is missing" in xavier.answers()[0]["!"]


@pytest.mark.parametrize("word", [0xbadf1100, 0xbad00100])
def test_a_snapshot_with_a_bus_error_is_taken_again_but_not_for_ever(machine, word):
    assert machine(bus_errors=3, error_word=word).answers()[0][ACTIVE] == ONE_OF_SIX
    xavier = machine(bus_errors=1000, error_word=word)
    assert xavier.answers(count=2) == [
        {"!": f"the warp masks read as {word:#x}, which is a bus error"}]
    assert len(xavier.reads()) == 4


@pytest.mark.parametrize("jetson, release, most", [(NANO, "32.7.6", 64), (AGX_ORIN, "36.3.0", 48)])
def test_more_warps_than_fit_are_not_believed(machine, jetson, release, most):
    assert machine(jetson, release, warps=most + 1).answers() == [
        {"!": f"a mask shows more than the {most} warps that an SM can hold"}]


def test_collectd_sends_16_7_for_one_block_and_leaves_an_idle_gpu_alone(machine, daemon_on):
    xavier = machine(load=0, untouchable=1)
    daemon = daemon_on(xavier)
    eventually(lambda: daemon.logged("no warp has been seen yet"), lambda: daemon.log)
    assert all(SENT not in report for report in daemon.wait_reports(2))

    xavier.driver.set(untouchable=0)
    xavier.write("load", 990)
    report = daemon.wait_for(lambda report: report.get(SENT) == ONE_OF_SIX)
    assert report[f"tegra0/{OCCUPANCY}"] == approx(100 * 8 / (6 * 64))

    xavier.write("is_railgated", "yes")
    daemon.wait_for(lambda report: report.get(SENT) == 0)
    xavier.driver.set(untouchable=1)
    assert daemon.wait_for(lambda report: SENT in report)[SENT] == 0
    assert xavier.gating_is_on()


@pytest.mark.parametrize("victim, number", [
    ("bridge", signal.SIGKILL), ("collectd", signal.SIGKILL), ("collectd", signal.SIGTERM)])
def test_gating_comes_back_however_a_burst_ends(machine, daemon_on, victim, number):
    xavier = machine(hang=1)
    daemon = daemon_on(xavier)
    eventually(xavier.reads, lambda: daemon.log)
    assert not xavier.gating_is_on()
    bridge = int((xavier.root / "standin/pid").read_text())
    daemon.wait_for(lambda report: report.get("tegra0/percent-busy") == 99 and SENT not in report)

    xavier.write("load", 0)
    os.kill(bridge if victim == "bridge" else daemon.process.pid, number)
    eventually(lambda: not is_running(bridge) and xavier.gating_is_on(), xavier.driver.log)


def test_beside_collectd_the_command_starts_no_bridge_and_shows_its_value(machine, daemon_on):
    xavier = machine()
    daemon = daemon_on(xavier)
    daemon.wait_for(lambda report: SENT in report)

    def shown():
        report = json.loads(xavier.command("explain", "--json", "--interval", "0.2"))
        value = report["tegra0"]["values"][ACTIVE]
        return value.get("value") and value

    value = eventually(shown, lambda: daemon.log)
    assert (value["value"], value["origin"]) == (ONE_OF_SIX, "collectd's last report")
    assert xavier.driver.log().count(f"open {CONTROL}") == 1  # each bridge opens it once


def test_a_capture_replays_without_the_nodes(machine, tmp_path):
    machine().command("capture", tmp_path / "capture", "--frames", "2", "--interval", "1")
    assert shown_on_board((tmp_path / "capture").read_text())[SENT] == ONE_OF_SIX


EITHER = {"warp_masks", "cuda_trace"}


@pytest.mark.parametrize("jetson, release, for_the_count, for_the_estimate", [
    (NANO, "32.7.6", EITHER, "warp_masks"),
    (TX2, "32.1.0", {"cuda_trace"}, "cuda_trace"),
    (XAVIER_NX, "35.4.1", EITHER, "warp_masks"),
    (AGX_ORIN, "35.4.1", EITHER, "warp_masks"),
    (AGX_ORIN, "36.4.3", {"pm_sampling"}, "warp_masks"),
    (AGX_ORIN, "39.2.0", {"pm_sampling"}, "cuda_trace"),
])
def test_explain_offers_only_routes_that_can_work(jetson, release, for_the_count, for_the_estimate):
    report = json.loads(command_on_board(board(jetson, release), "explain", "--json").stdout)

    def offered(name):
        value = report["tegra0"]["values"][name]
        return set(re.findall(r'"(\w+)"', value.get("reason", "") + value.get("cure", "")))

    assert offered("percent-shader_active") == for_the_count
    assert offered(ACTIVE) == {for_the_estimate}
