"""Outages that no report sees, in a real collectd."""
import json
import os
import subprocess

from boards import board_text
from daemon import BUILD, eventually

DRIVER = "sys/bus/pci/drivers/amdgpu/0000:03:00.0"
OUTAGES = "amd0/count-outages_total"


def rebind(root):
    """A rename replaces the link at once, so nothing can see the GPU without its driver."""
    (root / "new").symlink_to(os.readlink(root / DRIVER))
    (root / "new").rename(root / DRIVER)


def test_a_rebind_between_two_reports_is_counted_and_told(unpacked, collectd):
    root = unpacked(board_text("amd-navi23"))
    daemon = collectd(root, interval=1)
    before = daemon.wait_for(lambda report: report["amd0/gauge-up"] == 1)[OUTAGES]
    for episode in 1, 2:
        rebind(root)
        eventually(lambda: daemon.notified(OUTAGES) == ["WARNING", "OKAY"] * episode,
                   lambda: daemon.log)
    assert daemon.wait_for(lambda report: OUTAGES in report)[OUTAGES] == before + 2


def test_the_command_shows_the_outages_that_collectd_counted_before_it_started(unpacked, collectd):
    root = unpacked(board_text("amd-navi23"))
    daemon = collectd(root, interval=1)
    before = daemon.wait_for(lambda report: report["amd0/gauge-up"] == 1)[OUTAGES]
    rebind(root)
    daemon.wait_for(lambda report: report[OUTAGES] == before + 1)
    shown = json.loads(subprocess.check_output(
        [BUILD / "collectd-gpu", "explain", "--json", "--root", root, "outages"]))
    value = shown["amd0"]["values"]["count-outages_total"]
    assert (value["value"], value["origin"]) == (before + 1, "collectd's last report")
