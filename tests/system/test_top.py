"""What `collectd-gpu top` draws, in a real terminal emulator."""
import re

import pytest

from boards import board_text
from daemon import PROJECT

HEADER = "collectd-gpu board 1\norigin written for this test\n"
ORIN = HEADER + "device platform gk20a /sys/devices/platform/bus@0/17000000.gpu\n"
NVMAP = "/sys/kernel/debug/nvmap/iovmm/clients"
LOAD = r"awake \S+ .*busy \S+ .*used \S+"


@pytest.fixture
def played(top):
    """Plays a board and the frames after it, or two empty ones, and leaves the last on the screen.

    The frames are far apart, so that only the key n plays them and no read is ever late.
    """
    def play(board, *frames, arguments=(), **environment):
        frames = frames or ("", "")
        board += "".join(f"\nframe {1000 * number}\n{statements}"
                         for number, statements in enumerate(frames, 1))
        terminal = top(board, "--interval", 1000, "--option", "Timeout=30", *arguments,
                       **environment)
        terminal.wait_for("replay 1/")
        terminal.press(*"n" * len(frames))
        terminal.wait_for(rf"ended {len(frames) + 1}/{len(frames) + 1}")
        return terminal

    return play


def busy_chart(screen, columns):
    """The last columns of the chart under "busy", each from the bottom up."""
    rows = screen.splitlines()
    caption = next(number for number, row in enumerate(rows) if re.search(LOAD, row))
    axis = next(number for number, row in enumerate(rows) if " now" in row)
    end = rows[axis].index("now", rows[caption].index("busy")) + len("now")
    return ["".join(row.ljust(end)[column] for row in rows[axis - 1:caption:-1])
            for column in range(end - columns, end)]


def wait_for_pids(terminal, *order):
    terminal.wait_for(r".*\n".join(f"^ +{pid}  " for pid in order))


def test_80_by_24_holds_all_the_figures_of_an_orin(played):
    screen = played(board_text("orin-nx-video-r36")).wait_for(
        r"awake 100%.* busy 84%.* used \?", "--collect pm_sampling",
        r"clock +■{9}·{5} 714 of 1173 MHz",                 # 714 / 1173 of 14 cells
        r"memory .* GPU 2\.3 GiB +system 6\.8 of 7\.4 GiB",  # 2411520; 7149568 of 7802880 KiB
        r"temp +63\.5 °C +fan 3720 rpm",
        r"power +shared 8\.9 W",                            # 4984 mV x 1785 mA
        "throttled no",
        r"engines +nvdec 40% +vic 31% +nvenc 1% +ape on +4 idle +1 unknown",
        r"4242 +tegra0 +python3 +2\.3 GiB +\?")
    assert "nvjpg" not in screen


def test_a_xavier_is_offered_the_warp_masks_and_shows_their_estimates(played):
    xavier = board_text("xavier-warp-masks")
    played(xavier.replace('option Collect "warp_masks"', "")).wait_for("--collect warp_masks")
    played(xavier).wait_for(r"busy 99%.* used .?17%", r"occupancy.* 2%")


def test_throttling_has_its_reason_and_processes_their_load(played):
    played(board_text("rk3399-panfrost")).wait_for(
        r"mali0 +throttled", r"throttled 30% +by thermal",  # 250 + 50 ms of each second
        r"400 of 600 MHz +capped from 800 MHz",
        r"812 +mali0 +web_content +36 MiB +30%", r"640 +mali0 +weston +24 MiB +10%")


def test_an_npu_has_its_cores_and_no_shaders(played):
    terminal = played(board_text("rv1106-rknpu"))
    screen = terminal.wait_for("rknpu0 +NPU", "busy 37%", "engines +core0 37%")
    terminal.press("w")
    assert "used" not in screen + terminal.wait_for("no devfreq")


def test_an_npus_memory_is_not_called_the_gpus(played):
    played(board_text("intel-meteor-lake-ivpu")).wait_for(r"memory .* NPU 6[56](\.5)? MiB")


