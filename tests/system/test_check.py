"""`collectd-gpu check` holds a configuration against a machine."""
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

import nvgpu
from boards import BOARD_NAMES, BOARDS, board_text, shown_on_board
from checking import COMMAND, Check, block, on_board, write_files
from daemon import BUILD, PROJECT
from test_amd import SOFTWARE_PMU

SOC, TWO_GPUS, ORIN = "am62-mainline", "powervr-two-gpus", "orin-nx-r36"
NOBODY = dict(user=65534, group=65534, extra_groups=[])


@pytest.fixture
def check(tmp_path):
    def run(text, *flags, **keywords):
        return Check(write_files(tmp_path, {"gpu.conf": text}), *flags, **keywords)
    return run


def test_a_good_configuration_gives_a_summary(check, tmp_path):
    result = check("Interval 30\n" + block('Alias "powervr0" "left"', 'Device "left"',
                                           'Skip "memory"'), *on_board(TWO_GPUS))
    result.expect()
    first, left, sources, other, unselected, *_ = result.output.splitlines()
    assert first == f"{tmp_path}/gpu.conf:2 loads the plugin. It reports every 30 s."
    assert left.startswith("left: driver pvrsrvkm, at ") and other.startswith("powervr1: ")
    assert "load" in sources and "memory" not in sources and unselected == "  is not selected"
    assert "No problems" in result.output


def test_debians_configuration_with_all_that_we_ship(tmp_path):
    etc = shutil.copytree(BUILD / "servers/etc/collectd", tmp_path / "etc")
    config = etc / "collectd.conf"
    config.write_text(config.read_text().replace('"/etc/collectd/', f'"{etc}/'))
    Check(config, *on_board(ORIN)).expect((0, "loads the plugin", "LoadPlugin gpu"))

    metered = PROJECT / "conf/metered.conf"  # which takes the place of collectd.conf
    for shipped in set((PROJECT / "conf").glob("*.conf")) - {metered}:
        shutil.copy(shipped, etc / "collectd.conf.d")
    for text in config.read_text(), metered.read_text().replace('"/etc/collectd/', f'"{etc}/'):
        config.write_text(text)
        result = Check(config, *on_board(ORIN))
        assert not result.problems and not result.notes
        assert "gpu.conf:2 loads the plugin" in result.output


def test_no_board_raises_a_false_alarm(check):
    """Each with its own options. Those that fail do lack their load."""
    failing = {}
    for name in BOARD_NAMES:
        options = re.findall(r"^option (.*)", board_text(name), re.M)
        for problem in check(block(*options), *on_board(name)).problems:
            failing[name] = problem.text
    assert "etnaviv-without-root" in failing
    for name, text in failing.items():
        assert "gives nothing for load" in text, name
        assert not [value for value in shown_on_board(board_text(name)) if "percent-busy" in value]


def test_every_fault_is_listed_with_its_file_line_and_cure(tmp_path):
    config = write_files(tmp_path, {
        "main": 'Intervall 5\nCollect "fan"\nInclude "@/d"\n',
        "d/a": "<LoadPlugin gpu>\nSampleInterval 2\nGlobal true\n</LoadPlugin>\n",
        "d/b": block('Colect "fan"', "Interval 5", 'Skip "fna" "ecc" "health" "fan,ecc"', "Root /x",
                     "Device 0000:03:00.0", "Timeout 0", 'Device "amd0"', "; Skip fan"),
        "d/c": '<Plugin gup>\n</Plugin>\nLoadPlugin "gpu.so"\nLoadPlugin cpu\n'})
    result = Check(config, *on_board(SOC))
    result.expect(
        (2, "SampleInterval: collectd ignores", "move it into <Plugin gpu>"),
        (3, "Global: collectd ignores", "write Globals,"),
        (3, "Colect", "write Collect,"),
        (4, "Interval", "<LoadPlugin gpu>"),
        (5, '"fna"', "write fan,"),
        (5, '"health"', "load, engines"),
        (5, '"fan,ecc"', "its own quotes"),
        (6, "syntax error", "double quotes"),
        (7, 'Device "0" "3" "0"', "double quotes"),
        (8, "from 0.01 to 86400", "correct the value"),
        (9, "no GPU here matches", "one of powervr0, fd00000.gpu"),
        (10, "drops the ;", "#"),
        (1, "no such plugin", "write gpu,"),
        (3, "no such plugin", "write gpu,"),
        (1, "Intervall", "write Interval,"),
        (2, "Collect", "move it into <Plugin gpu>"))
    assert [p.file for p in result.problems] == [*"aa", *"b" * 10, *"cc", "main", "main"]
    assert "16 problems." in result.output


