"""`collectd-gpu run` starts a traced program, or says why that cannot work."""
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from daemon import BUILD

COMMAND = BUILD / "collectd-gpu"
LIBRARY = "libcollectd-gpu-trace.so"
HEADING = "collectd-gpu board 1\norigin written by a test\n"
CARD = HEADING + """
    device pci nvidia /sys/devices/pci0000:00/0000:01:00.0
    file power/runtime_status active
"""
JETSON = HEADING + """
    device platform gk20a /sys/devices/platform/17000000.gv11b
    file is_railgated no
    file railgate_enable 0
    file load 990
"""
PROFILER_NODE = "file /dev/nvhost-prof-gpu 0\n"


def compile_library(path, *flags):
    subprocess.run(["cc", "-shared", "-o", path, "-x", "c", "/dev/null", *flags], check=True)


@pytest.fixture
def place():
    """A directory that any user can enter. Its tracing library is an empty file."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        (Path(directory) / LIBRARY).touch()
        yield Path(directory)


@pytest.fixture
def listening(place):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        receiver.bind(str(place / "trace-0000:01:00"))
        yield


@pytest.fixture
def run(place, unpacked):
    def start(board, *program, root=None, **popen):
        root = root or shutil.copytree(unpacked(board), place / "root", symlinks=True)
        return subprocess.run(
            [shutil.copy(COMMAND, place), "run", "--root", root, "--option", f"BridgeDir={place}",
             "--option", f"TraceSocket={place}/trace", *program],
            text=True, capture_output=True, **popen)
    return start


def refusal(result):
    assert (result.returncode, result.stdout) == (125, "")
    [line] = result.stderr.splitlines()
    return line


def needs_root():
    if os.geteuid() != 0:
        pytest.skip("this needs root")


def test_one_block_on_a_jetson_reaches_collectd(unpacked, collectd, place):
    needs_root()
    if not (BUILD / LIBRARY).exists():
        pytest.skip("the tracing library was left out, since CUPTI was not found")
    root = unpacked(JETSON + PROFILER_NODE)
    daemon = collectd(root, f'Collect "cuda_trace"\nTraceSocket "{place}/trace"',
                      bridges={"cuda-trace": BUILD / "bridges/cuda-trace"})
    daemon.wait_for(lambda report: "tegra0/percent-busy_traced" in report)
    one_block = "1000 0 1000 1 1 16 0 0".split()
    with subprocess.Popen([COMMAND, "run", "--root", root, "--option", f"TraceSocket={place}/trace",
                           "--", BUILD / "traced-application", *one_block],
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as application:
        daemon.wait_for(lambda report: report.get("tegra0/percent-shader_active_estimate")
                        == pytest.approx(100 / 6, rel=0.01))
    assert application.returncode == 0


@pytest.mark.parametrize("dashes", [["--"], []])
def test_the_program_gets_its_arguments_input_and_status(run, place, listening, dashes):
    script = 'cat; echo "$CUDA_INJECTION64_PATH $COLLECTD_GPU_TRACE_SOCKET $*"; exit 7'
    result = run(CARD, *dashes, "sh", "-c", script, "sh", "--json", "--", "a  b", input="in\n")
    assert result.stdout == f"in\n{place / LIBRARY} {place}/trace --json -- a  b\n"
    assert (result.returncode, result.stderr) == (7, "")


@pytest.mark.parametrize("program, status", [("no-such-program", 127), ("/", 126)])
def test_a_program_that_cannot_start(run, listening, program, status):
    result = run(CARD, program)
    assert result.returncode == status
    assert result.stderr.startswith(f"collectd-gpu: {program}: ")


@pytest.mark.parametrize("board, program, environment, message", [
    (HEADING + "dir /sys/bus\n", "true", {}, "no GPU here has NVIDIA's driver"),
    (CARD, "true", {}, "nothing listens on {place}/trace-0000:01:00; start collectd with Collect"),
    (CARD, "/usr/bin/sudo", {}, "put it first, as in `sudo collectd-gpu run"),
    (CARD, "docker", {}, "a container does not inherit"),
    (CARD, "true", {"CUDA_INJECTION64_PATH": "/opt/nsight.so"}, "is set to /opt/nsight.so"),
], ids=["no GPU", "no receiver", "sudo", "docker", "profiler"])
def test_it_says_why_it_cannot_work(run, place, board, program, environment, message):
    result = run(board, program, env={**os.environ, **environment})
    assert message.format(place=place) in refusal(result)


def test_a_library_that_is_missing(run, place, listening):
    (place / LIBRARY).unlink()
    assert f"{LIBRARY} is not installed in {place}" in refusal(run(CARD, "true"))


def test_a_library_of_another_cuda(run, place, listening):
    compile_library(place / "gone.so", "-Wl,-soname,libcupti.so.9")
    compile_library(place / LIBRARY, "-x", "none", "-Wl,--no-as-needed", place / "gone.so")
    assert "needs libcupti.so.9, which is not found" in refusal(run(CARD, "true"))


def test_a_collectd_without_the_group(run, unpacked, collectd):
    root = unpacked(CARD)
    collectd(root).wait_reports(1)
    assert "collectd is running, but does not listen" in refusal(run(CARD, "true", root=root))


@pytest.mark.parametrize("board, user, message", [
    (JETSON + PROFILER_NODE, 4242, "CUPTI works only for root"),
    (JETSON, 0, "support-gpu-tools"),
    (CARD, 4242, "this user may not write to"),
], ids=["jetson", "no node", "socket"])
def test_rights_that_are_missing(run, place, listening, board, user, message):
    needs_root()
    (place / "trace-0000:01:00").chmod(0o660)
    assert message in refusal(run(board, "true", user=user, group=user, extra_groups=[]))
