"""What `make` does with other families, another linker or another SDK, and `make uninstall`."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from daemon import BUILD, PROJECT

QUICKLY = ["-j2", "CFLAGS=-O0"]
TRACE_LIBRARY = "libcollectd-gpu-trace.so"


def try_make(*arguments, tree=PROJECT):
    """It inherits nothing from the make that runs the tests."""
    environment = {name: value for name, value in os.environ.items()
                   if name in ("PATH", "HOME") or name.startswith("CCACHE_")}
    return subprocess.run(["make", "-s", *arguments], cwd=tree, env=environment, text=True,
                          capture_output=True)


def make(*arguments, tree=PROJECT):
    result = try_make(*arguments, tree=tree)
    assert result.returncode == 0, result.stderr
    return result.stdout


def words_of(expression, *arguments):
    return make(*arguments, f"--eval=print: ; @echo {expression}", "print").split()


def files_under(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*")
                  if path.is_file())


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
    assert words_of("$(BRIDGES) $(LEFT_OUT)", "FAMILIES=vivante powervr") == ["pvrscope"]


def test_deps_installs_what_debian_has_for_the_chosen_families():
    def plan(*arguments):
        # Without MAKE_RESTARTS, even a dry run would install the packages.
        return make("--dry-run", "MAKE_RESTARTS=1", "deps", *arguments).split()

    assert "libdrm-dev" in plan()
    assert "libdrm-dev" not in plan("FAMILIES=vivante")


def test_missing_sdks_take_one_line(tmp_path):
    plan = make("--dry-run", f"BUILD={tmp_path}", f"CUDA={tmp_path}")
    [line] = [line for line in plan.splitlines() if re.search("not built|Left out", line)]
    assert "nvml cupti" in line


@pytest.mark.skipif(not (BUILD / TRACE_LIBRARY).exists(), reason="CUPTI was not found")
def test_another_cuda_rebuilds_the_tracing_library(tmp_path):
    library = tmp_path / "build" / TRACE_LIBRARY

    def build_with(name):
        make(*QUICKLY, f"BUILD={library.parent}", f"CUDA={tmp_path / name}", library)
        return [path.stat().st_mtime_ns for path in (library, *library.parent.rglob("*.o"))]

    for name in ("one", "other"):
        (tmp_path / name).symlink_to(Path(os.environ.get("CUDA", "/usr/local/cuda")).resolve())
    first = build_with("one")
    assert build_with("one") == first
    assert all(after > before for before, after in zip(first, build_with("other")))
    assert bytes(tmp_path / "other") in library.read_bytes()


def test_uninstall_removes_what_install_gave_and_nothing_else(tmp_path):
    places = [f"BUILD={BUILD}", f"DESTDIR={tmp_path}", "PREFIX=/opt"]
    make("--assume-old=all", "install", *places)
    assert {"opt/bin/collectd-gpu", "opt/lib/collectd/gpu.so", "opt/share/collectd-gpu/types.db",
            "opt/libexec/collectd-gpu/cuda-trace"} < set(files_under(tmp_path))
    others = ["opt/lib/collectd/cpu.so", "opt/share/collectd-gpu/conf/mine.conf"]
    for name in others:
        (tmp_path / name).touch()

    # It needs neither the SDKs nor the families that were built, and can be repeated.
    for _ in range(2):
        make("uninstall", *places, "CUDA=", "FAMILIES=vivante")
        assert files_under(tmp_path) == others
    assert list(tmp_path.rglob("collectd-gpu")) == [tmp_path / "opt/share/collectd-gpu"]
