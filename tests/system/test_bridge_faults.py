"""A bridge that misbehaves costs only its own values, and leaves no process behind."""
import fcntl
import json
import os
import re
import resource
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from bridges import children
from daemon import BUILD, eventually

BOARD = """collectd-gpu board 1
origin written from the PCI core's files in Linux 6.12
device pci nvidia /sys/devices/pci0000:00/0000:01:00.0
file power/runtime_status active
device pci amdgpu /sys/devices/pci0000:00/0000:03:00.0
file gpu_busy_percent 42
"""

# Notes each start, and behaves while the file "good" exists.
BRIDGE = """#!/bin/sh
cd "$(dirname "$(readlink -f "$0")")"
echo $$ $(date +%s.%N) >>starts
while [ -e good ] && read -r request; do
    printf 'percent-busy 77\\n\\n'
done
{misdeed}
"""

LEAVE_A_CHILD = "sleep 1000 <&- >&- & echo $! 0 >>children"
MISDEEDS = {
    "crashes": "read -r request; echo percent-busy 1; kill -SEGV $$",
    "hangs": "trap '' TERM; read -r request; echo; " + LEAVE_A_CHILD + "; wait",
    "exits and leaves a child": LEAVE_A_CHILD,
    "floods": "exec yes percent-busy 1",
    "floods without newlines": "exec cat /dev/zero",
    "prints garbage": "while read -r x; do printf 'percent-busy 1 2\\n\\377%%s\\ngauge-up 0\\n"
                      "percent-busy 101\\npercent-busy nan\\n\\n'; [ -e good ] && exit; done",
}

# Its SIGCHLD handler reaps every child of the daemon.
EXEC_PLUGIN = 'LoadPlugin exec\n<Plugin exec>\nExec "nobody" "/bin/true"\n</Plugin>'


class Bridge:
    def __init__(self, directory, misdeed):
        self.dir = directory
        self.program = directory / "bridge"
        self.program.write_text(BRIDGE.format(misdeed=misdeed))
        self.program.chmod(0o755)

    def noted(self, name="starts"):
        path = self.dir / name
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    def behave(self):
        (self.dir / "good").touch()

    def processes(self):
        """The state of each that is still there. A bridge's dead child is for init to reap."""
        children = [state for state in self.states("children") if state != "Z"]
        return self.states("starts") + children

    def states(self, name):
        states = []
        for pid, _ in self.noted(name):
            with suppress(OSError):
                states.append(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0])
        return states


@pytest.fixture
def start(unpacked, collectd):
    return lambda program, extra="": collectd(
        unpacked(BOARD), extra=extra, interval=1, bridges={"nvml": program})


def costs_only_its_values(reports):
    for report in reports:
        assert "nvidia0/percent-busy" not in report
    assert reports[-1]["nvidia0/gauge-up"] == reports[-1]["nvidia0/gauge-awake"] == 1
    assert reports[-1]["amd0/percent-busy"] == 42
    return True


@pytest.mark.parametrize("extra", ["", EXEC_PLUGIN], ids=["alone", "with exec"])
@pytest.mark.parametrize("misdeed", MISDEEDS)
def test_a_bad_bridge_is_replaced(tmp_path, start, misdeed, extra):
    bridge = Bridge(tmp_path, MISDEEDS[misdeed])
    daemon = start(bridge.program, extra)
    assert costs_only_its_values(daemon.wait_reports(3))

    bridge.behave()
    daemon.wait_for(lambda report: report.get("nvidia0/percent-busy") == 77)
    eventually(lambda: len(bridge.processes()) == 1, lambda: f"left: {bridge.processes()}")
    assert 1 <= len(daemon.logged("[warning] gpu plugin: nvidia0")) <= 3
    assert daemon.stop() < 3
    assert bridge.states("starts") == []
    eventually(lambda: not bridge.processes(), "the bridge's child lives on")


def test_the_limit_on_an_answer_is_named(tmp_path, start):
    daemon = start(Bridge(tmp_path, "read -r request; exec yes percent-busy 1").program)
    eventually(lambda: daemon.logged("the limit for an answer is 64 KiB"), lambda: daemon.log)


