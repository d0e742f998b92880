"""A small mixed fleet, and its bad night. Every step waits until the databases have seen it.

robot1   an outage between two reports; later its collectd restarts
robot2   is switched off and upgraded; has an outage before its link is back
robot3   an over-current, a container that leaks, and one that loads a model; a new power mode
panel    is throttled by heat, and then switched off for good
kiosk    a reset while its link is lost
server   is switched on after dusk; its GPU leaves the bus for a while
retired  has been switched off since the evening
sign     its GPU has been dead since the evening
gateway  has no GPU; it is the link of robot2 and the kiosk
"""
import math
import os
import socket
import threading
import time

import receivers
from boards import board_text
from daemon import eventually
from databases import HOUR, Span
from fleets import replace

SHORTEST_NIGHT = 15 * HOUR
GPUS = {"robot1": "tegra0", "robot2": "tegra0", "robot3": "tegra0", "panel": "tegra0",
        "kiosk": "powervr0", "server": "amd0", "sign": "powervr0", "retired": "tegra0"}
HOSTS = [*GPUS, "gateway"]
BEHIND_GATEWAY = ["robot2", "kiosk"]

RELEASE = "etc/nv_tegra_release"
OLD_RELEASE = "# R35 (release), REVISION: 4.1, GCID: 33958178, BOARD: t186ref, EABI: aarch64"
NEW_RELEASE = "# R36 (release), REVISION: 4.2, GCID: 38685322, BOARD: generic, EABI: aarch64"
ORIN = "sys/devices/platform/bus@0/17000000.gpu"
ORIN_DRIVER_LINK = "sys/bus/platform/drivers/gk20a/17000000.gpu"
TEMPERATURE = "sys/class/thermal/thermal_zone1/temp"
INPUT_MILLIAMPS = "sys/class/hwmon/hwmon0/curr1_input"  # at 5 V
ALARM = "sys/class/hwmon/hwmon1/oc3_event_cnt"
POWER_MODE = "var/lib/nvpmodel/status"
CLIENTS = "sys/kernel/debug/nvmap/iovmm/clients"
PVR_STATUS = "sys/kernel/debug/pvr/status"
CARD = "sys/devices/pci0000:00/0000:03:00.0"

ALARMS_BEFORE = 5000
LEAK_KIB_PER_SECOND = 1024
CONTAINERS = {4242: "detector", 4307: "planner"}


def meminfo(percent_free):
    free = 100000 * percent_free
    return (f"MemTotal: 10000000 kB\nMemFree: {free} kB\nMemAvailable: {free} kB\n"
            "Buffers: 0 kB\nCached: 0 kB")


def board(name, files, options=""):
    lines = (f"file /{path} {content}".replace("\n", "\n| ") for path, content in files.items())
    return "\n".join([board_text(name), options, *lines, ""])


def container_files():
    files = {}
    for pid, name in CONTAINERS.items():
        container = str(pid) * 16
        files[f"proc/{pid}/comm"] = "python3"
        files[f"proc/{pid}/cgroup"] = f"0::/system.slice/docker-{container}.scope"
        files[f"var/lib/docker/containers/{container}/config.v2.json"] = (
            f'{{"ID":"{container}","Name":"/{name}"}}')
    return files


BOARDS = {
    "robot1": board("orin-nx-r36", {RELEASE: OLD_RELEASE, TEMPERATURE: 55000,
                                    INPUT_MILLIAMPS: 3000}),
    # The evening's current is absurd, so that the total of energy must fall at the restart.
    "robot2": board("orin-nx-r36", {RELEASE: OLD_RELEASE, TEMPERATURE: 51000,
                                    INPUT_MILLIAMPS: 200000}),
    # It is 80 % busy, but at 306 of 1173 MHz.
    "robot3": board("orin-nx-r36", {
        RELEASE: NEW_RELEASE, TEMPERATURE: 66000, INPUT_MILLIAMPS: 4000, ALARM: ALARMS_BEFORE,
        f"{ORIN}/load": 800, f"{ORIN}/devfreq/17000000.gpu/cur_freq": 306000000,
        "sys/firmware/devicetree/base/model": "Robot Mk3", "proc/sys/kernel/osrelease": "5.15.148",
        "proc/meminfo": meminfo(60), **container_files()},
        'option Collect "processes"\noption ProcessesBy "container"'),
    "panel": board("xavier-nx-r35", {RELEASE: OLD_RELEASE, "proc/meminfo": meminfo(55),
                                     "sys/class/thermal/cooling_device0/cur_state": 3}),
    # It is nearly idle, but nothing says how much memory it has.
    "kiosk": board("am62-ddk23.3", {}).replace("GPU Utilisation: 95%", "GPU Utilisation: 10%"),
    "server": board("amd-navi23", {}),
    # It has memory to spare, but no load is known.
    "sign": board("am62-ddk23.3", {"proc/meminfo": meminfo(90)}).replace(
        "Firmware Status: OK", "Firmware Status: DEAD (Asserted)"),
    "retired": board("xavier-nx-r35", {RELEASE: OLD_RELEASE}),
    "gateway": board("amd-navi23", {}, "remove /sys"),
}


