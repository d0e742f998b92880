"""Holds each NVIDIA route to kernels of known size, run by another process on a real GPU.

It talks to the bridges as the plugin does, so it needs no collectd, and only Python 3.6.
"""
import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path

from jetson import Jetson
from programs import Trouble, running

POINTS = 2  # the tolerance, but for one block, which gets a tenth of its value
OVERHEAD_GOAL = 2  # percent
OVERHEAD_ROUNDS = 3
NVGPU = "sys/bus/platform/drivers/gk20a"
ROW = "{:<11} {:>6}  {:<26} {:>8} {:>8}  {}"

Gpu = namedtuple("Gpu", "address sms sm_warps block_warps name")
Route = namedtuple("Route", "name bridge needs suffix")
ROUTES = [
    Route("load", None, None, ""),
    Route("warp_masks", "warp-masks", "tegra in FAMILIES", "_estimate"),
    Route("nvml", "nvml", "nvml.h; set NVML_INCLUDE", ""),
    Route("pm_sampling", "cupti", "CUPTI 12.6 or later", ""),
    Route("cuda_trace", "cuda-trace", "CUPTI", "_estimate"),
]


def find_gpu(load, root):
    info = subprocess.run([str(load), "info"], universal_newlines=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    if info.returncode:
        sys.exit(f"No NVIDIA GPU can be used here, so nothing was checked: {info.stderr.strip()}")
    address, sms, sm_warps, block_warps, name = info.stdout.strip().split(None, 4)
    if not Path("/sys/bus/pci/drivers/nvidia", address).exists():
        address = next((device.name for device in (root / NVGPU).glob("*.*")), address)
    return Gpu(address, int(sms), int(sm_warps), int(block_warps), name)


class Check:
    def __init__(self, build, seconds, root):
        self.build = build
        self.root = root
        self.seconds = seconds
        self.load = build / "check-gpu/load"
        self.library = build / "libcollectd-gpu-trace.so"
        self.gpu = find_gpu(self.load, root)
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

    def compare(self, route, blocks, name, expected, reported, tolerance=None):
        if tolerance is None:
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

    def block_counts(self):
        sms = self.gpu.sms
        return sorted({1, max(1, sms // 4), max(1, sms // 2), sms})

    def sizes(self, route, bridge, env):
        """Tells whether the route saw any of the load."""
        has_shaders = route.name != "nvml"  # or else GPM, once it has shown itself
        saw_load = False
        for blocks in self.block_counts():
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

    def timed(self, env, meanwhile=None):
        with running(self.load, "time", self.gpu.sms, **env) as load:
            while meanwhile and load.lines.empty():
                meanwhile()
            return float(load.line())

    def overhead(self, route, bridge, env, meanwhile=None):
        """In turns, so that a drift of the clocks falls on both alike."""
        plain, watched = [], []
        for _ in range(OVERHEAD_ROUNDS):
            plain.append(self.timed({}))
            watched.append(self.timed(env, meanwhile))
            bridge.ask("read")
        percent = 100 * (statistics.median(watched) / statistics.median(plain) - 1)
        self.record(percent < OVERHEAD_GOAL, route, self.gpu.sms, "overhead, 1 ms kernels",
                    f"< {OVERHEAD_GOAL}", f"{percent:.3f}")

    def jetson(self, route):
        return Jetson(self, route, self.root / NVGPU / self.gpu.address)

    def route(self, route, socket):
        """One at a time: PM sampling has been seen to silence a trace."""
        program = route.bridge and self.build / "bridges" / route.bridge
        on_nvgpu = ":" not in self.gpu.address
        traces = route.name == "cuda_trace"
        env = {"CUDA_INJECTION64_PATH": str(self.library), "COLLECTD_GPU_TRACE_SOCKET": socket}

        if route.name == "nvml" and on_nvgpu:
            print("nvml: not checked, since it is not used on nvgpu")
        elif route.name in ("load", "warp_masks") and not on_nvgpu:
            print(f"{route.name}: not checked, since it needs a Jetson on nvgpu")
        elif route.name == "load":
            self.jetson(route).check_load()
        elif not program.exists() or (traces and not self.library.exists()):
            print(f"{route.name}: not checked, since building it needs {route.needs}")
        elif route.name == "warp_masks":
            self.jetson(route).check_masks(program)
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
    parser.add_argument("--root", type=Path, default=Path("/"),
                        help="where a Jetson's sys/, dev/ and etc/ are, as in the option Root")
    options = parser.parse_args()
    routes = [route for route in ROUTES if not options.route or route.name in options.route]
    sys.exit(not Check(options.build.resolve(), options.seconds, options.root).run(routes))


if __name__ == "__main__":
    main()
