"""The plugin's CPU time on the kernel's own drivers, beside nvtop's: `make bench-driver`.

The method is in docs/cost.md.
"""
import argparse
import shlex
import sys
from collections import defaultdict

from daemon import BUILD
from scene import OTHER_PROCESSES, PEER, SECONDS, WARM_UP_SECONDS, booted

PEER_TARGET = 15
GROWTH_TARGET = 2
CROWD, CROWD_DESCRIPTORS, CROWD_REPORTS = 5000, 50, 20

FILES = {"/usr/lib/collectd/csv.so": BUILD / "servers/arm64/usr/lib/collectd/csv.so",
         "/usr/lib/collectd/floor.so": BUILD / "guests/arm64/bench/floor.so"}

CSV = 'LoadPlugin csv\n<Plugin csv>\nDataDir "/tmp/csv"\n</Plugin>'
NETWORK = 'LoadPlugin network\n<Plugin network>\nServer "127.0.0.1"\n</Plugin>'
GPU = 'LoadPlugin gpu\n<Plugin gpu>\nCollect "processes"\n</Plugin>'

# The series that shows the client's work. In Linux 6.12, etnaviv has nothing by process.
LOAD = {"panfrost": "percent-process_panfrost_jobs", "v3d": "percent-process_v3d_jobs",
        "etnaviv": "percent-busy"}

# What the values cannot do without, as patterns for the guest's shell.
DEVICE = "/sys/devices/platform/38*.gpu"
POWER = [f"{DEVICE}/power/runtime_{name}"
         for name in ("status", "active_time", "suspended_time", "usage")]
COOLING = [f"/sys/class/thermal/cooling_device0/{name}"
           for name in ("cur_state", "stats/time_in_state_ms")]
CLIENT = ["/sys/kernel/debug/dri/0/clients", "/proc/$pid/fdinfo/$fd", "/proc/$pid/comm"]
NEEDED = {
    "panfrost": [*POWER, *COOLING, *CLIENT, "/proc/meminfo",
                 *(f"{DEVICE}/devfreq/*/{name}"
                   for name in ("cur_freq", "max_freq", "available_frequencies"))],
    "v3d": [*CLIENT, "/proc/meminfo", f"{DEVICE}/gpu_stats",
            "/sys/kernel/debug/clk/fw-clk-v3d/clk_rate"],
    "etnaviv": [*POWER, *COOLING, "/proc/meminfo", "/sys/kernel/debug/dri/0/gem",
                "/sys/kernel/debug/clk/gpu_*/clk_rate"],
}


def row(scene, name, cost):
    print(f"| {scene.driver} | {name} | {cost.cpu:,} µs | {cost.resident / 1000:.1f} MB |",
          flush=True)
    return cost.cpu


def collectd(scene, plugins, interval=1, environment="", **period):
    """Returns its cost, and what csv wrote: {TYPE-NAME: {time: value}}."""
    config = f'Hostname "bench"\nBaseDir "/tmp"\nInterval {interval}\n' + "\n".join(plugins)
    scene.guest.run(f"rm -rf /tmp/csv; mkdir /tmp/csv; echo {shlex.quote(config)} >/tmp/conf")
    cost = scene.measure(f"env {environment} collectd -f -C /tmp/conf", **period)
    series = defaultdict(dict)
    for line in scene.guest.exchange("grep -r '^[0-9]' /tmp/csv")[1].decode().splitlines():
        path, _, figures = line.partition(":")
        time, value = figures.split(",")
        series[path.rpartition("/")[2][:-len("-YYYY-MM-DD")]][time] = float(value)
    return cost, dict(series)


def reports_without_load(scene, series):
    """Of those after the second. The last may have been cut short."""
    load = series.get(LOAD[scene.driver], {})
    assert any(load.values()), f"no load was sent:\n{scene.guest.read('/tmp/screen')}"
    return sum(time not in load for time in list(series["gauge-up"])[2:-1])


