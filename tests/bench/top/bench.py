"""The CPU time of `collectd-gpu top` and of nvtop, on the kernel's panfrost: `make bench-top`.

The method is in docs/cost.md. To measure another program, add it to SUBJECTS.
"""
import argparse
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from daemon import BUILD, eventually
from guest import Guest
from load import Load
from terminal import Terminal

OTHER_PROCESSES = 200
WARM_UP_SECONDS, SECONDS = 20, 60
TARGET = 5

PROFILING = "/sys/bus/platform/drivers/panfrost/38000004.gpu/profiling"
ENVIRONMENT = "TERM=xterm-256color LANG=C.UTF-8 HOME=/tmp"
NVTOP = BUILD / "servers/nvtop-arm64"


@dataclass
class Subject:
    name: str
    command: str
    files: dict  # this machine's files, by their paths in the guest
    shows: tuple  # patterns of its last screen, to prove that it did its work; {pid} is the client


def libraries(root, directory, *names):
    return {f"{directory}/{name}": next(root.glob(f"**/lib/aarch64-linux-gnu/{name}"))
            for name in names}


PEER = Subject(
    "nvtop 3.2, from Debian 13",
    "/nvtop/ld-linux-aarch64.so.1 --library-path /nvtop /nvtop/nvtop --delay 10",
    {"/nvtop/nvtop": NVTOP / "usr/bin/nvtop",
     **libraries(NVTOP, "/nvtop", "ld-linux-aarch64.so.1", "libc.so.6", "libm.so.6", "libcap.so.2",
                 "libsystemd.so.0", "libncursesw.so.6", "libtinfo.so.6", "libdrm.so.2")},
    (r"{pid} +root .* [1-9]\d*% .*panfrost-",))
TOP = Subject(
    "collectd-gpu top",
    "/top/collectd-gpu top --interval 1",
    {"/top/collectd-gpu": BUILD / "bench/top/collectd-gpu",
     **libraries(BUILD / "servers/arm64", "/lib", "libncursesw.so.6", "libtinfo.so.6")},
    (r"busy ~?[1-9]\d*%", r"{pid} +mali0 +panfrost_jobs .* [1-9]\d*%", "█"))
SUBJECTS = PEER, TOP


def guest_files():
    """The terminal's description and the locale are the same on any architecture."""
    shared = [Path("/lib/terminfo/x/xterm-256color"),
              *(path for path in Path("/usr/lib/locale/C.utf8").rglob("*") if path.is_file())]
    files = {str(path): path for path in shared}
    files["/usr/share/terminfo/x/xterm-256color"] = shared[0]
    files["/bin/measure"] = BUILD / "bench/top/measure"
    for subject in SUBJECTS:
        files.update(subject.files)
    return files


def last_screen(drawn, patterns):
    """Plays what a program drew in a real terminal, and returns the screen if it matches."""
    with closing(Terminal()) as terminal, tempfile.NamedTemporaryFile() as file:
        file.write(drawn)
        file.flush()
        terminal.type(f"stty -opost; cat {file.name}; printf '\\033]2;drawn\\a'; read _")
        eventually(lambda: terminal.ask("pane_title") == "drawn", "the terminal is stuck")
        return terminal.wait_for(*patterns)


def measure(guest, subject, client, verbose):
    figures = guest.run(f"{ENVIRONMENT} measure {WARM_UP_SECONDS} {SECONDS} /tmp/screen "
                        f"{subject.command} || {{ cat /tmp/screen; exit 1; }}")
    screen = last_screen(guest.exchange("cat /tmp/screen")[1],
                         [pattern.replace("{pid}", str(client)) for pattern in subject.shows])
    cpu, resident, drawn = map(int, figures.split())
    print(f"| {subject.name} | {cpu:,} µs | {resident / 1000:.1f} MB | {drawn} bytes |", flush=True)
    if verbose:
        print(screen)
    return cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screens", action="store_true", help="print each one's last screen")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, \
            closing(Guest(directory, "rk3568-panfrost", files=guest_files())) as guest:
        guest.run(f"mkdir /dev/pts; mount -t devpts none /dev/pts; echo 1 >{PROFILING}\n"
                  f"for _ in $(seq {OTHER_PROCESSES}); do sleep 100000 & done")
        # The bursts do not repeat with the refresh, so the charts change at each.
        client = Load(guest, "panfrost", busy=60, period=100, frames=13, pause=800, mib=8)
        print("| Program | CPU each second | Resident memory | Drawn each second |\n"
              "|---|---|---|---|")
        cpu = {subject.name: measure(guest, subject, client.pid, arguments.screens)
               for subject in SUBJECTS}
    ratio = cpu[PEER.name] / cpu[TOP.name]
    print(f"\nnvtop takes {ratio:.1f} times top's CPU; the target is more than {TARGET}.")
    return 0 if ratio > TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
