"""`explain` names where it looked, and offers only a cure that can work on that machine."""
import json

import pytest

from boards import board_text, command_on_board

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
