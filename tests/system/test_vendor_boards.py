"""Boards written from the source of galcore or the DDK may hold only what those drivers print.

Neither driver is in Debian, so the tests cannot run them. The reference is the `emulated-*`
boards, which were captured from them.
"""
import re

import pytest

from boards import BOARD_NAMES, board_text

# For each set of captures: its release, as a written board's origin names it, and the files to
# compare. A capture shortens `version` and `vidmem`, so they are left out.
DRIVERS = {
    "emulated-galcore": (r"(imx-gpu-viv|galcore) 6\.4\.11", "gc",
                         ("idle", "info", "meminfo", "load", "clients")),
    "emulated-ddk": (r"ti-img-rogue-driver 23\.3", "pvr", ("status", "driver_stats")),
}
UNPADDED = r"GPU Utilisation|Server Errors|Device ID|.* Count:|load +:"
WRITTEN = [(captures, name) for captures, (release, _, _) in DRIVERS.items() for name in BOARD_NAMES
           if re.search(rf"^origin written .*{release}", board_text(name), re.M)]


def form(line):
    """Where the driver pads a number, its width counts too, so that columns must line up."""
    if re.match(r"\d+ +\w", line):
        return re.sub(r"^(\d+ +).*", lambda row: "N" * len(row[1]) + "NAME", line)
    if re.match(UNPADDED, line):
        return re.sub(r"\d+", "N", line)
    return re.sub(r" +(\d[\d,]*%?|-)(?= |$)", lambda number: "N" * len(number[0]), line)


def forms(root, captures):
    _, directory, names = DRIVERS[captures]
    paths = [root / "sys/kernel/debug" / directory / name for name in names]
    return {f"{path.name}: {form(line)}" for path in paths if path.exists()
            for line in path.read_text().splitlines()}


def invented(text, captures, unpacked):
    real = [forms(unpacked(board_text(name)), captures)
            for name in BOARD_NAMES if name.startswith(captures)]
    written = forms(unpacked(text), captures)
    assert written
    return written.difference(*real)


@pytest.mark.parametrize("captures, name", WRITTEN)
def test_a_written_board_has_only_lines_that_the_driver_prints(captures, name, unpacked):
    assert not invented(board_text(name), captures, unpacked)


def test_each_driver_has_a_written_board_to_check():
    assert {captures for captures, _ in WRITTEN} == DRIVERS.keys()


def test_a_wrong_word_or_column_is_noticed(unpacked):
    text = board_text("am62-ddk23.3").replace("HWR Event", "HWR Error").replace(
        "MemoryUsageKMalloc  ", "MemoryUsageKMalloc")
    assert len(invented(text, "emulated-ddk", unpacked)) == 2
