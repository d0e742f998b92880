"""docs/metrics.md lists a name for a family if, and only if, a board of that family sends it.

The exceptions are in tests/boards/unsent/FAMILY.txt, as lines of "NAME REASON". NAME may hold `*`.
"""
from collections import defaultdict
from fnmatch import fnmatchcase

import pytest

from boards import BOARD_NAMES, BOARDS, board_text, expected_cases, shown_on_board

OF_THE_COLLECTOR = {"gauge-up", "count-gpus", "count-npus", "count-main_devices",
                    "count-outages_total"} | {
    f"gauge-info_{key}_*" for key in ("model", "driver", "board", "release", "kernel", "plugin")}


def sent_names(catalogue):
    """Gives {family: names as the catalogue spells them}."""
    names = [f'{metric["type"]}-{metric["name"]}' for metric in catalogue["metrics"]]
    all_groups = [f'--collect={group["name"]}' for group in catalogue["groups"] if not group["on"]]
    identifiers = set()
    for board in BOARD_NAMES:
        identifiers.update(shown_on_board(board_text(board), *all_groups))
        for case in expected_cases(board):
            identifiers.update(case.values)

    sent = defaultdict(set)
    for identifier in identifiers:
        instance, _, name = identifier.partition("/")
        matches = [name] if name in names else [n for n in names if fnmatchcase(name, n)]
        sent[instance.rstrip("0123456789")].add(max(matches, key=len, default=name))
    return sent


def exceptions(family):
    path = BOARDS / "unsent" / f"{family}.txt"
    lines = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
    assert all(len(words) != 1 for words in lines), f"{path}: each name needs a reason"
    return [words[0] for words in lines if words]


def test_each_name_listed_for_a_family_is_sent_on_one_of_its_boards(catalogue):
    listed = defaultdict(set)
    for metric in catalogue["metrics"]:
        for family in metric["families"]:
            listed[family].add(f'{metric["type"]}-{metric["name"]}')
    assert listed
    sent = sent_names(catalogue)

    problems = []
    for family, names in listed.items():
        unsent, patterns = sorted(names - sent[family]), exceptions(family)
        problems += [f"no {family} board sends {name}: add one, or a line in unsent/{family}.txt"
                     for name in unsent if not any(fnmatchcase(name, p) for p in patterns)]
        problems += [f"tests/boards/unsent/{family}.txt no longer needs its line for {pattern}"
                     for pattern in patterns if not any(fnmatchcase(n, pattern) for n in unsent)]
    problems += [f"a {family} board sends {name}, which is in the .metrics of none of its readers"
                 for family, names in sent.items()
                 for name in names - listed[family] - OF_THE_COLLECTOR]
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)
