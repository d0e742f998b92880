"""Kernel tracing, from an application on a stand-in GPU of 6 SMs x 64 warps to a real collectd."""
import os
import shutil
import signal
import socket
import stat
import struct
import subprocess
import time
from pathlib import Path
from select import select

import pytest
from pytest import approx

from bridges import ask
from daemon import BUILD, PATIENCE, eventually

RECEIVER = BUILD / "bridges/cuda-trace"
LIBRARY = BUILD / "libcollectd-gpu-trace.so"
ACTIVE = "percent-shader_active_estimate"
OCCUPANCY = "percent-shader_occupancy_estimate"
TRACED = "percent-busy_traced"
DROPPED = {"!": "an application had to drop the records of some kernels"}
XAVIER = """collectd-gpu board 1
origin written from nvgpu in L4T 35.6
device platform gk20a /sys/devices/platform/17000000.gv11b
file is_railgated no
file gpu_powered_on on
file railgate_enable 0
file load {load}
"""


def kernel(start=0, end=1000, blocks=1, threads=1, registers=16, shared=0, gpu=0):
    """Times are microseconds into the period."""
    return start, end, blocks, threads, registers, shared, gpu


@pytest.fixture
def path(scratch):
    return scratch() / "run/trace"


@pytest.fixture
def spawn():
    started = []

    def start(*command, **popen):
        started.append(subprocess.Popen(
            [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, bufsize=1, **popen))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def application(spawn, path):
    if not LIBRARY.exists():
        pytest.skip("the tracing library was left out, since CUPTI was not found")

    def start(*kernels, period=1000, fault=""):
        process = spawn(BUILD / "traced-application", period, *sum(kernels, ()), env={
            **os.environ, "CUDA_INJECTION64_PATH": LIBRARY, "COLLECTD_GPU_TRACE_SOCKET": path,
            "FAULT": fault})
        assert process.stdout.readline() == "running\n"
        return process

    return start


@pytest.fixture
def jetson(collectd, unpacked, path):
    return lambda busy: collectd(
        unpacked(XAVIER.format(load=10 * busy)), f'Collect "cuda_trace"\nTraceSocket "{path}"',
        bridges={"cuda-trace": RECEIVER})


@pytest.fixture
def receiver(spawn, path):
    return lambda address="17000000.gv11b": spawn(RECEIVER, address, path)


def ask_until(receiver, condition):
    return eventually(lambda: time.sleep(0.4) or condition(ask(receiver)), "no such answer")


def estimates(report):
    return tuple(report.get(f"tegra0/{name}") for name in (ACTIVE, OCCUPANCY, TRACED))


def wait_estimates(daemon, *expected, rel=0.005):
    return daemon.wait_for(lambda report: estimates(report) == approx(expected, rel=rel))


def ends_well(application, said="forced flush\n"):
    return (application.communicate(timeout=PATIENCE)[0], application.returncode) == (said, 0)


def test_one_block_is_busy_99_but_a_sixth_of_the_gpu(jetson, application):
    daemon = jetson(busy=99)
    application(kernel())
    report = wait_estimates(daemon, 100 / 6, 100 / (6 * 64), 100, rel=0.001)
    assert report["tegra0/percent-busy"] == 99
    assert round(report[f"tegra0/{ACTIVE}"], 1) == 16.7


def test_a_full_grid_is_all_of_it(jetson, application):
    daemon = jetson(busy=100)
    application(kernel(blocks=4096, threads=256))
    wait_estimates(daemon, 100, 100, 100, rel=0.001)


def test_overlaps_gaps_and_a_record_without_times(jetson, application):
    daemon = jetson(busy=80)
    application(kernel(0, 400, blocks=2, threads=64),
                kernel(100, 0, blocks=6),
                kernel(200, 600, blocks=3, threads=96),
                kernel(500, 800, blocks=100, threads=256, shared=40000))
    # Microseconds, SMs and warps. Shared memory fits two of the last kernel's blocks to an SM.
    slices = [(200, 2, 4), (200, 5, 13), (100, 3, 9), (100, 6, 9 + 96), (200, 6, 96)]
    wait_estimates(daemon, sum(t * sms for t, sms, _ in slices) / 10 / 6,
                   sum(t * warps for t, _, warps in slices) / 10 / 384, 80)


def test_processes_take_turns_and_a_killed_one_is_forgotten(jetson, application):
    daemon = jetson(busy=100)
    application(kernel(blocks=1))
    second = application(kernel(blocks=5, threads=256, registers=128))
    wait_estimates(daemon, 100 * 3 / 6, 100 * (1 + 40) / 2 / 384, 100)
    second.kill()
    wait_estimates(daemon, 100 / 6, 100 / 384, 100)


def test_a_running_kernel_is_unknown_and_then_counts_only_for_its_part(jetson, application):
    daemon = jetson(busy=60)
    application(kernel(0, 1300000, blocks=3), period=1700000)
    daemon.wait_for(lambda report: estimates(report)[0])
    daemon.wait_for(lambda report: estimates(report) == (None, None, None)
                    and daemon.logged("kernels are seen only when they end"))
    for active, _, traced in map(estimates, daemon.reports):
        assert active is None or active == approx(traced / 2, abs=0.01)


def test_kernels_may_be_launched_long_before_they_run(jetson, application):
    daemon = jetson(busy=100)
    application(kernel(blocks=2), fault="deep_queue")
    wait_estimates(daemon, 100 * 2 / 6, 100 * 2 / 384, 100)


def test_too_many_kernels_in_flight_cost_only_their_records(receiver, application):
    bridge = receiver()
    ask(bridge)
    process = application(kernel(0, 25), period=25, fault="deep_queue")  # 80000 of them
    assert select([process.stdout], [], [], PATIENCE)[0], "the buffers pile up"
    assert process.stdout.readline() == "forced flush\n"
    ask_until(bridge, lambda answer: answer == DROPPED)


def test_untraced_work_leaves_the_estimate_absent(jetson, application):
    daemon = jetson(busy=99)
    process = application(kernel(), fault="not_root")
    daemon.wait_for(lambda report: estimates(report) == (None, None, 0))
    assert len(daemon.logged(f"no {ACTIVE}: the GPU is busy with work that the trace")) == 1
    assert daemon.logged("on a Jetson as root")
    assert ends_well(process, said="")


def test_dropped_records_leave_the_estimate_absent(receiver, application):
    bridge = receiver()
    application(kernel(), fault="drops")
    ask_until(bridge, lambda answer: answer == DROPPED)


def test_each_gpu_gets_its_own_kernels(receiver, application):
    bridges = {1: receiver(), 2: receiver("0000:01:00.0"), 3: receiver("0000:0a:00.0")}
    application(kernel(blocks=1), kernel(blocks=2, gpu=1), kernel(blocks=3, gpu=10),
                kernel(blocks=4, gpu=2))
    for blocks, bridge in bridges.items():
        ask_until(bridge, lambda answer: answer.get(ACTIVE) == approx(100 * blocks / 6, rel=0.005))


def test_collectd_may_start_late_and_restart(jetson, application, path):
    process = application(kernel())
    for _ in range(2):
        daemon = jetson(busy=99)
        wait_estimates(daemon, 100 / 6, 100 / 384, 100)
        daemon.stop()
        assert not path.exists()
    assert ends_well(process)


def test_a_stuck_receiver_does_not_hold_the_application(receiver, application):
    bridge = receiver()
    ask(bridge)
    bridge.send_signal(signal.SIGSTOP)
    process = application(kernel(0, 20), period=20)
    time.sleep(1)  # 50000 kernels, which no queue on the way can hold
    assert ends_well(process)


@pytest.mark.parametrize("fault", ["flush_hangs", "node_denied"])
def test_cupti_does_not_hang_or_crash_the_application(application, fault):
    assert ends_well(application(kernel(), fault=fault), said="")


def test_a_forked_child_exits_and_the_parent_is_still_traced(receiver, application):
    bridge = receiver()
    process = application(kernel())
    for _ in range(20):
        process.stdin.write("\n")
        assert process.stdout.readline() == "child 0\n"
    ask_until(bridge, lambda answer: answer.get(ACTIVE) == approx(100 / 6, rel=0.005))
    assert ends_well(process)


def test_the_library_takes_no_signal_and_exports_only_its_entry(application):
    process = application(kernel())
    thread, = (t for t in Path(f"/proc/{process.pid}/task").iterdir() if t.name != str(process.pid))
    blocked = int((thread / "status").read_text().split("SigBlk:")[1].split()[0], 16)
    assert all(blocked >> (s - 1) & 1 for s in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD))
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
    assert symbols.split()[2::3] == ["InitializeInjection"]


