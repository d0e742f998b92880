"""What vmagent's queue keeps after a mistake in its settings, and after a crash."""
import os
import re
import signal

import pytest

from boards import board_text
from daemon import eventually
from receivers import exporter_conf, free_port
from victoria import VictoriaMetrics, Vmagent, make_certificate

BOARD = "amd-navi23"
FAST = {"scrape_interval": "1s", "remoteWrite_flushInterval": "1s"}


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def daemon(fleet, port):
    """Its one report stays on offer. Once it has ended, only the queue can hold that report."""
    daemon = fleet.start("test", board_text(BOARD), exporter_conf(port), interval=300)
    daemon.wait_reports(1)
    return daemon


def arrives(daemon, server):
    eventually(lambda: not server.lacks(daemon.reports), server.history, 90, 0.2)


@pytest.mark.parametrize("mistake", ["password", "certificate"])
def test_values_wait_until_a_mistake_is_corrected(start, daemon, port, tmp_path, mistake):
    wrong, message = {
        "password": ({"remoteWrite_basicAuth_password": "mistyped"}, ": 401;"),
        "certificate": ({"remoteWrite_tlsCAFile": str(make_certificate(tmp_path))}, "x509"),
    }[mistake]
    server = start(VictoriaMetrics)
    agent = start(Vmagent, port, server, **FAST, **wrong)
    eventually(lambda: message in agent.output.read_text(), agent.output.read_text)
    agent.shut_down()
    daemon.stop()
    assert not server.history()

    agent.settings.update({name: agent.shipped_settings[name] for name in wrong})
    agent.start()
    arrives(daemon, server)


def is_frozen_between_writes(agent):
    """vmagent rewrites its queue's index in place. A crash at that moment loses the queue."""
    agent.process.send_signal(signal.SIGSTOP)
    os.waitpid(agent.process.pid, os.WUNTRACED)
    [index] = agent.directory.glob("queue/*/*/metainfo.json")
    if re.search(r'"WriterOffset":[1-9]', index.read_text()):
        return True
    agent.process.send_signal(signal.SIGCONT)
    return False


def test_the_queue_outlives_a_crash_of_the_agent(start, daemon, port):
    server = start(VictoriaMetrics)
    server.stop()
    agent = start(Vmagent, port, server, **FAST)
    eventually(agent.bytes_on_disk, agent.output.read_text, 90)
    daemon.stop()
    eventually(lambda: is_frozen_between_writes(agent), "the queue has no index")
    agent.stop()

    server.start()
    agent.start()
    arrives(daemon, server)
