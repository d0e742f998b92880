"""Holds each NVIDIA route to kernels of known size, run by another process on a real GPU.

It talks to the bridges as the plugin does, so it needs no collectd, and only Python 3.6.
"""
import argparse
import os
import queue
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import namedtuple
from contextlib import contextmanager
from pathlib import Path

POINTS = 2  # the tolerance, but for one block, which gets a tenth of its value
OVERHEAD_GOAL = 2  # percent
OVERHEAD_ROUNDS = 3
PATIENCE = 60  # seconds; the driver may have to compile the kernel
NVGPU = Path("/sys/bus/platform/drivers/gk20a")
ROW = "{:<11} {:>6}  {:<26} {:>8} {:>8}  {}"

Gpu = namedtuple("Gpu", "address sms sm_warps block_warps name")
Route = namedtuple("Route", "name bridge needs suffix")
ROUTES = [
    Route("nvml", "nvml", "nvml.h; set NVML_INCLUDE", ""),
    Route("pm_sampling", "cupti", "CUPTI 12.6 or later", ""),
    Route("cuda_trace", "cuda-trace", "CUPTI", "_estimate"),
]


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


def find_gpu(load):
    info = subprocess.run([str(load), "info"], universal_newlines=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    if info.returncode:
        sys.exit(f"No NVIDIA GPU can be used here, so nothing was checked: {info.stderr.strip()}")
    address, sms, sm_warps, block_warps, name = info.stdout.strip().split(None, 4)
    if not Path("/sys/bus/pci/drivers/nvidia", address).exists():
        address = next((device.name for device in NVGPU.glob("*.*")), address)
    return Gpu(address, int(sms), int(sm_warps), int(block_warps), name)


class Check:
    def __init__(self, build, seconds):
        self.build = build
        self.seconds = seconds
        self.load = build / "check-gpu/load"
        self.library = build / "libcollectd-gpu-trace.so"
        self.gpu = find_gpu(self.load)
        self.verdicts = []

    def expected(self, route, blocks):
        active = 100 * blocks / self.gpu.sms
        return {
            "busy_traced" if route.suffix else "busy": 100,
            "shader_active" + route.suffix: active,
            "shader_occupancy" + route.suffix: active * self.gpu.block_warps / self.gpu.sm_warps,
        }

    def record(self, passed, route, blocks, name, expected, reported):
        self.verdicts.append(passed)
        print(ROW.format(route.name, blocks, name, expected, reported,
                         "ok" if passed else "FAILED"), flush=True)
        return passed

    def compare(self, route, blocks, name, expected, reported):
        tolerance = expected / 10 if blocks == 1 and name.startswith("shader") else POINTS
        known = reported is not None
        return self.record(known and abs(reported - expected) <= tolerance, route, blocks, name,
                           f"{expected:.3f}", f"{reported:.3f}" if known else "absent")

    def measure(self, route, bridge, blocks, env):
        """The first read ends the time in which the load was starting."""
        with running(self.load, "hold", blocks, **env) as load:
            load.line()
            time.sleep(self.seconds / 3)
            bridge.ask("read")
            time.sleep(self.seconds)
            values = bridge.ask("read")
            return {**bridge.ask("sample"), **values} if route.name == "nvml" else values

    def sizes(self, route, bridge, env):
        """Tells whether the route saw any of the load."""
        sms = self.gpu.sms
        has_shaders = route.name != "nvml"  # or else GPM, once it has shown itself
        saw_load = False
        for blocks in sorted({1, max(1, sms // 4), max(1, sms // 2), sms}):
            values = self.measure(route, bridge, blocks, env)
            has_shaders |= "percent-shader_active" in values
            saw_load |= values.get("percent-shader_active" + route.suffix, 0) > 0
            passed = [self.compare(route, blocks, name, expected, values.get("percent-" + name))
                      for name, expected in self.expected(route, blocks).items()
                      if has_shaders or name == "busy"]
            if not all(passed):
                print(f"  its whole answer: {values}")
            if bridge.complaint:
                print(f"  it said: {bridge.complaint}")
                bridge.complaint = None
        if not has_shaders:
            print("nvml: shader figures not checked, since GPM gave none (it needs Hopper)")
        return saw_load

    def timed(self, env):
        with running(self.load, "time", self.gpu.sms, **env) as load:
            return float(load.line())

    def overhead(self, route, bridge, env):
        """In turns, so that a drift of the clocks falls on both alike."""
        plain, traced = [], []
        for _ in range(OVERHEAD_ROUNDS):
            plain.append(self.timed({}))
            traced.append(self.timed(env))
            bridge.ask("read")
        percent = 100 * (statistics.median(traced) / statistics.median(plain) - 1)
        self.record(percent < OVERHEAD_GOAL, route, self.gpu.sms, "overhead, 1 ms kernels",
                    f"< {OVERHEAD_GOAL}", f"{percent:.3f}")

    def route(self, route, socket):
        """One at a time: PM sampling has been seen to silence a trace."""
        program = self.build / "bridges" / route.bridge
        traces = route.name == "cuda_trace"
        env = {"CUDA_INJECTION64_PATH": str(self.library), "COLLECTD_GPU_TRACE_SOCKET": socket}

        if route.name == "nvml" and ":" not in self.gpu.address:
            print("nvml: not checked, since it is not used on nvgpu")
        elif not program.exists() or (traces and not self.library.exists()):
            print(f"{route.name}: not checked, since building it needs {route.needs}")
        else:
            with running(program, self.gpu.address, *[socket] * traces) as bridge:
                bridge.ask("read")
                saw_load = self.sizes(route, bridge, env if traces else {})
                if traces and saw_load:
                    self.overhead(route, bridge, env)
                elif traces:
                    print("cuda_trace: overhead not checked, since no kernel was traced")

    def run(self, routes):
        print(f"{self.gpu.name} at {self.gpu.address}, {self.gpu.sms} SMs. "
              "Nothing else may use it meanwhile.\n")
        print(ROW.format("route", "blocks", "percent", "expected", "reported", "").rstrip())
        for route in routes:
            try:
                with tempfile.TemporaryDirectory() as directory:
                    self.route(route, directory + "/trace")
            except Trouble as trouble:
                self.verdicts.append(False)
                print(f"{route.name}: FAILED: {trouble}")
        print(f"\n{sum(self.verdicts)} of {len(self.verdicts)} checks passed.")
        return bool(self.verdicts) and all(self.verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--seconds", type=float, default=3, help="of each measurement")
    parser.add_argument("--route", action="append", choices=[route.name for route in ROUTES],
                        help="check only this one; may be repeated")
    options = parser.parse_args()
    routes = [route for route in ROUTES if not options.route or route.name in options.route]
    sys.exit(not Check(options.build.resolve(), options.seconds).run(routes))


if __name__ == "__main__":
    main()
