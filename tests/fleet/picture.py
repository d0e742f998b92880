"""picture.py FILE: plays example boards through collectd, and has graphite-web draw them."""
import sys
import tempfile
import time
from pathlib import Path

import receivers
from boards import board_text
from fleets import Fleet, replace

SECONDS = 40
SMS = 6
LOAD = "sys/devices/platform/17000000.gv11b/load"
TRACE = "bridges/cuda-trace/17000000.gv11b/read"
BOARD = board_text("xavier-nx-r35") + f"""
option Collect "cuda_trace"
file /{LOAD} 0
file /{TRACE} percent-shader_active_estimate 0
| percent-busy_traced 0
"""

# Each host's colour, the second at which its work starts, its load, and the SMs that it fills.
HOSTS = {"edge1": ("1a7f37", 4, 99.5, 5), "edge2": ("0969da", 8, 98, 3),
         "edge3": ("cf222e", 12, 96.5, 1)}

LOOK = {
    "title": "Three GPUs, equally busy, unequally used (example boards, not measurements)",
    "width": 760, "height": 300, "bgcolor": "ffffff", "fgcolor": "24292f",
    "majorGridLineColor": "d8dee4", "minorGridLineColor": "ffffff", "minorY": 0,
    "fontName": "DejaVu Sans", "fontSize": 11, "lineWidth": 2.5, "lineMode": "connected",
    "yMin": 0, "yMax": 100, "yStep": 25, "vtitle": "percent", "hideXAxis": "true"}


def line(host, name, legend, style="{}"):
    series = style.format(f"collectd.{host}.gpu.tegra0.percent.{name}")
    return f"color(alias({series}, '{host}: {legend}'), '{HOSTS[host][0]}')"


def play(fleet):
    for second in range(SECONDS + 3):
        for host, (_, start, busy, sms) in HOSTS.items():
            if second == start:
                replace(fleet.roots[host] / LOAD, round(10 * busy))
                replace(fleet.roots[host] / TRACE, f"percent-busy_traced {busy}\n"
                        f"percent-shader_active_estimate {busy * sms / SMS}")
        time.sleep(1)


def draw(scratch):
    with receivers.carbon_by_the_second(scratch()) as carbon, \
            receivers.GraphiteWeb(scratch(), carbon) as web, Fleet(scratch()) as fleet:
        for host in HOSTS:
            fleet.start(host, BOARD, carbon.conf(), interval=1).wait_reports(2)
        start = int(time.time())
        play(fleet)
        busy = [line(host, "busy", "busy (dashed)", "dashed({}, 4)") for host in HOSTS]
        used = [line(host, "shader_active_estimate", "shader cores in use") for host in HOSTS]
        return web.get("render", {**LOOK, "target": busy + used,
                                  "from": start, "until": start + SECONDS})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top:
        Path(sys.argv[1]).write_bytes(draw(lambda: Path(tempfile.mkdtemp(dir=top))))
