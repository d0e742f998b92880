"""Debian's collectd in a guest, with the plugin. All times are the guest's."""
import shlex

from daemon import Collectd

DEFAULT_INTERVAL = 10


class GuestCollectd(Collectd):
    """Its directory has the same path on both sides, and its log is copied out when asked for."""

    def __init__(self, guest, directory, options="", user="root", interval=DEFAULT_INTERVAL,
                 extra=""):
        block = f"<Plugin gpu>\n{options}\n</Plugin>\n" if options else ""
        super().__init__(directory, interval=interval, plugin_dir="/usr/lib/collectd",
                         extra=block + extra)
        self.guest, self.interval = guest, interval
        self._copied = 0
        self._there = shlex.quote(str(self.dir))
        guest.run(f"mkdir -p -m 777 {self._there}; cd {self._there}; touch log; chmod 666 log\n"
                  f"echo {shlex.quote(self.config.read_text())} >collectd.conf\n"
                  f"(set +e; su {user} -c 'echo $$ >pid; exec collectd -f -C collectd.conf'\n"
                  "echo $? >status) >>log 2>&1 &")
        guest.wait_until(f"[ -s {self._there}/pid ]")
        self.pid = int(guest.read(f"{self._there}/pid"))

    def _catch_up(self):
        _, news = self.guest.exchange(f"tail -c +{self._copied + 1} {self._there}/log")
        self._copied += len(news)
        with open(self.dir / "log", "ab") as log:
            log.write(news)
        super()._catch_up()

    def next_reports(self, count):
        """Lets the guest run until that many more have been sent, and returns them."""
        seen = len(self.reports)
        self.guest.sleep((count - 1) * self.interval)
        for _ in range(6):
            if len(reports := self.reports[seen:]) >= count:
                return reports[:count]
            self.guest.sleep(self.interval / 2)
        raise AssertionError(f"fewer than {count} reports:\n{self.log}")

    def next_whole_report(self):
        """The first report whose interval begins after now."""
        return self.next_reports(2)[-1]

    def wait_for(self, condition, patience=30):
        """Returns the first of the next `patience` reports that meets the condition."""
        seen = len(self.reports)
        while len(reports := self.reports[seen:]) < patience:
            if found := next(filter(condition, reports), None):
                return found
            self.next_reports(1)
        raise AssertionError(f"no such report; the last: {reports[-1]}\n{self.log}")

    def stop(self):
        if self.pid:
            self.guest.run(f"kill {self.pid}")
            self.pid = None
            self.guest.wait_until(f"[ -s {self._there}/status ]")
            assert self.guest.read(f"{self._there}/status") == "0", self.log
