"""The rocprofiler bridge, over the stand-in in tests/amd/rocprofiler, and KFD's real files."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from boards import board_text
from bridges import answers, children, is_running, wrap
from daemon import BUILD, PROJECT, eventually

BRIDGE = BUILD / "standins/rocprofiler"
GPU_ID = 4660
UNITS = 104
CLOCK = 1.6e9

COMMAND_PROCESSOR = """
CPC_CPC_STAT_BUSY CPC_CPC_STAT_IDLE CPC_CPC_STAT_STALL CPC_CPC_TCIU_BUSY CPC_CPC_TCIU_IDLE
CPC_CPC_UTCL2IU_BUSY CPC_CPC_UTCL2IU_IDLE CPC_CPC_UTCL2IU_STALL CPC_ME1_BUSY_FOR_PACKET_DECODE
CPC_ME1_DC0_SPI_BUSY CPC_UTCL1_STALL_ON_TRANSLATION CPF_CMP_UTCL1_STALL_ON_TRANSLATION
CPF_CPF_STAT_BUSY CPF_CPF_STAT_IDLE CPF_CPF_STAT_STALL CPF_CPF_TCIU_BUSY CPF_CPF_TCIU_IDLE
CPF_CPF_TCIU_STALL""".split()
GFX950_ONLY = """
CPC_ALWAYS_COUNT CPC_ADC_VALID_CHUNK_NOT_AVAIL CPC_ADC_DISPATCH_ALLOC_DONE CPC_ADC_VALID_CHUNK_END
CPC_SYNC_FIFO_FULL_LEVEL CPC_SYNC_FIFO_FULL CPC_GD_BUSY CPC_TG_SEND CPC_WALK_NEXT_CHUNK
CPC_STALLED_BY_SE0_SPI CPC_STALLED_BY_SE1_SPI CPC_STALLED_BY_SE2_SPI CPC_STALLED_BY_SE3_SPI
CPC_LTE_ALL CPC_SYNC_WRREQ_FIFO_BUSY CPC_CANE_BUSY CPC_CANE_STALL""".split()
GFX950 = COMMAND_PROCESSOR + GFX950_ONLY


def counter(name):
    return f"gauge-counter_{name.lower()}_per_second"


def chip(gpu_id, *lines):
    return "".join(f"{gpu_id} {line}\n" for line in lines)


def instinct(gpu_id=GPU_ID, busy=0.5, units=26, waves=8, raw=COMMAND_PROCESSOR):
    """For a share `busy` of the time, `units` compute units hold `waves` each, and spend 40 % of
    it in the vector ALUs and 10 % in the matrix units. The formulas are AMD's."""
    gui = busy * CLOCK
    unit_cycles = gui * units
    wave_cycles = unit_cycles * waves

    def per_unit(cycles):
        return cycles / gui / UNITS if gui else 0

    return chip(
        gpu_id,
        f"GRBM_COUNT GRBM 1 count {CLOCK - 1e6} {CLOCK}",
        f"GRBM_GUI_ACTIVE GRBM 1 count {gui} {gui / 2}",
        f"SQ_WAVES SQ 1 count {busy * 6000} {busy * 2000}",
        f"SQ_WAVE_CYCLES SQ 1 count {wave_cycles / 8} {wave_cycles / 8}",  # in fours
        f"GPU_UTIL GRBM 0 fixed {100 * gui / CLOCK}",
        f"SIMD_UTILIZATION SQ 1 fixed {unit_cycles / CLOCK / UNITS}",
        f"OccupancyPercent SQ 0 fixed {100 * per_unit(wave_cycles) / 32}",
        f"MfmaUtil SQ 1 fixed {100 * per_unit(0.1 * unit_cycles)}",
        f"VALUBusy SQ 1 fixed {100 * per_unit(0.4 * unit_cycles)}",
        f"ValuPipeIssueUtil SQ 1 fixed {100 * per_unit(0.4 * unit_cycles)}",
        f"MeanOccupancyPerCU SQ 2 fixed {per_unit(wave_cycles)}",
        f"MeanOccupancyPerActiveCU SQ 3 fixed {waves if gui else 0}",
        f"FETCH_SIZE TCC 3 count {busy * 8e6}",
        f"WRITE_SIZE TCC 2 count {busy * 2e6}",
        *(f"TOTAL_{bits}_OPS SQ 6 count {busy * bits * 1e9}" for bits in (16, 32, 64)),
        *(f"{name} {name[:3]} 1 count {1000 * i} 7" for i, name in enumerate(raw)))


def rdna(waves=4000, wave_cycles=6.4e10):
    return chip(
        GPU_ID,
        f"GRBM_COUNT GRBM 1 count {CLOCK}",
        f"GRBM_GUI_ACTIVE GRBM 1 count {CLOCK / 2}",
        f"SQ_WAVES SQ 1 count {waves}",
        f"SQ_WAVE_CYCLES SQ 1 count {wave_cycles} 0",
        "GPU_UTIL GRBM 0 fixed 50",
        f"OccupancyPercent SQ 0 fixed {100 * wave_cycles / (CLOCK / 2) / 20 / 32}")


