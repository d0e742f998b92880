"""A build against a C library for which Debian has no collectd. LOADER is that library's."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from boards import BOARDS, expected_values, readings
from daemon import COLLECTD, PLUGIN_DIR

LOADER = Path(os.environ["LOADER"])
RUN = [LOADER, "--library-path", LOADER.parent]


def symbols(which, *files):
    listing = subprocess.check_output(["nm", "-D", which, *files], text=True)
    return {words[-1].partition("@")[0] for words in map(str.split, listing.splitlines())
            if len(words) > 1 and words[-2] != "w"}


def test_the_plugin_needs_only_this_library_and_collectd():
    libraries = [LOADER, *LOADER.parent.glob("libc.so.*"), *LOADER.parent.glob("libpthread.so.*")]
    needed = symbols("--undefined-only", PLUGIN_DIR / "gpu.so")
    assert {"pthread_create", "plugin_dispatch_values"} <= needed
    assert needed <= symbols("--defined-only", COLLECTD, *libraries)


@pytest.mark.parametrize("board", sorted(BOARDS.glob("*.board")), ids=lambda path: path.stem)
def test_the_command_plays_a_board(board):
    report = json.loads(subprocess.check_output(
        [*RUN, PLUGIN_DIR / "collectd-gpu", "show", "--json", "--board", board,
         "--interval", "10", "--option", "Timeout=5"]))
    values = {f"{instance}/{name}": value["value"] for instance, gpu in report.items()
              for name, value in gpu["values"].items()}
    assert readings(values) == expected_values(board.stem)


def test_top_says_why_it_is_missing():
    result = subprocess.run([*RUN, PLUGIN_DIR / "collectd-gpu", "top"], text=True,
                            capture_output=True)
    assert result.returncode == 1
    assert "ncurses was not found" in result.stderr