@pytest.mark.parametrize("board, lines, expected", [
    (SOC, ['Device "POWERVR0" "/^fd0/"', 'Clock "clk:187:0"'], []),
    (SOC, ['Device "powervr0"', 'Device "/^amd/"', "IgnoreSelected true"],
     [(4, '"/^amd/": no GPU', "powervr0")]),
    (SOC, ['Device fd00000.gpu'], [(3, '"fd00000": no GPU', "quotes"), (3, '"gpu"', "quotes")]),
    (SOC, ['Alias "amd0" "left"'], [(3, "no GPU", "powervr0")]),
    (SOC, ['Alias "powervr0" "a"', 'Alias "fd00000.gpu" "b"'], [(4, "earlier", "names it a")]),
    (SOC, ['Clock "clk:187:1"'], [(3, "no such clock", "write clk:187:0,")]),
    (SOC, ['Clock "clk:187:1"', 'Clock "clk:187:0"'], []),
    ("rk3399-panfrost", ['ThermalZone "GPU-thermal"'], []),
    ("rk3399-panfrost", ['ThermalZone "gpu_thermal"'], [(3, "no zone", "write gpu-thermal,")]),
    ("nvidia-pc", ['ThermalZone "x86_pkg_temp"'], [(3, "no selected GPU uses", "remove")]),
    ("rk3588-rknpu", ['ThermalZone "gpu-thermal"', 'ThermalZone "rknpu0" "soc-thermal"'], []),
    ("rk3588-rknpu", ['ThermalZone "rknpu1" "soc-thermal"'], [(3, '"rknpu1": no GPU', "rknpu0")]),
    ("rk3588-rknpu", ['ThermalZone "rknpu0" "npu_thermal"'],
     [(3, "no zone", "write npu-thermal,")]),
    ("rk3588-rknpu", ['Device "mali0"', 'ThermalZone "rknpu0" "gpu-thermal"'],
     [(4, "not selected", "remove")]),
    ("rv1106-rknpu", ['Alias "rknpu0" "eye"', 'Clock "eye" "aclk_npu_root"'], []),
    ("rv1106-rknpu", ['Clock "rknpu0" "npu"'], [(3, "no such clock", "aclk_npu_root")]),
    ("rv1106-rknpu", ['Clock "aclk_npu_root"'],
     [(3, "only to GPUs", 'write Clock "rknpu0" "aclk_npu_root"')]),
    ("intel-meteor-lake-ivpu", ['ThermalZone "ivpu0" "x86_pkg_temp"'],
     [(3, "does not use the option", "remove")]),
    ("amd-polaris", ['Clock "gpu"'], [(3, "debugfs is not mounted", "mount -t debugfs")]),
    ("amd-polaris", ['Collect "pvrscope" "ecc"'], [(3, "no selected GPU has a source", "remove")]),
    ("nvidia-pc", ['Collect "processes"', 'ProcessesBy "container"'], []),
    ("amd-polaris", ['ProcessesBy "container"'], [(3, "no effect", 'Collect "processes"')]),
    ("amd-polaris", ['Collect "pvrscope"', 'Skip "pvrscope"'], []),
    ("orin-nx-r39", ['Collect "warp_masks"'], [(3, "warp_masks needs /etc/nv_tegra", "remove")]),
    ("nano-r32", ['Collect "pm_sampling"'], [(3, '"cuda_trace" gives an estimate', "remove")]),
    ("amd-processes", ['Collect "amd_blocks"'], [(3, "amdgpu-status bridge", "install")]),
    ("etnaviv-without-root", [], [(1, "nothing for load, engines", 'Skip "load"')]),
    ("etnaviv-without-root", ['Skip "load"'], []),
    ("etnaviv-without-root", ['Skip "load"', 'Collect "memory"'], [(4, "denied", "as root")]),
])
def test_options_are_held_against_the_machine(check, board, lines, expected):
    check(block(*lines), *on_board(board)).expect(*expected)


@pytest.mark.parametrize("text, line, problem", [
    ("LoadPlugin collectd-gpu\n", 1, "will not start"),
    ('LoadPlugin gpu\n<Plugin "collectd-gpu">\nSkip "fan"\n</Plugin>\n', 2, "no such plugin"),
    ('LoadPlugin gpu\n<Plugin collectd-gpu>\nSkip "fan"\n</Plugin>\n', 2, "no such plugin"),
])
def test_the_packages_name_is_not_the_plugins(check, text, line, problem):
    check(text, *on_board(SOC)).expect((line, problem, "gpu"))


