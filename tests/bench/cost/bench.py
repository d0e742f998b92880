"""bench.py BUILD [CAPTURES]: measures the plugin's cost against its targets. See docs/cost.md."""
import json
import random
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, ContextManager

from subjects import Subject, collectd, node_exporter

RUNS, SECONDS, WARM_UP = 5, 15, 3
PACE = 0.05
PACE_OF_MANY = 0.2  # 80 GPUs must answer within half of it
BUILD = Path(sys.argv[1])
BOARD = Path(__file__).parents[2] / "boards/amd-navi23.board"

Programs = dict[str, Callable[[], ContextManager[Subject]]]
Costs = dict[str, tuple[float, float]]

# What node_exporter finds a card by, and the plugin does not.
CLASS_LINKS = """
in /sys/devices/pci0000:00/0000:03:00.0
file uevent DRIVER=amdgpu
link drm/card0/device ../..
link hwmon/hwmon2/device ../..
link /sys/class/drm/card0 /sys/devices/pci0000:00/0000:03:00.0/drm/card0
link /sys/class/hwmon/hwmon2 /sys/devices/pci0000:00/0000:03:00.0/hwmon/hwmon2
"""


def machine(directory: Path) -> Path:
    if len(sys.argv) > 2:
        with tarfile.open(Path(sys.argv[2]) / "amd/machines.tar.gz") as archive:
            archive.extractall(directory)
        return directory / "vega56"
    (directory / BOARD.stem).mkdir()
    (directory / "board").write_text(BOARD.read_text() + CLASS_LINKS)
    subprocess.run([BUILD / "tools/unpack", directory / "board", directory / BOARD.stem],
                   check=True)
    return directory / BOARD.stem


def multiplied(root: Path, gpus: int) -> Path:
    """A machine with that many copies of the card."""
    [card] = root.glob("sys/devices/pci*/0*")
    copy = root.with_name(f"{gpus}-gpus")
    links = copy / "sys/bus/pci/drivers/amdgpu"
    links.mkdir(parents=True)
    for bus in range(1, gpus + 1):
        address = f"0000:{bus:02x}:00.0"
        subprocess.run(["cp", "-a", card, copy / "sys" / address], check=True)
        (links / address).symlink_to(f"../../../../{address}")
    return copy


def plugin(root: Path, interval: float = PACE) -> ContextManager[Subject]:
    block = f'<Plugin gpu>\nRoot "{root}"\n</Plugin>'
    return collectd(root.parent, BUILD / "gpu.so", interval, block)


def files_of_one_collection(root: Path) -> list[str]:
    """Traces the plugin, and takes the shortest stretch between two reads of the load."""
    with plugin(root) as subject:
        subject.collect(WARM_UP)
        trace = subprocess.run(
            ["timeout", "0.5", "strace", "-f", "-z", "-e", "openat", "-p", str(subject.pid)],
            stderr=subprocess.PIPE, text=True).stderr
    paths = re.findall(rf'"({root}/[^"]*)"', trace)
    marks = [i for i, path in enumerate(paths) if path.endswith("gpu_busy_percent")]
    return min((paths[a:b] for a, b in zip(marks, marks[1:])), key=len)


def values_of_one_collection(root: Path) -> list[str]:
    report = json.loads(subprocess.check_output([BUILD / "collectd-gpu", "--json", "--root", root]))
    return [name for instance in report.values() for name in instance["values"]]


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # the clock of clock_getcpuclockid()


def status(path: Path, key: str) -> int:
    return int(re.search(rf"^{key}:\s*(\d+)", path.read_text(), re.M)[1])


def measure(program: ContextManager[Subject]) -> tuple[float, float]:
    """Microseconds of CPU for one collection, and resident MB, for the whole process."""
    with program as subject:
        subject.collect(WARM_UP)
        before = cpu_seconds(subject.pid)
        subject.collect(SECONDS)
        return ((cpu_seconds(subject.pid) - before) / SECONDS * subject.interval * 1e6,
                status(Path(f"/proc/{subject.pid}/status"), "VmRSS") / 1024)


