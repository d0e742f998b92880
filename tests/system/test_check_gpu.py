"""`make check-gpu`, with no GPU and over the stand-ins; and a build with no NVIDIA SDK."""
import os
import subprocess
import sys

import pytest

import nvgpu
from daemon import BUILD, PROJECT
from nodes import harmless_use_of
from nvidia import ADDRESS, Device, needs_cupti, needs_nvml

LOAD = BUILD / "check-gpu/load"
LIBRARY = BUILD / "libcollectd-gpu-trace.so"

# tests/gpu/load.cu, on the stand-ins. Tracing's has SMs of 64 warps, and the others' of 48.
STANDIN_LOAD = f"""#!/bin/sh
case $1-${{CUDA_INJECTION64_PATH:+traced}} in
info-) echo "{ADDRESS} 6 ${{SM_WARPS:-48}} 8 Stand-in" ;;
hold-) echo $(($2 + ${{STRAY_BLOCKS:-0}})) >"$STANDIN_DEVICE/blocks"; echo running; cat ;;
hold-traced) exec {BUILD}/traced-application 2000 0 2000 "$2" 256 16 0 1 ;;
time-) echo 1.0 ;;
time-traced) echo "$TRACED_SECONDS" ;;
esac
"""


# The same on a Xavier NX. It sets the file `load`, and the warps in the model of nvgpu.
JETSON_LOAD = """#!/bin/sh
put() {{ echo "$2" >{root}/new.$$ && mv {root}/new.$$ {root}/$1; }}
load=sys/devices/platform/17000000.gv11b/load warps=8 blocks=$2 duty=32 busy=${{BUSY:-997}}
case $1 in
info) exec echo "0000:00:00.0 6 64 8 Xavier" ;;
time) exec echo 1.0 ;;
half) duty=${{HALF_DUTY:-16}} busy=500 ;;
fill) warps=$((8 * $2 / 6)) blocks=6 ;;
esac
put standin/warps "$(yes ${{WARPS:-$warps}} | head -n $blocks | xargs)"
put standin/duty $duty
put $load $busy
[ -z "$KERNEL_SAYS" ] || echo "3,812,5000,-;$KERNEL_SAYS" >>{root}/dev/kmsg
echo running
cat
put $load 0
"""


def check(build, *options, **env):
    return subprocess.run([sys.executable, PROJECT / "tests/gpu/check.py", build, *options],
                          capture_output=True, text=True, env={**os.environ, **env})


def rows(result, name):
    """Of blocks, expected, reported and verdict."""
    lines = [line.split() for line in result.stdout.splitlines()]
    return [(int(words[1]), *words[3:]) for words in lines if words[2:3] == [name]]


@pytest.fixture
def build(scratch):
    directory = scratch()
    for name in ("bridges", LIBRARY.name):
        (directory / name).symlink_to(BUILD / name)
    (directory / "check-gpu").mkdir()
    (directory / "check-gpu/load").write_text(STANDIN_LOAD)
    (directory / "check-gpu/load").chmod(0o755)
    return directory


@pytest.fixture
def device(scratch):
    return Device(scratch(), gpm=1)


@pytest.mark.skipif(not LOAD.exists(), reason="check-gpu was left out: nvcc was not found")
def test_it_says_plainly_that_there_is_no_gpu():
    result = check(BUILD, CUDA_VISIBLE_DEVICES="-1")
    assert result.returncode == 1
    assert result.stderr.startswith("No NVIDIA GPU can be used here, so nothing was checked: ")


@pytest.mark.parametrize("route", [
    pytest.param("nvml", marks=needs_nvml), pytest.param("pm_sampling", marks=needs_cupti)])
def test_a_true_route_passes(build, device, route):
    result = check(build, "--route", route, "--seconds", "0.4", **device.env)
    assert rows(result, "shader_active") == [
        (1, "16.667", "16.667", "ok"), (3, "50.000", "50.000", "ok"),
        (6, "100.000", "100.000", "ok")], result
    assert result.stdout.endswith("9 of 9 checks passed.\n")
    assert result.returncode == 0


@needs_cupti
def test_a_wrong_figure_fails(build, device):
    result = check(build, "--route", "pm_sampling", "--seconds", "0.3", STRAY_BLOCKS="1",
                   **device.env)
    assert rows(result, "shader_active")[0] == (1, "16.667", "33.333", "FAILED"), result
    assert "'percent-shader_sampled':" in result.stdout
    assert result.returncode == 1


@needs_cupti
def test_a_route_that_cannot_start_fails_with_its_reason(build, device):
    device.set(denied=1)
    result = check(build, "--route", "pm_sampling", "--seconds", "0.1", **device.env)
    assert "pm_sampling: FAILED: no right to read the counters" in result.stdout
    assert result.returncode == 1


@needs_nvml
def test_a_gpu_without_gpm_is_checked_for_busy_alone(build, device):
    device.unset("gpm")
    result = check(build, "--route", "nvml", "--seconds", "0.1", **device.env)
    assert "shader figures not checked" in result.stdout
    assert result.stdout.endswith("3 of 3 checks passed.\n")