def test_flags_are_checked_too(check):
    result = check(block('Device "amd7"'), *on_board(SOC), "--device", "amd0")
    assert [(p.file, p.text) for p in result.problems] == [
        ("the command line", 'Device "amd0": no GPU here matches')]


def test_root_comes_from_the_file_unless_a_flag_gives_it(check, unpacked, tmp_path):
    root = unpacked(board_text(SOC))
    assert "powervr0: " in check(block(f'Root "{root}"')).output
    assert "powervr0: " in check(block('Root "/no/such/place"'), "--root", root).output
    check(block(f'Root "{tmp_path}"')).expect((1, "no sysfs", "set Root"))


def test_text_from_a_file_cannot_steer_the_terminal(check):
    result = check(block('Clock "\x1b[2J\n"'), *on_board(SOC))
    assert 'Clock "?[2J?"' in result.problems[0].text and "\x1b" not in result.output


def test_a_missing_file_is_named(tmp_path):
    Check(tmp_path / "none", *on_board(SOC)).expect((0, "No such file", "--config"))


def test_a_driver_that_hangs_does_not_hang_the_check(check):
    board = board_text(SOC).partition("\nframe ")[0] + "\nblock /sys/class/thermal\n"
    result = check(block("Timeout 0.01", "Colect fan"), "--board", "/dev/stdin", input=board)
    result.expect((0, "does not answer", "kernel's log"), (4, "Colect", "Collect"))


def install_bridge(directory, name):
    """It leaves a trace if it is ever started."""
    (directory / name).write_text(f"#!/bin/sh\ntouch {directory}/started\n")
    (directory / name).chmod(0o755)
    return directory / name


def test_a_bridge_is_judged_and_never_started(check, unpacked, tmp_path):
    text = block(f'BridgeDir "{tmp_path}"', f'TraceSocket "{tmp_path}/run/trace"',
                 'Collect "cuda_trace"')
    flags = ["--root", unpacked(board_text(ORIN))]
    check(text, *flags).expect((5, "cuda-trace is not installed", "BridgeDir"))
    bridge = install_bridge(tmp_path, "cuda-trace")
    assert "cuda_trace" in check(text, *flags).output.partition("has sources for")[2]
    check(text.replace("/run/", "/no/run/"), *flags).expect((5, "socket", "TraceSocket"))
    bridge.chmod(0o757)
    check(text, *flags).expect((5, "can be written by any user", "only root"))
    bridge.chmod(0o644)
    check(text, *flags).expect((5, "cannot be run", "can run"))
    assert not (tmp_path / "started").exists() and not (tmp_path / "run").exists()


@pytest.fixture
def public():
    """A directory that another user can reach, with the command in it."""
    if os.geteuid() != 0:
        pytest.skip("only root can run a program as another user")
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        shutil.copy(COMMAND, directory)
        yield Path(directory)


@pytest.mark.parametrize("board, group, bridge, expected", [
    ("am62-ddk23.3", "temperature", "none", (1, "pvr/status: permission denied", "as root")),
    (ORIN, "cuda_trace", "cuda-trace", (6, "Permission denied", "TraceSocket")),
    ("amd-mi210-shaders", "rocprofiler", "rocprofiler", (6, "amd0 gives none of it", "")),
])
def test_rights_are_those_of_the_user_who_runs_it(public, unpacked, board, group, bridge, expected):
    root = shutil.copytree(unpacked(board_text(board)), public / "root", symlinks=True)
    (root / "sys/kernel/debug").mkdir(parents=True, exist_ok=True)
    (root / "sys/kernel/debug").chmod(0o700)
    install_bridge(public, bridge)
    config = write_files(public, {"gpu.conf": block(
        'Root "@/root"', 'BridgeDir "@"', 'TraceSocket "@/trace"', f"Collect {group}")})

    theirs = Check(config, command=[public / COMMAND.name], **NOBODY)
    theirs.expect(expected)
    assert "judged for user 65534" in theirs.output
    if bridge != "rocprofiler":  # root in a container may lack CAP_PERFMON too
        ours = Check(config)
        assert not ours.problems and "judged for root" in ours.output


