"""The PM sampling bridge, with the real CUPTI host library and a stand-in GPU of 6 SMs."""
import errno
import os
import subprocess
import time
from pathlib import Path

import pytest
from pytest import approx

from bridges import ask
from daemon import eventually
from nvidia import ADDRESS, CARD, CUPTI, OLD_CUPTI, ORIN, Device, needs_cupti, needs_old_cupti

pytestmark = needs_cupti

ACTIVE = "tegra0/percent-shader_active"
CORE = {"shader_active", "busy", "shader_occupancy", "shader_issue"}
READ_WRITE = {"memory_read_throughput", "memory_write_throughput"}
JETSON = CORE | READ_WRITE | {"tensor_active", "l2_throughput"}
DISCRETE = JETSON | {"memory_throughput"}


@pytest.fixture
def device(scratch):
    return Device(scratch(), blocks=1)


@pytest.fixture
def start(collectd, unpacked, device):
    return lambda board=ORIN, options='Collect "pm_sampling"': collectd(
        unpacked(board), options, bridges={"cupti": CUPTI}, env=device.env)


@pytest.fixture
def bridge(device):
    started = []

    def spawn(program=CUPTI, address=ADDRESS):
        started.append(subprocess.Popen(
            [program, address], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            bufsize=1, env={**os.environ, **device.env}))
        return started[-1]

    yield spawn
    for process in started:
        process.kill()
        process.wait()


def measure(bridge):
    first = ask(bridge)
    assert "!" not in first, first
    time.sleep(0.25)
    return ask(bridge)


def seen(daemon, name=ACTIVE):
    return {round(report[name], 2) for report in daemon.reports if name in report}


def test_one_block_is_busy_99_but_a_sixth_of_the_gpu_and_a_full_grid_is_100(start, device):
    daemon = start()
    report = daemon.wait_for(lambda report: ACTIVE in report)
    assert report["tegra0/percent-busy"] == 99
    assert report["tegra0/percent-shader_occupancy"] == approx(100 * 8 / (6 * 48), rel=1e-4)
    assert report["tegra0/count-shader_cores"] == 6
    assert report["tegra0/percent-shader_sampled"] > 50
    assert seen(daemon) == {16.67}
    device.set(blocks=600)
    report = daemon.wait_for(lambda report: report.get(ACTIVE) == approx(100))
    assert report["tegra0/percent-shader_occupancy"] == approx(100)


def test_samples_count_by_their_length_and_each_metric_keeps_its_name(bridge, device):
    device.set(chip="GH100", blocks=3, duty=7)
    process = bridge()
    measure(process)  # its first period lacks the sample that is dropped
    time.sleep(0.25)
    values = ask(process)
    active = 100 * 3 / 6 * 7 / 21  # the plain mean of the three samples is 26.2
    assert values.pop("percent-shader_sampled") > 50
    assert values == approx({
        "percent-busy": 100 * 7 / 21, "percent-shader_active": active,
        "percent-shader_occupancy": active * 8 / 48, "percent-shader_issue": active * 0.5,
        "percent-tensor_active": active * 0.25, "percent-l2_throughput": active * 0.4,
        "percent-memory_throughput": active * 0.3, "percent-memory_read_throughput": active * 0.2,
        "percent-memory_write_throughput": active * 0.1, "frequency-core": 612e6,
        "count-shader_cores": 6}, rel=1e-4)


@pytest.mark.parametrize("program, chip, names", [
    (CUPTI, "GA10B", JETSON),
    (CUPTI, "GB10B", JETSON),
    (CUPTI, "GH100", DISCRETE),
    (CUPTI, "GA100", DISCRETE - {"l2_throughput"}),
    (CUPTI, "GB202", DISCRETE - {"l2_throughput", "tensor_active"}),
    (CUPTI, "TU104", CORE),
    pytest.param(OLD_CUPTI, "GA10B", JETSON - READ_WRITE, marks=needs_old_cupti),
    pytest.param(OLD_CUPTI, "GH100", DISCRETE, marks=needs_old_cupti),
], ids=lambda value: getattr(value, "name", None))
def test_the_real_library_takes_each_chips_set_as_one_pass(bridge, device, program, chip, names):
    device.set(chip=chip)
    process = bridge(program)
    values = measure(process)
    assert device.calls("one pass") == 1
    assert {name[8:] for name in values if name[:8] == "percent-"} == names | {"shader_sampled"}
    assert values["percent-shader_active"] == approx(100 / 6)

    maps = [Path(word) for word in Path(f"/proc/{process.pid}/maps").read_text().split()]
    loaded = {path for path in maps if path.name.startswith(("libcupti", "libnvperf_host"))}
    assert len(loaded) == 2 and len({path.parent for path in loaded}) == 1


