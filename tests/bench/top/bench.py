"""The CPU time of `collectd-gpu top` and of nvtop, on the kernel's panfrost: `make bench-top`.

The method is in docs/cost.md. To measure another program, add it to SUBJECTS.
"""
import argparse
import sys

from daemon import BUILD
from scene import OTHER_PROCESSES, PEER, Subject, booted, libraries

TARGET = 5

TOP = Subject(
    "collectd-gpu top",
    "/top/collectd-gpu top --interval 1",
    {"/top/collectd-gpu": BUILD / "bench/top/collectd-gpu",
     **libraries(BUILD / "servers/arm64", "/lib", "libncursesw.so.6", "libtinfo.so.6")},
    (r"busy ~?[1-9]\d*%", r"{pid} +mali0 +panfrost_jobs .* [1-9]\d*%", "█"))
SUBJECTS = PEER, TOP


def measure(scene, subject, verbose):
    (cpu, resident, drawn), screen = scene.watch(subject)
    print(f"| {subject.name} | {cpu:,} µs | {resident / 1000:.1f} MB | {drawn} bytes |", flush=True)
    if verbose:
        print(screen)
    return cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screens", action="store_true", help="print each one's last screen")
    arguments = parser.parse_args()
    files = {there: here for subject in SUBJECTS for there, here in subject.files.items()}
    with booted("panfrost", files) as scene:
        scene.add_processes(OTHER_PROCESSES)
        print("| Program | CPU each second | Resident memory | Drawn each second |\n"
              "|---|---|---|---|")
        cpu = {subject.name: measure(scene, subject, arguments.screens) for subject in SUBJECTS}
    ratio = cpu[PEER.name] / cpu[TOP.name]
    print(f"\nnvtop takes {ratio:.1f} times top's CPU; the target is more than {TARGET}.")
    return 0 if ratio > TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
