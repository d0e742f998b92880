"""Prints the table of docs/real-drivers.md: how far 5-minute means of percent-busy are off.

    make bench-accuracy
"""
import argparse
import tempfile
from contextlib import ExitStack, closing
from statistics import mean

from checks import LOADS, REPORTS_IN_FIVE_MINUTES, TOLERANCE
from guest import Guest
from guest_collectd import GuestCollectd
from load import Load

INSTANCES = {"etnaviv": "vivante0", "v3d": "videocore0", "panfrost": "mali0", "lima": "mali0"}
PROFILING_ON = "echo 1 >/sys/bus/platform/drivers/panfrost/38000004.gpu/profiling"
IDLE_CORE_AWAKE = "vivante0/percent-awake_38008000_gpu"


def each_load(**options):
    return [{**load, **options} for load in LOADS.values()]


def short_processes(seconds):
    return [dict(busy=90, period=100, seconds=seconds)]


# The machine, whether its kernel shows the usage count, and the loads.
ROWS = {
    "etnaviv, usage count": ("imx8mp-etnaviv", True, each_load()),
    "etnaviv, idle register": ("imx8mp-etnaviv", False, each_load()),
    "v3d": ("pi4-v3d", True, each_load()),
    "lima, usage count": ("a64-lima", True, each_load()),
    "panfrost, usage count, 4 jobs queued": ("rk3568-panfrost", True, each_load(jobs=4)),
    "panfrost, usage count, processes of 0.7 s": ("rk3568-panfrost", True, short_processes(0.7)),
    "panfrost, clients, single jobs": ("rk3568-panfrost", False, each_load()),
    "panfrost, clients, 4 jobs queued": ("rk3568-panfrost", False, each_load(jobs=4)),
    "panfrost, clients, processes of 3 s": ("rk3568-panfrost", False, short_processes(3)),
    "panfrost, clients, processes of 0.7 s": ("rk3568-panfrost", False, short_processes(0.7)),
}


def measure(guest, options, windows):
    """Returns the error of each window of 5 minutes, and all the reports."""
    driver = guest.machine.partition("-")[2]
    busy = f"{INSTANCES[driver]}/percent-busy"
    with tempfile.TemporaryDirectory() as directory:
        jobs, daemon = Load(guest, driver, **options), GuestCollectd(guest, directory)
        reports = daemon.next_reports(2 + windows * REPORTS_IN_FIVE_MINUTES)[1:]
        errors = []
        for first in range(0, len(reports) - 1, REPORTS_IN_FIVE_MINUTES):
            before, *window = reports[first:first + REPORTS_IN_FIVE_MINUTES + 1]
            sent = mean(report[busy] for report in window)
            errors.append(sent - jobs.percent_busy(before.time, window[-1].time))
        daemon.stop()
        jobs.stop()
    return errors, reports[1:]


def mean_of(reports, suffix, scale=1):
    values = [value for report in reports for name, value in report.items()
              if name.endswith(suffix)]
    return f"{scale * mean(values):.0f} %" if values else ""


def print_row(name, machine, has_usage_count, loads, windows):
    errors, reports = [], []
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        guest = stack.enter_context(closing(Guest(directory, machine)))
        if not has_usage_count:
            stack.enter_context(guest.without_usage_count())
        if "panfrost" in machine:
            guest.run(PROFILING_ON)
        for options in loads:
            more_errors, more_reports = measure(guest, options, windows)
            errors += more_errors
            reports += more_reports
    within = sum(abs(error) <= TOLERANCE for error in errors)
    print(f"| {name} | {mean(errors):+.1f} | {max(errors, key=abs):+.1f} | "
          f"{within} of {len(errors)} | {mean_of(reports, 'busy_suspect', 100)} | "
          f"{mean_of(reports, IDLE_CORE_AWAKE)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=3, help="of 5 minutes, for each load")
    parser.add_argument("--only", default="", help="a part of a row's name")
    arguments = parser.parse_args()
    print(f"| Source | Mean error | Worst | Within {TOLERANCE} points | Reports flagged "
          "| Idle core awake |\n|---|---|---|---|---|---|")
    for name, row in ROWS.items():
        if arguments.only in name:
            print_row(name, *row, arguments.windows)


if __name__ == "__main__":
    main()
