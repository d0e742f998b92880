"""conf/thresholds.conf and the plugin's own notifications, in a real collectd."""
import re
import socket
from itertools import dropwhile

import pytest

from boards import board_text
from daemon import eventually
from fleets import replace
from receivers import free_port, shipped

CARD = "sys/devices/pci0000:00/0000:03:00.0"
SENSORS = f"{CARD}/hwmon/hwmon2"
ECC = f"{CARD}/ras/umc_err_count"
COOLING = "sys/class/thermal/cooling_device0/cur_state"
ZONE = "sys/class/thermal/thermal_zone"
ALARM = "sys/class/hwmon/hwmon1/oc2_irq_cnt"
PVR_STATUS = "sys/kernel/debug/pvr/status"
VRAM = 8573157376
THRESHOLDS = shipped("thresholds.conf")
# On a busy machine a value can be late, and collectd would then forget its state.
PATIENT = THRESHOLDS + "Timeout 1000"
BOARDS = {"amd0": board_text("amd-navi23") + f"file /{ECC} ue: 0\n| ce: 0\n",
          "tegra0": board_text("xavier-nx-r35"),
          "powervr0": board_text("am62-ddk23.3"),
          "videocore0": board_text("raspberry-pi-4-undervoltage"),
          "vivante0": board_text("stm32mp157-no-debugfs") + f"""
file /{ZONE}1/type imx_thermal_zone
file /{ZONE}1/temp 40000"""}


def meminfo(percent):
    return (f"MemTotal: 1000000 kB\nMemFree: {1000000 - 10000 * percent} kB\n"
            f"MemAvailable: {1000000 - 10000 * percent} kB\nBuffers: 0 kB\nCached: 0 kB")


def degrees(warning, failure):
    """At the limit, over it, within the hysteresis, over the next, and well under."""
    return [(1000 * warning, None), (1000 * (warning + 1), "WARNING"), (1000 * (warning - 2), None),
            (1000 * (failure + 1), "FAILURE"), (1000 * (warning - 4), "OKAY")]


def fullness(content):
    return [(content(89), None), (content(91), "WARNING"), (content(89), None),
            (content(98), "FAILURE"), (content(87), "OKAY")]


