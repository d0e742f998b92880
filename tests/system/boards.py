"""Boards as a filesystem root: unpacked, or served through FUSE."""
import queue
import re
import subprocess
import threading
import time

import pytest

from daemon import BUILD, PATIENCE, PROJECT

BOARDS = PROJECT / "tests/boards"


def board_text(name):
    return (BOARDS / f"{name}.board").read_text()


def board_options(text):
    return "\n".join(re.findall(r"^option (.*)", text, re.M))


def board_bridges(text):
    """For Collectd's `bridges`. It needs BOARD_ROOT in its environment."""
    names = re.findall(r"^(?:file|in) /bridges/([^/\s]+)", text, re.M)
    return dict.fromkeys(names, PROJECT / "tests/system/board-bridge")


def spelled_out(pattern):
    """Gives "amd0" and "amd1" for "amd{0..1}"."""
    if not (span := re.search(r"\{(\d+)\.\.(\d+)\}", pattern)):
        return [pattern]
    return [name for n in range(int(span[1]), int(span[2]) + 1)
            for name in spelled_out(pattern.replace(span[0], str(n), 1))]


def expected_values(name):
    """Reads NAME.expected: lines of "IDENTIFIER VALUE", or "IDENTIFIER VALUE ~TOLERANCE"."""
    expected = {}
    for line in (BOARDS / f"{name}.expected").read_text().splitlines():
        if words := line.partition("#")[0].split():
            tolerance = {"abs": float(words[2].lstrip("~"))} if words[2:] else {"rel": 1e-4}
            for identifier in spelled_out(words[0]):
                expected[identifier] = pytest.approx(float(words[1]), **tolerance)
    return expected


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
