"""Checks the release's identifiers, command lines, and make's goals and variables."""
import json
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

RELEASE = Path(__file__).resolve().parent / "release"
PROJECT = RELEASE.parents[2]

# Vivante sends this name by default, so it has left AMD's group. AMD still sends it only with
# amd_blocks, and no configuration of the release can skip the new group.
MOVED = {"percent-block_shaders group=amd_blocks unit=%":
         "percent-block_shaders group=blocks unit=%"}


def lines(name):
    text = (RELEASE / name).read_text(encoding="utf-8").replace("\\\n", " ")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def identifiers(build):
    catalogue = json.loads(subprocess.check_output([build / "tools/catalogue"]))
    return [f'{m["type"]}-{m["name"]} group={m["group"]} unit={m["unit"]}'
            for m in catalogue["metrics"]]


def record_identifiers(build):
    text = "\n".join(sorted(identifiers(build))) + "\n"
    (RELEASE / "identifiers.txt").write_text(text, encoding="utf-8")


def check_identifiers(build, strict):
    old = {MOVED.get(line, line) for line in lines("identifiers.txt")}
    now = set(identifiers(build))
    yield from (f"no longer in the catalogue: {line}" for line in sorted(old - now))
    if strict:
        yield from (f"new in the catalogue: {line}" for line in sorted(now - old))


def check_commands(build, scratch):
    (scratch / "sys").mkdir()
    for line in lines("commands.txt"):
        arguments, _, pattern = line.replace("SCRATCH", str(scratch)).partition(" => ")
        # On a board a long interval takes no time, and its longer timeout suits a busy machine.
        words = [build / "collectd-gpu", "--interval=10", *shlex.split(arguments)]
        with subprocess.Popen(words, cwd=RELEASE, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
            if "--watch" in arguments:
                output = command.stdout.readline() + command.stdout.readline()
                command.kill()
            else:
                output = command.stdout.read()
            errors = command.stderr.read()
        if command.returncode > 0 or not re.search(pattern, output, re.S):
            yield f"collectd-gpu {arguments}: expected {pattern} and success\n{errors}"


def dry_run(scratch, *arguments):
    """With `true` for a compiler, every SDK is found."""
    return subprocess.run(["make", "-n", "CC=true", f"BUILD={scratch}/build", *arguments],
                          cwd=PROJECT, env={"PATH": os.environ["PATH"]}, text=True,
                          capture_output=True)


def check_make(scratch):
    rules = dry_run(scratch, "--print-data-base", "clean").stdout
    for goal in " ".join(lines("make-goals.txt")).split():
        if not re.search(rf"^{re.escape(goal)}:", rules, re.M):
            yield f"make {goal}: no such goal"

    for line in lines("make-variables.txt"):
        arguments, _, texts = line.partition(" => ")
        result = dry_run(scratch, *arguments.split())
        for text in texts.split():
            if text not in result.stdout:
                yield f"make {' '.join(arguments.split())}: no command has {text}\n{result.stderr}"


def check(build, strict):
    with tempfile.TemporaryDirectory() as directory:
        return [*check_identifiers(build, strict), *check_commands(build, Path(directory)),
                *check_make(Path(directory))]
