"""The programs that are compared, each collecting at the same pace on loopback."""
import gzip
import http.client
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Optional

CONFIG = """
Hostname "bench"
FQDNLookup false
BaseDir "{dir}"
Interval {interval}
ReadThreads 1
WriteThreads 1
LoadPlugin logfile
<Plugin logfile>
  File "{dir}/{port}.log"
</Plugin>
LoadPlugin network
<Plugin network>
  Server "127.0.0.1" "{port}"
</Plugin>
PluginDir "{plugin_dir}"
LoadPlugin {plugin}
{block}
"""


class Subject(NamedTuple):
    pid: int
    interval: float
    collect: Callable[[float], None]  # lets collections happen for that many seconds


@contextmanager
def running(command: list, env: Optional[dict] = None) -> Iterator[int]:
    with subprocess.Popen(command, env={**os.environ, **(env or {})},
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
            assert process.poll() is None, f"{command[0]} has exited"
        finally:
            process.terminate()


@contextmanager
def collectd(directory: Path, plugin: Path, interval: float, block: str = "",
             env: Optional[dict] = None) -> Iterator[Subject]:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        port = receiver.getsockname()[1]
        config = directory / f"{port}.conf"
        config.with_suffix(".log").write_text("")
        config.write_text(CONFIG.format(
            dir=directory, interval=interval, port=port,
            plugin_dir=plugin.parent, plugin=plugin.stem, block=block))
        with running(["/usr/sbin/collectd", "-f", "-C", config], env) as pid:
            yield Subject(pid, interval, time.sleep)
        packets = iter(lambda: receiver.recv(2048, socket.MSG_DONTWAIT), b"")
        assert any(b"busy\0" in packet for packet in packets)  # or recv() finds none left

        # An overdue read sends less, and so costs less. Start-up may have a few.
        late = config.with_suffix(".log").read_text().count("amd0: down")
        assert late <= 3, f"{late} reads were overdue: this machine is too busy"


@contextmanager
def node_exporter(program: Path, root: Path, interval: float, encoding: str) -> Iterator[Subject]:
    """Prometheus asks for the encoding "gzip"; "identity" is none."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def scrape(seconds: float) -> None:
        start = time.monotonic()
        for done in range(1, round(seconds / interval) + 1):
            connection.request("GET", "/metrics", headers={"Accept-Encoding": encoding})
            page = connection.getresponse().read()
            page = gzip.decompress(page) if encoding == "gzip" else page
            assert b"node_drm_gpu_busy_percent" in page
            time.sleep(max(0.0, start + done * interval - time.monotonic()))

    with running([program, f"--path.sysfs={root}/sys", f"--web.listen-address=127.0.0.1:{port}",
                  "--web.disable-exporter-metrics", "--collector.disable-defaults",
                  "--collector.drm", "--collector.hwmon"]) as pid:
        time.sleep(1)
        yield Subject(pid, interval, scrape)
        connection.close()