class Containers(threading.Thread):
    """Plays the memory of robot3's containers. The detector leaks."""

    def __init__(self, root):
        super().__init__(daemon=True)
        self.path, self.stopped = root / CLIENTS, threading.Event()
        self.detector_started, self.planner_kib = time.monotonic(), 50000

    def run(self):
        while not self.stopped.wait(0.05):
            leaked = round(LEAK_KIB_PER_SECOND * (time.monotonic() - self.detector_started))
            sizes = dict(zip(CONTAINERS, (100000 + leaked, self.planner_kib)))
            replace(self.path, "\n".join([
                "CLIENT PROCESS PID SIZE",
                *(f"{'user':18} {'python3':>18} {pid:8} {kib:10}K" for pid, kib in sizes.items()),
                f"total {sum(sizes.values())}K"]))


class Night:
    """Once played, it knows `span`, and what the test did and for how long."""

    def __init__(self, fleet, databases, routes):
        """`routes` has each host's piece of collectd.conf that reaches all the databases."""
        self.fleet, self.databases = fleet, databases
        self.span, self.alarms = None, 0
        self.off = {host: [] for host in HOSTS}  # of [from, until]
        self.alarm_seconds = self.down_seconds = 0
        port = receivers.free_port(socket.SOCK_DGRAM)
        uplink = receivers.shipped("influxdb-network.conf", port=("25826", port),
                                   flush=("FlushInterval 10", "FlushInterval 1"))
        relay = f'<Plugin network>\nListen "127.0.0.1" "{port}"\nForward true\n</Plugin>\n'
        for host in HOSTS:
            conf = uplink if host in BEHIND_GATEWAY else routes[host]
            conf += relay if host == "gateway" else ""
            # The long Timeout lets a late scrape still find a value that was sent once.
            fleet.start(host, BOARDS[host], conf + "Timeout 10\n", interval=1)

    def stored(self, host, identifier, condition):
        """Waits until the last point in every database meets condition(time, value)."""
        gpu = "host" if identifier == "count-gpus" else GPUS[host]
        for database in self.databases:
            def latest():
                return database.latest(host, gpu, *identifier.split("-"))

            eventually(lambda: (point := latest()) and condition(*point),
                       lambda: f"{database.name} has {latest()} for {host}'s {identifier}\n"
                               f"{self.fleet.daemons[host].log}", pause=0.25)

    def stored_as(self, host, identifier, expected):
        self.stored(host, identifier, lambda _, value: value == expected)

    def heard_after(self, moment, hosts):
        for host in hosts:
            self.stored(host, "count-gpus", lambda when, _: when > moment)

    def running(self):
        return [host for host in HOSTS if self.fleet.daemons[host].process.poll() is None]

    def wait_reports(self, host, count):
        daemon = self.fleet.daemons[host]
        daemon.wait_reports(len(daemon.reports) + count)

    def write(self, host, path, content):
        replace(self.fleet.roots[host] / path, content)

    def switch_off(self, host):
        self.fleet.daemons[host].stop()
        self.off[host].append([self.fleet.daemons[host].reports[-1].time, math.inf])

    def switch_on(self, host):
        before = len(self.fleet.daemons[host].reports)
        self.off[host][-1][1] = self.fleet.switch_on(host).wait_reports(before + 1)[before].time

    def rebind(self, host):
        """The kernel makes a new link for a device that is bound again. Replacing the link in one
        step makes sure that no report sees the GPU down."""
        daemon, link = self.fleet.daemons[host], self.fleet.roots[host] / ORIN_DRIVER_LINK
        before = daemon.wait_for(bool)["tegra0/count-outages_total"]
        new = self.fleet.roots[host] / "link"
        new.symlink_to(os.readlink(link))
        new.replace(link)
        daemon.wait_for(lambda report: report["tegra0/count-outages_total"] > before)

    def set_recoveries(self, before, after):
        text = (self.fleet.roots["kiosk"] / PVR_STATUS).read_text().removesuffix("\n")
        assert f"HWR Event Count: {before}\n" in text
        self.write("kiosk", PVR_STATUS,
                   text.replace(f"HWR Event Count: {before}", f"HWR Event Count: {after}"))

    def over_current(self):
        """The alarm keeps firing until every database has seen it."""
        def fire(_, throttled):
            self.alarms += 1
            self.write("robot3", ALARM, ALARMS_BEFORE + self.alarms)
            return throttled == 1

        start = time.time()
        self.stored("robot3", "gauge-throttled_overcurrent", fire)
        self.alarm_seconds = time.time() - start

    def lose_card(self):
        self.heard_after(self.off["server"][-1][1], ["server"])
        root, start = self.fleet.roots["server"], time.time()
        (root / CARD).rename(root / "away")
        self.stored_as("server", "gauge-up", 0)
        self.wait_reports("server", 3)
        (root / "away").rename(root / CARD)
        self.down_seconds = time.time() - start

    def evening(self):
        """Nothing of this may count for the night. It leaves totals that are not 0."""
        self.wait_reports("kiosk", 1)
        self.set_recoveries(1, 5)
        for _ in range(2):
            self.rebind("robot2")
        self.write("robot2", INPUT_MILLIAMPS, 2000)
        self.stored_as("robot2", "power-board", 10)
        self.stored_as("robot2", "count-outages_total", 2)
        self.stored_as("kiosk", "count-resets_total", 4)
        for host in "server", "retired":
            self.stored_as(host, "gauge-up", 1)
            self.switch_off(host)
        # Prometheus keeps a device's last values until a scrape has failed.
        for scraper in (each for each in self.databases if each.language == "promql"):
            eventually(lambda: not any(map(scraper.server.latest, ("server", "retired"))),
                       f"{scraper.name} still has devices that are off", pause=0.25)

    def mishaps(self, containers):
        self.switch_on("server")
        self.rebind("robot1")
        self.switch_off("robot2")
        self.switch_off("gateway")
        self.set_recoveries(5, 6)
        self.stored_as("robot1", "count-outages_total", 1)
        self.switch_off("robot1")

        containers.planner_kib = 2000000
        self.write("robot3", "proc/meminfo", meminfo(30))
        self.over_current()
        self.lose_card()
        self.stored_as("robot3", "percent-memory_full", 70)
        self.write("robot3", "proc/meminfo", meminfo(60))
        self.switch_off("panel")

        self.write("robot2", RELEASE, NEW_RELEASE)
        self.write("robot2", TEMPERATURE, 70000)
        self.switch_on("robot2")
        self.switch_on("robot1")
        self.rebind("robot2")
        self.wait_reports("robot2", 7)
        self.switch_on("gateway")
        containers.detector_started = time.monotonic()  # It was killed, and starts again.

    def play(self):
        containers = Containers(self.fleet.roots["robot3"])
        containers.start()
        try:
            self.evening()
            dusk = math.ceil(time.time())
            self.heard_after(dusk + 1, self.running())
            self.mishaps(containers)
            dawn = math.ceil(time.time())
            self.heard_after(dawn + 1, ["robot3"])
            self.write("robot3", POWER_MODE, "pmode:0002")
            self.stored_as("robot3", "gauge-power_mode_maxn_super", 0)
            self.heard_after(max(time.time(), dusk + SHORTEST_NIGHT), self.running())
            self.span = Span(dusk, dawn, math.ceil(time.time()))
            self.heard_after(self.span.end, self.running())
        finally:
            containers.stopped.set()
            containers.join()

    def seconds_on(self, host):
        dusk, _, end = self.span
        off = sum(min(until, end) - max(since, dusk) for since, until in self.off[host])
        return end - dusk - off

    def longest_interval(self):
        """The longest time between two reports of a running device: 1 s on an idle machine."""
        def intervals(host):
            times = [report.time for report in self.fleet.daemons[host].reports]
            return [after - before for before, after in zip(times, times[1:])
                    if [before, after] not in self.off[host]]

        return max(interval for host in HOSTS for interval in intervals(host))
