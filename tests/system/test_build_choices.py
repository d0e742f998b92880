"""What `make` does about SDKs, and what `make uninstall` removes."""
import os
import re
from pathlib import Path

import pytest

from daemon import BUILD
from make import make

TRACE_LIBRARY = "libcollectd-gpu-trace.so"


def files_under(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*")
                  if path.is_file())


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
        make("CFLAGS=-O0", f"BUILD={library.parent}", f"CUDA={tmp_path / name}", library)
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
