"""What is left of an hour's values once carbon has moved them to its longer retention steps."""
import json
import socket
import subprocess
import time
from statistics import mean

import whisper
from pytest import approx

from daemon import BUILD, Collectd, eventually
from receivers import Carbon

# Six reports, of which two are in one minute, and then a silent device. Every way of combining
# them gives another result, and carbon's default would keep none of them.
VALUES = {0: 4, 10: 1, 60: 9, 120: 2, 180: 7, 240: 3}
MINUTES = [[4, 1], [9], [2], [7], [3]]


def last(values):
    return values[-1]


def right_way(metric):
    """From what the catalogue says of the value, not from the patterns under test."""
    name = f'{metric["type"]}-{metric["name"]}'
    if name in ("gauge-up", "count-gpus", "count-npus", "count-main_devices"):
        return min
    if name in ("gauge-power_mode", "gauge-pcie_speed", "gauge-pcie_speed_max",
                "count-pcie_lanes"):
        return last
    if metric["type"] == "gauge" and metric["max"] == 1 or name.endswith(("_peak", "_total")):
        return max
    return mean


def send(path, names, start):
    """Through collectd's unixsock plugin, which takes values with times in the past."""
    with socket.socket(socket.AF_UNIX) as connection:
        eventually(lambda: connection.connect_ex(str(path)) == 0, "collectd does not listen")
        with connection.makefile("rw") as stream:
            for name in names:
                points = " ".join(f"{start + second}:{value}" for second, value in VALUES.items())
                print(f"PUTVAL test/gpu-amd0/{name} {points}", file=stream, flush=True)
                assert stream.readline().startswith("0 Success")


def known(path, step, start):
    try:
        return [value for value in whisper.fetch(str(path), start - 3600, start + 3600,
                                                 archiveToSelect=step)[1] if value is not None]
    except (OSError, whisper.CorruptWhisperFile):  # carbon is still making it
        return None


def test_peaks_totals_flags_and_up_are_not_averaged(start, tmp_path):
    metrics = json.loads(subprocess.check_output([BUILD / "tools/catalogue"]))["metrics"]
    ways = {f'{metric["type"]}-{metric["name"].replace("*", "label")}': right_way(metric)
            for metric in metrics
            # Sizes such as memory-total do not change, so any way is right.
            if not (metric["type"] == "memory" and metric["name"].endswith("total"))}
    assert {ways[name] for name in ("percent-busy_peak", "energy-board_total",
                                    "count-outages_total", "gauge-throttled_label")} == {max}

    carbon = start(Carbon)
    hour = (int(time.time()) // 3600 - 2) * 3600
    unixsock = f'LoadPlugin unixsock\n<Plugin unixsock>\nSocketFile "{tmp_path}/sock"\n</Plugin>\n'
    (tmp_path / "empty").mkdir()
    daemon = Collectd(tmp_path, tmp_path / "empty", interval=600,
                      extra=unixsock + carbon.conf()).start()
    try:
        send(tmp_path / "sock", ways, hour)
        for name, way in ways.items():
            path = carbon.whisper / f"collectd/test/gpu/amd0/{name.replace('-', '/')}.wsp"
            minutes = [way(values) for values in MINUTES]
            eventually(lambda: known(path, "1h", hour) == approx([way(minutes)])
                       and known(path, "1m", hour) == approx(minutes),
                       lambda: f"{name}: {known(path, '1m', hour)}, {known(path, '1h', hour)}", 90)
    finally:
        daemon.stop()
