"""The collectd-gpu command."""
import json
import os
import re
import subprocess

import pytest

from boards import BOARDS, board_text, expected_values, readings
from daemon import BUILD, PROJECT

COMMAND = BUILD / "collectd-gpu"
NAMES = sorted(path.stem for path in BOARDS.glob("*.board"))
CARD = "/sys/devices/pci0000:00/0000:03:00.0"
DEBUGFS = "/sys/kernel/debug"
# A board's clock is its own, so a long interval costs no time and allows for a slow machine.
UNHURRIED = ["--interval", "10", "--option", "Timeout=5"]


def run(*arguments):
    return subprocess.run([COMMAND, *arguments], text=True, capture_output=True)


def report(*arguments):
    result = run("--json", *arguments)
    assert result.returncode == 0, result.stderr
    return {f"{instance}/{name}": value
            for instance, gpu in json.loads(result.stdout).items()
            for name, value in gpu["values"].items()}


def values(*arguments):
    return {name: value["value"] for name, value in report(*arguments).items()}


@pytest.fixture
def board_file(tmp_path):
    def write(text):
        (tmp_path / "given.board").write_text(text)
        return tmp_path / "given.board"
    return write


@pytest.mark.parametrize("name", NAMES)
def test_a_capture_replays_as_the_live_run(name, tmp_path):
    board, capture = ["--board", BOARDS / f"{name}.board", *UNHURRIED], tmp_path / "capture"
    live = values("capture", capture, *board)
    assert values("show", "--board", capture, "--interval", "10") == live

    def unnamed(sent):
        return {k: v for k, v in sent.items() if "-process_" not in k}

    shown = values("show", *board)
    assert unnamed(live) == unnamed(shown), "does a file lack its entry in a capture.c?"
    assert sorted(live.values()) == sorted(shown.values())


@pytest.mark.parametrize("name", NAMES)
def test_explain_names_each_cause_on_each_board(name, board_file):
    text = board_text(name)
    explained = report("explain", "--board", board_file(text), *UNHURRIED)
    assert all(("value" in value) != ("missing" in value) for value in explained.values())
    assert {k for k, v in readings(explained).items() if "value" in v} == set(expected_values(name))

    known = {k: v.get("origin", "") for k, v in explained.items() if "value" in v}

    def check(cause, origin, statement):
        """Each value from that place must now come from another, or be missing for the cause."""
        first, frame, rest = text.partition("\nframe ")
        frames = re.sub(r"\nframe ", f"\n{statement}\nframe ", frame + rest)
        spoilt = board_file(f"{first}{frames}\n{statement}\n")
        now = report("explain", "--board", spoilt, *UNHURRIED)
        for value in (now[k] for k in known if k in now and known[k].startswith(origin)):
            if "value" in value:
                assert not value.get("origin", "").startswith(origin)
            else:
                assert value["missing"] == cause

    main = {v for k, v in known.items() if re.search("/(percent-busy|temperature-core)$", k)}
    for origin in sorted(path for path in main if path.startswith("/sys/"))[:1]:
        check("denied", origin, f"error {origin} EACCES")
        check("malformed", origin, f"file {origin} nonsense")
    if any(origin.startswith(DEBUGFS) for origin in known.values()):
        check("unmounted", DEBUGFS, f"dir {DEBUGFS}\nremove {DEBUGFS}")

    skipped = report("explain", "--board", board_file(text), "--skip", "load", *UNHURRIED)
    for key in (k for k in known if k.endswith("/percent-busy")):
        assert skipped[key]["missing"] == "switched-off"


def explain(board_file, name, statements, *arguments):
    return report("explain", "--board", board_file(board_text(name) + statements), *arguments)


@pytest.mark.parametrize("statements, arguments, cause, cure", [
    (f"error {CARD}/hwmon/hwmon2/temp2_input EACCES", [], "denied", "run as root"),
    (f"file {CARD}/hwmon/hwmon2/temp2_input hot", [], "malformed", "report it, with a capture"),
    (f"file {CARD}/power/runtime_status suspended", [], "asleep", "none needed"),
    ("", ["--skip", "temperature"], "switched-off", 'Collect "temperature"'),
    ("", ["--option", "Skip=fan,power,load,temperature"], "switched-off", "Collect"),
    (f"block {CARD}/gpu_busy_percent", [], "overdue", "look in the kernel's log"),
])
def test_explain_gives_the_cure(board_file, statements, arguments, cause, cure):
    value = explain(board_file, "amd-navi23", statements, *arguments)["amd0/temperature-junction"]
    assert value["missing"] == cause
    assert value["cure"].startswith(cure)


def test_explain_does_not_rule_out_what_a_sleeping_gpu_has_not_shown(board_file):
    asleep = explain(board_file, "amd-navi23", f"file {CARD}/power/runtime_status suspended")
    awake = explain(board_file, "amd-navi23", "")
    assert "while the GPU sleeps" in asleep["amd0/percent-throttled"]["reason"]
    assert "reason" not in awake["amd0/percent-throttled"]


def test_explain_tells_an_unmounted_debugfs(board_file):
    value = explain(board_file, "orin-nx-r36", "remove /sys/kernel/debug")["tegra0/memory-used"]
    assert value["missing"] == "unmounted"
    assert value["cure"] == "mount -t debugfs none /sys/kernel/debug"


