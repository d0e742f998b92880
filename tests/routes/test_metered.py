"""conf/metered.conf keeps an Orin under 5 MB a day, and loses no answer by it."""
import metered
from daemon import eventually
from fleets import Fleet
from wire import on_own_link

LIMIT = 5e6
REPORTS = 8
# What docs/questions.md's queries are answered from, by the beginning of the name.
NEEDED = [
    "host/count-gpus", "tegra0/gauge-up", "tegra0/count-outages_total", "tegra0/energy-board_total",
    "host/gauge-info_board_", "host/gauge-info_release_l4t_", "host/gauge-info_kernel_",
    "tegra0/gauge-info_model_", "tegra0/temperature-core", "tegra0/gauge-power_mode_",
    "tegra0/memory-process_", "tegra0/percent-memory_full", "tegra0/memory-system_used",
    "tegra0/memory-system_total", "tegra0/percent-busy", "tegra0/percent-busy_at_limit_estimate",
    "tegra0/percent-throttled", "tegra0/gauge-throttled_thermal",
    "tegra0/gauge-throttled_overcurrent", "tegra0/count-overcurrent_"]


def missing(daemon):
    names = set().union(*daemon.reports)
    return [start for start in NEEDED if not any(name.startswith(start) for name in names)]


def measure(wire, directory):
    """A report is of the same size at any interval, so this takes one each second."""
    (directory / "conf.d").mkdir()
    with metered.encrypting_influxdb(directory) as influxdb:
        forward = metered.encrypted_conf(influxdb).replace("FlushInterval 10", "FlushInterval 1")
        interval, conf = metered.metered_conf(directory / "conf.d", forward)
        with Fleet(directory) as fleet:
            daemon = fleet.start(metered.HOST, metered.BUSY_ORIN, conf, interval=1)
            daemon.wait_reports(REPORTS)
            eventually(lambda: not missing(daemon), lambda: f"not sent: {missing(daemon)}")
            names = set().union(*daemon.reports)
            eventually(lambda: influxdb.latest("gpu_value").keys() >= names, "values were lost")
    wire.stop()
    bytes_a_value = wire.bytes(influxdb.collectd_port) / sum(map(len, daemon.reports))
    return names, bytes_a_value * len(names) * 86400 / interval


def test_an_orin_sends_under_5_mb_a_day(tmp_path):
    names, bytes_a_day = on_own_link(measure, tmp_path)
    print(f"{len(names)} values, {bytes_a_day / 1e6:.2f} MB a day")
    # No value takes less than its own 15 bytes, so a count that missed the packets fails too.
    assert 15 * len(names) * 1440 < bytes_a_day < LIMIT
    assert len([name for name in names if name.endswith("_with_a_lengthy_name_py")]) == 5
