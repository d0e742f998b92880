import subprocess

import pytest

import boards
import pages
from daemon import BUILD, PROJECT
from machine import Machine


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Debian's packages of collectd and the servers, as a repository for apt."""
    directory = tmp_path_factory.mktemp("archive")
    for name in "collectd", "influxdb", "influxdb-client", "graphite-carbon", "graphite-web":
        [package] = (BUILD / "servers").glob(f"{name}_*.deb")
        (directory / package.name).symlink_to(package)
    (directory / "Packages").write_bytes(
        subprocess.check_output(["dpkg-scanpackages", "."], cwd=directory))
    return directory


@pytest.fixture
def boot(tmp_path_factory, archive):
    """Gives a Machine with that board's GPU, and a user whose home is empty."""
    machines = []

    def start(board):
        root = boards.unpack(tmp_path_factory.mktemp("board"), boards.board_text(board))
        if (debugfs := root / "sys/kernel/debug").exists():
            debugfs.chmod(0o700)
        machines.append(machine := Machine(tmp_path_factory.mktemp("copy"), root / "sys"))
        machine.wait_for_boot()
        machine.welcome(archive)
        return machine

    yield start
    for machine in machines:
        if machine.pid:
            print(machine.attempt("journalctl -n 30", "root").stdout)  # shown after a failure
        machine.destroy()


@pytest.fixture
def installed(boot):
    """As `boot`, after the manual's steps from the .deb. `shown` is what they printed."""
    def start(board):
        machine = boot(board)
        machine.give(BUILD / "deb", "/home/user/build/deb")
        machine.give(PROJECT / "conf", "/home/user/conf")
        machine.shown = machine.run(pages.install("Install the package"))
        return machine

    return start
