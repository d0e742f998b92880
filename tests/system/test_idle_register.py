"""The group idle_register under galcore: the real bridge, over the model in tests/ioctl/."""
import errno
import json
from contextlib import ExitStack

import pytest

from boards import command_on_board, shown_on_board
from daemon import eventually
from nodes import harmless_use_of

BRIDGE = "galcore-idle"
COLLECT = 'Collect "idle_register"'
SUSPECT = "vivante0/gauge-busy_suspect"
GC = "/sys/kernel/debug/gc"
OLD, MIDDLE, NEW = "6.2.4.p4.190076", "6.4.3.p4.398061", "6.4.11.p3.1049711"

# A core's model and product, as gc/info prints them.
GC7000, VIP8000, GC520, GC600 = (7000, 70003), (8000, 5080009), (520, 5202), (600, 0)
IMX8MP = {NEW: {0: GC7000, 1: VIP8000, 16: GC520}, MIDDLE: {0: GC7000, 1: VIP8000, 8: GC520}}

# Bits of the idle register. The front end polls between jobs.
FE, DE, PE, SH, MC, NN, TP = (1 << bit for bit in (0, 1, 2, 3, 14, 17, 18))


def working(units):
    return 0x7fffffff & ~(units | FE)


def board(release, cores, power_management=1, seconds_on=10):
    info = "".join(f"| gpu      : {slot}\n| model    : {model:4}\n| revision : 6204\n"
                   f"| product  : {product:4}\n| eco      :    0\n| \n"
                   for slot, (model, product) in cores.items())
    return f"""collectd-gpu board 1
origin written by a test
device platform galcore /sys/devices/platform/40000000.mix_gpu_ml
file /sys/module/galcore/parameters/powerManagement {power_management}
file {GC}/version {release} built at builder
file {GC}/idle Start:   5021000000000 ns
| End:     5031000000000 ns
| On:      {seconds_on * 10**9} ns
| Off:     {(10 - seconds_on) * 10**9} ns
| Idle:    0 ns
| Suspend: 0 ns
file {GC}/info
{info}"""


def advice(text, name):
    report = json.loads(command_on_board(text, "explain", "--json").stdout)
    value = report["vivante0"]["values"][name]
    return value.get("reason", "") + value.get("cure", "")


class Chip:
    def __init__(self, driver, release):
        self.driver, self.release = driver, release

    def answers(self, count=1):
        return self.driver.answers(BRIDGE, "40000000.mix_gpu_ml", self.release, count=count)

    def cores_read(self):
        return [int(line.split()[-1]) for line in self.driver.log() if line.startswith("read ")]


@pytest.fixture
def chip(unpacked):
    with ExitStack() as stack:
        def make(release=NEW, cores=None, power_management=1, **changes):
            cores = IMX8MP[release] if cores is None else cores
            root = unpacked(board(release, cores, power_management))
            driver = stack.enter_context(harmless_use_of("galcore", root, ["/dev/galcore"]))
            driver.set(**{"build": release.split(".")[-1], "cores_2d": len({8, 16} & set(cores)),
                          "cores_3d": sum(slot < 8 for slot in cores), **changes})
            return Chip(driver, release)
        yield make


def at_work(answer):
    assert set(answer.values()) <= {0, 100}, answer
    return {name.removeprefix("percent-") for name, value in answer.items() if value}


@pytest.mark.parametrize("release", IMX8MP)
@pytest.mark.parametrize("registers, expected", [
    (dict(idle0=working(SH)), {"engine_3d", "block_shaders"}),
    (dict(idle0=working(PE | NN | TP)), {"engine_3d"}),
    (dict(idle1=working(NN)), {"engine_npu", "block_npu_neural"}),
    (dict(idle1=working(TP | SH)), {"engine_npu", "block_npu_tensor", "block_npu_shaders"}),
    (dict(idle2=working(DE | SH)), {"engine_2d"}),
    (dict(idle0=working(MC), idle1=working(0), idle2=working(0)), set()),
    ({}, set()),
])
def test_each_value_is_one_bit_of_one_core(chip, release, registers, expected):
    imx8mp = chip(release, **registers)
    [answer] = imx8mp.answers()
    assert at_work(answer) == expected and len(answer) == 7
    assert imx8mp.cores_read() == [0, 1, 2]


@pytest.mark.parametrize("release, cores, registers, expected", [
    (OLD, {0: GC7000, 1: GC7000}, dict(idle1=working(SH)),
     {"engine_3d": 0, "engine_3d_1": 100, "block_shaders": 100}),
    (OLD, {0: GC7000, 8: GC520, 9: (355, 0)}, dict(idle1=working(DE)),
     {"engine_3d": 0, "engine_2d": 100, "block_shaders": 0}),
    (NEW, {0: GC600}, dict(idle0=0xfe), {"engine_3d": 0, "block_shaders": 0}),
    (NEW, {16: GC520}, dict(idle0=working(DE)), {"engine_2d": 100}),
], ids=["two 3D cores", "a vector core is left alone", "a small core", "only 2D"])
def test_only_the_cores_in_gc_info_are_asked(chip, release, cores, registers, expected):
    assert chip(release, cores, **registers).answers() == [
        {f"percent-{name}": value for name, value in expected.items()}]


