"""Checks that this build does what the last release did. See README.md."""
import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

import corrections
import interface
import reports

HERE = Path(__file__).resolve().parent


def is_kept(key, old, now):
    """Whether the report `now` has all that the release gave. It may have more."""
    if old.get("missing", "switched-off") != "switched-off":
        if any("value" in now[other] for other in now if fnmatchcase(other, key)):
            return True
    return key in now and old.items() <= now[key].items()


def differences(old, now, strict):
    """Gives (key, old fields, new fields) for each entry that breaks the promise."""
    for key in {**old, **now} if strict or "failure" in now else old:
        if old.get(key) != now.get(key):
            if strict or key not in old or not is_kept(key, old[key], now):
                yield key, old.get(key, {}), now.get(key, {})


def check_board(program, board, strict, corrected):
    """Gives a message for each difference, from the first report that shows it."""
    recorded = reports.load(board.with_suffix(".reports"))
    problems = {}
    for title, (text, flags) in reports.runs(board).items():
        expected = {"explain": recorded[title], "show": reports.shown(recorded[title])}
        for command, old_report in expected.items():
            report = reports.run(program, command, text, flags)
            for key, old, new in differences(old_report, report, strict):
                allowing = [c for c in corrected if c.allows(board.stem, key, old, new)]
                for correction in allowing:
                    correction.used = True
                if not allowing:
                    problems.setdefault(key, (
                        f"{board.stem} {key} ({command}, {title})\n"
                        f"    was {reports.format_fields(old) or 'not there'}\n"
                        f"    now {reports.format_fields(new) or 'not there'}"))
    return [problems["failure"]] if "failure" in problems else list(problems.values())


def record_board(program, board):
    explained = {}
    for title, (text, flags) in reports.runs(board).items():
        explained[title] = reports.run(program, "explain", text, flags)
        assert "failure" not in explained[title], explained[title]
        assert reports.run(program, "show", text, flags) == reports.shown(explained[title]), board
    reports.save(board.with_suffix(".reports"), explained)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--strict", action="store_true", help="allow nothing new or corrected")
    parser.add_argument("--only", metavar="TEXT", default="", help="boards with TEXT in their name")
    parser.add_argument("--record", action="store_true", help="record this build as the release")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    program = build / "collectd-gpu"
    boards = sorted(path for path in HERE.glob("release/*.board") if arguments.only in path.stem)
    if not boards:
        sys.exit(f"No board has {arguments.only} in its name")
    if arguments.record:
        interface.record_identifiers(build)
        for board in boards:
            record_board(program, board)
        return

    corrected = [] if arguments.strict else corrections.load(HERE / "corrections")
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(check_board, program, board, arguments.strict, corrected)
                   for board in boards]
        problems = [] if arguments.only else interface.check(build, arguments.strict)
        problems += [problem for result in results for problem in result.result()]
    if not arguments.only:
        problems += [f"{c.place}: this corrects nothing" for c in corrected if not c.used]
    if problems:
        sys.exit("\n".join(problems) + f"\n{len(problems)} differences from the last release. "
                 "If one is a correction, see tests/compat/README.md.")
    print(f"{len(boards)} boards and captures give what the last release gave.")


if __name__ == "__main__":
    main()
