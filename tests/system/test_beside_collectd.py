"""Beside a running collectd, the command changes nothing that the daemon sends."""
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from pytest import approx

from boards import board_text
from daemon import BUILD, Collectd, eventually

COMMAND = BUILD / "collectd-gpu"
BORROWED = "collectd's last report"
LEFT = "left-to-collectd"
QUICK = ["--interval", "0.6"]  # at 0.5 s, a Jetson's PVA is never read
HEADING = "collectd-gpu board 1\norigin written by a test\n"
JETSON = HEADING + """
    device platform gk20a /sys/devices/platform/17000000.gv11b
    file is_railgated no
    file gpu_powered_on on
    file railgate_enable {gates}
    file railgate_delay 500
    file load 420
"""
JETSON_BUSY = "tegra0/percent-busy"
JETSON_LOAD = "sys/devices/platform/17000000.gv11b/load"

# Only the daemon's lock, so that each read that a board sees is the command's.
HOLD_LOCK = """
import fcntl, os, sys
fcntl.lockf(os.open(sys.argv[1], os.O_RDONLY), fcntl.LOCK_SH)
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def lock_held(root):
    with subprocess.Popen([sys.executable, "-c", HOLD_LOCK, root / "sys"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"\n"
        yield


@contextmanager
def watching(root, *flags, command=COMMAND, **popen):
    """Gives a function that waits until a value meets a condition, and returns that report."""
    arguments = [command, "explain", "--json", "--watch", "--root", root, *QUICK, *flags]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, **popen) as watch:
        def until(identifier, condition):
            last = {}

            def next_report():
                last.clear()
                last.update({f"{instance}/{name}": value
                             for instance, gpu in json.loads(watch.stdout.readline()).items()
                             for name, value in gpu["values"].items()})
                return identifier in last and condition(last[identifier])

            eventually(next_report, lambda: last.get(identifier), pause=0)
            return last

        try:
            yield until
        finally:
            watch.terminate()


def borrowed(value):
    return value.get("origin") == BORROWED


def read_itself(value):
    return "value" in value and not borrowed(value)


def left(value):
    return value.get("missing") == LEFT


class OldGalcore:
    """Each read of `idle` resets it. So that it shows who has read it, the load in the Nth window
    is N %, and the window is long enough for any interval."""

    def __init__(self):
        self.reads = 0

    def on_open(self, path):
        if path.endswith("/gc/idle"):
            self.reads += 1
            on = self.reads % 100
            return (f"file {path} Start:   1 ns\n| End:     2 ns\n| On:      {on * 10 ** 9} ns\n"
                    f"| Off:     {(100 - on) * 10 ** 9} ns\n| Idle:    0 ns\n| Suspend: 0 ns")


def test_a_file_that_resets_is_read_by_collectd_alone(served, collectd, tmp_path):
    board, galcore = served(board_text("imx6q-galcore5.0").partition("\nframe ")[0]), OldGalcore()
    board.on_open = galcore.on_open
    daemon = collectd(board.root)
    daemon.wait_for(lambda report: "vivante0/percent-busy" in report)

    def steps():
        """How many windows lie between two reports in a row: 1, unless another reader took one."""
        loads = [report.get("vivante0/percent-busy") for report in daemon.reports]
        return {round(b - a) % 100 for a, b in zip(loads, loads[1:]) if None not in (a, b)}

    with watching(board.root) as until:
        shown = until("vivante0/percent-busy", borrowed)
    captured = subprocess.run(
        [COMMAND, "capture", tmp_path / "capture", "--root", board.root, "--frames", "2", *QUICK],
        text=True, capture_output=True)
    eventually(steps, "collectd sent no two loads in a row")
    sent = daemon.wait_reports(len(daemon.reports) + 2)
    assert shown["vivante0/percent-busy"]["value"] in [r.get("vivante0/percent-busy") for r in sent]
    assert read_itself(shown["vivante0/memory-used"])
    assert captured.returncode == 0
    assert "for a bug report, stop collectd or add --read-anyway" in captured.stderr
    assert "\n# collectd was running" in (tmp_path / "capture").read_text()
    assert steps() == {1}

    with watching(board.root, "--read-anyway") as until:
        until("vivante0/percent-busy", read_itself)
        eventually(lambda: steps() != {1}, "the test cannot see a second reader")


DISTURBING = [
    ("am62-ddk23.3", [], "powervr0/percent-busy", r"pvr/status"),
    ("am62-utilisation-stats", [], "powervr0/percent-busy", r"pvr/status|utilisation_stats"),
    ("imx8mp-etnaviv", [], "vivante0/percent-busy", r"dri/\d+/gpu"),
    ("imx8mn-galcore6.4", ["--collect", "gc_load"], "vivante0/percent-core*_load", r"gc/load"),
    ("orin-nx-r36", [], "tegra0/percent-busy", r"gpu/load|tpc_fs_mask"),
    ("amd-navi23", [], "amd0/percent-busy", r"_percent|_input|_average|_cap|pp_dpm_\w+|metrics"),
    ("intel-arc-xe", [], "intel0/frequency-core", r"_freq|_input|fdinfo/\d+"),
    ("intel-arc-a380-i915", [], "intel0/fanspeed-fan", r"fan\d_input"),
    ("xavier-nx-r35", [], "tegra0/percent-engine_nvdla0", r"utilization_rate"),
    ("orin-r35.3-pva", [], "tegra0/percent-engine_pva0", r"vpu_stats"),
    ("rk3588-bsp-panthor", [], "mali0/percent-busy_peak", r"devfreq/.*/load"),
]


@pytest.mark.parametrize("name, flags, identifier, disturbing", DISTURBING,
                         ids=[row[0] for row in DISTURBING])
def test_disturbing_files_stay_unread(served, name, flags, identifier, disturbing):
    board = served(board_text(name).partition("\nframe ")[0])

    def disturbed():
        return [path for _, path in board.opened if re.search(f"({disturbing})$", path)]

    with lock_held(board.root):
        with watching(board.root, *flags) as until:
            assert "--read-anyway" in until(identifier, left)[identifier]["cure"]
        assert disturbed() == []
    with watching(board.root, *flags):
        eventually(disturbed, "without collectd, the command should read one of these")


@pytest.mark.parametrize("board, identifier", [
    (JETSON.format(gates=0), "tegra0/percent-busy"),
    (board_text("amd-navi23") + "file /sys/devices/pci0000:00/0000:03:00.0/power/control on\n",
     "amd0/percent-busy"),
    (board_text("imx8mn-galcore6.4").partition("\nframe ")[0], "vivante0/percent-busy"),
], ids=["jetson", "amd", "galcore 6.4"])
def test_a_read_that_disturbs_nothing_is_made(unpacked, board, identifier):
    root = unpacked(board)
    with lock_held(root), watching(root) as until:
        until(identifier, lambda value: value.get("origin", "").startswith("/sys/"))


def test_the_command_follows_collectd_as_it_starts_stalls_and_crashes(unpacked, collectd, tmp_path):
    root, busy = unpacked(JETSON.format(gates=1)), "tegra0/percent-busy"
    (tmp_path / "another path").symlink_to(root)
    with watching(tmp_path / "another path") as until:
        until(busy, read_itself)
        daemon = collectd(root, interval=0.2)
        assert until(busy, borrowed)[busy]["value"] == 42

        daemon.process.send_signal(signal.SIGSTOP)
        try:
            until(busy, left)
        finally:
            daemon.process.kill()
            daemon.process.wait()
        until(busy, read_itself)
    segments = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()]
    assert str(daemon.process.pid) not in [fields[4] for fields in segments]


@pytest.mark.parametrize("name", ["am62-ddk23.3", "amd-navi23", "amd-hawaii", "emulated-ddk-dead"])
def test_together_the_two_give_every_value(unpacked, collectd, name):
    root = unpacked(board_text(name).partition("\nframe ")[0])
    daemon = collectd(root)

    def known(values):
        """Totals of energy and outages count from the start of each process."""
        return {k: v for k, v in values.items() if not re.search("/energy-|outages", k)}

    def agree():
        shown = {k: v["value"] for k, v in until("host/count-gpus", bool).items() if "value" in v}
        return len(daemon.reports) > 1 and known(shown) == approx(known(daemon.reports[-1]))

    with watching(root) as until:
        eventually(agree, "the command's values are not the daemon's")


def test_show_marks_what_it_took_from_collectd(unpacked, collectd):
    root = unpacked(JETSON.format(gates=1))
    collectd(root)

    def shown():
        result = subprocess.run([COMMAND, "--root", root, *QUICK], text=True, capture_output=True)
        return re.search(r"percent-busy +42 %  \(from collectd\)\n", result.stdout) and result

    assert eventually(shown, "no such line").stderr.count("collectd is running") == 1


def test_a_collectd_on_another_root_does_not_count(unpacked, collectd):
    collectd(unpacked(JETSON.format(gates=1))).wait_reports(1)
    with watching(unpacked(JETSON.format(gates=1))) as until:
        until("tegra0/percent-busy", read_itself)


@pytest.fixture
def public(unpacked):
    """A directory that any user can enter, with the command, the plugin and a Jetson's root."""
    if os.geteuid() != 0:
        pytest.skip("only root can run a program as another user")
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o777)
        shutil.copytree(unpacked(JETSON.format(gates=1)), f"{directory}/root", symlinks=True)
        shutil.copy(COMMAND, directory)
        shutil.copy(BUILD / "gpu.so", directory)
        yield Path(directory)