@pytest.mark.parametrize("release", [
    "6.2.4.p1.150331", "6.4.0.p1.228766", "6.4.13.420194", "6.4.3.p4.3980611", "6.4.3.p4", ""])
def test_an_unknown_release_opens_nothing(chip, release):
    imx8mp = chip()
    imx8mp.release = release
    assert "name a known release" in imx8mp.answers()[0]["!"]
    assert imx8mp.driver.log() == []


@pytest.mark.parametrize("named, build, complaint", [
    (OLD, 150331, "is not galcore"),  # whose next command would write the register
    (OLD, 398061, "refuses the calls"),
    (MIDDLE, 1049711, "refuses the calls"),
    (NEW, 398061, "refuses the calls"),
    ("6.4.11.p2.745085", 1049711, "is not galcore"),
])
def test_a_driver_of_another_release_has_no_register_read(chip, named, build, complaint):
    other = chip(named, {0: GC7000}, build=build, idle0=working(SH))
    assert complaint in other.answers()[0]["!"]
    assert not other.cores_read()


@pytest.mark.parametrize("release, cores", [
    (MIDDLE, {1: GC7000}), (MIDDLE, {0: GC7000, 2: VIP8000}),
    (MIDDLE, {0: GC7000, 1: GC7000, 2: GC7000}), (MIDDLE, {0: GC7000, 16: GC520}),
    (MIDDLE, {8: GC520, 1: GC7000}), (NEW, {0: VIP8000, 1: VIP8000}),
    ("6.4.0.p2.234062", IMX8MP[MIDDLE])])
def test_cores_whose_numbers_are_in_doubt_are_not_asked(chip, release, cores):
    doubtful = chip(release, cores)
    assert "not known for sure" in advice(board(release, cores), "percent-block_shaders")
    if release in IMX8MP:  # which the model knows
        assert "not known for sure" in doubtful.answers()[0]["!"]
        assert not doubtful.cores_read()


@pytest.mark.parametrize("changes, complaint", [
    (dict(no_reading=1), "built to let no program read a register"),
    (dict(cores_3d=1), "has no npu core"),
    (dict(idle1=0), "reads 0: it does not answer"),
    (dict(open_error=errno.EACCES), "Permission denied"),
    (dict(ioctl_error=errno.EIO), "Input/output error"),
])
def test_a_failed_read_is_not_taken_for_an_idle_core(chip, changes, complaint):
    [answer] = chip(**changes).answers(count=2)
    assert complaint in answer["!"] and "percent-engine_npu" not in answer


def test_collectd_gives_the_npus_load_and_a_true_busy_without_power_management(chip, collectd):
    imx8mp = chip(power_management=0, idle0=working(0), idle1=working(NN))
    daemon = collectd(imx8mp.driver.root, COLLECT, bridges=imx8mp.driver.bridges(BRIDGE))
    values = daemon.wait_for(lambda report: "vivante0/percent-busy" in report).of("vivante0")
    assert (values["percent-busy"], values["gauge-busy_suspect"]) == (0, 0)
    assert (values["percent-engine_npu"], values["percent-block_npu_neural"]) == (100, 100)

    imx8mp.driver.set(idle0=working(SH))
    daemon.wait_for(lambda report: report.get("vivante0/percent-busy") == 100)
    earlier = daemon.notified(SUSPECT)  # the bridge may have taken a report to start
    assert earlier[-1:] in ([], ["OKAY"])

    imx8mp.driver.set(ioctl_error=errno.EIO)
    eventually(lambda: daemon.logged("Input/output error"), lambda: daemon.log)
    values = daemon.wait_for(lambda report: "vivante0/percent-engine_npu" not in report)
    assert "vivante0/percent-busy" not in values
    assert (values[SUSPECT], values["vivante0/gauge-up"]) == (1, 1)
    eventually(lambda: daemon.notified(SUSPECT) == [*earlier, "WARNING"], lambda: daemon.log)


@pytest.mark.parametrize("release, is_offered", [(NEW, True), ("6.4.13.420194", False)])
def test_explain_offers_the_group_only_where_it_can_work(release, is_offered):
    for name in "percent-busy", "percent-block_shaders":
        assert ("idle_register" in advice(board(release, IMX8MP[NEW], 0), name)) == is_offered


def test_an_exact_load_from_gc_idle_is_kept():
    values = shown_on_board(board(NEW, IMX8MP[NEW], seconds_on=3) + f"""
option {COLLECT}
file /bridges/{BRIDGE}/40000000.mix_gpu_ml/sample percent-engine_3d 0
""")
    assert (values["vivante0/percent-busy"], values["vivante0/percent-engine_3d"]) == (30, 0)
