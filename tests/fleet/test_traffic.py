"""`make fleet`: the table in docs/traffic.md, measured at the real intervals."""
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from pytest import approx

import metered
from boards import board_text
from daemon import PROJECT
from fleets import Fleet
from receivers import SERVERS, Carbon, Prometheus, exporter_conf, free_port, shipped
from victoria import VictoriaMetrics, Vmagent
from wire import on_own_link

# A whole number of every route's cycles. The longest is vmagent's on a metered link.
SECONDS = 360
USUAL_INTERVAL = 10
USUAL_THREADS = "WriteThreads 5\n"
# What its plugins send depends on the machine's CPUs, disks and interrupts.
DEBIAN = "Orin NX, with Debian's `collectd.conf`"
METERED = "Orin NX, with `metered.conf`"


def debian_conf():
    """Without its log, its local database and its includes."""
    text = (SERVERS / "etc/collectd/collectd.conf").read_text()
    text = re.sub(r"^LoadPlugin (syslog|rrdtool)$", "", text, flags=re.M)
    return re.sub(r"^<(Plugin syslog|Plugin rrdtool|Include).*?^</\w+>", "", text,
                  flags=re.M | re.S)


def setups():
    return {"TI AM62": (board_text("am62-ddk23.3"), ""),
            "AMD Navi 23": (board_text("amd-navi23"), ""),
            "Orin NX": (metered.ORIN, ""),
            "Orin NX, with `jetson.conf`": (metered.ORIN, shipped("jetson.conf")),
            DEBIAN: (metered.ORIN, debian_conf()),
            METERED: (metered.BUSY_ORIN, None)}


def bytes_a_day(wire, start, seconds, *ports):
    time.sleep(start + seconds + 1 - time.time())
    return [wire.bytes(port, start, start + seconds) * 86400 / seconds for port in ports]


def measure(wire, scratch, board, conf):
    """The values in a report, and the megabytes a day on each route. With no `conf`, the device
    uses metered.conf."""
    with ExitStack() as stack:
        run = stack.enter_context
        influxdb, carbon = run(metered.encrypting_influxdb(scratch())), run(Carbon(scratch()))
        victoria, port = run(VictoriaMetrics(scratch())), free_port()
        forward = (metered.encrypted_conf(influxdb) + exporter_conf(port)
                   + shipped("influxdb-udp.conf", port=("8089", influxdb.udp_port))
                   + shipped("graphite.conf", port=("2003", carbon.port)))
        if conf is None:
            interval, conf = metered.metered_conf(scratch(), forward)
        else:
            interval, conf = USUAL_INTERVAL, USUAL_THREADS + conf + forward
        daemon = run(Fleet(scratch())).start(metered.HOST, board, conf, interval)
        scale = interval // USUAL_INTERVAL
        agent = run(Vmagent(scratch(), port, victoria, f"{3 * scale}s",
                            remoteWrite_flushInterval=f"{30 * scale}s"))
        # From the middle of an interval, after each connection has been made.
        start = daemon.wait_reports(1)[0].time + 3.5 * interval
        sizes = bytes_a_day(wire, start, SECONDS, influxdb.collectd_port, influxdb.udp_port,
                            carbon.port, victoria.port)
        values = len(daemon.reports[-1]) + len(
            [value for value in daemon.other_values if start <= value["time"] < start + interval])

        # vmagent's scrapes stay on the device, and must not count as Prometheus's.
        agent.stop()
        run(Prometheus(scratch(), [port],
                       interval=("scrape_interval: 10s", f"scrape_interval: {interval}s")))
        sizes += bytes_a_day(wire, time.time() + interval + 10, 60, port)
    return [values, *(round(size / 1e6, 1) for size in sizes)]


def test_the_page_gives_the_bytes_that_a_device_sends_a_day(tmp_path):
    def scratch():
        return Path(tempfile.mkdtemp(dir=tmp_path))

    with ThreadPoolExecutor(len(setups())) as pool:
        runs = {name: pool.submit(on_own_link, measure, scratch, *setup)
                for name, setup in setups().items()}
    measured = {name: run.result() for name, run in runs.items()}
    for name, row in measured.items():
        print(f"| {name} |", " | ".join(map(str, row)), "|")

    page = (PROJECT / "docs/traffic.md").read_text()
    table = {name: approx([float(cell) for cell in cells.split("|")], rel=0.15)
             for name, cells in re.findall(r"^\| ([^|]+) \| ([\d. |]+) \|$", page, re.M)}
    del table[DEBIAN], measured[DEBIAN]
    assert table == measured
