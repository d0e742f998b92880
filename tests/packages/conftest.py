import fcntl
import re
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

import boards
import pages
from daemon import BUILD, PROJECT, eventually
from machine import MINIMAL, NEW_USER, Machine


@contextmanager
def booted(tmp_path_factory, root, board):
    files = boards.unpack(tmp_path_factory.mktemp("board"), boards.board_text(board))
    if (debugfs := files / "sys/kernel/debug").exists():
        debugfs.chmod(0o700)
    machine = Machine(tmp_path_factory.mktemp("copy"), root, files / "sys")
    try:
        machine.wait_for_boot()
        yield machine
    finally:
        if machine.pid:
            print(machine.attempt("journalctl -n 30", "root").stdout)  # shown after a failure
        machine.destroy()


def made_once(tmp_path_factory, name, make):
    """A directory that the first of pytest's workers makes, and all then use."""
    shared = tmp_path_factory.getbasetemp()
    if shared.name.startswith("popen-"):
        shared = shared.parent
    with open(shared / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / name).exists():
            make(unfinished := tmp_path_factory.mktemp(name))
            unfinished.rename(shared / name)
    return shared / name


@pytest.fixture(scope="session")
def minimal_root(tmp_path_factory):
    return made_once(tmp_path_factory, "minimal", lambda root: subprocess.run(
        ["tar", "--numeric-owner", "-xf", MINIMAL / "root.tar", "-C", root], check=True))


@pytest.fixture(scope="session")
def installed_root(tmp_path_factory, minimal_root):
    """The minimal system after the manual's steps from the .deb, which must start collectd."""
    def install(root):
        with booted(tmp_path_factory, minimal_root, "amd-navi23") as machine:
            machine.run(NEW_USER, "root")
            machine.give(BUILD / "deb", "/home/user/build/deb")
            machine.give(PROJECT / "conf", "/home/user/conf")
            assert re.search(r"percent-busy +42", machine.run(pages.install("Install the package")))
            eventually(lambda: "gpu plugin: amd0: found" in machine.journal("collectd"),
                       lambda: machine.journal("collectd"), pause=0.5)
            # The tests' own tools come only now, since their libraries could hide a missing one.
            machine.run("systemctl stop collectd && rm -rf /var/lib/collectd/*\n"
                        "apt-get install --no-install-recommends curl iproute2 procps", "root")
            machine.save(root)

    return made_once(tmp_path_factory, "installed", install)


@pytest.fixture
def boot(tmp_path_factory):
    """Gives a Machine with the system in that root, and that board's GPU."""
    with ExitStack() as machines:
        yield lambda root, board: machines.enter_context(booted(tmp_path_factory, root, board))


@pytest.fixture
def installed(boot, installed_root):
    """Gives a Machine with that board's GPU, on which collectd runs with the plugin."""
    def start(board):
        machine = boot(installed_root, board)
        machine.run("systemctl start collectd", "root")
        return machine

    return start
