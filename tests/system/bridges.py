"""Bridges, run by hand or watched under collectd."""
import re
import shlex
import subprocess
from itertools import takewhile
from pathlib import Path

from daemon import PATIENCE


def parse_answer(text):
    """Gives the known values, with any complaint under "!"."""
    pairs = (line.partition(" ")[::2] for line in text.splitlines())
    return {name: rest if name == "!" else float(rest) for name, rest in pairs if rest}


def ask(bridge):
    """Makes one read of a running bridge."""
    bridge.stdin.write("read\n")
    return parse_answer("".join(takewhile(str.strip, bridge.stdout)))


def answers(command, request, count, env):
    """Makes a request `count` times, and gives as many answers as there were."""
    done = subprocess.run(
        [str(word) for word in command], input=f"{request}\n" * count, capture_output=True,
        text=True, env={name: str(value) for name, value in env.items()}, timeout=PATIENCE)
    return [parse_answer(text) for text in re.findall(r"((?:.+\n)*)\n", done.stdout)]


def wrap(directory, program, **env):
    """Gives a bridge an environment that collectd does not share. It notes its id in "pid"."""
    words = ["exec", "env", *(f"{name}={value}" for name, value in env.items()), str(program)]
    script = directory / "bridge"
    script.write_text(
        f'#!/bin/sh\necho $$ >{shlex.quote(str(directory / "pid"))}\n{shlex.join(words)} "$@"\n')
    script.chmod(0o755)
    return script


def state_and_parent(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return None, None


def is_running(pid):
    """A zombie is not: it holds nothing."""
    return state_and_parent(pid)[0] not in (None, "Z")


def children(pid):
    return [path.name for path in Path("/proc").glob("[0-9]*")
            if state_and_parent(path.name)[1] == str(pid)]
