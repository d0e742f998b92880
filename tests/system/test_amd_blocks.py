"""The amdgpu-status bridge and the real libdrm_amdgpu, over tests/amd/libdrm's kernel."""
import random
import statistics
import subprocess

import pytest

from boards import board_text
from bridges import answers, is_running, wrap
from daemon import BUILD, eventually

BRIDGE = BUILD / "bridges/amdgpu-status"
KERNEL = BUILD / "standins/amdgpu-kernel.so"
LOAD = "/sys/devices/pci0000:00/0000:03:00.0/gpu_busy_percent"
READS_IN_BURST = 2 * 32

STATUS = {"any": 31, "shaders": 22, "texture": 14, "shader_export": 20, "primitives": 25,
          "depth": 26, "colour": 30}
COMMAND_PROCESSOR = {"cpf": 28, "cpc": 29, "cpg": 30}


def shares(status, status2):
    """The stand-in sets bit N in N of 32 reads, and in the second register in 32 - N."""
    turns = {**status, **{block: 32 - bit for block, bit in status2.items()}}
    return {f"percent-block_{block}": 100 * n / 32 for block, n in turns.items()}


EARLY = shares({**STATUS, "geometry": 21}, {**COMMAND_PROCESSOR, "rlc": 24, "texture_cache": 25})
LATE = shares({**STATUS, "geometry": 21}, {**COMMAND_PROCESSOR, "rlc": 26, "texture_cache": 27})

# The kernel's family and external revision.
CHIPS = {
    "Tahiti": (110, 0x05, shares(STATUS, {})),
    "Raven": (142, 0x01, EARLY),
    "Navi 14": (143, 0x14, EARLY),
    "Navi 21": (143, 0x28, LATE),
    "Cyan Skillfish": (143, 0x82, EARLY),
    "Van Gogh": (144, 0x01, LATE),
    "Navi 48": (152, 0x50, LATE),
    "a later family": (170, 0x01, shares(STATUS, COMMAND_PROCESSOR)),
}


def bursts(count=1, node="renderD129", **env):
    return answers([BRIDGE, "0000:03:00.0", node], "sample", count,
                   {"LD_PRELOAD": KERNEL, "FAMILY": 141, **env})


@pytest.fixture
def start(collectd, tmp_path):
    bridge = wrap(tmp_path, BRIDGE, LD_PRELOAD=KERNEL, FAMILY=141,
                  READS=tmp_path / "reads", TROUBLE=tmp_path / "trouble")
    return lambda root, options="", **more: collectd(
        root, f'Collect "amd_blocks"\n{options}', bridges={"amdgpu-status": bridge}, **more)


@pytest.fixture
def root(unpacked):
    return unpacked(board_text("amd-mi210-shaders"))


def blocks(report):
    return {name: value for name, value in report.of("amd0").items() if "-block_" in name}


def test_the_bridge_links_the_real_library():
    assert "libdrm_amdgpu.so.1 => /" in subprocess.check_output(["ldd", BRIDGE], text=True)


@pytest.mark.parametrize("chip", CHIPS)
def test_each_generation_has_its_own_bits(chip):
    family, revision, expected = CHIPS[chip]
    assert bursts(FAMILY=family, REVISION=revision) == [expected]


def test_a_register_off_the_drivers_list_costs_only_its_blocks(tmp_path):
    (tmp_path / "trouble").write_text("no status2")
    assert bursts(TROUBLE=tmp_path / "trouble") == [shares({**STATUS, "geometry": 21}, {})]


@pytest.mark.parametrize("trouble, complaint", [
    ("denied", "add collectd's user to its group"),
    ("reset", "cannot read the status registers"),
    ("gone", "read all ones"),
])
def test_trouble_gives_a_reason_and_no_values(tmp_path, trouble, complaint):
    (tmp_path / "trouble").write_text(trouble)
    answer, = bursts(TROUBLE=tmp_path / "trouble")
    assert list(answer) == ["!"] and complaint in answer["!"]


def test_a_node_that_is_not_this_gpus_is_not_opened():
    assert bursts(node="renderD128") == [
        {"!": "/sys/bus/pci/devices/0000:03:00.0/drm/renderD128: No such file or directory"}]


def test_reads_do_not_lock_on_to_a_load_that_repeats_at_their_mean_rate():
    loads = [answer["percent-block_shaders"] for answer in bursts(100, BEAT_NS=625000)]
    assert statistics.mean(loads) == pytest.approx(30, abs=5)  # 6 standard errors


def test_registers_are_read_only_in_bursts(tmp_path):
    bursts(3, READS=tmp_path / "reads")
    assert (tmp_path / "reads").stat().st_size == 3 * READS_IN_BURST


def test_blocks_stand_beside_busy_and_never_as_shader_active(start, root):
    report = start(root).wait_for(blocks)
    assert blocks(report) == EARLY
    assert report["amd0/percent-busy"] == 99
    assert "amd0/percent-shader_active" not in report


def test_an_idle_gpu_gets_only_the_burst_that_shows_which_blocks_it_has(start, root, tmp_path):
    (root / LOAD[1:]).write_text("0\n")
    daemon = start(root, "SampleInterval 0.1")
    daemon.wait_reports(2)
    daemon.wait_for(lambda report: blocks(report) == dict.fromkeys(EARLY, 0))
    reads = (tmp_path / "reads").stat().st_size
    daemon.wait_for(lambda report: blocks(report) == dict.fromkeys(EARLY, 0))
    assert (tmp_path / "reads").stat().st_size == reads >= READS_IN_BURST


def test_idle_samples_count_as_zero_but_make_no_mean_when_bursts_fail(start, served, tmp_path):
    board = served(board_text("amd-mi210-shaders"))
    draw = random.Random(1).choice  # a cycle could fall in step with the file's other reader
    board.on_open = lambda path: f"file {LOAD} {draw([0, 99])}" if path == LOAD else None
    daemon = start(board.root, "SampleInterval 0.1", interval=1)
    daemon.wait_for(lambda r: 0 < r.get("amd0/percent-block_any", 0) < EARLY["percent-block_any"])

    (tmp_path / "trouble").write_text("reset")
    eventually(lambda: daemon.logged("cannot read the status registers"), lambda: daemon.log)
    daemon.wait_for(lambda report: "amd0/percent-busy" in report and not blocks(report))


def test_the_blocks_come_back_after_a_reset(start, root, tmp_path):
    (tmp_path / "trouble").write_text("reset")
    daemon = start(root)
    eventually(lambda: daemon.logged("cannot read the status registers"), lambda: daemon.log)
    assert not blocks(daemon.wait_for(lambda report: report.get("amd0/gauge-up")))
    (tmp_path / "trouble").unlink()
    assert blocks(daemon.wait_for(blocks)) == EARLY


@pytest.mark.parametrize("end", ["sleep", "terminate", "kill"])
def test_the_render_node_is_let_go(start, root, tmp_path, end):
    daemon = start(root)
    daemon.wait_for(blocks)
    pid = int((tmp_path / "pid").read_text())
    assert is_running(pid)
    if end == "sleep":
        (root / LOAD[1:]).with_name("power").joinpath("runtime_status").write_text("suspended\n")
    else:
        getattr(daemon.process, end)()
        daemon.process.wait()
    eventually(lambda: not is_running(pid), "the bridge still runs")
