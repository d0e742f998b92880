"""Every board gives its expected values and no others, in the command and in a real collectd."""
import re
from fnmatch import fnmatchcase

import pytest

from boards import (BOARD_NAMES, board_bridges, board_options, board_text, board_up_to_each_frame,
                    command_on_board, expected_cases, shown_on_board)

# The first report has no rates. Every one after it must be right.
STEADY_REPORTS = slice(1, 4)
SLOWDOWN = 5


def misspelt_names(case, report, catalogue):
    """A name that does not exist is always absent, so a line about it would check nothing."""
    known = [f'{metric["type"]}-{metric["name"]}' for metric in catalogue["metrics"]]
    instances = {identifier.partition("/")[0] for identifier in report}

    def exists(instance, _, name):
        return name == "*" or (
            any(fnmatchcase(found, instance) for found in instances)
            and any(fnmatchcase(name, other) or fnmatchcase(other, name) for other in known))

    return [f"{name}: no such instance or name" for name in case.denied_names
            if not exists(*name.partition("/"))]


def problems_in_command(text, case, catalogue):
    report = shown_on_board(text, *case.flags)
    problems = case.problems_in_last_frame(report) + misspelt_names(case, report, catalogue)
    if case.never:
        for start in board_up_to_each_frame(text):
            problems += case.problems_in_any_frame(shown_on_board(start, *case.flags))
    if case.says or case.lacks:
        result = command_on_board(text, "explain", *case.flags)
        problems += case.problems_in_explanation(result.stdout + result.stderr)
    return [f"with {' '.join(case.flags)}: {p}" if case.flags else p for p in problems]


@pytest.mark.parametrize("name", BOARD_NAMES)
def test_in_the_command(name, catalogue):
    problems = [problem for case in expected_cases(name)
                for problem in problems_in_command(board_text(name), case, catalogue)]
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


def give_each_report_a_frame(board, daemon, frames):
    played = 1

    def on_open(path):
        nonlocal played
        while played < min(frames, len(daemon.reports) + 1):
            board.step()
            played += 1

    board.on_open = on_open


@pytest.mark.parametrize(
    "name", [name for name in BOARD_NAMES if not expected_cases(name)[0].skips_collectd])
def test_board(name, unpacked, served, configured):
    text = board_text(name)
    case = expected_cases(name)[0]
    frames = len(board_up_to_each_frame(text))
    needs_fuse = re.search(r"^(frame|error|block|ramp) ", text, re.M)
    checked = slice(frames - 1, frames) if frames > 1 else STEADY_REPORTS

    def problems_at(interval):
        board = served(text) if needs_fuse else None
        root = board.root if board else unpacked(text)
        options = f"{board_options(text)}\nSampleInterval 100\nTimeout 100"
        daemon = configured(root, options, interval=interval, bridges=board_bridges(text))
        if frames > 1:
            give_each_report_a_frame(board, daemon, frames)
        reports = daemon.start({"BOARD_ROOT": root}).wait_reports(checked.stop)
        daemon.stop()
        problems = [p for report in reports for p in case.problems_in_any_frame(report)]
        problems += [p for report in reports[checked] for p in case.problems_in_last_frame(report)]
        return "\n".join([*problems, daemon.log]) if problems else ""

    # A busy machine can make a read miss its deadline, or skew a rate. So a run that fails is
    # repeated once, slowly. A fault in the plugin fails both runs.
    interval = 1 if needs_fuse else 0.3
    if problems_at(interval) and (problems := problems_at(interval * SLOWDOWN)):
        pytest.fail(problems, pytrace=False)