def test_show_and_explain_print_aligned_tables():
    shown = run("--board", BOARDS / "amd-navi23.board").stdout
    assert re.match(r"amd0: .*driver amdgpu, at 0000:03:00.0\n", shown)
    rows = [re.search(rf"^  {row}", shown, re.M) for row in
            ("percent-busy +42(?= %)", "frequency-core +2350(?= MHz)", "memory-used +2048(?= MiB)")]
    assert len({len(row[0]) for row in rows}) == 1

    explained = run("explain", "--skip", "power", "--board", BOARDS / "amd-navi23.board").stdout
    assert re.search(r"percent-busy +from /sys/\S+/gpu_busy_percent\n", explained)
    assert re.search(r'power-gpu +missing: switched off\n +cure: Collect "power"\n', explained)


def test_watch_follows_the_machine(unpacked):
    root = unpacked(board_text("amd-navi23"))
    command = [COMMAND, "--root", root, "--watch", "--json", "--interval", "0.3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        def shows(busy):
            reports = (json.loads(watch.stdout.readline()) for _ in range(50))
            return any(r.get("amd0", {}).get("values", {}).get("percent-busy", {}).get("value")
                       == busy for r in reports)

        try:
            assert shows(42)
            (root / CARD[1:] / "gpu_busy_percent").write_text("7\n")
            assert shows(7)
        finally:
            watch.kill()


def test_a_capture_of_real_files_keeps_errors_changes_and_hangs(served, tmp_path):
    board = served(board_text("amd-navi23") + f"""
        error {CARD}/hwmon/hwmon2/temp2_input EBUSY
        ramp {CARD}/mem_info_vram_used {{1000+1000}}
        device pci amdgpu /sys/devices/pci0000:00/0000:04:00.0
        block gpu_busy_percent
    """)
    capture = tmp_path / "capture"
    live = values("capture", capture, "--root", board.root, "--frames", "3", "--interval", "2")
    assert live["amd0/memory-used"] > 4000
    assert live["amd1/gauge-up"] == 0
    assert f"error {CARD}/hwmon/hwmon2/temp2_input EBUSY" in capture.read_text()
    assert values("--board", capture) == live


@pytest.mark.parametrize("arguments, message", [
    (["--colour"], "--colour: no such option"),
    (["--root"], "--root needs a value"),
    (["shew"], "shew: no such command"),
    (["show", "all"], "all: one argument too many"),
    (["capture"], "capture needs the name of a file"),
    (["capture", "/no/such/dir/x"], "/no/such/dir/x: No such file"),
    (["--interval", "soon"], "--interval soon: expected a number"),
    (["--collect", "all"], 'Collect "all": expected one or more of'),
    (["--option", "Timeout"], "expected KEY=VALUE"),
    (["--root", "/no/such\ndir"], "/no/such?dir: no such directory"),
    (["--root", "/sys"], "--root takes the directory that holds sys/"),
    (["--root", "/", "--board", "x"], "cannot go together"),
    (["--board", "/no/such/board"], "/no/such/board: No such file"),
    (["--board", PROJECT / "Makefile"], "not a board: it must begin with"),
    (["--board", COMMAND], "not a board"),
    (["--board", "/dev/zero"], "not a board"),
    (["--board", "/"], "/: Is a directory"),
    (["--interval", "."], "--interval .: expected a number"),
    (["--format", "xml"], "--format xml: expected table"),
    (["--format", "csv", "--json"], "cannot go together"),
    (["--count", "0"], "--count 0: expected a number from 1"),
    (["--count", "1.5"], "--count 1.5: expected a whole number"),
    (["--missing"], "--missing is for explain, not for show"),
    (["top", "--json"], "--json is for show, explain and capture, not for top"),
    (["check", "--watch"], "--watch is for show and explain, not for check"),
    (["explain", "--frames", "3"], "--frames is for capture, not for explain"),
    (["run"], "run needs a program"),
    (["explain", "percent-bussy"], "similar names are percent-busy, "),
    (["explain", "\033c"], "?c: no such value or group"),
    (["--interval", "0,4"], "--interval 0,4: expected a number"),
])
def test_a_mistake_gives_one_line_and_a_failure(arguments, message):
    result = run(*arguments)
    assert (result.returncode > 0, result.stdout) == (True, "")
    [line] = result.stderr.splitlines()
    assert message in line


def test_a_damaged_board_is_named_with_its_line(board_file):
    text = board_text("amd-navi23")
    result = run("--board", board_file(text + 'file name "amd'))
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert f"given.board: line {len(text.splitlines()) + 1}: a quoted string is not closed" in line


def test_the_limit_on_a_directory_is_named(unpacked):
    root = unpacked(board_text("amd-navi23"))
    for i in range(4 * 2 ** 20 // 256 + 1):
        os.link(root / CARD[1:] / "vendor", root / f"sys/bus/pci/devices/{i:0255}")
    result = run("--root", root, "--interval", "0.5")
    assert re.search("/sys/bus/pci/devices: too large: .*4 MiB", result.stderr)
    assert "percent-busy" in result.stdout


def test_help_and_the_manual_name_the_same_options():
    def options(text):
        return set(re.findall(r"--[a-z-]+", text))

    manual = (PROJECT / "docs/man/collectd-gpu.1").read_text().replace("\\-", "-")
    assert options(run("--help").stdout) == options(manual)
    assert re.fullmatch(r"collectd-gpu \d+\.\d+\.\d+\n", run("--version").stdout)
