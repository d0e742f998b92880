"""A board's values come back out of the real databases, through the shipped conf/ pieces."""
import re

import pytest

from boards import board_text, expected_values, readings
from daemon import eventually
from receivers import fetch, free_port, shipped

BOARD = "amd-navi23"


@pytest.fixture
def device(unpacked, collectd):
    return lambda conf: collectd(unpacked(board_text(BOARD)), interval=1, extra=conf)


def arrives(latest):
    expected = expected_values(BOARD)
    eventually(lambda: readings(latest()) == expected, lambda: f"stored: {latest()}")


def test_influxdb_through_the_network_plugin(influxdb, device):
    daemon = device(influxdb.network_conf())
    arrives(lambda: influxdb.latest("gpu_value"))
    assert not daemon.warnings


def test_influxdb_through_write_influxdb_udp(influxdb, device):
    daemon = device(influxdb.udp_conf())
    arrives(lambda: influxdb.latest("gpu"))
    assert not daemon.warnings


def test_graphite(carbon, device):
    daemon = device(carbon.conf())
    arrives(carbon.latest)
    assert not daemon.warnings


def test_prometheus(device):
    port = free_port()
    device(shipped("prometheus.conf", port=("9103", port)))

    def scrape():
        page = fetch(f"http://127.0.0.1:{port}/metrics") or ""
        lines = re.findall(r'^collectd_gpu_(\w+){gpu="(\w+)",type="(\w+)",.*} (\S+)', page, re.M)
        return {f"{gpu}/{type_}-{name}": float(value) for type_, gpu, name, value in lines}

    arrives(scrape)
