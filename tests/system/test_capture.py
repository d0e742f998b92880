"""Captures, which root writes and users send to strangers."""
import os
import re
import resource
import signal
import subprocess
import time

import pytest

from boards import board_text, command_on_board, readings, shown_on_board
from daemon import BUILD, eventually

COMMAND = BUILD / "collectd-gpu"
CARD = "/sys/devices/pci0000:00/0000:03:00.0"
MAC = "a4:c1:38:5e:7f:09"


@pytest.fixture
def captured(tmp_path):
    """Gives the capture of a board's text, and the command's messages."""
    def capture(text, *flags):
        messages = command_on_board(text, "capture", tmp_path / "capture", *flags).stderr
        return (tmp_path / "capture").read_text(), messages
    return capture


def capture_into(path, **keywords):
    return subprocess.run([COMMAND, "capture", path, "--board", "/dev/stdin"], text=True,
                          input=board_text("amd-navi23"), capture_output=True, **keywords)


def sensor(kind, name, directory, text):
    return (f"file {directory}/{name}/{'name' if kind == 'hwmon' else 'type'} {text}\n"
            f"file {directory}/{name}/temp 30000\n"
            f"link /sys/class/{kind}/{name} {directory}/{name}\n")


@pytest.mark.parametrize("name, kind, device", [
    ("orin-nx-r36", "hwmon", "hwmon19"), ("rk3399-panfrost", "thermal", "thermal_zone19")])
def test_a_device_that_was_not_used_is_left_out(captured, name, kind, device):
    mouse = f"/sys/devices/bluetooth/hci0/power_supply/hid-{MAC}-battery"
    text = board_text(name).replace(
        "\ndevice ", f"\n{sensor(kind, device, mouse, 'anns_mouse')}device ", 1)
    capture, _ = captured(text + f"frame 999\nremove /sys/class/{kind}/{device}\n")
    assert re.findall(f"bluetooth|anns|{device}|{MAC}", capture) == []
    assert f"/sys/class/{kind}/" in capture
    assert shown_on_board(capture)


def test_a_sensor_that_was_left_unread_on_purpose_is_kept(captured):
    capture, _ = captured(board_text("orin-fan-stopped"))
    assert "withheld: the fan is off" in command_on_board(capture, "explain").stdout


def test_a_device_that_was_used_loses_its_address(captured):
    other = MAC.replace("09", "0a")
    text = board_text("orin-nx-r36") + "".join(
        sensor("thermal", f"thermal_zone2{i}", f"/sys/devices/hid-{mac}", f"hid-{mac}"[:19 + 9 * i])
        for i, mac in enumerate([MAC, other]))
    capture, _ = captured(text)
    assert "a4:c1" not in capture and "5e:7f" not in capture
    assert len(set(re.findall(r"/hid-[0-9:]{17}/", capture))) == 2
    assert sorted(shown_on_board(capture).values()) == sorted(shown_on_board(text).values())


def test_text_without_a_rule_is_hidden_and_named(captured):
    capture, messages = captured(board_text("amd-navi23") + f"file {CARD}/gpu_busy_percent ann 7")
    assert "ann" not in capture
    assert f"file {CARD}/gpu_busy_percent hidden\n" in capture
    assert re.search(r"/gpu_busy_percent: hidden, because", messages)


def test_paths_outside_sysfs_do_not_name_the_user(captured):
    text = board_text("orin-nx-r36") + (
        "remove /etc/nvpmodel.conf\nlink /etc/nvpmodel.conf /home/ann/modes\n"
        "file /home/ann/modes < POWER_MODEL ID=0 NAME=MAXN >\n"
        'file /var/lib/nvpmodel/status "pmode:0000"\n')
    capture, _ = captured(text, "--option", "BridgeDir=/home/ann/bridges")
    assert "/ann" not in capture and "NAME=MAXN" in capture


