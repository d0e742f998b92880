"""A machine under qemu, with no network, and a collectd in it. `init` is the other side."""
import base64
import select
import shlex
import subprocess

from daemon import BUILD, COLLECTD, Collectd, eventually

FILES = BUILD / "guest"
PATIENCE = 180


class Guest:
    def __init__(self, directory):
        self.console, self.log = directory / "console", directory / "log"
        self.qemu = subprocess.Popen(
            ["qemu-system-x86_64", "-accel", "tcg", "-smp", "2", "-m", "512", "-no-reboot",
             "-nodefaults", "-nic", "none", "-display", "none",
             "-kernel", FILES / "linux/vmlinuz", "-initrd", FILES / "initramfs",
             "-append", "console=ttyS0 loglevel=5 panic=-1 panic_on_warn=1 oops=panic",
             "-serial", f"file:{self.console}", "-serial", f"file:{self.log}", "-serial", "stdio"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def answer(self):
        ready, _, _ = select.select([self.qemu.stdout], [], [], PATIENCE)
        line = self.qemu.stdout.readline().decode() if ready else ""
        assert line, f"the guest does not answer:\n{self.console.read_text()}"
        return line.rstrip("\n")

    def attempt(self, command):
        """Runs one line of shell, and returns its status and output."""
        self.qemu.stdin.write(f"{command}\n".encode())
        status, _, output = self.answer().partition(" ")
        return int(status), base64.b64decode(output).decode().strip()

    def run(self, command):
        status, output = self.attempt(command)
        assert status == 0, f"{command}: {output}"
        return output

    def retry(self, command):
        eventually(lambda: self.attempt(command)[0] == 0, lambda: self.attempt(command))

    def close(self):
        self.qemu.kill()
        self.qemu.communicate()


class GuestCollectd(Collectd):
    """Its directory has the same path on both sides, and there the same log."""

    def __init__(self, guest, directory, options, user):
        super().__init__(directory, interval=1, plugin_dir="/usr/lib/collectd",
                         extra=f"<Plugin gpu>\n{options}\n</Plugin>")
        self.guest = guest
        (self.dir / "log").symlink_to(guest.log)
        self._offset = guest.log.stat().st_size

        here, config = shlex.quote(str(self.dir)), base64.b64encode(self.config.read_bytes())
        guest.run(f"mkdir -p {here} && cd {here} && ln -s /log log && "
                  f"echo {config.decode()} | base64 -d >collectd.conf")
        guest.run(f"cd {here}; (su {user} -c 'exec {COLLECTD} -f -C collectd.conf'; "
                  "echo $? >/tmp/status; echo ended >/log) >/log 2>&1 &")

    def stop(self):
        self.guest.run("kill $(pidof collectd)")
        eventually(lambda: "ended" in self.log.splitlines(), lambda: self.log)
        assert self.guest.run("cat /tmp/status") == "0", self.log
