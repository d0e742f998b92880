"""Real databases on loopback, set up from the shipped conf/ pieces."""
import json
import os
import socket
import subprocess
import sys
import urllib.parse
import urllib.request

import whisper

from daemon import BUILD, PROJECT, eventually

SERVERS = BUILD / "servers"
GRAPHITE_MODULES = SERVERS / "usr/lib/python3/dist-packages"
RESERVED_PORTS = []


def free_port(kind=socket.SOCK_STREAM):
    """A TCP port stays reserved, so that no other test is given it while its server is down.
    The server can still listen on it, because both set SO_REUSEADDR."""
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            RESERVED_PORTS.append(probe.dup())
        return probe.getsockname()[1]


def shipped(name, **replacements):
    """A file of conf/, with what a user would edit in it replaced: old=(text, new)."""
    text = (PROJECT / "conf" / name).read_text()
    for old, new in replacements.values():
        assert old in text, f"{name} has no {old}"
        text = text.replace(old, str(new))
    return text


def download(url, *handlers):
    """Gets the bytes of a URL on loopback, past any proxy."""
    try:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), *handlers)
        with opener.open(url, timeout=30) as response:
            return response.read()
    except urllib.error.HTTPError as error:
        raise AssertionError(f"{url}: {error.read().decode()}") from error


def fetch(url):
    """Its text; None if nothing listens yet."""
    try:
        return download(url).decode() or " "
    except OSError:
        return None


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    def run(self, directory, command, port, env=None):
        self.output = directory / "output"
        with open(self.output, "w") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=output, env={**os.environ, **(env or {})})
        try:
            eventually(lambda: accepts(port), self.output.read_text, 60)
        except AssertionError:
            self.stop()
            raise

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.stop()


class InfluxDB(Server):
    CONFIG = """
        reporting-enabled = false
        bind-address = "127.0.0.1:{rpc}"
        [meta]
          dir = "{dir}/meta"
        [data]
          dir = "{dir}/data"
          wal-dir = "{dir}/wal"
        [monitor]
          store-enabled = false
        [http]
          bind-address = "127.0.0.1:{http}"
          log-enabled = false
    """

    def __init__(self, directory, **replacements):
        self.http = free_port()
        self.collectd_port = free_port(socket.SOCK_DGRAM)
        self.udp_port = free_port(socket.SOCK_DGRAM)
        config = directory / "influxdb.conf"
        config.write_text(
            self.CONFIG.format(dir=directory, rpc=free_port(), http=self.http)
            + shipped("receivers/influxdb.conf", **{
                "collectd": (":25826", f"127.0.0.1:{self.collectd_port}"),
                "udp": (":8089", f"127.0.0.1:{self.udp_port}"),
                "types": ("/usr/share/collectd-gpu/types.db", PROJECT / "types.db"),
                **replacements}))
        self.run(directory, [SERVERS / "usr/bin/influxd", "-config", config], self.http)

    def network_conf(self):
        """What a device adds to its collectd.conf to reach this server."""
        return shipped("influxdb-network.conf", port=("25826", self.collectd_port),
                       flush=("FlushInterval 10", "FlushInterval 1"))

    def udp_conf(self):
        return shipped("influxdb-udp.conf", port=("8089", self.udp_port),
                       flush=("FlushInterval 10", "FlushInterval 1"))

    def query(self, influxql):
        """The series of the answer; none while the database has not been made."""
        arguments = urllib.parse.urlencode({"db": "collectd", "q": influxql, "epoch": "s"})
        result = json.loads(fetch(f"http://127.0.0.1:{self.http}/query?{arguments}"))["results"][0]
        assert "database not found" in result.get("error", "database not found"), result
        return result.get("series", [])

    def latest(self, measurement):
        """The last minute's last values, by "amd0/percent-busy"."""
        series = self.query(
            f"SELECT last(value) FROM {measurement} WHERE time > now() - 1m GROUP BY *")
        return {"{instance}/{type}-{type_instance}".format(**s["tags"]): s["values"][0][1]
                for s in series}


