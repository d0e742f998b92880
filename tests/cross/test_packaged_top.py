"""A package that was built for another architecture has a `top` that works."""
import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

from terminal import Terminal

COMMAND = os.environ["TARGET_COMMAND"]
UNPACKED = Path(COMMAND.split()[-1]).parents[2]


def test_the_package_depends_on_ncurses():
    [package] = UNPACKED.glob("collectd-gpu_*.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert {"libncursesw6", "libtinfo6"} <= set(re.findall(r"[\w-]+", depends))


def test_top_plays_the_packages_example():
    with closing(Terminal()) as terminal:
        terminal.type(f"{COMMAND} top --board {UNPACKED}/usr/share/doc/collectd-gpu/example.board")
        terminal.wait_for(r"awake 100%.* busy \d+%.* used \d+%", "█", r"4242 +tegra0 +detector")
