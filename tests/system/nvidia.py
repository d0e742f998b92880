"""The stand-in NVIDIA GPU of tests/nvidia/, and the real bridges over it."""
import fcntl

import pytest

from daemon import BUILD

STANDINS = BUILD / "standins/nvidia"
NVML = BUILD / "bridges/nvml"
CUPTI = BUILD / "bridges/cupti"
OLD_CUPTI = STANDINS / "old-cupti"
ADDRESS = "0000:01:00.0"
CARD = f"""collectd-gpu board 1
origin written from NVIDIA's open kernel modules
device pci nvidia /sys/devices/pci0000:00/{ADDRESS}
file power/runtime_status active
"""
ORIN = """collectd-gpu board 1
origin written from nvgpu in L4T 36.4
device platform gk20a /sys/devices/platform/bus@0/17000000.gpu
file is_railgated no
file gpu_powered_on on
file railgate_enable 0
file load 990
"""

needs_nvml = pytest.mark.skipif(
    not NVML.exists(), reason="the nvml bridge was left out: set NVML_INCLUDE")
needs_cupti = pytest.mark.skipif(
    not CUPTI.exists(), reason="the cupti bridge was left out: it needs CUDA 12.6 or later")
needs_old_cupti = pytest.mark.skipif(
    not OLD_CUPTI.exists(), reason="no OLD_CUPTI_ROOT names CUPTI 12.6 beside a CUDA toolkit")


class Device:
    """Its settings are files: see tests/nvidia/device.h."""

    def __init__(self, directory, **settings):
        self.dir = directory
        self.env = {"STANDIN_DEVICE": str(directory), "LD_LIBRARY_PATH": str(STANDINS)}
        if CUPTI.exists():
            self.env["LD_PRELOAD"] = str(STANDINS / "libcuda.so.1")
        (directory / "calls").touch()
        self.set(**settings)

    def set(self, **settings):
        for name, value in settings.items():
            (self.dir / "new").write_text(str(value))
            (self.dir / "new").replace(self.dir / name)

    def unset(self, name):
        (self.dir / name).unlink()

    def calls(self, name):
        return (self.dir / "calls").read_text().splitlines().count(name)

    def profile(self):
        """Takes the counters as a profiler would, until the result is closed; None if held."""
        counters = open(self.dir / "counters", "w")
        try:
            fcntl.flock(counters, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            counters.close()
            return None
        return counters
