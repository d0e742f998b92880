"""A real terminal emulator, tmux, with a shell in it."""
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from daemon import BUILD, eventually

COMMAND = BUILD / "collectd-gpu"
PROMPT = "ready>"


class Terminal:
    """The shell is dash, which does not mend a terminal that a program has left in disorder."""

    def __init__(self, columns=80, rows=24, **environment):
        # The path of a socket must be short.
        self._directory = tempfile.TemporaryDirectory()
        self._socket = Path(self._directory.name) / "tmux"
        variables = {"PATH": os.environ["PATH"], "TERM": "tmux-256color", "LANG": "C.UTF-8",
                     "PS1": PROMPT, **environment}
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", rows,
                  "env", "-i", *(f"{name}={value}" for name, value in variables.items()),
                  "dash", "-i")
        self.wait_for(PROMPT)
        self.first_line_settings = self.line_settings()

    def tmux(self, *arguments):
        return subprocess.check_output(["tmux", "-u", "-S", self._socket, *map(str, arguments)],
                                       text=True)

    def ask(self, variable):
        """One of tmux's own, such as cursor_flag."""
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, line):
        self.press("-l", line + "\n")

    def start_top(self, *arguments):
        self.type(shlex.join([str(COMMAND), "top", *map(str, arguments)]))

    def top_pid(self):
        shell = self.ask("pane_pid")
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text())

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait_for(self, *patterns):
        """Returns the screen, once it matches them all. ^ and $ are a row's ends."""
        def matching():
            screen = self.screen()
            return all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns) and screen

        return eventually(matching, lambda: f"{patterns} in:\n{self.screen()}", pause=0.05)

    def line_settings(self):
        return subprocess.check_output(["stty", "-g", "-F", self.ask("pane_tty")], text=True)

    def close(self):
        if self._socket.exists():
            self.tmux("kill-server")
        self._directory.cleanup()
