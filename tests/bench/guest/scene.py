"""What the benchmarks on a real driver share: the guest, its processes, and nvtop."""
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from daemon import BUILD, eventually
from guest import Guest
from load import Load
from terminal import Terminal

OTHER_PROCESSES = 200
WARM_UP_SECONDS, SECONDS = 20, 60

MACHINES = {"panfrost": "rk3568-panfrost", "v3d": "pi4-v3d", "etnaviv": "imx8mn-etnaviv"}
PROFILING = "/sys/bus/platform/drivers/panfrost/38000004.gpu/profiling"
ENVIRONMENT = "TERM=xterm-256color LANG=C.UTF-8 HOME=/tmp"
TOOLS = BUILD / "bench/guest"
NVTOP = BUILD / "servers/nvtop-arm64"


@dataclass
class Subject:
    """A program that draws on a terminal."""
    name: str
    command: str
    files: dict  # this machine's files, by their paths in the guest
    shows: tuple  # patterns of its last screen, to prove that it did its work; {pid} is the client


class Cost(NamedTuple):
    cpu: int  # microseconds a second
    resident: int  # kB
    drawn: int  # bytes a second


def libraries(root, directory, *names):
    return {f"{directory}/{name}": next(root.glob(f"**/lib/aarch64-linux-gnu/{name}"))
            for name in names}


PEER = Subject(
    "nvtop 3.2, from Debian 13",
    "/nvtop/ld-linux-aarch64.so.1 --library-path /nvtop /nvtop/nvtop --delay 10",
    {"/nvtop/nvtop": NVTOP / "usr/bin/nvtop",
     **libraries(NVTOP, "/nvtop", "ld-linux-aarch64.so.1", "libc.so.6", "libm.so.6", "libcap.so.2",
                 "libsystemd.so.0", "libncursesw.so.6", "libtinfo.so.6", "libdrm.so.2")},
    # On v3d it times only the render queue, which the client does not use.
    (r"{pid} +root .* ([1-9]\d*% .*panfrost-|v3d-)",))


def common_files():
    """The terminal's description and the locale are the same on any architecture."""
    shared = [Path("/lib/terminfo/x/xterm-256color"),
              *(path for path in Path("/usr/lib/locale/C.utf8").rglob("*") if path.is_file())]
    return {**{str(path): path for path in shared},
            "/usr/share/terminfo/x/xterm-256color": shared[0],
            "/bin/measure": TOOLS / "measure", "/bin/crowd": TOOLS / "crowd", **PEER.files}


def last_screen(drawn, patterns):
    """Plays what a program drew in a real terminal, and returns the screen if it matches."""
    with closing(Terminal()) as terminal, tempfile.NamedTemporaryFile() as file:
        file.write(drawn)
        file.flush()
        terminal.type(f"stty -opost; cat {file.name}; printf '\\033]2;drawn\\a'; read _")
        eventually(lambda: terminal.ask("pane_title") == "drawn", "the terminal is stuck")
        return terminal.wait_for(*patterns)


class Scene:
    """A guest whose GPU has one client."""

    def __init__(self, guest, driver):
        self.guest, self.driver = guest, driver
        guest.run("mkdir /dev/pts; mount -t devpts none /dev/pts")
        # nvtop's search for v3d skips the nodes that udev has not recorded.
        guest.run("mkdir -p /run/udev/data; echo I:1 >/run/udev/data/c226:0")
        if driver == "panfrost":
            guest.run(f"echo 1 >{PROFILING}")
        # The bursts do not repeat with the refresh, so charts change at each.
        self.client = Load(guest, driver, busy=60, period=100, frames=13, pause=800, mib=8)

    def add_processes(self, count, descriptors=3):
        self.guest.run(f"echo 30000 >/proc/sys/kernel/threads-max; crowd {count} {descriptors}")

    def measure(self, command, warm_up=WARM_UP_SECONDS, seconds=SECONDS):
        figures = self.guest.run(f"{ENVIRONMENT} measure {warm_up} {seconds} /tmp/screen "
                                 f"{command} || {{ cat /tmp/screen; exit 1; }}")
        return Cost(*map(int, figures.split()))

    def watch(self, subject):
        """Returns its cost and its last screen."""
        cost = self.measure(subject.command)
        patterns = [pattern.replace("{pid}", str(self.client.pid)) for pattern in subject.shows]
        return cost, last_screen(self.guest.exchange("cat /tmp/screen")[1], patterns)


@contextmanager
def booted(driver, files):
    with tempfile.TemporaryDirectory() as directory, \
            closing(Guest(directory, MACHINES[driver], files={**common_files(), **files})) as guest:
        yield Scene(guest, driver)
