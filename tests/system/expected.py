"""What a board should give: its NAME.expected, whose format is in docs/boards.md."""
import re
import shlex
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import pytest

# These need no line. Every board has an inventory, and a sum of power depends on the run's length.
# tests/unit/test_info.c and test_energy.c check them. test_npus.c checks count-main_devices.
OPTIONAL_NAMES = "*/gauge-info_*", "*/energy-*_total", "host/count-main_devices"


def spelled_out(pattern):
    """Gives "amd0" and "amd1" for "amd{0..1}"."""
    if not (span := re.search(r"\{(\d+)\.\.(\d+)\}", pattern)):
        return [pattern]
    return [name for n in range(int(span[1]), int(span[2]) + 1)
            for name in spelled_out(pattern.replace(span[0], str(n), 1))]


def number(value, tolerance=None):
    if tolerance:
        return pytest.approx(float(value), abs=float(tolerance.lstrip("~")))
    return pytest.approx(float(value), rel=1e-4)


def matching(report, pattern):
    return {name: value for name, value in report.items() if fnmatchcase(name, pattern)}


def needs_a_line(name, value):
    if name.endswith(("/count-outages_total", "/count-npus")):
        return value != 0
    return not any(fnmatchcase(name, pattern) for pattern in OPTIONAL_NAMES)


@dataclass
class Case:
    """One run of a board. Without flags, `values` is everything that it gives."""

    flags: list = field(default_factory=list)
    values: dict = field(default_factory=dict)
    absent: list = field(default_factory=list)
    never: list = field(default_factory=list)
    wrong_values: list = field(default_factory=list)  # of (pattern, number)
    says: list = field(default_factory=list)
    lacks: list = field(default_factory=list)
    skips_collectd: bool = False

    def add(self, words):
        match words:
            case ["skip", "collectd", _, *_]:
                self.skips_collectd = True
            case ["explain", "says", _, *_]:
                self.says.append(" ".join(words[2:]))
            case ["explain", "lacks", _, *_]:
                self.lacks.append(" ".join(words[2:]))
            case [pattern, "absent"]:
                self.absent += spelled_out(pattern)
            case [pattern, "never"]:
                self.never += spelled_out(pattern)
            case [pattern, "not", *value]:
                self.wrong_values += [(name, number(*value)) for name in spelled_out(pattern)]
            case [pattern, *value]:
                self.values |= dict.fromkeys(spelled_out(pattern), number(*value))

    @property
    def denied_names(self):
        return self.absent + self.never + [pattern for pattern, _ in self.wrong_values]

    def problems_in_any_frame(self, report):
        return [f"{name} is {value}, expected never"
                for pattern in self.never for name, value in matching(report, pattern).items()]

    def problems_in_last_frame(self, report):
        problems = [f"{name} is {report.get(name, 'absent')}, expected {right}"
                    for name, right in self.values.items() if report.get(name) != right]
        problems += [f"{name} is {value}, expected absent" for pattern in self.absent
                     for name, value in matching(report, pattern).items()]
        problems += [f"{name} is {value}, expected not {wrong}"
                     for pattern, wrong in self.wrong_values
                     for name, value in matching(report, pattern).items() if value == wrong]
        if not self.flags:
            problems += [f"{name} is {value}, and has no line with a number"
                         for name, value in report.items()
                         if name not in self.values and needs_a_line(name, value)]
        return problems

    def problems_in_explanation(self, text):
        return ([f"explain does not say: {words}" for words in self.says if words not in text]
                + [f"explain says: {words}" for words in self.lacks if words in text])


def read_cases(path):
    """Gives the case without flags, then one for each `with` line."""
    cases = [Case()]
    for line_number, line in enumerate(path.read_text().splitlines(), 1):
        statement = line.partition("#")[0].strip()
        try:
            if statement.startswith("with "):
                cases.append(Case(flags=shlex.split(statement)[1:]))
            elif statement:
                cases[-1].add(statement.split())
        except (TypeError, ValueError):
            raise ValueError(f"{path}:{line_number}: cannot understand: {statement}") from None
    return cases