def as_user(number):
    return {"user": number, "group": number, "extra_groups": []}


def test_another_user_gets_the_values_and_a_lock_cannot_keep_collectd_out(public, collectd):
    root = public / "root"
    (root / JETSON_LOAD).chmod(0o600)
    with lock_held(root):
        daemon = collectd(root)
        daemon.wait_for(lambda report: report.get(JETSON_BUSY) == 42)
    with watching(root, command=public / "collectd-gpu", **as_user(4242)) as until:
        assert until(JETSON_BUSY, borrowed)[JETSON_BUSY]["value"] == 42
    daemon.stop()


@pytest.mark.parametrize("user, is_believed", [(998, True), (4242, False)])
def test_a_services_report_is_believed_and_another_persons_is_not(public, user, is_believed):
    daemon = Collectd(public, public / "root", plugin_dir=public)
    (public / "log").touch()
    (public / "log").chmod(0o666)
    try:
        daemon.start(**as_user(user)).wait_for(lambda report: JETSON_BUSY in report)
        with watching(public / "root") as until:
            until(JETSON_BUSY, borrowed if is_believed
                  else lambda value: "run by another person" in value.get("reason", ""))
    finally:
        daemon.stop()


def test_the_trace_socket_goes_to_collectd_and_its_values_come_back(unpacked, collectd, scratch):
    root, socket, traced = unpacked(JETSON.format(gates=0)), scratch() / "trace", \
        "tegra0/percent-busy_traced"
    with watching(root, "--collect", "cuda_trace", "--option", f"TraceSocket={socket}") as until:
        until(traced, read_itself)
        daemon = collectd(root, f'Collect "cuda_trace"\nTraceSocket "{socket}"',
                          bridges={"cuda-trace": BUILD / "bridges/cuda-trace"})
        assert until(traced, borrowed)[traced]["value"] == 0
    with watching(root, "--collect", "cuda_trace", "--option", f"TraceSocket={socket}") as until:
        assert "Address already in use" not in json.dumps(until(traced, borrowed))
    daemon.wait_for(lambda report: traced in report)
