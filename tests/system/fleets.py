"""Real daemons with names of their own, for tests that need more than one."""
import re

import boards
from daemon import DAEMON, PROJECT, Collectd

VERSION = re.search(r"^VERSION := (.*)", (PROJECT / "Makefile").read_text(), re.M)[1]
PLUGIN_INFO = "info_plugin_" + re.sub(r"\W", "_", VERSION)


class Fleet:
    def __init__(self, directory, prefix=()):
        """`prefix` is a command that runs each daemon, such as nice."""
        self.directory, self.command = directory, (*prefix, *DAEMON, "-f")
        self.daemons, self.roots, self._served = {}, {}, []

    def start(self, host, text, conf, interval, serve=False):
        """Runs a board's text, as plain files unless `serve` asks for FUSE."""
        directory = self.directory / host
        directory.mkdir()
        if serve:
            self._served.append(boards.Served(directory, text))
        root = self.roots[host] = self._served[-1].root if serve else boards.unpack(directory, text)
        self.daemons[host] = Collectd(
            directory, root, boards.board_options(text), interval, f'Hostname "{host}"\n{conf}',
            bridges=boards.board_bridges(text))
        return self.switch_on(host)

    def switch_on(self, host):
        """Starts a daemon that is not running. Its earlier reports are kept."""
        return self.daemons[host].start({"BOARD_ROOT": self.roots[host]}, self.command)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        """Signals them all first, so that one that fails to stop leaves no other behind."""
        for daemon in self.daemons.values():
            daemon.process.terminate()
        try:
            for daemon in self.daemons.values():
                daemon.stop()
        finally:
            for board in self._served:
                board.close()


def replace(path, content):
    """Changes a file of an unpacked board, so that no read finds it half written."""
    path.with_name("new").write_text(f"{content}\n")
    path.with_name("new").replace(path)
