"""A machine of machines/ under QEMU, on Debian's kernel. agent.c is the other side.

The GPU's registers are one file, mapped twice. The driver's view, at 0x38000000, is
read-only: its writes are dropped, and it reads what has been put at 0x30000000.

The guest has its own clock, of 8 ns for each instruction. It skips idle time and stands
still between commands, so the load on the host changes nothing that the guest measures.
"""
import os
import re
import select
import struct
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import initramfs
from daemon import BUILD

MACHINES = Path(__file__).resolve().parent / "machines"
DEFAULT_KERNEL = "6.12-arm64"
REGISTERS_SIZE = 16 << 20
HOST_PATIENCE = 600
POWER_DIRS = "/sys/devices/platform/38*.?pu/power"

QEMU = {"arm64": "qemu-system-aarch64 -cpu cortex-a53", "armhf": "qemu-system-arm -cpu cortex-a15"}
BOARD = "-M virt,highmem=off -m 768 -nodefaults -display none -no-reboot"
REGISTERS = f"memory-backend-file,mem-path=registers,size={REGISTERS_SIZE},share=on"
DEVICES = f"""
    -icount shift=3,sleep=off -rtc clock=vm -serial file:console
    -semihosting-config enable=on,target=native,userspace=on
    -object {REGISTERS},id=test -device ivshmem-plain,memdev=test,addr=8
    -object {REGISTERS},id=driver,readonly=on -device ivshmem-plain,memdev=driver,addr=9"""
KERNEL_ARGUMENTS = ("console=ttyAMA0 rdinit=/bin/init quiet panic=-1 oops=panic iomem=relaxed "
                    "cryptomgr.notests cma=192M nokaslr mitigations=off")


class Guest:
    """`machine` is a name in machines/, or the path of such files without their suffix:

        NAME.dtsi  the nodes that are added to QEMU's device tree
        NAME.sh    sets registers and loads the driver. Comments in it may name `# modules:` and
                   `# files:` of build/guests/ARCH, and give arguments to `# qemu:` and `# kernel:`
        NAME.py    if there is one, runs beside QEMU with the paths of the registers' file and
                   of the debugger's socket, to give registers side effects

    `files` maps paths in the guest to more files of this machine.
    """

    def __init__(self, directory, machine, kernel=DEFAULT_KERNEL, files=None):
        self.dir, self.machine, self.kernel = Path(directory), machine, kernel
        self.processes = []
        self._setup = self._machine_file(".sh").read_text()
        arch = kernel.partition("-")[2]
        linux = (BUILD / "servers/linux" / kernel).resolve()
        qemu = f"{QEMU[arch]} {BOARD}".split() + self._setting("qemu")
        built = {f"/{name}": BUILD / "guests" / arch / name for name in self._setting("files")}

        initramfs.write(self.dir / "initramfs", linux, arch, self._setting("modules"),
                        {**built, **(files or {})})
        self._write_device_tree(qemu)
        with open(self.dir / "registers", "wb") as registers:
            registers.truncate(REGISTERS_SIZE)
        self._requests, self._answers = self._pipe("requests"), self._pipe("answers")

        debugger = self._machine_file(".py")
        if debugger.exists():
            qemu += ["-gdb", "unix:gdb,server=on,wait=off"]
        try:
            self._spawn(*qemu, *DEVICES.split(), "-kernel", linux / "vmlinuz",
                        "-initrd", "initramfs", "-dtb", "machine.dtb",
                        "-append", " ".join([KERNEL_ARGUMENTS, *self._setting("kernel")]))
            if debugger.exists():
                self._spawn(debugger, "registers", "gdb")
            self.run(self._setup)
        except BaseException:
            self.close()
            raise

    def _machine_file(self, suffix):
        return MACHINES / f"{self.machine}{suffix}"

    def _setting(self, name):
        return " ".join(re.findall(f"^# {name}: (.*)", self._setup, re.MULTILINE)).split()

    def _write_device_tree(self, qemu):
        subprocess.run([*qemu, "-M", "dumpdtb=virt.dtb"], cwd=self.dir, check=True,
                       capture_output=True)
        source = subprocess.check_output(["dtc", "-q", "-O", "dts", self.dir / "virt.dtb"])
        subprocess.run(["dtc", "-q", "-i", MACHINES, "-o", self.dir / "machine.dtb"], check=True,
                       input=source + self._machine_file(".dtsi").read_bytes())

    def _pipe(self, name):
        os.mkfifo(self.dir / name)
        return open(self.dir / name, "r+b", buffering=0)

    def _spawn(self, *command):
        self.processes.append(subprocess.Popen(command, cwd=self.dir, stdin=subprocess.DEVNULL))

    def _receive(self, size):
        received, deadline = b"", time.monotonic() + HOST_PATIENCE
        while len(received) < size:
            if select.select([self._answers], [], [], 1)[0]:
                received += self._answers.read(size - len(received))
            else:
                running = all(process.poll() is None for process in self.processes)
                assert running and time.monotonic() < deadline, (
                    f"the guest does not answer:\n{(self.dir / 'console').read_text()}")
        return received

    def exchange(self, script):
        """Runs a shell script, and returns its status and the bytes that it printed."""
        request = script.encode()
        self._requests.write(struct.pack("<I", len(request)) + request)
        status, size = struct.unpack("<II", self._receive(8))
        return status, self._receive(size)

    def succeeds(self, script):
        return self.exchange(script)[0] == 0

    def run(self, script):
        """Returns what the script printed. Each of its commands must succeed."""
        status, output = self.exchange(f"set -e\n{script}")
        text = output.decode(errors="replace").strip()
        assert status == 0, f"{script}: {text}"
        return text

    def read(self, path):
        return self.run(f"cat {path}")

    def sleep(self, seconds):
        self.run(f"usleep {round(seconds * 1e6)}")

    def wait_until(self, condition, seconds=30):
        """Waits, in the guest's time, for a shell command to succeed."""
        self.run(f"for _ in $(seq {seconds * 5}); do\n"
                 f"if {condition}; then exit 0; fi; usleep 200000; done\n"
                 "echo it did not come true; exit 1")

    def start(self, command, output):
        """Starts a program in the background, and returns its PID."""
        return int(self.run(f"{command} >{output} 2>&1 & echo $!"))

    def stop(self, pid):
        self.run(f"kill {pid}")
        self.wait_until(f"[ ! -e /proc/{pid} ]")

    @contextmanager
    def without_usage_count(self):
        """Hides the GPU's power/runtime_usage, as in a kernel without CONFIG_PM_ADVANCED_DEBUG."""
        self.run(f"""for power in {POWER_DIRS}; do
            real=$(mktemp -d); mount --bind $power $real
            mount -t tmpfs -o mode=755 none $power; ln -s $real/* $power; rm $power/runtime_usage
            done""")
        yield
        self.run(f"umount {POWER_DIRS} $(grep -o '/tmp/[^ ]*' /proc/mounts)")

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self._requests.close()
        self._answers.close()
