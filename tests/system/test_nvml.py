"""The NVML bridge in a real collectd, on a stand-in GPU of 6 SMs."""
import pytest
from pytest import approx

from boards import board_text, expected_values, readings
from daemon import eventually
from nvidia import ADDRESS, CARD, CUPTI, NVML, ORIN, Device, needs_cupti, needs_nvml

pytestmark = needs_nvml

BUSY = "nvidia0/percent-busy"
NO_PERMISSION, GPU_IS_LOST = 4, 15
WITHOUT_GPM = {
    "gauge-up": 1, "gauge-awake": 1, "percent-awake": 100,
    "percent-busy": 99, "percent-busy_peak": 99, "percent-memory_busy": 11,
    "frequency-core": 1755e6, "frequency-core_max": 1980e6, "frequency-memory": 2619e6,
    "memory-used": 10 << 30, "memory-free": 70 << 30, "memory-total": 80 << 30,
    "percent-memory_used": 12.5, "percent-memory_full": 12.5,
    "power-gpu": 123.456, "power-cap": 700, "temperature-core": 41, "percent-throttled": 0,
    "gauge-throttled_thermal": 0, "gauge-throttled_power": 0,
    "gauge-throttled_power_brake": 0, "gauge-throttled_hardware_slowdown": 0,
}


@pytest.fixture
def device(scratch):
    return Device(scratch(), blocks=1)


@pytest.fixture
def start(collectd, unpacked, device):
    def run(root=None, options=""):
        return collectd(root or unpacked(CARD), options, env=device.env,
                        bridges={"nvml": NVML, "cupti": CUPTI})

    return run


def wait_values(daemon, expected):
    return daemon.wait_for(
        lambda report: readings(report.of("nvidia0")) == approx(expected, rel=1e-4))


def test_a_card_needs_no_option(start):
    wait_values(start(), WITHOUT_GPM)


def test_memory_that_the_driver_reserves_is_neither_used_nor_free(start, device):
    device.set(reserved=2 << 10)
    wait_values(start(), {**WITHOUT_GPM, "memory-used": 8 << 30, "percent-memory_used": 10,
                          "percent-memory_full": 100 * 8 / (8 + 70)})


def test_gpm_gives_the_shader_figures_that_it_has_and_a_counted_busy(start, device):
    device.set(gpm=1)
    daemon = start(options="SampleInterval 0.1")
    wait_values(daemon, {
        **WITHOUT_GPM, "percent-busy": 100, "percent-shader_active": 100 / 6,
        "percent-shader_occupancy": 100 * 8 / (6 * 48), "percent-memory_throughput": 30 / 6})
    assert not daemon.logged("nvmlGpm")


def test_a_full_gpu_whose_counters_outrun_their_clock_reads_100(start, device):
    device.set(gpm=1, blocks=6, skew=2)
    daemon = start()
    report = daemon.wait_for(lambda report: "nvidia0/percent-shader_occupancy" in report)
    assert report[BUSY] == report["nvidia0/percent-shader_active"] == 100
    assert not daemon.warnings


def test_only_heat_and_power_count_as_throttling(start, device):
    idle_and_application_clocks = 0x3
    device.set(reasons=idle_and_application_clocks)
    daemon = start()
    wait_values(daemon, WITHOUT_GPM)
    for bits, reasons in {0x4: ["power"], 0x20: ["thermal"], 0x48: ["thermal", "hardware_slowdown"],
                          0x88: ["power_brake", "hardware_slowdown"]}.items():
        device.set(reasons=bits)
        wait_values(daemon, {**WITHOUT_GPM, "percent-throttled": 100,
                             **{f"gauge-throttled_{reason}": 1 for reason in reasons}})


def test_a_reason_that_the_gpu_cannot_tell_is_left_out(start, device):
    device.set(supported=0x7f)
    wait_values(start(), {k: v for k, v in WITHOUT_GPM.items() if "power_brake" not in k})


@pytest.mark.parametrize("error, text, starts", [
    (GPU_IS_LOST, "GPU is lost", 2), (NO_PERMISSION, "Insufficient Permissions", 1)])
def test_an_error_is_told_and_the_values_come_back(start, device, error, text, starts):
    daemon = start()
    wait_values(daemon, WITHOUT_GPM)
    device.set(error=error)
    daemon.wait_for(lambda report: BUSY not in report and daemon.logged(text))
    device.unset("error")
    wait_values(daemon, WITHOUT_GPM)
    assert min(device.calls("nvmlInit"), 2) == starts


def test_a_gpu_that_nvml_does_not_know_is_named(start, unpacked):
    daemon = start(unpacked(CARD.replace(ADDRESS, "0000:02:00.0")))
    complaint = "cannot open 0000:02:00.0: Not Found (error 6)"
    eventually(lambda: daemon.logged(complaint), lambda: daemon.log)


def test_a_suspended_gpu_is_not_touched(start, served, device):
    board = served(CARD.replace("active", "suspended"))
    daemon = start(board.root)
    daemon.wait_reports(3)
    daemon.wait_for(lambda report: report.get(BUSY) == 0)
    assert device.calls("nvmlInit") == 0
    board.change(f"file /sys/devices/pci0000:00/{ADDRESS}/power/runtime_status active")
    wait_values(daemon, WITHOUT_GPM)


def test_nvgpu_is_never_asked(start, unpacked, device):
    start(unpacked(ORIN)).wait_reports(3)
    assert device.calls("nvmlInit") == 0


def test_thor_takes_its_load_from_nvml_and_the_rest_from_its_files(start, unpacked):
    expected = {**expected_values("agx-thor-r38"), BUSY: 99, BUSY + "_peak": 99}
    daemon = start(unpacked(board_text("agx-thor-r38")))
    daemon.wait_for(lambda report: readings(report) == expected)


@needs_cupti
def test_zeros_under_load_give_way_to_the_counters(start, device):
    device.set(thor=1, chip="GB10B")
    daemon = start(options='Collect "pm_sampling"')
    values = daemon.wait_for(lambda report: {
        "nvidia0/percent-shader_active", "nvidia0/frequency-memory"} <= set(report)).of("nvidia0")
    assert values["percent-busy"] == approx(100)
    assert not {"percent-busy_peak", "percent-memory_busy", "power-gpu", "memory-total"} & {*values}
    assert len(daemon.logged("no percent-busy_peak: NVML says 0")) == 1
