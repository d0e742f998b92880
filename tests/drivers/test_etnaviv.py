"""The plugin on the kernel's etnaviv."""
import pytest

pytestmark = pytest.mark.machines("imx8mp-etnaviv")


def test_memory_is_what_was_allocated(collectd, load):
    daemon = collectd()
    before = daemon.next_whole_report()["vivante0/memory-used"]
    load("etnaviv", busy=50, period=100, mib=8)
    assert daemon.next_whole_report()["vivante0/memory-used"] == before + (8 << 20)
