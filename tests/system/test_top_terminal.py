"""How `collectd-gpu top` starts, ends and treats its terminal."""
import os
import pty
import signal
import subprocess
import termios

import pytest

from boards import board_text
from daemon import BUILD, PATIENCE, eventually
from make import make
from terminal import COMMAND, PROMPT

BOARD = board_text("orin-nx-video-r36")
GPU = "/sys/devices/platform/bus@0/17000000.gpu"


def state_of(terminal):
    return terminal.line_settings(), terminal.ask("cursor_flag"), terminal.ask("alternate_on"), \
        terminal.ask("keypad_cursor_flag")


def wait_for_the_shell(terminal, state):
    eventually(lambda: state_of(terminal) == state, lambda: state_of(terminal))
    terminal.wait_for(rf"{PROMPT}\s*\Z")


@pytest.mark.parametrize("ending, status", [
    ("q", 0), ("F10", 0), ("C-c", 128 + signal.SIGINT), (signal.SIGTERM, 128 + signal.SIGTERM)])
def test_the_terminal_is_restored(top, ending, status):
    terminal = top(BOARD)
    terminal.wait_for("busy 84%")
    assert state_of(terminal)[1:] == ("0", "1", "1")
    if isinstance(ending, str):
        terminal.press(ending)
    else:
        os.kill(terminal.top_pid(), ending)
    wait_for_the_shell(terminal, (terminal.first_line_settings, "1", "0", "0"))
    terminal.type("echo status $?")
    assert "busy" not in terminal.wait_for(f"^status {status}$")


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again(top, unpacked):
    terminal = top(None, "--root", unpacked(BOARD))
    terminal.wait_for("busy 84%")
    running = state_of(terminal)
    for columns in 100, 120:
        terminal.press("C-z")
        terminal.wait_for("Stopped")
        wait_for_the_shell(terminal, (terminal.first_line_settings, "1", "0", "0"))
        terminal.resize(columns, 24)
        terminal.type("clear; fg")
        terminal.wait_for("busy 84%", rf"^ tegra0.{{{columns - 8}}}─$")
        assert state_of(terminal) == running


def test_it_reads_a_root_anew_each_interval(top, unpacked):
    root = unpacked(BOARD)
    terminal = top(None, "--root", root)
    terminal.wait_for("busy 84%")
    (root / "new").write_text("120\n")
    (root / "new").rename(f"{root}{GPU}/load")
    terminal.wait_for("busy 12%")


def test_keys_answer_while_the_collector_waits_for_a_gpu(top):
    """The wait would last 1000 s, and no test waits that long."""
    terminal = top(f"{BOARD}\noption Timeout 1000\nframe 3000\nblock {GPU}/load",
                   "--interval", 3000)
    terminal.wait_for("replay 1/2", "busy 84%")
    terminal.press("n", "v")
    terminal.wait_for("paused 1/2", "percent-busy")
    terminal.press("h")
    terminal.wait_for("paused 1/2", "Share of its shader cores")
    terminal.press("q")
    wait_for_the_shell(terminal, (terminal.first_line_settings, "1", "0", "0"))


def test_a_gpu_that_hangs_is_down_and_keeps_no_old_figure(top, served):
    board = served(BOARD)
    terminal = top(None, "--root", board.root)
    terminal.wait_for("busy 84%")
    board.change(f"block {GPU}/load")
    terminal.wait_for("tegra0 +DOWN", r"busy \?")
    terminal.press("w")
    terminal.wait_for(r"^ DOWN\n +a read has not returned in time")
    board.change(f"mend {GPU}/load")
    terminal.press("l")
    terminal.wait_for(r"tegra0: up again\n(.*\n)*.*tegra0: down: ")
    terminal.press("l")
    terminal.wait_for("busy 84%", r"tegra0 +\d+ outage")


def test_beside_collectd_it_says_where_its_values_come_from(top, unpacked, collectd):
    root = unpacked(BOARD)
    collectd(root).wait_for(lambda report: "tegra0/percent-busy" in report)
    terminal = top(None, "--root", root)
    terminal.wait_for("busy 84%", "partly from collectd")
    terminal.press("v")
    terminal.wait_for(r"percent-busy +84% +collectd's last report")


@pytest.fixture
def bare_terminal():
    """Both ends of one that is nobody's controlling terminal, and so sends no SIGHUP."""
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as master, open(theirs, "wb") as slave:
        yield master, slave


def test_it_ends_when_the_terminal_goes_away(bare_terminal, unpacked):
    master, slave = bare_terminal
    with subprocess.Popen([COMMAND, "top", "--root", unpacked(BOARD), "--interval", "3600"],
                          stdin=slave, stdout=slave, env={"TERM": "vt100"},
                          start_new_session=True) as process:
        try:
            drawn = b""
            while b"tegra0" not in drawn:
                drawn += master.read(4096)
            master.close()
            assert process.wait(PATIENCE) == -signal.SIGHUP
        finally:
            process.kill()


@pytest.mark.parametrize("environment", [{"TERM": "dumb"}, {"TERM": "no-such\033[2J"}, {}], ids=str)
def test_a_terminal_that_cannot_be_drawn_on_gets_advice(bare_terminal, unpacked, environment):
    _, slave = bare_terminal
    before = termios.tcgetattr(slave)
    result = subprocess.run([COMMAND, "top", "--root", unpacked(BOARD)], stdin=slave, stdout=slave,
                            stderr=subprocess.PIPE, text=True, env=environment, timeout=PATIENCE)
    assert result.returncode == 1
    assert "try TERM=vt100" in result.stderr and "show --watch" in result.stderr
    assert result.stderr.rstrip("\n").isprintable()
    assert termios.tcgetattr(slave) == before


def test_a_pipe_gets_advice(unpacked):
    result = subprocess.run([COMMAND, "top", "--root", unpacked(BOARD)], capture_output=True,
                            text=True, timeout=PATIENCE)
    assert (result.returncode, result.stdout) == (1, "")
    assert "needs a terminal" in result.stderr and "show --watch" in result.stderr


def test_a_static_command_builds_without_ncurses_and_says_so(tmp_path):
    """To save time, it links the objects that are in BUILD."""
    command = tmp_path / "collectd-gpu"
    said = make(f"BUILD={BUILD}", "LDFLAGS=-static", "NCURSES_LIBS=", "top-left-out", "static",
                f"--eval=static: ; $(COMPILE) $(LDFLAGS) -o {command} $(TOP) "
                "$(call objects,$(filter-out $(TOP),$(CORE) $(BOARD) $(CLI)))")
    assert "found no ncursesw" in said
    result = subprocess.run([command, "top"], capture_output=True, text=True)
    assert result.returncode == 1
    assert "ncurses was not found" in result.stderr