def test_an_npu_that_is_an_engine_has_its_own_row(played):
    played(board_text("amd-strix-npu")).wait_for(
        r"^ npu +■{13}· 92% +columns 45% +1800 MHz +1\.0 W")


def test_vivantes_units_are_shown(played):
    played(board_text("imx8mp-etnaviv")).wait_for(
        r"^ npu .* 0% .*neural 0% +tensor 0% +shaders 0%", r"^ shaders +block_shaders 100%")


def test_unknown_throttling_is_not_drawn_as_no(played):
    played(ORIN + "file load 500").wait_for("busy 50%", r"^ throttled \?", r"^ temp +\?")


@pytest.mark.parametrize("environment, full, least", [
    ({}, "█", "▁"), ({"TERM": "vt100", "LANG": "C"}, "#", ".")], ids=["utf8", "serial"])
def test_the_history_tells_zero_from_little_and_from_unknown(
        played, environment, full, least):
    terminal = played(ORIN + "file load 1000", "file load 0", "error load EIO", "file load 1",
                      "file load 500", **environment)
    columns = busy_chart(terminal.wait_for("busy 50%", "q quit"), 6)
    height = len(columns[0])
    assert [column.rstrip() for column in columns[:5]] == ["", full * height, "_", "?", least]
    assert columns[5].count(full) == height // 2


def test_a_key_says_why_a_figure_is_unknown(played):
    terminal = played(ORIN + "error load EACCES")
    terminal.wait_for(r"busy \?", "permission denied")
    terminal.press("w")
    terminal.wait_for(r"^ busy\n +permission denied:\s+\S+/17000000.gpu/load;"
                      r"\s+cure:\s+run\s+as\s+root")
    terminal.press("Escape")
    terminal.wait_for(LOAD)


def test_the_key_also_covers_what_no_reader_gives(played):
    terminal = played(board_text("orin-nx-video-r36"))
    terminal.wait_for(r"python3 +2\.3 GiB +\?")
    terminal.press("w")
    screen = terminal.wait_for(r"^ busy, by process\n +the plugin has no way to read it")
    assert not re.search("^ (memory, by process|throttled|engines)$", screen, re.MULTILINE)

    terminal = played(board_text("powervr-two-gpus"))
    terminal.wait_for(r"throttled \?", r"engines +\?")
    terminal.press("w")
    terminal.wait_for(r"^ throttled\n +\w", r"^ engines\n +switched off; try --collect")


def test_a_load_that_the_driver_gets_wrong_is_marked(played):
    played(board_text("panfrost-queued-jobs")).wait_for(r"busy ~\d+% +unreliable")


def test_a_serial_console_gets_only_ascii_and_no_colour(played):
    def drawn(**environment):
        terminal = played(board_text("rk3399-panfrost"), **environment)
        terminal.wait_for(r"weston +24 MiB +10%", r"temp +71\.2 °?C")
        screen = terminal.screen("-e")
        return screen.isascii(), bool(re.search(r"[\[;]3[0-7]m", screen))

    assert drawn(TERM="vt100", LANG="C") == (True, False)
    assert drawn(TERM="vt220") == (True, False)
    assert drawn(NO_COLOR="1") == (False, False)
    assert drawn() == (False, True)


def test_processes_sort_by_each_column_and_scroll(played):
    clients = "".join(f"| user {f'job{pid * 7 % 40:02}':>32} {pid:8} {(200 - pid) << 10:10}K\n"
                      for pid in range(100, 140))
    terminal = played(f"{ORIN}file {NVMAP} CLIENT PROCESS PID SIZE\n{clients}| total 3297280K")
    by_name = sorted(range(100, 140), key=lambda pid: (pid * 7) % 40)

    terminal.wait_for(r"100 +tegra0 +job20 +100 MiB", r"1-\d of 40")
    terminal.press("p", "s", "r")
    terminal.wait_for(r"MEMORY \^")
    wait_for_pids(terminal, 139, 138, 137)
    terminal.press("s")
    wait_for_pids(terminal, *by_name[:10])
    terminal.press("s", "End")
    terminal.wait_for(r"PID \^.* 20-40 of 40")
    wait_for_pids(terminal, *range(119, 140))


