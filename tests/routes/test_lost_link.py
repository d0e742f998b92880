"""The store-and-forward route: collectd, vmagent with its queue, and VictoriaMetrics over TLS."""
import time

from boards import board_text
from daemon import eventually
from receivers import exporter_conf, free_port
from victoria import VictoriaMetrics, Vmagent

BOARD = "orin-nx-r36"
INTERVAL = 10
SECONDS_AWAY = 60
# After a failure, vmagent waits for up to a minute before it tries again.
PATIENCE = 120


def wait_until(moment):
    time.sleep(max(0, moment - time.time()))


def test_no_value_is_lost_while_the_server_is_away_and_the_agent_restarts(start, fleet):
    port = free_port()
    server = start(VictoriaMetrics)
    agent = start(Vmagent, port, server, remoteWrite_flushInterval="2s")
    daemon = fleet.start("test", board_text(BOARD), exporter_conf(port), INTERVAL)
    eventually(server.history, agent.output.read_text, pause=0.2)

    server.shut_down()
    back = time.time() + SECONDS_AWAY

    # The worst kind of restart: collectd reports while the agent is not running. Stopping takes
    # the agent 5 s, so it begins as soon as the report before that one has been read.
    wait_until(back - 2.5 * INTERVAL)
    previous = daemon.wait_for(lambda report: True)
    offered = time.time()
    eventually(lambda: agent.last_scrape() > offered, agent.output.read_text, pause=0.2)
    agent.shut_down()
    assert agent.bytes_on_disk() > 0
    eventually(lambda: daemon.reports[-1].time > previous.time, "no report")
    agent.start()

    wait_until(back)
    reports = daemon.reports
    server.start()
    assert len(reports) > SECONDS_AWAY / INTERVAL
    eventually(lambda: not server.lacks(reports), lambda: server.lacks(reports), PATIENCE, 0.5)
