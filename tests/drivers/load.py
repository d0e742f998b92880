"""The job generator in a guest, and the load that it measured."""


class Load:
    """The options are those of jobs/generator.c, as in Load(guest, "v3d", busy=30, period=100)."""

    def __init__(self, guest, driver, **options):
        self.guest = guest
        self._output = guest.run("mktemp")
        flags = " ".join(f"--{name} {value}" for name, value in options.items())
        self.pid = guest.start(f"{driver}-jobs {flags}", self._output)
        self.work = None

    def stop(self):
        if self.work is None:
            self.work = []
            assert self.guest.succeeds(f"kill -0 {self.pid}"), self.guest.read(self._output)
            self.guest.stop(self.pid)
            *lines, _summary = self.guest.read(self._output).splitlines()
            self.work = [[int(word) / 1e6 for word in line.split()] for line in lines]

    def percent_busy(self, start, end):
        """Between two times of the guest's, such as those of reports. Stops the load."""
        self.stop()
        worked = sum(max(0, min(ended, end) - max(began, start)) for began, ended in self.work)
        return 100 * worked / (end - start)
