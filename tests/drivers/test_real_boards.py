"""Boards that were written from a driver's source may hold only what the real driver gives."""
import re

import pytest

from board_forms import forms_of_board, invented
from boards import BOARDS, board_text, unpack
from guest import POWER_DIRS


def boards_of(driver):
    return sorted(path.stem for path in BOARDS.glob("*.board")
                  if f"\ndevice platform {driver} " in path.read_text())


def asleep_and_held_awake(guest):
    guest.sleep(1)
    yield "asleep"
    guest.run(f"for power in {POWER_DIRS}; do echo on >$power/control; done")
    yield "held awake"
    guest.run(f"for power in {POWER_DIRS}; do echo auto >$power/control; done")


def etnaviv_states(guest, load):
    yield from asleep_and_held_awake(guest)
    jobs = load("etnaviv", busy=400, period=410, mib=8), load("etnaviv", mib=1)
    guest.sleep(0.1)
    yield "at work"
    for client in jobs:
        client.stop()
    guest.run("poke 0 4=0")
    yield "with every unit busy"
    guest.run("poke 0 4=0x7fffffff; sleep 1")


def v3d_states(guest, load):
    load("v3d", busy=100, period=200, mib=16)
    guest.sleep(1)
    yield "at work"


@pytest.mark.machines("imx8mp-etnaviv")
@pytest.mark.parametrize("board", boards_of("etnaviv-gpu"))
def test_etnaviv(board, guest, load, tmp_path):
    forms = forms_of_board(unpack(tmp_path, board_text(board)), ["etnaviv-gpu", "etnaviv"])
    # This line needs a register to change while the driver looks at it.
    assert invented(forms, guest, etnaviv_states(guest, load)) <= {
        "/sys/kernel/debug/dri/*/gpu: \tDMA is running"}


@pytest.mark.machines("pi4-v3d")
@pytest.mark.parametrize("board", boards_of("v3d"))
def test_v3d(board, guest, load, tmp_path):
    forms = forms_of_board(unpack(tmp_path, board_text(board)), ["v3d"])
    assert not invented(forms, guest, v3d_states(guest, load))


def msm_states(guest, load):
    load("msm", mib=4)
    yield from asleep_and_held_awake(guest)


@pytest.mark.machines("imx53-msm")
@pytest.mark.parametrize("board", boards_of("adreno"))
def test_msm(board, guest, load, tmp_path):
    forms = forms_of_board(unpack(tmp_path, board_text(board)), ["adreno"])
    # An Adreno 200 has no devfreq, and so no cooling device.
    forms = {(path, line) for path, line in forms if not re.search("devfreq|cooling", path)}
    assert not invented(forms, guest, msm_states(guest, load))


def mali_states(guest, load, driver):
    profiling = "/sys/bus/platform/drivers/panfrost/38000004.gpu/profiling"
    yield from asleep_and_held_awake(guest)
    guest.succeeds(f"echo 1 >{profiling}")
    load(driver, busy=400, period=410, mib=8)
    load(driver, mib=0.5)
    guest.sleep(1)
    yield "at work"
    guest.succeeds(f"echo 0 >{profiling}")


@pytest.mark.machines("rk3568-panfrost")
@pytest.mark.parametrize("board", boards_of("panfrost"))
def test_panfrost(board, guest, load, tmp_path):
    forms = forms_of_board(unpack(tmp_path, board_text(board)), ["panfrost"])
    assert not invented(forms, guest, mali_states(guest, load, "panfrost"))


@pytest.mark.machines("a64-lima")
@pytest.mark.parametrize("board", boards_of("lima"))
def test_lima(board, guest, load, tmp_path):
    forms = forms_of_board(unpack(tmp_path, board_text(board)), ["lima"])
    assert not invented(forms, guest, mali_states(guest, load, "lima"))


@pytest.mark.machines("pi4-v3d")
def test_an_invented_path_or_line_is_noticed(guest, load, tmp_path):
    text = board_text("raspberry-pi-5").replace("| tfu\t", "| tfu ").replace(
        "dir drm/card0", "file gpu_load 40")
    forms = forms_of_board(unpack(tmp_path, text), ["v3d"])
    assert invented(forms, guest, v3d_states(guest, load)) == {
        f"/sys/bus/platform/drivers/v3d/*/{what}"
        for what in ("gpu_load", "gpu_load: N", "gpu_stats: tfu N\tN\tN")}
