"""The plugin in each way that collectd is run, and with wrong options."""
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from boards import board_text, expected_values, readings, unpack
from daemon import BUILD, COLLECTD, PROJECT, Collectd, eventually

BOARD = "amd-navi23"


def gives_the_board(daemon):
    expected = expected_values(BOARD)
    daemon.wait_for(lambda report: readings(report) == expected)


def test_the_shipped_line_alone_works_on_this_machine(collectd):
    daemon = collectd(extra=f'Include "{PROJECT}/conf/gpu.conf"')
    report = daemon.wait_reports(2)[-1]
    assert report["host/count-gpus"] == len(daemon.logged("found at"))
    assert not daemon.logged("[error]")


def test_it_samples_after_collectd_has_daemonized(unpacked, configured):
    daemon = configured(unpacked(board_text(BOARD)), "SampleInterval 0.1")
    assert daemon.start(command=[COLLECTD]).process.wait() == 0
    pid_file = daemon.dir / "pid"
    pid = int(eventually(lambda: pid_file.exists() and pid_file.read_text(), "no PID file"))
    try:
        gives_the_board(daemon)
    finally:
        os.kill(pid, signal.SIGTERM)
    eventually(lambda: not pid_file.exists(), "the daemon has not ended")


def test_an_unprivileged_user_gets_all_that_is_readable():
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        root = unpack(directory, board_text(BOARD))
        next(root.glob("sys/devices/*/*/hwmon/*/temp2_input")).chmod(0)
        shutil.copy(BUILD / "gpu.so", directory)
        daemon = Collectd(directory, root, plugin_dir=directory)
        (directory / "log").touch()
        (directory / "log").chmod(0o666)
        directory.chmod(0o777)
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
        expected = expected_values(BOARD)
        del expected["amd0/temperature-junction"]
        try:
            daemon.start(**nobody).wait_for(lambda report: readings(report) == expected)
            daemon.wait_reports(len(daemon.reports) + 2)
        finally:
            daemon.stop()
        [line] = daemon.logged("permission denied")
        assert line.endswith("running as root would give temperature-junction")


def test_the_plugins_own_interval_counts(unpacked, configured):
    daemon = configured(unpacked(board_text(BOARD)), interval=3600)
    daemon.config.write_text(daemon.config.read_text().replace(
        "LoadPlugin gpu", "<LoadPlugin gpu>\nInterval 0.3\n</LoadPlugin>"))
    daemon.start().wait_reports(3)
    gives_the_board(daemon)


@pytest.mark.parametrize("line, complaint", [
    ("Timeout -1", 'Timeout "-1": expected a number of seconds'),
    ('Collect "everything"', 'Collect "everything": expected one or more of "info"'),
    ("Colour true", 'Colour "true": no such option; there are Root, Device'),
    ('<Device "amd0">\nAlias "left"\n</Device>', "Device: expected a line"),
    ("Device 0000:03:00.0", 'Device "0" "3" "0": expected instances, bus addresses'),
    ('</Plugin>\n<Plugin gpu "amd1">\nSkip "fan"', "<Plugin gpu> takes no second name"),
])
def test_a_wrong_option_fails_the_check_and_spares_other_plugins(
        unpacked, configured, line, complaint):
    daemon = configured(unpacked(board_text(BOARD)), line, extra="LoadPlugin load")
    assert daemon.start(command=[COLLECTD, "-T"]).process.wait() == 1
    assert daemon.logged(f"[error] gpu plugin: {complaint}")

    seen = len(daemon.other_values)
    daemon.start()
    eventually(lambda: len(daemon.other_values) >= seen + 2, "the load plugin is silent")
    assert daemon.process.poll() is None
    assert not daemon.reports


def test_a_wrong_option_reaches_a_log_that_is_loaded_later(configured):
    daemon = configured()
    daemon.config.write_text(
        f'PluginDir "{BUILD}"\nLoadPlugin gpu\n<Plugin gpu>\nColour true\n</Plugin>\n'
        'PluginDir "/usr/lib/collectd"\n' + daemon.config.read_text())
    assert daemon.start(command=[COLLECTD, "-T"]).process.wait() == 1
    assert daemon.logged('[error] gpu plugin: Colour "true": no such option')


def test_right_options_pass_the_check(unpacked, configured):
    options = ('timeout "0.5"\r\n\r\nSKIP "Fan" power\r\n</Plugin>\n'
               '<Plugin "GPU">\nDevice "amd0"\r\nIgnoreSelected false')
    daemon = configured(f"{unpacked(board_text(BOARD))}/", options)
    assert daemon.start(command=[COLLECTD, "-T"]).process.wait() == 0
    assert not daemon.warnings
