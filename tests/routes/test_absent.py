"""A board's values come back out of a real Prometheus."""
import boards
from daemon import eventually
from fleets import Fleet
from receivers import Prometheus, exporter_conf, free_port

BOARD = "amd-navi23"


def test_prometheus(tmp_path):
    port = free_port()
    with Prometheus(tmp_path, [port]) as server, Fleet(tmp_path) as fleet:
        fleet.start("test", boards.board_text(BOARD), exporter_conf(port), interval=1)
        eventually(lambda: server.latest() == boards.expected_values(BOARD), server.latest)
