"""The plugin on the kernel's msm. The driver binds and starts the GPU, but is given no jobs.

It is not reloaded: without a display, that crashes Linux 6.1 and fails to bind in 6.12.
"""
import pytest

from checks import MIB, assert_stays_asleep

pytestmark = pytest.mark.machines("imx53-msm")

POWER_CONTROL = "/sys/bus/platform/drivers/adreno/38000000.gpu/power/control"


@pytest.fixture(autouse=True)
def client(guest, load, request):
    """The first one makes the driver start the GPU, and write to the kernel's log."""
    load("msm", mib=4, period=1000)
    guest.sleep(1)
    request.getfixturevalue("quiet_kernel")


@pytest.mark.parametrize("user", ["root", "nobody"])
def test_an_idle_gpu_stays_asleep(user, guest, collectd):
    daemon = collectd('Collect "processes"', user=user)
    assert_stays_asleep(guest, daemon, "adreno", "adreno0")
    assert not daemon.warnings


def test_a_gpu_that_is_held_awake_says_so(guest, collectd, cleanup):
    guest.run(f"echo on >{POWER_CONTROL}")
    cleanup.callback(guest.run, f"echo auto >{POWER_CONTROL}")
    values = collectd().next_whole_report().of("adreno0")
    assert values.items() >= {"gauge-awake": 1, "percent-awake": 100}.items()
    assert values["frequency-core"] == 200e6  # found by its name: this GPU has no devfreq
    assert "percent-busy" not in values  # an Adreno 200's times are never filled in


def test_a_client_is_found_though_the_drm_node_is_another_devices(collectd):
    values = collectd('Collect "processes"').next_whole_report().of("adreno0")
    assert values["memory-used_estimate"] == values["memory-process_msm_jobs"] == 4 * MIB
