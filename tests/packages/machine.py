"""A throwaway copy of a system under its own systemd, with a board for its /sys."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from daemon import BUILD, eventually

HOST = "edge7"
MINIMAL = BUILD / "servers/minimal"  # made by `bootstrap`
NAMESPACES = ["--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup"]
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/home/user", "LANG": "C.UTF-8"}

# Only the packages in /srv/archive can be had, and nobody answers questions.
NEW_USER = """
useradd --no-user-group --create-home --home-dir /home/user newcomer
echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers
echo 'Defaults env_keep += "DEBIAN_FRONTEND CFLAGS FAMILIES"' >>/etc/sudoers
echo 'APT::Get::Assume-Yes "true"; DPkg::Use-Pty "false";' >/etc/apt/apt.conf
echo 'deb [trusted=yes] file:/srv/archive ./' >/etc/apt/sources.list
apt-get -qq update
"""


def own_cgroup():
    mount = subprocess.getoutput("findmnt -nft cgroup2 -o TARGET")
    path = mount + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
    if not (mount and os.access(path, os.W_OK)):
        pytest.skip("systemd needs a writable cgroup2, which most containers do not have")
    return Path(path)


class Machine:
    def __init__(self, directory, root, sys):
        self.cgroup = Path(tempfile.mkdtemp(prefix="collectd-gpu-test-", dir=own_cgroup()))
        self.cgroup.chmod(0o755)
        self.pid = None
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", "unshare", *NAMESPACES, "--kill-child",
             Path(__file__).with_name("boot"), directory, root, sys, MINIMAL / "archive"],
            stdin=subprocess.DEVNULL, env=ENVIRONMENT,
            preexec_fn=lambda: (self.cgroup / "cgroup.procs").write_text("0"))

    def wait_for_boot(self):
        def systemd():
            assert self.process.poll() is None, "the copy did not boot"
            procs = self.cgroup / "init.scope/cgroup.procs"
            children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
            return procs.exists() and procs.read_text() and children.read_text()

        self.pid = int(eventually(systemd, "systemd did not start"))
        eventually(lambda: self.attempt("systemctl is-active basic.target", "root").returncode == 0,
                   "basic.target was not reached")

    def save(self, root):
        """Leaves the files in that directory, for other machines to boot from."""
        subprocess.run(["cp", "--archive", "--one-file-system", f"{self.path('/')}/.", root],
                       check=True)

    def path(self, inside):
        assert self.pid
        return Path(f"/proc/{self.pid}/root{inside}")

    def give(self, directory, inside="/home/user"):
        shutil.copytree(directory, self.path(inside), dirs_exist_ok=True)
        self.run("chown -R newcomer /home/user", "root")

    def attempt(self, script, user="newcomer"):
        return subprocess.run(
            ["nsenter", "--target", str(self.pid), *NAMESPACES, "--root", "--wd",
             "setpriv", "--reuid", user, "--regid", "root" if user == "root" else "users",
             "--clear-groups", "bash", "-eo", "pipefail", "-c",
             script if user == "root" else f"cd\n{script}"],
            env={**ENVIRONMENT, "DEBIAN_FRONTEND": "noninteractive"}, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, timeout=600)

    def run(self, script, user="newcomer"):
        result = self.attempt(script, user)
        assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
        return result.stdout

    def journal(self, unit):
        return self.run(f"journalctl -q -o cat -u {unit}", "root")

    def destroy(self):
        self.process.kill()
        self.process.wait()
        eventually(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text(),
                   "the copy's processes did not end")
        for directory, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(directory)