def raw_values(names):
    return {counter(name): 1000 * i + 7 for i, name in enumerate(names)}


FROM_GRBM = {"percent-gui_active": 50, counter("GRBM_COUNT"): CLOCK,
             counter("GRBM_GUI_ACTIVE"): CLOCK / 2}

# A quarter of the compute units, for half the time, each with 8 of its 32 waves.
INSTINCT = {
    **FROM_GRBM,
    "percent-shader_active": 12.5,
    "percent-shader_occupancy": 12.5 * 8 / 32,
    "percent-tensor_active": 12.5 * 0.1,
    "percent-valu_active": 12.5 * 0.4,
    "percent-valu_issue": 12.5 * 0.4,
    "gauge-waves_per_core": 1,
    "gauge-waves_per_core_while_busy": 2,
    "gauge-waves_per_active_core": 8,
    "gauge-l2_fetched_bytes_per_second": 4e6 * 1024,
    "gauge-l2_written_bytes_per_second": 1e6 * 1024,
    "gauge-operations_16bit_per_second": 8e9,
    "gauge-operations_32bit_per_second": 16e9,
    "gauge-operations_64bit_per_second": 32e9,
    counter("SQ_WAVES"): 4000,
    counter("SQ_WAVE_CYCLES"): CLOCK / 2 * 26 * 8 / 4,
}


@pytest.fixture
def ask(tmp_path):
    def ask(text, gpu_ids=GPU_ID, count=1):
        (tmp_path / "chip").write_text(text)
        got = answers([BRIDGE, "0000:03:00.0", gpu_ids], "read", count, {"CHIP": tmp_path / "chip"})
        return got if count > 1 else got[0]
    return ask


@pytest.fixture
def root(unpacked):
    return unpacked(board_text("amd-mi210-shaders"))


@pytest.fixture
def start(collectd, root, tmp_path):
    def start(text, options='Collect "rocprofiler"'):
        (tmp_path / "chip").write_text(text)
        bridge = wrap(tmp_path, BRIDGE, CHIP=tmp_path / "chip")
        return collectd(root, options, bridges={"rocprofiler": bridge})
    return start


def has_counters(report):
    return "amd0/percent-shader_active" in report


def test_a_gfx950_gives_every_figure_through_collectd(start):
    daemon = start(instinct(raw=GFX950))
    values = daemon.wait_for(has_counters).of("amd0")
    expected = {**INSTINCT, **raw_values(GFX950), "percent-busy": 99}
    assert {name: values.get(name) for name in expected} == approx(expected)
    assert not daemon.warnings


def test_the_manual_maps_the_exporters_names_to_what_the_bridge_gives(ask):
    page = (PROJECT / "docs/amd.md").read_text()
    manual = dict(re.findall(r"^\| `GPU_PROF_(\w+)` \| `(\S+)`", page, re.M))
    given = ask(instinct(raw=GFX950)).keys() - {counter("SQ_WAVE_CYCLES")}  # not the exporter's
    assert sorted(manual.values()) == sorted(given)
    assert [name for name in GFX950 if manual[name] != counter(name)] == []


def test_it_is_off_until_asked_for(start, tmp_path):
    assert not any(map(has_counters, start(instinct(), options="").wait_reports(3)))
    assert not (tmp_path / "pid").exists()


def test_an_older_instinct_lacks_only_the_newer_counters(ask):
    assert ask(instinct()) == approx({**INSTINCT, **raw_values(COMMAND_PROCESSOR)})


def test_answers_are_rates_that_neither_add_up_nor_depend_on_the_windows(ask):
    assert ask(instinct(raw=[]), count=3) == [approx(INSTINCT)] * 3


def test_rdna_has_occupancy_and_nothing_stands_in_for_shader_active(ask):
    assert ask(rdna()) == approx({
        **FROM_GRBM, counter("SQ_WAVES"): 4000, counter("SQ_WAVE_CYCLES"): 6.4e10,
        "percent-shader_occupancy": 100 * 6.4e10 / CLOCK / 20 / 32})


def test_partitions_are_weighed_by_their_cycles_and_other_gpus_left_out(ask):
    nodes = instinct(9, busy=1, units=104) + instinct(1) + instinct(2, busy=1, units=52, waves=2)
    answer = ask(nodes, "1,2")
    assert answer["percent-shader_active"] == approx((12.5 + 50) / 2)
    assert answer["gauge-waves_per_core_while_busy"] == approx((0.5 * 2 + 1 * 1) / 1.5)
    assert answer["gauge-waves_per_active_core"] == approx((13 * 8 + 52 * 2) / (13 + 52))
    assert answer[counter("SQ_WAVES")] == approx(4000 + 8000)
    assert answer[counter("GRBM_COUNT")] == approx(CLOCK)


def test_an_idle_gpu_reads_zero_and_has_no_figures_over_busy_time(ask):
    answer = ask(instinct(busy=0, raw=[]))
    assert answer.pop(counter("GRBM_COUNT")) == approx(CLOCK)
    over_busy_time = {"gauge-waves_per_core_while_busy", "gauge-waves_per_active_core"}
    assert answer == dict.fromkeys(INSTINCT.keys() - over_busy_time - {counter("GRBM_COUNT")}, 0)


