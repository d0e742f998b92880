"""A real VictoriaMetrics and vmagent on loopback, set up from the shipped conf/ pieces."""
import json
import re
import ssl
import subprocess
import urllib.request
from datetime import datetime

from pytest import approx

from receivers import (SERVERS, PromQLServer, Server, download, free_port, prometheus_name,
                       scrape_job, shipped)

# The server's setting for devices that report each second.
FORGET_SOON = {"staleness": ("maxStalenessInterval=30s", "maxStalenessInterval=5s")}


def environment(settings):
    """What systemd makes of an EnvironmentFile."""
    return dict(re.findall(r"^(\w+)=(.*)", settings, re.M))


def make_certificate(directory):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=server", "-addext", "subjectAltName=IP:127.0.0.1",
         "-keyout", directory / "server.key", "-out", directory / "server.crt"],
        check=True, capture_output=True)
    return directory / "server.crt"


class Service(Server):
    """Can be stopped as systemd does it, and started again on the same files and port."""

    def start(self):
        self.run(self.directory, self.command, self.port, self.settings)

    def shut_down(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.output.read_text()


class VictoriaMetrics(Service, PromQLServer):
    def __init__(self, directory, scraped_ports=(), **replacements):
        self.directory, self.port = directory, free_port()
        self.certificate = make_certificate(directory)
        if scraped_ports:
            (directory / "prometheus.yml").write_text(scrape_job(scraped_ports))
            replacements["scrape"] = ("#promscrape_config", "promscrape_config")
        self.settings = environment(shipped(
            "receivers/victoria-metrics", **replacements,
            data=("/var/lib/victoria-metrics", directory / "data"),
            files=("/etc/victoria-metrics", directory),
            delay=("latencyOffset=1m", "latencyOffset=1s"),
            port=(":8428", f"127.0.0.1:{self.port}")))
        self.command = [SERVERS / "usr/bin/victoria-metrics", self.settings["ARGS"]]
        self.start()

    def get(self, path):
        url = f"https://127.0.0.1:{self.port}/"
        passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
        passwords.add_password(None, url, self.settings["httpAuth_username"],
                               self.settings["httpAuth_password"], is_authenticated=True)
        trust = ssl.create_default_context(cafile=self.certificate)
        return download(url + path, urllib.request.HTTPSHandler(context=trust),
                        urllib.request.HTTPBasicAuthHandler(passwords))

    def history(self):
        """Every stored value, as {"amd0/percent-busy": [(time, value), ...]}."""
        self.get("internal/force_flush")
        rows = map(json.loads, self.get('api/v1/export?match={__name__!=""}').splitlines())
        return {prometheus_name(row["metric"]):
                [(time / 1000, value) for time, value in zip(row["timestamps"], row["values"])]
                for row in rows}

    def lacks(self, reports):
        """The values of those reports that it does not hold exactly once, at their own time."""
        history = self.history()
        return [(report.time, name) for report in reports for name, value in report.items()
                if [stored for time, stored in history.get(name, [])
                    if abs(time - report.time) < 0.002] != [approx(value, rel=1e-9)]]


class Vmagent(Service):
    """Reads the collectd on `scraped_port`. `settings` replace shipped ones of the same names."""

    def __init__(self, directory, scraped_port, server, scrape_interval="3s", **settings):
        self.directory, self.port = directory, free_port()
        (directory / "server.crt").write_bytes(server.certificate.read_bytes())
        (directory / "keep.yml").write_text(shipped("vmagent/keep.yml"))
        (directory / "scrape.yml").write_text(shipped(
            "vmagent/scrape.yml", port=("9103", scraped_port),
            interval=("scrape_interval: 3s", f"scrape_interval: {scrape_interval}")))
        self.shipped_settings = environment(shipped(
            "vmagent/settings", queue=("/var/lib/vmagent", directory / "queue"),
            files=("/etc/vmagent", directory),
            server=("127.0.0.1:8428/", f"127.0.0.1:{server.port}/"),
            port=("Addr=127.0.0.1:8429", f"Addr=127.0.0.1:{self.port}")))
        assert settings.keys() <= self.shipped_settings.keys()
        self.settings = {**self.shipped_settings, **settings}
        program, *flags = environment(shipped("vmagent/vmagent.service"))["ExecStart"].split()
        self.command = [SERVERS / program.lstrip("/"), *flags]
        self.start()

    def last_scrape(self):
        """When its last complete reading of collectd began, in seconds since 1970."""
        targets = json.loads(download(f"http://127.0.0.1:{self.port}/api/v1/targets"))
        [target] = targets["data"]["activeTargets"]
        return datetime.fromisoformat(target["lastScrape"]).timestamp()

    def bytes_on_disk(self):
        return sum(path.stat().st_size for path in self.directory.glob("queue/*/*/0*"))
