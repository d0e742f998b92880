"""Names of containers and scripts, through the command, a capture and collectd."""
import subprocess
import sys
from pathlib import Path

import pytest

from boards import board_text, expected_values
from daemon import eventually
from test_command import UNHURRIED, values
from test_processes import file, nvmap_table

BOARD = "names/jetson-containers"
PROCESS = "tegra0/memory-process_"


def by_process(sent):
    return {name.removeprefix(PROCESS): size for name, size in sent.items() if PROCESS in name}


def test_collectd_sends_containers_under_their_names(unpacked, collectd, carbon):
    expected = by_process(expected_values(BOARD))
    daemon = collectd(unpacked(board_text(BOARD)),
                      'Collect "processes"\nProcessesBy "container"\nTopProcesses 8',
                      interval=1, extra=carbon.conf())
    eventually(lambda: by_process(carbon.latest()) == expected,
               lambda: f"stored: {carbon.latest()}\n{daemon.log}")
    assert not daemon.warnings


MOVED = board_text(BOARD).replace("/var/lib/docker", "/home/secret/docker") + \
    'file /etc/docker/daemon.json {"data-root": "/home/secret/docker"}\n'


@pytest.mark.parametrize("text, live_name", [
    (board_text(BOARD), "detector"),
    (MOVED, "detector"),
    (board_text(BOARD) + "option ProcessesBy script\n", "lanes_py"),
], ids=["container", "data-root", "script"])
def test_a_capture_holds_no_name_or_secret_and_replays(text, live_name, tmp_path):
    board, capture = tmp_path / "given.board", tmp_path / "capture"
    board.write_text(text)
    live = by_process(values("--board", board, *UNHURRIED))
    values("capture", capture, "--board", board, *UNHURRIED)
    replayed = by_process(values("--board", capture, *UNHURRIED))

    assert live_name in live
    assert sorted(replayed.values()) == sorted(live.values())
    body = capture.read_text()
    assert "\nhex " not in body
    assert [word for word in ("secret", "TOKEN", "detect", "vision", "infer", "prod", "speech",
                              "track", "lanes", "vllm", "Xorg", "nvidia-container")
            if word in body] == []


def test_a_name_is_found_behind_a_large_environment(unpacked):
    root = unpacked(board_text(BOARD))
    config, = root.glob("var/lib/docker/containers/*/config.v2.json")
    small = config.read_text()
    arguments = ["--root", root, "--collect", "processes", "--option", "ProcessesBy=container",
                 "--interval", "0.2"]
    for size, name in (1 << 20, "detector"), (4 << 20, f"container_{config.parent.name[:12]}"):
        config.write_text(small.replace("TOKEN=", "TOKEN=" + "x" * size))
        eventually(lambda: by_process(values(*arguments)).get(name) == 400000 * 1024,
                   lambda: f"no {name}")


WAITS = "import sys; print(sys.argv[-1], flush=True); sys.stdin.read()"


@pytest.mark.parametrize("arguments, name", [
    ("-uB -W ignore -Xutf8 ./job.py", "job_py"),
    ("-X dev -SOm job", "job"),
    ("-Wm -mjob", "job"),
    ("-uc __import__('job')", "python3"),
])
def test_a_real_python_is_named_for_what_it_runs(arguments, name, tmp_path):
    """Python shows that it took the last argument for the script's own."""
    (tmp_path / "job.py").write_text(WAITS)
    with subprocess.Popen([sys.executable, *arguments.split(), "secret"], cwd=tmp_path, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        assert python.stdout.readline() == "secret\n"
        cmdline = Path(f"/proc/{python.pid}/cmdline").read_bytes()
    board = tmp_path / "given.board"
    board.write_text(board_text(BOARD) + "option ProcessesBy script\n"
                     + nvmap_table([(1500, b"python3", 1)]) + file("/proc/1500/cmdline", cmdline))
    assert by_process(values("--board", board, *UNHURRIED)) == {name: 1024, "other": 0}
