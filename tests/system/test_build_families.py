"""A family is a folder: it can be chosen with FAMILIES, or deleted."""
import re
import shutil
from textwrap import dedent

import pytest

from boards import board_text, command_on_board, expected_values, readings, shown_on_board
from daemon import BUILD, PROJECT
from make import make, try_make, words_of

WORDS_OF_DELETED = rb"amd|radeon|kfd|rocprofiler|xgmi|gpu_metrics|vivante|galcore|etnaviv"


@pytest.mark.parametrize("families, message", [
    ("vivante powrvr", 'there is no family "powrvr"'),
    ("vivante,powervr", "with spaces between them"),
    ("core", 'there is no family "core"'),
    ("", "FAMILIES is empty"),
])
def test_a_wrong_family_is_named_beside_the_right_ones(families, message):
    result = try_make("--dry-run", f"FAMILIES={families}")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert re.search(r" powervr .*vivante", result.stderr)


def test_a_family_brings_those_that_it_needs_and_only_its_own_bridges():
    assert words_of("$(BUILT_FAMILIES)", "FAMILIES=nvidia") == ["nvidia", "tegra"]
    assert words_of("$(BRIDGES) $(LEFT_OUT)", "FAMILIES=mali powervr") == ["pvrscope"]


def test_each_family_needs_no_other_than_its_build_mk_says(tmp_path):
    """To save time it compiles only the family's own files, and links the objects in BUILD."""
    for family in words_of("$(ALL_FAMILIES)"):
        compiler = "$(COMPILE) -fsyntax-only $(filter sources/$(FAMILIES)/%,$(SOURCES))"
        make(f"FAMILIES={family}", f"BUILD={tmp_path}", "check",
             f"--eval=check: {tmp_path}/flags ; {compiler}")
        linker = f"$(LINK) -o {tmp_path}/command $(call objects,$(CORE) $(BOARD) $(CLI))"
        linker += " $(TOP_LIBS)"
        make(f"FAMILIES={family}", f"BUILD={BUILD}", "check", f"--eval=check: ; {linker}")


def manuals_example():
    """Gives the three source files, the board and the expected values of the manual's example."""
    page = (PROJECT / "docs/development.md").read_text().partition("## Adding a family")[2]
    return [dedent(text) for text in re.findall(r"```c?\n(.*?) *```", page, re.S)]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """A copy of the sources without amd and vivante. It is built only once, to save time, so that
    build also uses lld with --gc-sections, a name with an awkward meaning, and the manual's
    example family."""
    tree = tmp_path_factory.mktemp("tree")
    shutil.copy(PROJECT / "Makefile", tree)
    for folder in ("mk", "plugin", "scripts", "sources", "tests/tools"):
        shutil.copytree(PROJECT / folder, tree / folder)
    for family in ("amd", "vivante"):
        shutil.rmtree(tree / "sources" / family)
    (tree / "docs").mkdir()
    (tree / "sources/acme").mkdir()
    for name, text in zip(("acme.c", "metrics.def", "capture.c"), manuals_example()):
        (tree / "sources/acme" / name).write_text(text)
    (tree / "sources/mali/awkward.def").write_text(
        r'METRIC(AWKWARD, PERCENT, "awkward", LOAD, 0, "Says \"on\" | C:\\off.")' "\n")
    make("-j2", "CFLAGS=-O0 -ffunction-sections -fdata-sections",
         "LDFLAGS=-fuse-ld=lld -Wl,--gc-sections", "build/gpu.so", "build/collectd-gpu", "docs",
         tree=tree)
    return tree


def test_without_two_folders_the_rest_builds_and_works_under_lld(tree, unpacked, collectd):
    for program in ("gpu.so", "collectd-gpu"):
        content = (tree / "build" / program).read_bytes()
        assert b"LLD" in content
        assert re.findall(WORDS_OF_DELETED, content, re.I) == []

    command = tree / "build/collectd-gpu"
    text, expected = board_text("nano-r32"), expected_values("nano-r32")
    assert readings(shown_on_board(text, command=command)) == expected
    assert shown_on_board(board_text("amd-navi23"), command=command)["host/count-gpus"] == 0
    daemon = collectd(unpacked(text), plugin_dir=tree / "build")
    assert daemon.wait_for(lambda report: readings(report) == expected)

    assert r'| Says "on" \| C:\off. |' in (tree / "docs/metrics.md").read_text()


def test_the_manuals_example_family_gives_its_expected_values(tree):
    *_, board, expected = manuals_example()
    command = tree / "build/collectd-gpu"
    assert readings(shown_on_board(board, command=command)) == {
        name: float(number) for name, number in map(str.split, expected.splitlines())}

    command_on_board(board, "capture", tree / "acme.board", command=command)
    assert "/firmware running\n" in (tree / "acme.board").read_text()
