"""A real collectd with the plugin, and what it dispatches and logs."""
import json
import os
import re
import subprocess
import threading
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", PROJECT / "build"))
COLLECTD = "/usr/sbin/collectd"
# For another compiler's plugin: its directory, the command of a daemon that can load it, and
# the directory of that daemon's own plugins.
PLUGIN_DIR = Path(os.environ.get("TARGET_BUILD", BUILD))
DAEMON = os.environ.get("TARGET_COLLECTD", COLLECTD).split()
STOCK_PLUGIN_DIR = os.environ.get("TARGET_STOCK_PLUGINS", "/usr/lib/collectd")
PATIENCE = 30
LAST_OF_REPORT = "host/count-gpus"

CONFIG = """
Hostname "test"
FQDNLookup false
BaseDir "{dir}"
PIDFile "{dir}/pid"
Interval {interval}
ReadThreads 1
WriteThreads 1
PluginDir "{stock_dir}"
LoadPlugin logfile
<Plugin logfile>
  File "{dir}/log"
  LogLevel info
  PrintSeverity true
  Timestamp false
</Plugin>
LoadPlugin write_log
<Plugin write_log>
  Format JSON
</Plugin>
PluginDir "{plugin_dir}"
LoadPlugin gpu
PluginDir "{stock_dir}"
{block}
{extra}
"""


def eventually(condition, what, patience=PATIENCE, pause=0.02):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, what() if callable(what) else what
        time.sleep(pause)
    return result


class Report(dict):
    """One interval's values, by "amd0/percent-busy"."""

    time = None

    def of(self, instance):
        prefix = instance + "/"
        return {k[len(prefix):]: v for k, v in self.items() if k.startswith(prefix)}


class Collectd:
    """It has no bridges but those in `bridges`, which maps their names to programs."""

    def __init__(self, directory, root=None, options="", interval=0.5, extra="",
                 plugin_dir=PLUGIN_DIR, bridges=None):
        self.dir = Path(directory)
        self.config = self.dir / "collectd.conf"
        self.process = None
        self._lock = threading.Lock()
        self._offset = 0
        self._reports, self._partial, self._lines, self._others = [], Report(), [], []
        (self.dir / "bridges").mkdir()
        for name, program in (bridges or {}).items():
            (self.dir / "bridges" / name).symlink_to(program)
        block = ""
        if root:
            paths = f'Root "{root}"\nBridgeDir "{self.dir}/bridges"'
            block = f"<Plugin gpu>\n{paths}\n{options}\n</Plugin>"
        self.config.write_text(CONFIG.format(
            dir=self.dir, interval=interval, plugin_dir=plugin_dir, stock_dir=STOCK_PLUGIN_DIR,
            block=block, extra=extra))

    def start(self, env=None, command=(*DAEMON, "-f"), **popen):
        self.process = subprocess.Popen(
            [*command, "-C", self.config], env={**os.environ, **(env or {})}, **popen)
        return self

    def stop(self):
        """Ends the daemon, and returns how many seconds that took."""
        start = time.monotonic()
        if self.process and self.process.poll() is None:
            self.process.terminate()
            try:
                assert self.process.wait(10) >= 0, f"it crashed:\n{self.log}"
            finally:
                self.process.kill()
        return time.monotonic() - start

    def _take_value(self, value):
        if value["plugin"] != "gpu":
            self._others.append(value)
            return
        name = f'{value["plugin_instance"]}/{value["type"]}-{value["type_instance"]}'
        if self._partial.time != value["time"]:
            self._partial = Report()
            self._partial.time = value["time"]
        assert name not in self._partial, f"{name} was sent twice"
        self._partial[name] = value["values"][0]
        if name == LAST_OF_REPORT:
            self._reports.append(self._partial)

    def _catch_up(self):
        with self._lock, open(self.dir / "log", "ab+") as log:
            log.seek(self._offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                self._offset += len(line)
                if line.startswith(b"[{"):
                    self._take_value(json.loads(line)[0])
                elif b"write_log values" not in line:
                    self._lines.append(line.decode().rstrip("\n"))

    @property
    def reports(self):
        self._catch_up()
        return list(self._reports)

    @property
    def other_values(self):
        """What the other plugins have sent, as write_log's JSON."""
        self._catch_up()
        return list(self._others)

    @property
    def log(self):
        self._catch_up()
        return "\n".join(self._lines)

    def logged(self, text):
        return [line for line in self.log.splitlines() if text in line]

    def notified(self, identifier):
        """The severities of the notifications about "amd0/gauge-up", in their order."""
        instance, kind, name = re.split("[/-]", identifier)
        lines = self.logged(f"plugin_instance = {instance}, type = {kind}, type_instance = {name},")
        return [re.search(r"severity = (\w+)", line)[1] for line in lines]

    @property
    def warnings(self):
        lines = self.logged("[warning]") + self.logged("[error]")
        return [line for line in lines if "after shutting down" not in line]

    def wait_reports(self, count):
        eventually(lambda: len(self.reports) >= count,
                   lambda: f"fewer than {count} reports:\n{self.log}", PATIENCE + 2 * count)
        return self.reports

    def wait_for(self, condition, patience=PATIENCE):
        """Returns the first report from now on that meets the condition."""
        seen = len(self.reports)
        return eventually(
            lambda: next(filter(condition, self.reports[seen:]), None),
            lambda: f"no such report; the last: {self.reports[-1:]}\n{self.log}", patience)
