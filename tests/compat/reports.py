"""Runs the command on a board, and reads and writes the recorded form of its reports.

A report is a dict from "amd0/percent-busy" to that value's JSON fields, and from "amd0" to the
GPU's own fields. Of `reason` and `cure`, only their presence is kept: they may be reworded.
"""
import json
import re
import shlex
import subprocess

INTERVAL = 10
FREE_TEXT = ("reason", "cure")
GROUPS = (
    "load,engines,shaders,clocks,memory,temperature,power,throttling,fan,pcie,pcie_bw,ecc,"
    "ecc_blocks,jpeg,xgmi,xgmi_events,amd_blocks,kfd_occupancy,rocprofiler,processes,rail_supply,"
    "pm_sampling,cuda_trace,firmware,pvrscope,gc_load").split(",")
FLAGS = {"default groups": [], "all groups": [f"--collect={group}" for group in GROUPS]}


def runs(board):
    """Gives {title: (board's text, flags)} for each report that the command can print.

    It prints only a board's last report, and never the first, which has no rates. So the board is
    cut short to see an earlier one."""
    text = board.read_text()
    frames = re.split(r"^(?=frame )", text, flags=re.M)
    if len(frames) == 1:
        frames += [f"frame {INTERVAL}\n", ""]
    texts = {count: "".join(frames[:count]) for count in range(2, len(frames))}
    texts[len(frames)] = text
    return {f"{groups}, report {count}": (cut, flags)
            for groups, flags in FLAGS.items() for count, cut in texts.items()}


def run(program, command, text, flags):
    # A board's clock is its own. Only a read that blocks has to wait for the timeout.
    timeout = 0.5 if re.search(r"^block ", text, re.M) else 5
    result = subprocess.run(
        [program, command, "--json", "--board", "/dev/stdin", "--interval", str(INTERVAL),
         "--option", f"Timeout={timeout}", "--option", "BridgeDir=/bridges", *flags],
        input=text, text=True, capture_output=True)
    if result.returncode != 0:
        return {"failure": {"status": result.returncode, "message": result.stderr}}
    report = {}
    for instance, gpu in json.loads(result.stdout).items():
        values = gpu.pop("values")
        report[instance] = gpu
        for name, fields in values.items():
            report[f"{instance}/{name}"] = {
                field: True if field in FREE_TEXT else content for field, content in fields.items()}
    return report


def shown(explained):
    """What `show` gives, where `explain` gives this."""
    return {key: {"unit": fields["unit"], "value": fields["value"]} if "/" in key else fields
            for key, fields in explained.items() if "missing" not in fields}


def format_fields(fields):
    def quoted(content):
        return shlex.quote(content) if re.search(r"[\s'\"\\]", content) else content

    return " ".join(field if content is True else f"{field}={quoted(str(content))}"
                    for field, content in fields.items())


def parse_fields(words):
    pairs = (word.partition("=") for word in words)
    return {field: json.loads(content) if field == "value" else content if equals else True
            for field, equals, content in pairs}


def save(path, reports):
    """Writes the first report whole, and of each later one what differs from the one before."""
    lines, before = [], {}
    for title, report in reports.items():
        lines.append(f"[{title}]")
        lines += [f"{key} gone" for key in before if key not in report]
        lines += [f"{key} {format_fields(fields)}".rstrip()
                  for key, fields in report.items() if before.get(key) != fields]
        before = report
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def load(path):
    reports, report = {}, {}
    for line in path.read_text(encoding="utf-8").splitlines():
        key, *words = shlex.split(line) if "'" in line else line.split()
        if line.startswith("["):
            report = reports[line.strip("[]")] = dict(report)
        elif words == ["gone"]:
            del report[key]
        else:
            report[key] = parse_fields(words)
    return reports