# A value, the file that it comes from, and contents in turn with the notification of each.
STORIES = {
    "amd0/temperature-core": (f"{SENSORS}/temp1_input", degrees(85, 95)),
    "amd0/temperature-junction": (f"{SENSORS}/temp2_input", degrees(100, 110)),
    "amd0/temperature-memory": (f"{SENSORS}/temp3_input", degrees(95, 105)),
    "vivante0/temperature-zone_cpu_thermal": (f"{ZONE}0/temp", degrees(85, 95)),
    "vivante0/temperature-zone_imx_thermal_zone": (f"{ZONE}1/temp", degrees(85, 95)),
    "amd0/percent-memory_full": (f"{CARD}/mem_info_vram_used", fullness(lambda p: VRAM * p // 100)),
    "tegra0/percent-memory_full": ("proc/meminfo", fullness(meminfo)),
    "amd0/count-ecc_uncorrectable_total": (
        ECC, [("ue: 0\nce: 7", None), ("ue: 1\nce: 7", "FAILURE"), ("ue: 2\nce: 7", None)]),
}


class Watched:
    def __init__(self, collectd, root, conf):
        self.root = root
        self.daemon = collectd(root, "SampleInterval 10", interval=0.2, extra=conf)
        self.daemon.wait_reports(2)

    def settle(self, name):
        """Waits for two reports of the value: the first may have been read before now."""
        for _ in range(2):
            self.daemon.wait_for(lambda report: name in report)

    def notifications(self, name):
        """The severity and the message of each that is about the value."""
        found = re.findall(
            r"Notification: severity = (\w+), host = test, plugin = gpu, plugin_instance = (\w+), "
            r"type = (\w+), type_instance = (\w+), message = (.*)", self.daemon.log)
        return [(severity, message) for severity, gpu, type_, instance, message in found
                if f"{gpu}/{type_}-{instance}" == name]

    def severities(self, name):
        """Of the thresholds alone, without the OKAY with which collectd 5.12 greets every value."""
        told = (severity for severity, message in self.notifications(name)
                if message.startswith("Host test, "))
        return list(dropwhile(lambda severity: severity == "OKAY", told))


@pytest.fixture
def watched(collectd, unpacked):
    return lambda gpu, conf=PATIENT: Watched(collectd, unpacked(BOARDS[gpu]), conf)


@pytest.mark.parametrize("name", STORIES)
def test_a_limit_is_announced_once_when_crossed_and_once_when_left(watched, name):
    device = watched(name.partition("/")[0])
    path, story = STORIES[name]
    expected = []
    for content, severity in story:
        replace(device.root / path, content)
        device.settle(name)
        expected += [severity] if severity else []
        assert device.severities(name) == expected, content


def test_throttling_is_announced_at_its_sixth_report(watched):
    name = "tegra0/percent-throttled"
    device = watched("tegra0")
    replace(device.root / COOLING, 3)
    eventually(lambda: device.severities(name) == ["WARNING"], lambda: device.daemon.log)
    before = (device.daemon.dir / "log").read_text().partition("severity = WARNING")[0]
    assert len(re.findall(r'"values":\[100\].*"type_instance":"throttled"', before)) == 6
    replace(device.root / COOLING, 0)
    device.settle(name)
    assert device.severities(name) == ["WARNING", "OKAY"]


def test_an_over_current_is_announced_and_ends_by_itself(watched):
    name = "tegra0/gauge-throttled_overcurrent"
    device = watched("tegra0")
    device.settle(name)
    assert device.severities(name) == []  # The alarms from before collectd's start are old news.
    replace(device.root / ALARM, 1)
    eventually(lambda: device.severities(name) == ["WARNING", "OKAY"], lambda: device.daemon.log)


def test_an_under_voltage_is_announced(watched):
    device = watched("videocore0")
    eventually(lambda: device.severities("videocore0/gauge-throttled_undervoltage") == ["WARNING"],
               lambda: device.daemon.log)


def test_only_the_first_reset_is_announced_by_the_threshold(watched):
    name = "powervr0/count-resets_total"
    device = watched("powervr0")
    status = (device.root / PVR_STATUS).read_text()
    for resets, expected in (0, []), (1, ["WARNING"]), (2, ["WARNING"]):
        replace(device.root / PVR_STATUS,
                status.replace("HWR Event Count: 1", f"HWR Event Count: {1 + resets}"))
        device.daemon.wait_for(lambda report: report.get(name) == resets)
        device.settle(name)
        assert device.severities(name) == expected


def test_a_device_without_a_gpu_is_announced_until_its_driver_loads(collectd, unpacked):
    root = unpacked(BOARDS["amd0"])
    (root / "sys").rename(root / "away")
    device = Watched(collectd, root, PATIENT)
    assert device.severities("host/count-main_devices") == ["FAILURE"]
    (root / "away").rename(root / "sys")
    eventually(lambda: device.severities("host/count-main_devices") == ["FAILURE", "OKAY"],
               lambda: device.daemon.log)


def test_a_device_with_only_an_npu_raises_nothing(collectd, unpacked):
    device = Watched(collectd, unpacked(board_text("rv1106-rknpu")), PATIENT)
    device.daemon.wait_for(lambda report: report.get("rknpu0/percent-busy"))
    device.settle("host/count-main_devices")
    assert device.daemon.logged("= WARNING") + device.daemon.logged("= FAILURE") == []


def test_an_idle_apu_whose_vram_is_full_raises_nothing(collectd, unpacked):
    device = Watched(collectd, unpacked(board_text("amd-granite-ridge-idle")), PATIENT)
    device.daemon.wait_for(lambda report: report.get("amd0/percent-memory_used", 0) > 90)
    device.settle("amd0/percent-memory_full")
    assert device.daemon.logged("= WARNING") + device.daemon.logged("= FAILURE") == []


def test_a_sleeping_gpu_raises_nothing(watched):
    device = watched("amd0", THRESHOLDS)
    replace(device.root / f"{CARD}/power/runtime_status", "suspended")
    for _ in range(5):  # collectd misses a value after two intervals
        device.daemon.wait_for(lambda report: "amd0/temperature-core" not in report)
    assert [line for line in device.daemon.logged("= FAILURE") if "= up," not in line] == []


def lose_and_regain(device):
    """Gives the notifications about gauge-up."""
    card = device.root / CARD
    card.rename(device.root / "away")
    device.daemon.wait_for(lambda report: report["amd0/gauge-up"] == 0)
    (device.root / "away").rename(card)
    device.daemon.wait_for(lambda report: report["amd0/gauge-up"] == 1)
    return device.notifications("amd0/gauge-up")


def test_the_plugin_announces_down_and_back_with_no_threshold(watched):
    *_, down, back = lose_and_regain(watched("amd0", conf=""))
    assert (down[0], down[1][:6]) == ("FAILURE", "down: ")
    assert back == ("OKAY", "up again")


def test_the_threshold_announces_down_and_back(watched):
    told = [severity for severity, message in lose_and_regain(watched("amd0"))
            if "type gauge (instance up)" in message]
    assert told[-2:] == ["FAILURE", "OKAY"]


def test_only_the_first_outage_is_announced_by_the_threshold(watched):
    name = "amd0/count-outages_total"
    device = watched("amd0")
    for _ in range(2):
        lose_and_regain(device)
        device.settle(name)
        assert device.severities(name) == ["WARNING"]


def test_a_receiving_collectd_announces_a_silent_device(collectd, unpacked, scratch):
    address = f'"127.0.0.1" "{free_port(socket.SOCK_DGRAM)}"'
    network = "LoadPlugin network\n<Plugin network>\n{}\n</Plugin>"
    receiver = collectd(scratch(), extra=THRESHOLDS + network.format(f"Listen {address}"))
    device = collectd(unpacked(BOARDS["amd0"]),
                      extra='Hostname "edge7"\n' + network.format(f"Server {address}"))
    receiver.wait_for(lambda report: "amd0/gauge-up" in report)
    device.stop()
    eventually(lambda: receiver.logged("edge7/gpu-amd0/gauge-up has not been updated"),
               lambda: receiver.log)
