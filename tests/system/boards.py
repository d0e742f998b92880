"""Boards as a filesystem root: unpacked, or served through FUSE."""
import json
import queue
import re
import subprocess
import threading
import time

import pytest

from daemon import BUILD, PATIENCE, PROJECT
from expected import read_cases

BOARDS = PROJECT / "tests/boards"
BOARD_NAMES = sorted(path.stem for path in BOARDS.glob("*.board"))


def board_text(name):
    return (BOARDS / f"{name}.board").read_text()


def board_options(text):
    return "\n".join(re.findall(r"^option (.*)", text, re.M))


def board_bridges(text):
    """For Collectd's `bridges`. It needs BOARD_ROOT in its environment."""
    names = re.findall(r"^(?:file|in) /bridges/([^/\s]+)", text, re.M)
    return dict.fromkeys(names, PROJECT / "tests/system/board-bridge")


def board_up_to_each_frame(text):
    """The command prints a board's last report, so these give one for each frame."""
    frames = re.split(r"^(?=frame )", text, flags=re.M)
    return ["".join(frames[:count + 1]) for count in range(len(frames))]


def command_on_board(text, *arguments, command=BUILD / "collectd-gpu"):
    """Gives the command's output and messages. A board's clock is its own, so the long interval
    costs no time. Only a read that blocks has to wait for the timeout."""
    timeout = 1 if re.search(r"^block ", text, re.M) else 5
    result = subprocess.run(
        [command, "--board", "/dev/stdin", "--interval", "10",
         "--option", f"Timeout={timeout}", *arguments], input=text, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result


def shown_on_board(text, *flags, **keywords):
    report = json.loads(command_on_board(text, "--json", *flags, **keywords).stdout)
    return {f"{instance}/{name}": value["value"]
            for instance, gpu in report.items() for name, value in gpu["values"].items()}


def expected_cases(name):
    return read_cases(BOARDS / f"{name}.expected")


def readings(report):
    """A report without the inventory, the totals that depend on the run so far, and the counts
    that only a machine with an NPU needs."""
    return {name: value for name, value in report.items()
            if not re.search(r"(^|/)(gauge-info_|energy-|count-(outages_|npus|main_))", name)}


def expected_values(name):
    """All the readings of the board's last frame, by "amd0/percent-busy"."""
    return readings(expected_cases(name)[0].values)


def save(directory, text):
    (directory / "root").mkdir()
    (directory / "board").write_text(text)
    return directory / "board", directory / "root"


def unpack(directory, text):
    board, root = save(directory, text)
    subprocess.run([BUILD / "tools/unpack", board, root], check=True)
    return root


class Served:
    """A mounted board. Set `on_open` to play the driver: it gets the real path of each file that
    is opened, before the open returns, and may return board statements."""

    def __init__(self, directory, text):
        board, self.root = save(directory, text)
        self.on_open = lambda path: None
        self.opened = []  # of (time.monotonic(), path)
        self._replies = queue.Queue()
        self._failures = []
        self._writing = threading.Lock()
        self._server = subprocess.Popen(
            [BUILD / "tools/serve", board, self.root],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        threading.Thread(target=self._listen, daemon=True).start()
        if self._replies.get(timeout=PATIENCE) != "done":
            problem = self._server.stderr.read()
            assert self._server.wait() != 2, problem
            pytest.skip(f"FUSE cannot mount here: {problem}")

    def _send(self, statements, verb):
        with self._writing:
            if not self._server.stdin.closed:
                self._server.stdin.write(f"{statements or ''}\n{verb}\n")
                self._server.stdin.flush()

    def _answer_open(self, path):
        self.opened.append((time.monotonic(), path))
        statements = None
        try:
            statements = self.on_open(path)
        except Exception as failure:
            self._failures.append(failure)
        self._send(statements, "go")

    def _listen(self):
        for line in self._server.stdout:
            word, _, rest = line.rstrip("\n").partition(" ")
            if word == "open":
                self._answer_open(rest)
            elif word == "wrong":
                self._failures.append(rest)
            else:
                self._replies.put(word)
        self._replies.put("ended")

    def change(self, statements):
        self._send(statements, "sync")
        assert self._replies.get(timeout=PATIENCE) == "done"
        assert not self._failures

    def step(self):
        """Plays the next frame."""
        self._send("", "step")

    def close(self):
        with self._writing:
            self._server.stdin.close()
        self._server.wait(PATIENCE)
        assert not self._failures
