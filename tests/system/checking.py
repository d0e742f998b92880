"""Runs `collectd-gpu check`, and takes its output apart."""
import os
import re
import subprocess
from collections import namedtuple

from boards import BOARDS
from daemon import BUILD

COMMAND = BUILD / "collectd-gpu"
Finding = namedtuple("Finding", "file line text cure")
FINDING = re.compile(r"^(.*?)(?::(\d+))?: (note: )?(.*)\n  cure: (.+)$", re.M)


def on_board(name):
    return ["--board", BOARDS / f"{name}.board"]


def block(*lines):
    """A configuration in which the first of these lines is line 3."""
    return "\n".join(["LoadPlugin gpu", "<Plugin gpu>", *lines, "</Plugin>", ""])


def write_files(directory, files):
    """In the texts, @ stands for the directory. Returns the path of the first file."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text.replace("@", str(directory)).encode())
    return directory / next(iter(files))


class Check:
    """`problems` and `notes` name each file without its directory."""

    def __init__(self, config, *flags, command=(COMMAND,), **popen):
        named = ["--config", config] if config else []
        result = subprocess.run([*command, "check", *named, *flags],
                                text=True, capture_output=True, **popen)
        self.output = result.stdout
        self.problems, self.notes = [], []
        for file, line, note, text, cure in FINDING.findall(self.output):
            (self.notes if note else self.problems).append(
                Finding(os.path.basename(file), int(line or 0), text, cure))
        assert result.stderr == ""
        assert result.returncode == (1 if self.problems else 0), self.output

    @property
    def places(self):
        return [f"{problem.file}:{problem.line}" for problem in self.problems]

    def expect(self, *expected):
        """Each is a line's number, a part of its problem, and a part of the cure."""
        assert len(self.problems) == len(expected), self.output
        for problem, (line, text, cure) in zip(self.problems, expected):
            assert problem.line == line and text in problem.text and cure in problem.cure, problem
