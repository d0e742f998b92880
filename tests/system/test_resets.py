"""The kernel's log as a file under a Root, and in a capture."""
import os

from boards import board_text, command_on_board, shown_on_board
from daemon import eventually

BOARD = board_text("resets-in-kernel-log")
AMD_CARD = BOARD.partition("device pci i915")[0]
RESETS = "amd0/count-resets_total"


def test_each_reset_is_counted_and_told_and_ends_with_an_okay(unpacked, collectd):
    root = unpacked(AMD_CARD + "file /dev/kmsg 6,1,0,-;Linux version 6.12.0\n")
    daemon = collectd(root, interval=0.1)
    daemon.wait_for(lambda report: report.get(RESETS) == 0)
    for resets in 1, 2:
        with open(root / "dev/kmsg", "a") as log:
            log.write(f"6,{1 + resets},{resets * 60_000_000},-;"
                      "amdgpu 0000:03:00.0: amdgpu: GPU reset begin!\n")
        daemon.wait_for(lambda report: report.get(RESETS) == resets)
        eventually(lambda: daemon.notified(RESETS) == ["WARNING", "OKAY"] * resets,
                   lambda: daemon.log)


def test_another_device_in_the_logs_place_is_not_read(unpacked, collectd):
    root = unpacked(AMD_CARD + "dir /dev\n")
    os.symlink("/dev/null", root / "dev/kmsg")
    daemon = collectd(root, interval=0.1)
    daemon.wait_reports(3)
    daemon.wait_for(lambda report: report.get("amd0/gauge-up") == 1)
    assert not [report for report in daemon.reports if RESETS in report]


def test_a_capture_has_only_the_resets_and_no_names(tmp_path):
    command_on_board(BOARD, "capture", tmp_path / "capture")
    capture = (tmp_path / "capture").read_text()
    assert [word for word in ("anns", "4242", "wlan0", "Linux version", "GPU HANG")
            if word in capture] == []
    assert "NVRM: Xid (PCI:0000:01:00): 109,\n" in capture
    assert shown_on_board(capture) == shown_on_board(BOARD)