def test_text_from_outside_stays_text(played):
    attack = "\x1b]2;owned\x07\x1b[2J\u009b31m%n%s"
    terminal = played(board_text("rk3399-panfrost")
                      .replace("name Rockchip", f"name {attack}Rockchip")
                      .replace("comm weston", r'comm "\x1b]2;owned\x07%n\n"')
                      .replace("comm Web Content", r'comm "\xe2\x80\xae7 \x9b2J\n"'),
                      arguments=["--trust-board"])
    terminal.wait_for(r"^ \?\]2;owned\?\?\[2J\?\?31m%n%sRockchip",
                      r"640 +mali0 +\w*2_owned\w*n +24 MiB", r"812 +mali0 +\w*7\w*2j +36 MiB")
    assert "owned" not in terminal.ask("pane_title")


def test_eight_gpus_are_a_list_until_the_window_holds_all_their_panels(played):
    terminal = played(board_text("amd-mi300x-8"))
    terminal.wait_for(*(rf"^.amd{n} +100% +9{n}% .* 7{n}\.0 °C" for n in range(8)),
                      "^>amd0", "^ busy 90%", "^ engines", "PID")
    terminal.press("Tab", "Right", "Right", "Left")
    terminal.wait_for("^>amd2", "^ busy 92%")
    terminal.press("Left", "Left", "Left")
    terminal.wait_for("^>amd7", "^ busy 97%")

    terminal.resize(200, 56)
    terminal.wait_for(*(rf"busy 9{n}% .* busy 9{n + 1}% " for n in (0, 2, 4, 6)))
    terminal.resize(40, 5)
    terminal.wait_for("^>amd7 +100% +97%")


def test_every_page_lives_through_tiny_windows(played):
    terminal = played(board_text("orin-nx-video-r36"))
    terminal.wait_for("busy 84%")
    for size in (1, 1), (3, 30), (13, 9), (200, 2), (31, 15):
        terminal.resize(*size)
        for key in "wvplhh":
            terminal.press(key)
    terminal.resize(20, 3)
    terminal.wait_for(r"\A awake 100%.*\n busy 84%.*\n used \?")
    terminal.resize(160, 48)
    terminal.wait_for(r"clock 714 MHz .* temp 63\.5 °C .* power 8\.9 W", "cpu_thermal 65.6 °C")


def test_the_values_page_has_what_the_first_leaves_out(played):
    terminal = played(board_text("orin-nx-video-r36"))
    terminal.wait_for("busy 84%")
    terminal.press("v")
    terminal.wait_for(r"percent-busy +84% +\S+17000000.gpu/load$", r"rows 1 to 20 of \d+")
    terminal.press("End")
    terminal.wait_for(r"count-overcurrent_3_total +1289 ", r"to (\d+) of \1;")


def test_a_machine_without_gpus_says_so(played):
    terminal = played(HEADER + "dir /sys/bus")
    terminal.wait_for("No GPU found")
    terminal.press(*"wvp", "Tab", "h")
    terminal.wait_for("Share of its shader cores")


def test_the_example_plays_by_itself_and_shows_busy_against_used(top):
    terminal = top((PROJECT / "docs/example.board").read_text())
    terminal.wait_for(r"replay (?!1/)\d+/", r"busy (8|9)\d% .* used (1|2)\d% ")


def test_the_heading_names_the_board_and_its_release(played):
    played(ORIN + 'file /sys/firmware/devicetree/base/model "Acme Rover 2\\0"\n'
           "file /etc/nv_tegra_release # R36 (release), REVISION: 4.2, GCID: 1, BOARD: generic\n"
           "name rover7").wait_for(r"\A rover7  l4t 36\.4\.2  acme rover 2 ")
