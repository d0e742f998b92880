"""A device set up as docs/traffic.md says for a metered link, and the InfluxDB that it sends to."""
import re

from boards import board_text
from receivers import InfluxDB, shipped

HOST = "robot042"
PASSWORD = "change-me"
# With the files that the inventory is read from.
ORIN = board_text("orin-nx-r36") + """
file /sys/firmware/devicetree/base/model NVIDIA Jetson Orin NX Engineering Reference Developer Kit
file /proc/sys/kernel/osrelease 5.15.148-tegra
file /etc/nv_tegra_release "# R36 (release), REVISION: 4.3, GCID: 38968081, BOARD: generic\\n"
"""
# As many scripts as get a series by default and one more, with names of the greatest length.
SCRIPTS = {4000 + number: f"script_{number}_with_a_lengthy_name.py" for number in range(6)}
BUSY_ORIN = "\n".join([
    ORIN,
    f"file /sys/kernel/debug/nvmap/iovmm/clients {'CLIENT':18} {'PROCESS':>18} {'PID':>8} SIZE",
    *(f"| {'user':18} {'python3':>18} {pid:8} {1000:10}K" for pid in SCRIPTS),
    f"| {'total':46} {1000 * len(SCRIPTS):10}K",
    *(f'file /proc/{pid}/cmdline "python3\\0/opt/{script}\\0"\n'
      f"file /proc/{pid}/comm python3\n"
      f"file /proc/{pid}/cgroup 0::/system.slice/robot.service\n"
      for pid, script in SCRIPTS.items())])


def encrypting_influxdb(directory):
    (directory / "auth").write_text(f"fleet: {PASSWORD}\n")
    return InfluxDB(directory, level=('security-level = "none"', 'security-level = "encrypt"'),
                    users=("/etc/influxdb/collectd-auth", directory / "auth"))


def encrypted_conf(influxdb):
    return shipped("influxdb-network.conf", port=("25826", influxdb.collectd_port),
                   security=("#    ", "    "))


def metered_conf(directory, forward):
    """Its Interval, and the rest of its text, which includes `forward` from that directory."""
    (directory / "forward.conf").write_text(forward)
    text = shipped("metered.conf", included=("/etc/collectd/collectd.conf.d", directory),
                   log=("LoadPlugin syslog", ""))
    [line] = re.findall(r"^Interval \d+$", text, re.M)
    return int(line.split()[1]), text.replace(line, "")