def plugin(scene, name, **options):
    """Returns its CPU time and the names that it sent."""
    cost, series = collectd(scene, [CSV, GPU], **options)
    assert reports_without_load(scene, series) == 0, "a run that sends less costs less"
    return row(scene, name, cost), list(series)


def floor(scene, names):
    pid = scene.client.pid
    paths = scene.guest.run(
        f"pid={pid}; fd=$(ls -l /proc/{pid}/fd | awk '/renderD/ {{print $9}}')\n"
        f"for path in {' '.join(NEEDED[scene.driver])}; do cat $path >/dev/null; echo $path; done")
    variables = {"FLOOR_FILES": paths, "FLOOR_VALUES": "\n".join(names)}
    cost, series = collectd(scene, [CSV, "LoadPlugin floor"], environment=shlex.join(
        f"{key}={value}" for key, value in variables.items()))
    assert set(series) == set(names)
    return row(scene, f"the floor: {len(paths.split())} files, {len(names)} values", cost)


def peer(scene):
    """Returns None if it does not know the GPU."""
    try:
        return row(scene, PEER.name, scene.watch(PEER)[0])
    except AssertionError as error:
        if "No GPU to monitor" not in str(error):
            raise
    print(f"| {scene.driver} | {PEER.name} | finds no GPU | |", flush=True)
    return None


def target(name, figure, goal, is_met):
    return f"{name:58} {figure:5.3g}  {goal:12} {'met' if is_met else 'MISSED'}", is_met


def compare(scene):
    """Returns our CPU time, and the verdicts."""
    scene.add_processes(OTHER_PROCESSES)
    theirs = peer(scene)
    ours, names = plugin(scene, "collectd with this plugin and csv")
    least = floor(scene, names)
    if not theirs:
        return ours, []
    name = f"nvtop's CPU over ours (over the floor's: {theirs / least:.1f})"
    return ours, [target(name, theirs / ours, f"at least {PEER_TARGET}",
                         theirs / ours >= PEER_TARGET)]


def vary(scene, ours):
    """Returns the verdicts."""
    plugin(scene, "this plugin at Interval 10, in its second minute", interval=10, warm_up=60)

    scene.guest.run("ip link set lo up")
    row(scene, "this plugin with network in place of csv", collectd(scene, [NETWORK, GPU])[0])
    packets = int(scene.guest.read("/sys/class/net/lo/statistics/tx_packets"))
    assert packets > (WARM_UP_SECONDS + SECONDS) / 2, "the network plugin sent too little"

    scene.add_processes(9 * OTHER_PROCESSES)
    growth = plugin(scene, f"this plugin with {10 * OTHER_PROCESSES:,} other processes")[0] / ours
    return [target("our CPU at ten times the processes", growth, f"at most {GROWTH_TARGET}",
                   growth <= GROWTH_TARGET)]


def in_a_crowd(scene):
    scene.add_processes(CROWD, CROWD_DESCRIPTORS)
    series = collectd(scene, [CSV, GPU], warm_up=0, seconds=CROWD_REPORTS + 1)[1]
    assert len(series["gauge-up"]) > CROWD_REPORTS
    lacking = reports_without_load(scene, series)
    return target(f"reports with no load, {CROWD} processes of {CROWD_DESCRIPTORS} descriptors",
                  lacking, "none", lacking == 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", nargs="?", choices=list(LOAD), help="only this one")
    only = parser.parse_args().driver
    verdicts = []
    print("| Driver | Program | CPU each second | Resident memory |\n|---|---|---|---|")
    for driver in [only] if only else LOAD:
        with booted(driver, FILES) as scene:
            ours, more = compare(scene)
            verdicts += more
            if driver == "panfrost":
                assert more, "nvtop must read panfrost"
                verdicts += vary(scene, ours)
    if only in (None, "panfrost"):
        with booted("panfrost", FILES) as scene:
            verdicts.append(in_a_crowd(scene))
    print("", *(text for text, _ in verdicts), sep="\n")
    return 0 if all(is_met for _, is_met in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
