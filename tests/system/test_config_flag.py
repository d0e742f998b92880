"""The other commands take their options from collectd's configuration."""
import json
import os
import shlex
import subprocess
from contextlib import closing

import pytest

from boards import board_text
from checking import COMMAND, Check, block, on_board, write_files
from terminal import Terminal

TWO_GPUS = on_board("powervr-two-gpus")
UNHURRIED = ["--interval", "10", "--option", "Timeout=5"]


def run(*arguments, prefix=()):
    return subprocess.run([*prefix, COMMAND, *arguments], text=True, capture_output=True)


def shown(*arguments):
    result = run("--json", *UNHURRIED, *arguments)
    assert result.returncode == 0, result.stderr
    return {instance: gpu["values"] for instance, gpu in json.loads(result.stdout).items()}


@pytest.fixture
def config(tmp_path):
    return lambda text: ["--config", write_files(tmp_path, {"gpu.conf": text})]


@pytest.mark.parametrize("command", ["show", "explain"])
def test_the_file_gives_what_the_same_flags_give(config, command):
    file = config(block('Alias "powervr1" "right"', 'Device "right"') + block('Skip "memory"'))
    flags = ["--option", "Alias=powervr1,right", "--device", "right", "--skip", "memory"]
    assert shown(command, *TWO_GPUS, *file) == shown(command, *TWO_GPUS, *flags)
    assert list(shown(command, *TWO_GPUS, *file)) == ["right", "host"]


def test_flags_override_the_file(config):
    file = config(block('Device "powervr1"', "IgnoreSelected true", 'Alias "powervr1" "right"',
                        'Skip "load" "memory"', 'Root "/no/such/place"'))
    report = shown(*TWO_GPUS, *file, "--device", "powervr1", "--collect", "load",
                   "--option", "Alias=powervr1,mine")
    assert list(report) == ["mine", "host"]
    assert "percent-busy" in report["mine"]
    assert not [name for name in report["mine"] if name.startswith("memory-")]


def test_a_block_that_collectd_ignores_is_ignored_with_a_warning(config):
    file = config('<Plugin gpu>\nDevice "powervr1"\n</Plugin>\nLoadPlugin gpu\n')
    assert list(shown(*TWO_GPUS, *file)) == ["powervr0", "powervr1", "host"]
    assert "gpu.conf:1: collectd ignores this block" in run(*TWO_GPUS, *file).stderr


@pytest.mark.parametrize("command", ["show", "top"])
def test_a_wrong_file_that_was_named_stops_the_command(config, command):
    result = run(command, *TWO_GPUS, *config(block("Colect fan", "Root /x")))
    assert (result.returncode, result.stdout) == (1, "")
    assert "gpu.conf:3: Colect" in result.stderr and "gpu.conf:4: syntax" in result.stderr


def test_a_capture_replays_alike(config, tmp_path):
    flags = [*config(block('Alias "powervr1" "right"', 'Device "/^ri/"', 'Skip "load" "memory"')),
             "--collect", "load"]
    capture = tmp_path / "capture"
    live = shown("capture", capture, *TWO_GPUS, *flags)
    assert list(live) == ["right", "host"] and "percent-busy" in live["right"]
    assert shown("--board", capture) == live == shown("--board", capture, *flags)


def test_a_capture_holds_no_paths(config, unpacked, tmp_path):
    root = unpacked(board_text("rk3399-panfrost"))
    file = config(block(f'root "{root}"', 'BridgeDir "@/private"', 'TraceSocket "/private/s"',
                        'Device "/^mali/"'))
    shown("capture", tmp_path / "capture", *file, "--frames", "2", "--interval", "0.1")
    text = (tmp_path / "capture").read_text()
    assert "option Device" in text
    assert "private" not in text and str(root) not in text and str(tmp_path) not in text


@pytest.fixture
def with_etc(tmp_path):
    """Gives the words that run a program with these files as its whole /etc."""
    if os.geteuid() != 0:
        pytest.skip("only root can mount")

    def prefix(files):
        if files:
            write_files(tmp_path, files)
        return ["unshare", "--mount", "sh", "-c",
                'mount -t tmpfs none /opt && mount --bind "$0" /etc && exec "$@"', tmp_path]
    return prefix


# A wrong flag ends any command just after it has read the configuration.
END_EARLY = ["--option", "Timeout=0"]


@pytest.mark.parametrize("path", ["collectd/collectd.conf", "collectd.conf"])
def test_only_check_and_top_read_the_default_file(with_etc, unpacked, path):
    prefix = with_etc({"collectd.conf": block(), path: block("Colect fan")})
    assert Check(None, *TWO_GPUS, command=[*prefix, COMMAND]).places == ["collectd.conf:3"]

    warning, ending = run("top", *END_EARLY, prefix=prefix).stderr.splitlines()
    assert f"/etc/{path}:3: Colect" in warning and "Timeout" in ending
    for others in (["show"], ["explain"], ["top", *TWO_GPUS],
                   ["top", "--root", unpacked(board_text("amd-polaris"))]):
        assert run(*others, *END_EARLY, prefix=prefix).stderr.splitlines() == [ending]


@pytest.mark.parametrize("line, warns", [("Colect fan", True), ("Collect fan", False)])
def test_top_goes_on_with_a_wrong_default_file_and_says_so(with_etc, unpacked, line, warns):
    root = unpacked(board_text("amd-polaris"))
    prefix = with_etc({"collectd.conf": block(f'Root "{root}"', line, 'Alias "amd0" "left"')})
    with closing(Terminal()) as terminal:
        terminal.type(shlex.join(map(str, [*prefix, COMMAND, "top"])))
        screen = terminal.wait_for("^ left ", "q quit")
    assert ("is unreadable or wrong; run collectd-gpu check\n" in screen) == warns


def test_only_check_needs_a_default_file(with_etc):
    result = run("check", prefix=with_etc({}))
    assert result.returncode == 1 and "name the file with --config" in result.stderr
    assert len(run("top", *END_EARLY, prefix=with_etc({})).stderr.splitlines()) == 1