def side_by_side(programs: Programs) -> Costs:
    """All at once, so that whatever else slows the machine slows each alike. Each has its
    own moment of the interval, drawn anew, since one warms the caches for the next."""
    def staggered(place: int, start: Callable[[], ContextManager[Subject]]) -> tuple[float, float]:
        time.sleep(place * PACE / len(programs))
        return measure(start())

    places = random.sample(range(len(programs)), len(programs))
    with ThreadPoolExecutor(len(programs)) as pool:
        return dict(zip(programs, pool.map(staggered, places, programs.values())))


def first_minute(root: Path) -> tuple[float, list[int]]:
    """At the default settings: seconds of CPU, and each thread's wake-ups between two reads."""
    def count(pid: int) -> dict[Path, int]:
        return {task: status(task / "status", "voluntary_ctxt_switches")
                for task in Path(f"/proc/{pid}/task").iterdir()}

    with plugin(root, 10) as subject:
        time.sleep(1)
        start, before = cpu_seconds(subject.pid), count(subject.pid)
        time.sleep(8)
        after = count(subject.pid)
        time.sleep(52)
        spent = cpu_seconds(subject.pid) - start
    return spent, [after[task] - before[task] for task in after if after[task] > before[task]]


def stripped_kb(directory: Path) -> float:
    subprocess.run(["strip", "-o", directory / "stripped", BUILD / "gpu.so"], check=True)
    return (directory / "stripped").stat().st_size / 1000


def main(directory: Path) -> bool:
    root = machine(directory)
    files, values = files_of_one_collection(root), values_of_one_collection(root)
    few, many = multiplied(root, 8), multiplied(root, 80)
    exporter = BUILD / "servers/usr/bin/prometheus-node-exporter"
    programs = {
        "node_exporter": lambda: node_exporter(exporter, root, PACE, "gzip"),
        " uncompressed": lambda: node_exporter(exporter, root, PACE, "identity"),
        "floor": lambda: collectd(directory, BUILD / "bench/floor.so", PACE, env={
            "FLOOR_FILES": "\n".join(files), "FLOOR_VALUES": "\n".join(values)}),
        "gpu": lambda: plugin(root),
    }
    fleets = {"gpu, 8 GPUs": lambda: plugin(few, PACE_OF_MANY),
              "gpu, 80 GPUs": lambda: plugin(many, PACE_OF_MANY)}
    print(f"{root.name}: {len(files)} files, {len(values)} values; median of {RUNS} runs\n")
    runs = [side_by_side(programs) | side_by_side(fleets) for _ in range(RUNS)]
    cpu, memory = ({name: statistics.median(run[name][i] for run in runs) for name in runs[0]}
                   for i in (0, 1))
    for name in cpu:
        spread = sorted(run[name][0] for run in runs)
        print(f"{name:14} {cpu[name]:7.0f} us a collection ({spread[0]:.0f} to {spread[-1]:.0f})"
              f" {memory[name]:6.1f} MB resident")

    spent, woken = first_minute(root)
    print(f"gpu, defaults  {spent * 1000:7.1f} ms a minute")
    targets = [
        ("node_exporter's CPU over ours", cpu["node_exporter"] / cpu["gpu"], 3.5, None),
        ("our CPU over the floor's", cpu["gpu"] / cpu["floor"], 0, 1.2),
        ("node_exporter's memory over ours", memory["node_exporter"] / memory["gpu"], 6, None),
        ("gpu.so stripped, KB", stripped_kb(directory), 0, 256),
        ("CPU a GPU, 80 over 8", cpu["gpu, 80 GPUs"] / 10 / cpu["gpu, 8 GPUs"], 0, 1.2),
        ("threads that wake between reads", len(woken), 0, 1),
        ("wake-ups for 8 samples (+/- 1)", sum(woken), 0, 9),
    ]
    print()
    met = [least <= figure <= (most or figure) for _, figure, least, most in targets]
    for (name, figure, least, most), is_met in zip(targets, met):
        goal = f"at most {most}" if most else f"at least {least}"
        print(f"{name:34} {figure:7.2f}  {goal:13} {'met' if is_met else 'MISSED'}")
    return all(met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
