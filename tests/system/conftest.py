import json
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

import boards
import receivers
from daemon import BUILD, Collectd
from terminal import Terminal


@pytest.fixture
def scratch(tmp_path_factory):
    """Makes a new directory at each call."""
    return lambda: tmp_path_factory.mktemp("t")


@pytest.fixture
def unpacked(scratch):
    """Gives the root of a board's text, as plain files."""
    return lambda text: boards.unpack(scratch(), text)


@pytest.fixture
def served(scratch):
    """Mounts a board's text, and gives its boards.Served."""
    mounted = []

    def serve(text):
        mounted.append(boards.Served(scratch(), text))
        return mounted[-1]

    yield serve
    for board in mounted:
        board.close()


@pytest.fixture
def configured(scratch, served):
    """Gives a Collectd that has not started. It is stopped before any board is unmounted."""
    daemons = []

    def configure(*args, **kwargs):
        daemons.append(Collectd(scratch(), *args, **kwargs))
        return daemons[-1]

    yield configure
    for daemon in daemons:
        daemon.stop()


@pytest.fixture
def collectd(configured):
    """Starts one: collectd(root, options="", interval=0.5, extra="", bridges={}, env={})."""
    return lambda *args, env=None, **kwargs: configured(*args, **kwargs).start(env)


@pytest.fixture
def top(scratch, served):
    """Starts it in a Terminal: top(a board's text or None, *arguments, **environment)."""
    terminals = []

    def start(board, *arguments, **environment):
        if board:
            arguments += "--board", boards.save(scratch(), board)[0]
        terminals.append(Terminal(**environment))
        terminals[-1].start_top("--interval", 0.25, *arguments)
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


@pytest.fixture
def influxdb(scratch):
    server = receivers.InfluxDB(scratch())
    yield server
    server.stop()


@pytest.fixture
def carbon(scratch):
    server = receivers.Carbon(scratch())
    yield server
    server.stop()


@pytest.fixture(scope="session")
def catalogue():
    return json.loads(subprocess.check_output([BUILD / "tools/catalogue"]))


@pytest.fixture(scope="session")
def captures():
    if not os.environ.get("CAPTURES"):
        pytest.skip("CAPTURES names no folder of files from real machines")
    return Path(os.environ["CAPTURES"])


@pytest.fixture(scope="session")
def amd_captures(captures):
    return captures / "amd"


@pytest.fixture(scope="session")
def amd_machines(amd_captures, tmp_path_factory):
    """A directory with a filesystem root for each real AMD machine."""
    directory = tmp_path_factory.mktemp("amd")
    with tarfile.open(amd_captures / "machines.tar.gz") as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture
def give_away():
    """Makes files, or symbolic links themselves, another user's."""
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")

    def give(*paths):
        for path in paths:
            os.chown(path, 4242, 4242, follow_symlinks=False)
    return give
