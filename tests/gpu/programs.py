"""Runs a bridge, or the load, as a child of check.py."""
import os
import queue
import subprocess
import threading
from contextlib import contextmanager

PATIENCE = 60  # seconds; the driver may have to compile the kernel


class Trouble(Exception):
    pass


class Program:
    """A child that talks in lines, and exits at the end of its input."""

    def __init__(self, command, env):
        self.name = command[0].name
        self.process = subprocess.Popen(
            [str(word) for word in command], env=dict(os.environ, **env),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, universal_newlines=True)
        self.complaint = None  # a bridge's last
        self.lines = queue.Queue()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        for line in self.process.stdout:
            self.lines.put(line.strip())
        self.lines.put(None)

    def line(self):
        try:
            line = self.lines.get(timeout=PATIENCE)
        except queue.Empty:
            raise Trouble(f"{self.name} hangs")
        if line is None:
            raise Trouble(self.complaint or f"{self.name} exited with {self.process.wait()}")
        return line

    def ask(self, request):
        """Gives a bridge's known values."""
        try:
            os.write(self.process.stdin.fileno(), f"{request}\n".encode())
        except BrokenPipeError:
            pass  # line() tells how it ended
        values = {}
        for line in iter(self.line, ""):
            name, _, rest = line.partition(" ")
            if name == "!":
                self.complaint = rest
            elif rest:
                values[name] = float(rest)
        return values


@contextmanager
def running(*command, **env):
    program = Program(command, env)
    try:
        yield program
    finally:
        program.process.stdin.close()
        try:
            program.process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            program.process.kill()