@pytest.mark.parametrize("kind", ["overflow", "image_full"])
def test_an_overflow_costs_an_interval_and_no_wrong_value(start, device, kind):
    daemon = start()
    daemon.wait_for(lambda report: ACTIVE in report)
    device.set(**{kind: 1})
    assert daemon.wait_for(lambda report: ACTIVE not in report)["tegra0/percent-busy"] == 99
    daemon.wait_for(lambda report: ACTIVE in report and device.calls("cuInit") == 2)
    assert seen(daemon) == {16.67}
    assert len(daemon.logged("samples overflowed")) == 1


def test_samples_that_cover_little_give_only_their_share(bridge, device):
    device.set(gaps=1)
    values = measure(bridge())
    assert set(values) == {"percent-shader_sampled", "count-shader_cores"}
    assert values["percent-shader_sampled"] == approx(100 * 3 / 21, abs=4)


def test_it_waits_for_a_profiler_to_finish(start, device):
    with device.profile():
        daemon = start()
        eventually(lambda: daemon.logged("a profiler may hold"), lambda: daemon.log)
        assert not seen(daemon)
    daemon.wait_for(lambda report: ACTIVE in report)
    assert device.calls("context") == 0


def test_missing_rights_are_told_once_though_cuda_is_slow_to_start(start, device):
    device.set(denied=1, init_ms=700)
    daemon = start(CARD)
    eventually(lambda: device.calls("cuInit") > 1, lambda: daemon.log)
    device.unset("denied")
    daemon.wait_for(lambda report: "nvidia0/percent-shader_active" in report)
    assert len(daemon.logged("run as root")) == 1


def test_a_context_is_made_only_if_cupti_needs_one(bridge, device):
    device.set(lacks_context=1)
    assert measure(bridge())["percent-shader_active"] == approx(100 / 6)
    assert device.calls("context") == 1


@pytest.mark.parametrize("settings, address, complaint, reaches_cupti", [
    ({"init_error": 100}, ADDRESS, "cuInit: CUDA_ERROR_NO_DEVICE", False),
    ({}, "0000:02:00.0", "cuDeviceGetByPCIBusId", False),
    ({"node_error": errno.EACCES}, "17000000.gpu", "run as root", False),
    ({"node_error": errno.ENOENT}, "17000000.gpu", "support-gpu-tools", False),
    ({"chip": "GV11B"}, "17000000.gv11b", "no PM sampling for a GV11B", True),
])
def test_what_cannot_work_is_explained(device, settings, address, complaint, reaches_cupti):
    device.set(**settings)
    result = subprocess.run([CUPTI, address], input="read\n", capture_output=True, text=True,
                            env={**os.environ, **device.env, "LD_DEBUG": "files"})
    assert result.stdout.startswith("! ") and complaint in result.stdout
    assert ("libcupti" in result.stderr) == reaches_cupti
    assert result.returncode == 1


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_the_counters_are_free_once_collectd_has_gone(start, device, end):
    daemon = start()
    daemon.wait_for(lambda report: ACTIVE in report)
    assert not device.profile()
    getattr(daemon.process, end)()
    daemon.process.wait()
    eventually(device.profile, "the counters are still held").close()


def test_it_stops_the_sampler_at_the_end_of_its_input(bridge, device):
    process = bridge()
    process.stdin.close()
    assert process.wait() == 0
    assert device.calls("disabled") == 1


def test_it_is_off_until_asked_for(start, device):
    start(options="").wait_reports(3)
    assert device.calls("cuInit") == 0
