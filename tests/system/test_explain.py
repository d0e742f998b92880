"""`explain` names where it looked, and offers only a cure that can work on that machine."""
import json
import subprocess

import pytest

from boards import BOARDS, board_text, command_on_board
from daemon import BUILD

HEADING = "collectd-gpu board 1\norigin written by a test\n"
CARD_WITHOUT_BRIDGE = HEADING + """
    device pci nvidia /sys/devices/pci0000:00/0000:01:00.0
    file power/runtime_status active
"""
PI_ON_A_MAINLINE_KERNEL = HEADING + """
    device platform v3d /sys/devices/platform/fec00000.gpu
    file /sys/class/hwmon/hwmon1/name rpi_volt
    file /sys/class/hwmon/hwmon1/in0_lcrit_alarm 0
    device platform raspberrypi-firmware /sys/devices/platform/soc/soc:firmware
"""
SLEEPING_RADEON = HEADING + """
    device pci radeon /sys/devices/pci0000:00/0000:03:00.0
    file device 0x6660
    file power/runtime_status suspended
    file hwmon/hwmon1/temp1_input 80000
"""
BARE_MALI = HEADING + """
    device platform panfrost /sys/devices/platform/ff9a0000.gpu
    file power/runtime_status active
    dir /sys/kernel/debug/clk
"""
HAILO = HEADING + """
    device pci hailo /sys/devices/pci0000:00/0000:01:00.0
    file class 0x0b4000
    file vendor 0x1e60
"""


def explained(board, identifier):
    instance, _, name = identifier.partition("/")
    return json.loads(command_on_board(board, "explain", "--json").stdout)[instance]["values"][name]


@pytest.mark.parametrize("board, identifier, field, text", [
    (CARD_WITHOUT_BRIDGE, "nvidia0/percent-busy", "reason", "the bridge is not installed"),
    (CARD_WITHOUT_BRIDGE, "nvidia0/percent-busy", "cure", "make left-out"),
    (CARD_WITHOUT_BRIDGE, "nvidia0/memory-used", "origin", "/bridges/nvml"),
    (PI_ON_A_MAINLINE_KERNEL, "videocore0/percent-throttled", "reason", "Pi's own kernel"),
    (PI_ON_A_MAINLINE_KERNEL + "file get_throttled 0", "videocore0/percent-throttled", "cure",
     "pi_firmware"),
    (SLEEPING_RADEON, "amd0/temperature-core", "missing", "asleep"),
    (SLEEPING_RADEON, "amd0/temperature-junction", "missing", "absent"),
    (BARE_MALI, "mali0/frequency-core", "reason", "option Clock"),
    (BARE_MALI, "mali0/temperature-core", "reason", "option ThermalZone"),
    (board_text("a64-lima"), "mali0/percent-throttled", "origin", "/sys/class/thermal"),
    (HAILO, "host/count-gpus", "reason", "0000:01:00.0 (driver hailo)"),
], ids=lambda text: "board" if "\n" in text else text)
def test_explain_says(board, identifier, field, text):
    assert text in explained(board, identifier)[field]


def explained_names(*arguments, board="orin-nx-r36"):
    report = json.loads(command_on_board(board_text(board), "explain", "--json", *arguments).stdout)
    return {f"{instance}/{name}": value
            for instance, gpu in report.items() for name, value in gpu["values"].items()}


@pytest.mark.parametrize("names, identifiers", [
    (["percent-busy"], ["tegra0/percent-busy"]),
    (["Busy", "gpus"], ["tegra0/percent-busy", "host/count-gpus"]),
    (["awake"], ["tegra0/gauge-awake", "tegra0/percent-awake"]),
    (["edge7/gpu-tegra0/temperature-core"], ["tegra0/temperature-core"]),
    (["temperature-zone_soc[01]*"], [f"tegra0/temperature-zone_soc{n}_thermal" for n in (0, 1)]),
    (["percent-shader_active"], ["tegra0/percent-shader_active"]),
    (["used"], ["tegra0/percent-shader_active", "tegra0/percent-shader_active_estimate"]),
    (["tegra0/clock"], [f"tegra0/frequency-core{end}" for end in ("", "_max", "_limit")]),
    (["outages"], ["tegra0/count-outages_total"]),
    (["mem", "memory-used"], ["tegra0/percent-memory_full", "tegra0/memory-used"]),
])
def test_explain_takes_names_as_people_have_them(names, identifiers):
    assert sorted(explained_names(*names)) == sorted(identifiers)


def test_explain_takes_a_group_an_instance_and_a_label_that_is_not_known_yet(catalogue):
    fan = {f"tegra0/{m['type']}-{m['name']}" for m in catalogue["metrics"] if m["group"] == "fan"}
    assert set(explained_names("fan")) == fan & set(explained_names()) != set()
    assert list(explained_names("amd7/busy", board="amd-mi300x-8")) == ["amd7/percent-busy"]
    assert explained_names("amd7", board="amd-mi300x-8").keys() == {
        name for name in explained_names(board="amd-mi300x-8") if name.startswith("amd7/")}
    [value] = explained_names("memory-process_game").values()
    assert value["cure"] == 'Collect "processes"'


def test_one_name_gets_its_number_its_origin_and_its_meaning(catalogue):
    result = command_on_board(board_text("amd-navi23"), "explain", "percent-busy")
    [meaning] = [m["meaning"] for m in catalogue["metrics"] if m["name"] == "busy"]
    assert [line.strip() for line in result.stdout.splitlines()[1:]] == [
        "percent-busy  42 %", "from /sys/bus/pci/drivers/amdgpu/0000:03:00.0/gpu_busy_percent",
        f"meaning: {meaning}"]
    assert result.stderr == ""


def test_a_name_of_another_family_is_a_failure():
    result = subprocess.run([BUILD / "collectd-gpu", "explain", "percent-shader_pixel", "--board",
                             BOARDS / "amd-navi23.board"], text=True, capture_output=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert "percent-shader_pixel: no GPU here has such a value" in result.stderr


def test_missing_lists_exactly_what_is_missing():
    missing = {name: value for name, value in explained_names().items() if "missing" in value}
    assert explained_names("--missing") == missing != {}
    assert explained_names("--missing", "busy") == {}


def test_an_amd_npu_is_listed_as_unread_only_without_its_gpu():
    alone = HAILO.replace("hailo", "amdxdna")
    assert "(driver amdxdna)" in command_on_board(alone, "explain", "--missing").stdout
    beside = alone + "device pci amdgpu /sys/devices/pci0000:00/0000:c4:00.0\n"
    assert "(driver amdxdna)" not in command_on_board(beside, "explain", "--missing").stdout


def test_missing_names_a_device_that_is_not_read_at_all():
    assert "0000:01:00.0 (driver hailo)" in command_on_board(HAILO, "explain", "--missing").stdout


def test_etnavivs_units_name_the_skipped_group_that_they_depend_on():
    values = explained_names("--skip", "load", "--skip", "engines", "blocks",
                             board="imx8mp-etnaviv")
    assert [value["cure"] for value in values.values()] == ['Collect "engines"'] * 2