@pytest.mark.usefixtures("application")
def test_the_library_needs_no_driver_to_be_linked():
    dynamic = subprocess.check_output(["readelf", "--dynamic", LIBRARY], text=True)
    assert "[libcupti.so" in dynamic and "[libcuda.so" not in dynamic


def test_the_socket_is_for_its_user_and_group(receiver, path):
    ask(receiver())
    assert stat.S_IMODE(path.stat().st_mode) == 0o660
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o755


def test_only_a_dead_socket_is_replaced(receiver, path):
    first = receiver()
    assert "!" not in ask(first)
    assert "Address already in use" in ask(receiver())["!"]
    first.kill()
    first.wait()
    second = receiver()
    assert "!" not in ask(second)
    second.communicate()
    path.write_text("precious")
    assert "cannot listen" in ask(receiver())["!"]
    assert path.read_text() == "precious"


@pytest.mark.parametrize("delete", [Path.unlink, lambda path: shutil.rmtree(path.parent)],
                         ids=["socket", "directory"])
def test_a_deleted_socket_is_made_again_and_the_gap_is_unknown(receiver, path, delete):
    bridge = receiver()
    ask(bridge)
    delete(path)
    assert ask(bridge) == {"!": "the socket was deleted, and has been made again"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.sendto(b"heard", str(path))
    assert ask(bridge)["!"] == "ignored a malformed message on the socket"


def test_a_socket_that_another_receiver_took_over_is_left_to_it(receiver, path):
    asked = receiver()
    ask(asked)
    path.unlink()
    stopped = receiver()
    ask(stopped)
    path.unlink()
    last = receiver()
    ask(last)
    assert "Address already in use" in ask(asked)["!"]
    stopped.communicate()
    assert "!" not in ask(last)


def test_malformed_messages_cost_nothing_but_a_line_in_the_log(jetson, path):
    daemon = jetson(busy=0)
    wait_estimates(daemon, 0, 0, 0)
    header = b"CGT1" + struct.pack("=7I3Q", 6, 7, 2048, 32, 65536, 98304, 0, 1, 2**64 - 1, 0)
    whole = struct.pack("=2Q4I", 0, time.monotonic_ns(), 6, 32, 16, 0)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        for message in b"", b"percent-busy 5\n", header + whole[:-1], header + whole * 1025:
            sender.sendto(message, str(path))
    eventually(lambda: daemon.logged("ignored a malformed message"), "it was not logged")
    wait_estimates(daemon, 0, 0, 0)
    assert len(daemon.logged("malformed")) == 1
    assert not any(any(estimates(report)) for report in daemon.reports)
