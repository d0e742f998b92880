"""A bridge runs only if nobody but root and the owner of the command or plugin can change it."""
import os
import shutil
import subprocess

import pytest

from daemon import BUILD, eventually

BOARD = """collectd-gpu board 1
origin written from the PCI core's files in Linux 6.12
device pci nvidia /sys/devices/pci0000:00/0000:01:00.0
file power/runtime_status active
"""
BRIDGE = """#!/bin/sh
touch {ran}
while read -r request; do printf 'percent-busy 77\\n\\n'; done
"""


@pytest.fixture
def build(tmp_path):
    """A copy of a build. Its bridge is a link to lib/program, which creates the file "ran"."""
    top = tmp_path / "build"
    for directory in top, top / "bridges", top / "lib":
        directory.mkdir(0o755)
    (top / "lib/program").write_text(BRIDGE.format(ran=tmp_path / "ran"))
    (top / "bridges/nvml").symlink_to("../lib/program")
    for name in "collectd-gpu", "gpu.so":
        shutil.copy(BUILD / name, top)
    for name in "collectd-gpu", "gpu.so", "lib/program":
        (top / name).chmod(0o755)
    return top


@pytest.fixture
def run(build, unpacked, tmp_path):
    """Gives whether the bridge ran, and the command's messages."""
    def show():
        result = subprocess.run(
            [build / "collectd-gpu", "--root", unpacked(BOARD), "--interval", "1"],
            capture_output=True, text=True, check=True)
        return (tmp_path / "ran").exists(), result.stderr
    return show


@pytest.mark.parametrize("name", ["bridges", "bridges/nvml", "lib", "lib/program"])
def test_another_users_file_on_the_way_is_refused(build, run, give_away, name):
    give_away(build / name)
    ran, messages = run()
    assert not ran
    assert f"/{name} belongs to user {os.lstat(build / name).st_uid}" in messages


@pytest.mark.parametrize("name, mode, who", [
    ("lib/program", 0o757, "any user"), ("lib/program", 0o1775, "its group"),
    ("bridges", 0o777, "any user"), (".", 0o775, "its group")])
def test_a_file_that_others_can_write_is_refused(build, run, name, mode, who):
    (build / name).chmod(mode)
    ran, messages = run()
    assert not ran
    assert f"/{(build / name).name} can be written by {who}" in messages


@pytest.mark.parametrize("mode", [0o755, 0o775], ids=["umask 022", "umask 002"])
def test_root_may_run_a_users_own_build(build, run, give_away, mode):
    for path in build, *build.rglob("*"):
        give_away(path)
        path.chmod(mode)
    assert run()[0]


def test_the_plugin_trusts_its_own_owner_and_no_other(build, unpacked, collectd, give_away):
    def start():
        return collectd(unpacked(BOARD), plugin_dir=build, bridges={"nvml": build / "lib/program"})

    give_away(build / "lib/program")
    daemon = start()
    eventually(lambda: daemon.logged("lib/program belongs to user"), lambda: daemon.log)
    assert "nvidia0/percent-busy" not in daemon.wait_reports(3)[-1]
    assert len(daemon.warnings) == 1

    give_away(build / "gpu.so")
    start().wait_for(lambda report: report.get("nvidia0/percent-busy") == 77)
