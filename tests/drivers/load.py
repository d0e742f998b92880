"""The job generator in a guest, and the load that it measured."""
import re


class Load:
    """The options are those of jobs/generator.c, as in Load(guest, "v3d", busy=30, period=100).

    With `seconds`, each process ends after that long and another takes its place.
    """

    def __init__(self, guest, driver, **options):
        self.guest = guest
        self._output = guest.run("mktemp")
        flags = " ".join(f"--{name} {value}" for name, value in options.items())
        command = f"{driver}-jobs {flags}"
        if "seconds" in options:
            command = f"sh -c 'trap exit TERM; while {command}; do :; done'"
        self.pid = guest.start(command, self._output)
        self._running = True

    def stop(self):
        if self._running:
            self._running = False
            assert self.guest.succeeds(f"kill -0 {self.pid}"), self.guest.read(self._output)
            self.guest.stop(self.pid)

    def percent_busy(self, start, end):
        """Between two times of the guest's, such as those of reports."""
        self.guest.sleep(0.5)  # for a job that was running at the end
        lines = re.findall(r"^(\d+) (\d+)$", self.guest.read(self._output), re.MULTILINE)
        work = [(int(began) / 1e6, int(ended) / 1e6) for began, ended in lines]
        worked = sum(max(0, min(ended, end) - max(began, start)) for began, ended in work)
        return 100 * worked / (end - start)