@pytest.mark.parametrize("waves", [4000, 0])
def test_zeros_from_a_busy_gpu_are_withheld(ask, waves):
    answer = ask(rdna(waves, wave_cycles=0))
    assert "profile_standard" in answer.pop("!")
    assert answer == approx({**FROM_GRBM, **({counter("SQ_WAVES"): waves} if waves else {})})


def test_a_counter_that_fills_up_is_withheld(ask):
    answer = ask(rdna(wave_cycles=4e11))
    assert "filled up" in answer.pop("!")
    assert answer == approx(FROM_GRBM)


def test_windows_end_before_the_fastest_known_load_fills_a_counter(ask):
    assert "percent-shader_occupancy" in ask(rdna(wave_cycles=2 ** 32 / 0.034))


@pytest.mark.parametrize("text, complaint", [
    (instinct() + "trouble locked", "cannot lock the counters"),
    (instinct() + "trouble no_kfd", "needs /dev/kfd"),
    (instinct() + "trouble abort", "ended its process: Aborted"),
    (instinct(gpu_id=1), f"no GPU with gpu_id {GPU_ID}"),
    (chip(GPU_ID, "CU_NUM none 0 fixed 12"), "no counters for this chip"),
    (chip(GPU_ID, "GRBM_COUNT GRBM 1 count 0"), "not even the clock is counted"),
], ids=["locked", "no rights", "abort", "unseen", "unknown chip", "all zeros"])
def test_trouble_gives_a_reason_and_no_values(ask, text, complaint):
    answer = ask(text)
    assert list(answer) == ["!"] and complaint in answer["!"]


def test_a_profiler_costs_only_the_counters_until_it_leaves(start, tmp_path):
    daemon = start(instinct() + "trouble locked")
    eventually(lambda: daemon.logged("cannot lock the counters"), lambda: daemon.log)
    assert not has_counters(daemon.wait_for(lambda r: r.get("amd0/percent-busy") == 99))
    (tmp_path / "new").write_text(instinct())
    (tmp_path / "new").replace(tmp_path / "chip")
    daemon.wait_for(has_counters)
    assert len(daemon.logged("cannot lock the counters")) == 1


def test_the_runtime_is_gone_between_answers(tmp_path):
    (tmp_path / "chip").write_text(instinct())
    with subprocess.Popen([BRIDGE, "0000:03:00.0", str(GPU_ID)], env={"CHIP": tmp_path / "chip"},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bridge:
        for _ in range(2):  # the stand-in can be started once in a process
            print("read", file=bridge.stdin, flush=True)
            assert "percent-shader_active 12.500000\n" in list(iter(bridge.stdout.readline, "\n"))
            assert children(bridge.pid) == []


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_hung_runtime_delays_nothing_and_ends_with_collectd(start, tmp_path, end):
    daemon = start(instinct() + "trouble hang")
    pid = eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text(),
                     "the bridge has not started").strip()
    runtime, = eventually(lambda: children(pid), "the runtime has not started")
    daemon.wait_for(lambda report: report.get("amd0/percent-busy") == 99)
    getattr(daemon.process, end)()
    daemon.process.wait()
    eventually(lambda: not is_running(pid) and not is_running(runtime), "an orphan is left")


def test_make_says_that_it_leaves_the_bridge_out(tmp_path):
    said = subprocess.check_output(
        ["make", "-s", "left-out", f"ROCM_PATH={tmp_path}"], cwd=PROJECT, text=True)
    in_system = Path("/usr/include/rocprofiler-sdk/counter_config.h").exists()
    assert ("Left out: the rocprofiler bridge" in said) != in_system


@pytest.mark.parametrize("machine, cores", [("phoenix-apu", 12), ("vangogh-apu", 8)])
def test_a_real_apus_compute_units_are_found(collectd, amd_machines, machine, cores):
    daemon = collectd(amd_machines / machine, 'Collect "kfd_occupancy"')
    report = daemon.wait_for(lambda r: "amd0/count-shader_cores" in r)
    assert report["amd0/count-shader_cores"] == cores


def test_the_partitions_of_a_real_mi300x_add_up(collectd, unpacked, amd_machines):
    root = unpacked("collectd-gpu board 1\norigin captured\n"
                    "device pci amdgpu /sys/devices/pci0000:00/0000:05:00.0\n")
    kfd = root / "sys/class/kfd/kfd"
    shutil.copytree(amd_machines / "mi300x-cpx-kfd-only/sys/class/kfd/kfd", kfd)
    for node in (kfd / "topology/nodes").iterdir():  # the capture lacks these
        (node / "gpu_id").write_text(f"{node.name}\n")
    daemon = collectd(root, 'Collect "kfd_occupancy"')
    assert daemon.wait_for(lambda r: "amd0/count-shader_cores" in r)[
        "amd0/count-shader_cores"] == 304
