"""A bridge over a model of its driver. tests/ioctl/standin.h describes the models."""
from contextlib import contextmanager

from bridges import answers, wrap
from daemon import BUILD


class Driver:
    """The model tests/ioctl/NAME.c, behind device nodes under `root`."""

    def __init__(self, name, root, nodes):
        self.root = root
        self.env = {"LD_PRELOAD": BUILD / f"standins/{name}-kernel.so"}
        (root / "standin").mkdir(parents=True)
        (root / "standin/log").touch()
        for node in nodes:
            path = root / node.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    def set(self, **settings):
        """A running bridge never sees half of a setting."""
        for name, value in settings.items():
            new = self.root / "standin/new"
            new.write_text(str(value))
            new.rename(new.with_name(name))

    def log(self):
        return (self.root / "standin/log").read_text().splitlines()

    def answers(self, bridge, address, argument, request="sample", count=1):
        """Runs a bridge by hand."""
        command = [BUILD / "bridges" / bridge, address, argument, self.root]
        return answers(command, request, count, self.env)

    def bridges(self, bridge):
        """For the `bridges` argument of the collectd fixture. The bridge's id is in standin/pid."""
        return {bridge: wrap(self.root / "standin", BUILD / "bridges" / bridge, **self.env)}


@contextmanager
def harmless_use_of(name, root, nodes):
    """Gives a Driver, and fails at the end if a call would have harmed the real one."""
    driver = Driver(name, root, nodes)
    yield driver
    assert [line for line in driver.log() if line.startswith("HARM")] == []