@pytest.mark.parametrize("closed", nvgpu.NODES)
def test_warp_masks_need_both_nodes_under_the_root(public, unpacked, closed):
    xavier = nvgpu.board(nvgpu.XAVIER_NX, "35.4.1")
    root = shutil.copytree(unpacked(xavier), public / "root", symlinks=True)
    (root / "dev").mkdir()
    for node in nvgpu.NODES:
        (root / node[1:]).touch()
        (root / node[1:]).chmod(0o666)
    config = write_files(public, {
        "gpu.conf": block('Root "@/root"', 'BridgeDir "@"', "Collect warp_masks")})

    def check_as_nobody():
        return Check(config, command=[public / COMMAND.name], **NOBODY)

    check_as_nobody().expect((5, "warp-masks is not installed", "BridgeDir"))
    install_bridge(public, "warp-masks")
    check_as_nobody().expect()
    (root / closed[1:]).chmod(0o664)
    check_as_nobody().expect((5, f"{root}{closed}: permission denied", "as root"))
    Check(config).expect()
    assert not (public / "started").exists()


def as_nobody(public, over):
    """The directory stands in for one of the kernel's."""
    return ["unshare", "--mount", "sh", "-c", f'mount --bind "$0" {over} && exec "$@"', public,
            "setpriv", "--reuid", "65534", public / COMMAND.name]


def test_pm_sampling_needs_root_unless_the_driver_allows_anyone(public, unpacked):
    shutil.copytree(unpacked(board_text(ORIN)), public / "root", symlinks=True)
    install_bridge(public, "cupti")
    config = write_files(public, {
        "gpu.conf": block('Root "@/root"', 'BridgeDir "@"', "Collect pm_sampling"),
        "driver/nvidia/params": "ResmanDebugLevel: 0\nRmProfilingAdminOnly: 1\n"})
    command = as_nobody(public, over="/proc")
    Check(config, command=command).expect((5, "no right to read", "as root"))
    (public / "driver/nvidia/params").write_text("RmProfilingAdminOnly: 0\n")
    Check(config, command=command).expect()


@pytest.mark.parametrize("board, group, bridge, node", [
    ("amd-processes", "amd_blocks", "amdgpu-status", "dri/renderD128"),
    ("nvidia-pc", "load", "nvml", "nvidiactl"),
])
def test_a_bridge_needs_its_device_node(public, unpacked, board, group, bridge, node):
    shutil.copytree(unpacked(board_text(board)), public / "root", symlinks=True)
    install_bridge(public, bridge)
    config = write_files(public, {
        "gpu.conf": block('Root "@/root"', 'BridgeDir "@"', f"Collect {group}"), node: ""})
    command = as_nobody(public, over="/dev")
    Check(config, command=command).expect((5, f"/dev/{node}: permission denied", "group"))
    (public / node).chmod(0o666)
    Check(config, command=command).expect()


def test_perf_events_need_a_capability_unless_the_kernel_allows_anyone(public, unpacked):
    shutil.copytree(unpacked(SOFTWARE_PMU), public / "root", symlinks=True)
    config = write_files(public, {"gpu.conf": block('Root "@/root"', "Collect xgmi_events"),
                                  "sys/kernel/perf_event_paranoid": "2\n"})
    Check(config, command=as_nobody(public, over="/proc")).expect((4, "denied", "CAP_PERFMON"))
    (public / "sys/kernel/perf_event_paranoid").write_text("-1\n")
    Check(config, command=as_nobody(public, over="/proc")).expect()


def test_an_unreadable_file_is_not_taken_for_a_missing_plugin(public):
    config = write_files(public, {"main": 'Include "@/secret"\n', "secret": block()})
    (public / "secret").chmod(0o600)
    result = Check(config, "--board", shutil.copy(BOARDS / f"{SOC}.board", public),
                   command=[public / COMMAND.name], **NOBODY)
    result.expect((1, "Permission denied", "as root"))


@pytest.mark.parametrize("name, group, measuring", [
    ("am62-utilisation-stats", "load", "pvr/status|utilisation_stats"),
    ("imx6q-galcore5.0", "load", "gc/idle"),
    ("imx8mn-galcore6.4", "gc_load", "gc/load"),
    ("amd-polaris", "pcie_bw", "pcie_bw|temp1_input"),
    ("amd-navi23", "load", "gpu_busy_percent|gpu_metrics"),
    ("rk3588-bsp-panthor", "load", "devfreq/.*/load"),
    ("imx6q-etnaviv", "load", "dri/0/gpu"),
    ("raspberry-pi-4-undervoltage", "pi_firmware", "get_throttled"),
    ("orin-r35.3-pva", "load", "vpu_stats|ga10b/load"),
])
def test_no_file_is_opened_that_resets_or_wakes_the_gpu(check, served, name, group, measuring):
    board = served(board_text(name).partition("\nframe ")[0])
    check(block(f"Collect {group}"), "--root", board.root).expect()
    assert board.opened
    assert [path for _, path in board.opened if re.search(f"({measuring})$", path)] == []
