"""Devices come, go and hang for a very long time."""
import subprocess

from boards import board_text
from daemon import BUILD

LINK = "sys/bus/pci/drivers/amdgpu/0000:03:00.0"
FILE = "sys/devices/pci0000:00/0000:03:00.0/gpu_busy_percent"
HEADING = "collectd-gpu board 1\n"


def soak(program, root, intervals, pace):
    """Returns the lines that it printed, each as a dict."""
    command = ["setarch", "-R", BUILD / "stress" / program, root, str(intervals), str(pace)]
    lines = subprocess.check_output([*command, LINK, FILE], text=True).splitlines()
    return [dict(zip(words[::2], map(int, words[1::2]))) for words in map(str.split, lines)]


def test_100000_intervals_end_with_what_they_began_with(unpacked):
    early, late, events = soak("soak", unpacked(board_text("amd-navi23")), 100_000, 0)
    assert (late["descriptors"], late["threads"]) == (early["descriptors"], early["threads"])
    # The allocator's caches differ by a little; a leak of one block a cycle is 32 kB.
    assert late["heap"] - early["heap"] < 16_000
    assert events["ups"] >= 2 * 1000


def test_the_collector_is_clean_under_thread_sanitizer(unpacked):
    one_of_each = ["amd-navi23", "am62-ddk23.3", "imx8mp-etnaviv", "intel-n100-i915", "nvidia-pc",
                   "orin-nx-r36", "raspberry-pi-5", "rb5-msm", "rk3588-panthor"]
    boards = [board_text(name).partition("\nframe ")[0] for name in one_of_each]
    text = HEADING + "\nin /\n".join(board.replace(HEADING, "") for board in boards)
    *_, events = soak("soak-threads", unpacked(text), 200, 0.03)
    assert events["downs"] >= 2
