"""A Jetson's files, with the model of nvgpu in tests/ioctl/nvgpu.c behind its nodes."""
from collections import namedtuple

CONTROL, PROFILER = NODES = "/dev/nvhost-ctrl-gpu", "/dev/nvhost-prof-gpu"
ACTIVE, OCCUPANCY = "percent-shader_active_estimate", "percent-shader_occupancy_estimate"

Jetson = namedtuple("Jetson", "address compatible chip gpcs slots")
NANO = Jetson("57000000.gpu", "tegra210-gm20b", 0x12b, "1", 128)
TX2 = Jetson("17000000.gp10b", "tegra186-gp10b", 0x13b, "2", 128)
XAVIER_NX = Jetson("17000000.gv11b", "gv11b", 0x15b, "6", 64)
AGX_ORIN = Jetson("17000000.gpu", "ga10b", 0x17b, "8 8", 48)


def board(jetson, release, load=990):
    major, _, revision = release.partition(".")
    return f"""collectd-gpu board 1
        origin written by a test
        device platform gk20a /sys/devices/platform/{jetson.address}
        file of_node/compatible "nvidia,{jetson.compatible}\\0"
        file is_railgated no
        file railgate_enable 0
        file load {load}
        file /etc/nv_tegra_release # R{major} (release), REVISION: {revision}, GCID: 1
    """


def settings(jetson, release):
    return dict(chip=jetson.chip, gpcs=jetson.gpcs, slots=jetson.slots, release=release[:2])