def test_restarts_back_off(tmp_path, start):
    bridge = Bridge(tmp_path, "exit 1")
    start(bridge.program)
    eventually(lambda: len(bridge.noted()) >= 4, "it is not restarted")
    times = [float(started) for _, started in bridge.noted()]
    assert all(times[i + 1] - times[i] >= 2 ** i for i in range(3))


def test_a_missing_bridge_is_told_once_and_found_later(tmp_path, start):
    daemon = start(tmp_path / "bridge")
    assert costs_only_its_values(daemon.wait_reports(3))
    assert len(daemon.logged("the nvml bridge is not installed")) == 1
    assert not daemon.warnings

    Bridge(tmp_path, "").behave()
    daemon.wait_for(lambda report: report.get("nvidia0/percent-busy") == 77)


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_hung_bridge_and_its_child_end_with_collectd(tmp_path, start, end):
    bridge = Bridge(tmp_path, f"trap '' TERM HUP IO; {LEAVE_A_CHILD}; exec sleep 1000")
    daemon = start(bridge.program)
    eventually(lambda: bridge.noted("children"), "it has not started")
    ended = time.monotonic()
    getattr(daemon.process, end)()
    daemon.process.wait()
    assert time.monotonic() - ended < 3
    eventually(lambda: set(bridge.processes()) <= {"Z"}, "it is an orphan")


def test_a_bridge_that_is_slow_to_start_is_not_killed(tmp_path, start):
    bridge = Bridge(tmp_path, "sleep 12; while read -r x; do printf 'percent-busy 77\\n\\n'; done")
    start(bridge.program).wait_for(lambda report: report.get("nvidia0/percent-busy") == 77)
    assert len(bridge.noted()) == 1


def test_a_slow_start_is_not_taken_for_an_idle_gpu(tmp_path, unpacked):
    """With reports this far apart, the bridge of an idle GPU is stopped so that it can sleep."""
    root = unpacked(BOARD.replace("active", "active\nfile power/control auto"))
    bridge = Bridge(tmp_path, "sleep 3; while read -r x; do printf 'percent-busy 77\\n\\n'; done")
    (tmp_path / "nvml").symlink_to(bridge.program)
    with subprocess.Popen([
            BUILD / "collectd-gpu", "--root", root, "--watch", "--json", "--interval", "16",
            "--option", "SampleInterval=100", "--option", f"BridgeDir={tmp_path}",
            "--option", "Timeout=1"], stdout=subprocess.PIPE) as command:
        report = json.loads(command.stdout.readline())
        command.kill()
    assert report["nvidia0"]["values"]["percent-busy"]["value"] == 77


def test_a_bridge_inherits_no_descriptor_and_no_signal_setting(tmp_path, unpacked, configured):
    """The bridge is not a shell, which would change its own signals."""
    program = tmp_path / "bridge"
    program.write_text("#!/usr/bin/env -S tail -n 0 -F\n")
    program.chmod(0o755)
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with open(tmp_path / "secret", "w") as secret:
        fds = [fcntl.fcntl(secret, fcntl.F_DUPFD, low) for low in (3, min(most - 1, 5000))]
    daemon = configured(unpacked(BOARD), interval=1, bridges={"nvml": program}).start(pass_fds=fds)
    for fd in fds:
        os.close(fd)

    def look():
        for process in (Path("/proc", pid) for pid in children(daemon.process.pid)):
            with suppress(OSError):
                if (process / "cmdline").read_bytes().startswith(b"tail"):
                    return ([os.readlink(fd) for fd in (process / "fd").iterdir()],
                            (process / "status").read_text())

    files, status = eventually(look, "it has not started")
    assert secret.name not in files
    blocked, ignored = (int(mask, 16)
                        for mask in re.findall(r"^Sig(?:Blk|Ign):\s(\w+)", status, re.M))
    libcs_own = 0b11 << 31  # signals 32 and 33, which make ignores and sigaction() refuses
    assert (blocked, ignored & ~libcs_own) == (0, 0)


def test_a_complaint_that_comes_late_is_still_logged(tmp_path, start):
    bridge = Bridge(tmp_path, "read -r request; sleep 1.2; printf '! needs root\\n\\n'")
    daemon = start(bridge.program)
    eventually(lambda: daemon.logged("nvidia0: nvml: needs root"), lambda: daemon.log)
