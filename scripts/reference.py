"""reference.py CATALOGUE-PROGRAM: prints docs/metrics.md."""
import json
import subprocess
import sys

INTRODUCTION = """\
# Metrics

<!-- Made by `make docs` from the *.def files in sources/. -->

collectd knows a value as `HOST/gpu-INSTANCE/TYPE-NAME`: `kiosk3/gpu-amd0/power-gpu`, for example.

- INSTANCE is `tegra0`, `amd1` and so on. A family's GPUs take their numbers in the order of their
  bus addresses, with or without a driver, and keep them until collectd stops.
- Every type is a stock collectd GAUGE. Running totals end in `_total`, and rates in `_per_second`.
- `_estimate` marks what comes from a model rather than from a measurement.
- `*` stands for a label: up to 31 characters from `[a-z0-9_]`. If two labels become the same,
  the second gets the suffix `_2`.
- What is not known is not sent, and neither is a value outside its range. Only the families that
  are listed can give a value, and not on all their hardware. `collectd-gpu explain` shows which
  values your GPU gives.

Each heading is a group, for the options `Collect` and `Skip`."""


def row(metric: dict) -> str:
    families = ", ".join(sorted(set(metric["families"]))) or "all"
    bounded = metric["max"] < 1e11
    span = f'{metric["min"]:g} to {metric["max"]:g} ' if bounded else ""
    meaning = metric["meaning"].replace("|", r"\|")
    return (f'| `{metric["type"]}-{metric["name"]}` | {(span + metric["unit"]).strip()} '
            f'| {families} | {meaning} |')


def main() -> None:
    catalogue = json.loads(subprocess.check_output([sys.argv[1]]))
    print(INTRODUCTION)
    for group in catalogue["groups"]:
        print(f'\n## {group["name"]}{"" if group["on"] else " (off by default)"}\n')
        print(group["meaning"])
        rows = [row(metric) for metric in catalogue["metrics"] if metric["group"] == group["name"]]
        if rows:
            print("\n| Value | Range and unit | Families | Meaning |\n|---|---|---|---|")
            print("\n".join(rows))


if __name__ == "__main__":
    main()