def test_the_serial_numbers_of_a_gpu_and_its_hive_are_hidden(captured):
    text = re.sub(r"^\| (hive|unique)_id .*\n", "", board_text("amd-processes"), flags=re.M)
    capture, _ = captured(re.sub(
        r"^\| location_id", "| hive_id 7771\n| unique_id 7772\n| location_id", text, flags=re.M))
    assert "| hive_id 0\n| unique_id 0\n" in capture


@pytest.mark.parametrize("errno", ["524", "EPERM", "117"])
def test_any_errno_is_kept(captured, errno):
    statement = f"error {CARD}/gpu_busy_percent {errno}\n"
    assert statement in captured(board_text("amd-navi23") + statement)[0]


def test_a_machine_with_100000_open_files_keeps_its_load(captured):
    others = "".join(f"in /proc/{pid}/fd\n" + "".join(f"link {fd} /log\n" for fd in range(50))
                     for pid in range(10000, 12000))
    text = board_text("rk3399-panfrost").replace("\ndevice ", f"\n{others}device ", 1)
    capture, _ = captured(text)
    assert shown_on_board(capture)["mali0/percent-busy"] == shown_on_board(
        board_text("rk3399-panfrost"))["mali0/percent-busy"]
    assert not re.search(r"^block |/proc/1\d{4}/fd/", capture, re.M)


def test_a_reader_that_is_late_but_not_stuck_is_no_hang(served, tmp_path):
    """Its reads take longer than the timeout together, but each is well within it."""
    board = served(board_text("amd-navi23"))
    board.on_open = lambda path: CARD in path and time.sleep(0.1) or None
    subprocess.run([COMMAND, "capture", tmp_path / "capture", "--root", board.root, "--frames", "2",
                    "--interval", "1.5"], check=True, capture_output=True)
    capture = (tmp_path / "capture").read_text()
    assert "\nblock " not in capture
    assert readings(shown_on_board(capture)) == readings(shown_on_board(board_text("amd-navi23")))


@pytest.mark.parametrize("path", ["link", "own", "directory/precious"])
def test_a_strangers_link_is_not_followed(tmp_path, path, give_away):
    (tmp_path / "precious").write_text("precious")
    (tmp_path / "link").symlink_to("precious")
    (tmp_path / "own").symlink_to("link")
    (tmp_path / "directory").symlink_to(tmp_path)
    give_away(tmp_path / "link", tmp_path / "directory")
    result = capture_into(tmp_path / path)
    assert result.returncode == 1
    assert re.search(f"{tmp_path}/(link|directory) is another user's symbolic link", result.stderr)
    assert (tmp_path / "precious").read_text() == "precious"


def test_the_users_own_link_is_followed_and_a_private_file_stays_private(tmp_path, give_away):
    (tmp_path / "old").touch(0o600)
    (tmp_path / "link").symlink_to("old")
    give_away(tmp_path / "link", tmp_path / "old")
    owner = (tmp_path / "old").stat().st_uid
    assert capture_into("link", cwd=tmp_path, env={"SUDO_UID": str(owner)}).returncode == 0
    assert (tmp_path / "old").read_text().startswith("collectd-gpu board 1\n")
    assert ((tmp_path / "old").stat().st_mode & 0o777, (tmp_path / "old").stat().st_uid) == (
        0o600, owner)
    assert sorted(os.listdir(tmp_path)) == ["link", "old"]


def test_a_capture_may_go_to_a_pipe(tmp_path):
    (tmp_path / "out").symlink_to("/proc/self/fd/1")
    assert "collectd-gpu board 1\n" in capture_into(tmp_path / "out").stdout


def test_an_interrupted_capture_keeps_the_old_file(unpacked, tmp_path):
    (tmp_path / "old").write_text("old")
    with subprocess.Popen(
            [COMMAND, "capture", tmp_path / "old", "--root", unpacked(board_text("amd-navi23")),
             "--frames", "100"],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as command:
        eventually(lambda: len(os.listdir(f"/proc/{command.pid}/task")) > 1, "it has not begun")
        command.send_signal(signal.SIGINT)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "old").write_text("old")
    result = capture_into(tmp_path / "old", preexec_fn=limit_file_size)
    assert result.returncode == 1 and "old: File too large" in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}