class Carbon(Server):
    CONFIG = """[cache]
STORAGE_DIR = {dir}
LOCAL_DATA_DIR = {dir}/whisper
CONF_DIR = {dir}
LOG_DIR = {dir}
PID_DIR = {dir}
MAX_CREATES_PER_MINUTE = inf
MAX_UPDATES_PER_SECOND = inf
WHISPER_SPARSE_CREATE = True
CARBON_METRIC_INTERVAL = 0
ENABLE_TAGS = False
LINE_RECEIVER_INTERFACE = 127.0.0.1
LINE_RECEIVER_PORT = {port}
PICKLE_RECEIVER_PORT = 0
CACHE_QUERY_INTERFACE = 127.0.0.1
CACHE_QUERY_PORT = {query}
"""

    def __init__(self, directory, **replacements):
        self.port, self.query_port = free_port(), free_port()
        self.whisper = directory / "whisper"
        (directory / "carbon.conf").write_text(
            self.CONFIG.format(dir=directory, port=self.port, query=self.query_port))
        (directory / "storage-schemas.conf").write_text(
            shipped("receivers/storage-schemas.conf", **replacements))
        (directory / "storage-aggregation.conf").write_text(
            shipped("receivers/storage-aggregation.conf"))
        self.run(
            directory,
            [sys.executable, SERVERS / "usr/bin/carbon-cache",
             f"--config={directory}/carbon.conf", "--debug", "start"],
            self.port, {"PYTHONPATH": str(GRAPHITE_MODULES)})

    def conf(self):
        """What a device adds to its collectd.conf to reach this server."""
        return shipped("graphite.conf", port=("2003", self.port),
                       flush=("FlushInterval 10", "FlushInterval 1"))

    def latest(self, host="test"):
        """The last values in its files, by "amd0/percent-busy"."""
        found = {}
        for path in self.whisper.glob(f"collectd/{host}/gpu/*/*/*.wsp"):
            try:
                _, points = whisper.fetch(str(path), int(path.stat().st_mtime) - 120)
            except whisper.CorruptWhisperFile:  # carbon is still making it
                continue
            if known := [point for point in points if point is not None]:
                found[f"{path.parts[-3]}/{path.parts[-2]}-{path.stem}"] = known[-1]
        return found


def carbon_by_the_second(directory):
    return Carbon(directory, step=("10s:2d,1m:30d,1h:1y", "1s:10m"))


class GraphiteWeb(Server):
    SETTINGS = """
SECRET_KEY = "for tests"
STORAGE_DIR = CONF_DIR = LOG_DIR = "{dir}"
WHISPER_DIR = "{carbon.whisper}"
STANDARD_DIRS = [WHISPER_DIR]
CARBONLINK_HOSTS = ["127.0.0.1:{carbon.query_port}"]
CARBONLINK_TIMEOUT = FIND_TIMEOUT = FETCH_TIMEOUT = 30
TAGDB = "graphite.tags.base.DummyTagDB"
SILENCED_SYSTEM_CHECKS = ["admin.W411", "models.W042"]
"""

    def __init__(self, directory, carbon):
        self.port = free_port()
        (directory / "web_settings.py").write_text(
            self.SETTINGS.format(dir=directory, carbon=carbon))
        manage = [sys.executable, SERVERS / "usr/bin/graphite-manage"]
        env = {"PYTHONPATH": f"{GRAPHITE_MODULES}:{directory}",
               "GRAPHITE_SETTINGS_MODULE": "web_settings"}
        subprocess.run([*manage, "migrate", "-v0"], env={**os.environ, **env}, check=True)
        self.run(directory, [*manage, "runserver", "--noreload", f"127.0.0.1:{self.port}"],
                 self.port, env)

    def get(self, path, arguments):
        query = urllib.parse.urlencode(arguments, doseq=True)
        return download(f"http://127.0.0.1:{self.port}/{path}?{query}")


class PromQLServer(Server):
    """Answers Prometheus's HTTP API on `port`. Times are in seconds since 1970."""

    def get(self, path):
        return download(f"http://127.0.0.1:{self.port}/{path}")

    def api(self, path, **arguments):
        return json.loads(self.get(f"api/v1/{path}?{urllib.parse.urlencode(arguments)}"))["data"]

    def query(self, promql, **arguments):
        """The series of the answer: {"metric": labels, "value": [time, text]}."""
        return self.api("query", query=promql, **arguments)["result"]

    def latest(self, host="test"):
        """What an instant query answers now, by "amd0/percent-busy"."""
        series = self.query(f'{{__name__=~"collectd_gpu_.+", instance="{host}"}}')
        return {prometheus_name(s["metric"]): float(s["value"][1]) for s in series}


def prometheus_name(labels):
    return f'{labels["gpu"]}/{labels["__name__"].removeprefix("collectd_gpu_")}-{labels["type"]}'


def exporter_conf(port):
    """What a device adds to its collectd.conf to be scraped on that port."""
    return shipped("prometheus.conf", port=("9103", port))


def scrape_job(ports, **replacements):
    """The shipped prometheus.yml, for scraping those ports each second."""
    return shipped("receivers/prometheus.yml", **{
        "targets": ('["127.0.0.1:9103"]', json.dumps([f"127.0.0.1:{port}" for port in ports])),
        "interval": ("scrape_interval: 10s", "scrape_interval: 1s"),
        **replacements})


class Prometheus(PromQLServer):
    """Scrapes those ports each second, starting about 5 s after its own start."""

    def __init__(self, directory, ports, extra="", **replacements):
        self.port = free_port()
        config = directory / "prometheus.yml"
        config.write_text(scrape_job(ports, **replacements) + extra)
        self.run(directory,
                 [SERVERS / "usr/bin/prometheus", f"--config.file={config}",
                  f"--storage.tsdb.path={directory}/data",
                  f"--web.listen-address=127.0.0.1:{self.port}"], self.port)
        eventually(lambda: "Server is ready" in self.output.read_text(), self.output.read_text, 60)