@pytest.mark.skipif(not LIBRARY.exists(), reason="the tracing library was left out")
def test_tracing_is_checked_with_its_overhead(build):
    result = check(build, "--route", "cuda_trace", "--seconds", "0.8", SM_WARPS="64",
                   TRACED_SECONDS="1.03", FAULT="")
    assert [row[-1] for row in rows(result, "shader_active_estimate")] == ["ok"] * 3, result
    assert rows(result, "overhead,")[0][-2:] == ("3.000", "FAILED")
    assert result.returncode == 1


@pytest.mark.skipif(not LIBRARY.exists(), reason="the tracing library was left out")
def test_a_library_that_traces_nothing_gets_no_credit_for_its_overhead(build):
    result = check(build, "--route", "cuda_trace", "--seconds", "0.15", TRACED_SECONDS="1.0",
                   FAULT="not_root")
    assert "overhead not checked, since no kernel was traced" in result.stdout
    assert result.stdout.endswith("0 of 9 checks passed.\n")


@pytest.fixture
def check_xavier(build, unpacked):
    root = unpacked(nvgpu.board(nvgpu.XAVIER_NX, "35.4.1", load=0))
    with harmless_use_of("nvgpu", root, [*nvgpu.NODES, "/dev/kmsg"]) as driver:
        driver.set(**nvgpu.settings(nvgpu.XAVIER_NX, "35.4.1"))
        (root / "dev/kmsg").write_text("3,1,1000,-;nvgpu: an error from before\n")
        (build / "check-gpu/load").write_text(JETSON_LOAD.format(root=root))
        (build / "bridges").unlink()
        (build / "bridges").mkdir()
        (build / "bridges/warp-masks").symlink_to(driver.bridges("warp-masks")["warp-masks"])
        yield lambda *options, **env: check(
            build, "--root", root, "--seconds", "0.03", *options, **env)


def failures(result):
    return [" ".join(line.split()[:-1]) for line in result.stdout.splitlines()
            if line.endswith("FAILED")]


def test_one_run_covers_a_jetsons_load_and_its_warp_masks(check_xavier):
    result = check_xavier()
    assert [row[:3] for row in rows(result, "busy")] == [
        (0, "0.000", "0.000"), (1, "100.000", "99.700"), (6, "100.000", "99.700")], result
    assert [row[:3] for row in rows(result, "shader_active_estimate")] == [
        (1, "16.667", "16.667"), (3, "50.000", "50.000"), (6, "100.000", "100.000"),
        (48, "100.000", "100.000")]
    assert [row[2] for row in rows(result, "shader_occupancy_estimate")] == [
        "2.083", "6.250", "12.500", "100.000"]
    assert "L4T 35.4.1" in result.stdout and "a burst took" in result.stdout
    assert result.stdout.endswith("15 of 15 checks passed.\n") and result.returncode == 0


@pytest.mark.parametrize("route, env, first, count", [
    ("load", dict(BUSY="900"), "load 1 busy 100.000 90.000", 2),
    ("warp_masks", dict(WARPS="0"), "warp_masks 1 shader_active_estimate 16.667 absent", 9),
    ("warp_masks", dict(HALF_DUTY="32"), "warp_masks 6 active, half the time 50.000 100.000", 1),
    ("warp_masks", dict(KERNEL_SAYS="nvgpu: error"), "warp_masks lines in the kernel log 0 5", 1),
], ids=["low load", "empty masks", "stale masks", "kernel log"])
def test_each_way_in_which_a_jetson_may_differ_fails(check_xavier, route, env, first, count):
    result = check_xavier("--route", route, **env)
    assert failures(result)[:1] == [first] and len(failures(result)) == count, result
    assert result.returncode == 1


def test_checking_nothing_is_no_pass(build):
    (build / "bridges").unlink()
    result = check(build)
    assert result.stdout.count("not checked, since") == 5
    assert result.returncode == 1


def test_without_an_sdk_make_needs_none_and_says_what_it_leaves_out(scratch):
    def make(*arguments):
        return subprocess.run(
            ["make", f"BUILD={scratch()}", f"CUDA={scratch()}", "NVCC=", "CPPFLAGS=-nostdinc",
             *arguments], cwd=PROJECT, capture_output=True, text=True,
            env={"PATH": os.environ["PATH"]})

    said = make("left-out").stdout
    assert "the nvml bridge, since nvml.h was not found" in said
    assert "the cupti bridge, since cupti_pmsampling.h was not found" in said
    plan = make("--dry-run", "test-programs")
    assert plan.returncode == 0
    for folder in ("sources/nvidia/cupti/", "sources/nvidia/nvml/", "tests/nvidia/", "tests/gpu/"):
        assert folder not in plan.stdout
    assert "nvcc was not found" in make("check-gpu").stderr
