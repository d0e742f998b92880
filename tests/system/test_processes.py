"""DRM clients and use by process, through the command, collectd and the databases."""
import re

import pytest

from boards import board_text, expected_values, readings
from daemon import eventually
from test_command import UNHURRIED, report, values

KIB = 1024
HOSTILE = {
    b"Web Content": "web_content",
    b"a\"b'c`d\\e": "a_b_c_d_e",
    b"x\ny 1 2\n": "x_y_1_2_",
    b"../../etc/x.y": "______etc_x_y",
    b"\xff\xfe\xc3(": "____",
    b"k=v,t=1 value=9": "k_v_t_1_value_9",
    b";DROP {a}*%s": "_drop__a___s",
    b"Web.Content": "web_content_2",
    b"other": "other_2",
}


def file(path, content):
    return f"hex {path} {content.hex()}\n"


def client(pid, name, keys, node="/dev/dri/renderD128"):
    return (f"link /proc/{pid}/fd/3 {node}\n" + file(f"/proc/{pid}/comm", name + b"\n")
            + file(f"/proc/{pid}/fdinfo/3",
                   f"pos:\t0\ndrm-driver:\tany\ndrm-client-id:\t{pid}\n{keys}\n".encode()))


def nvmap_table(rows):
    return file("/sys/kernel/debug/nvmap/iovmm/clients", b"".join([
        b"CLIENT PROCESS PID SIZE\n",
        *(b"%-18s %18s %8u %10uK\n" % (b"user", name, pid, size) for pid, name, size in rows),
        b"total %uK\n" % sum(size for *_, size in rows)]))


def without_processes(name):
    """A board's GPU, with a /proc that has none of its clients."""
    return board_text(name) + """
        dir /proc
        remove /proc
        dir /sys/class/kfd
        remove /sys/class/kfd
        file /proc/2/stat 2 (kthreadd) S
        dir /proc/2/fd
    """


def hostile_machine():
    """An AMD card and a Jetson whose processes have those names, and all their values."""
    rows = [(500 + i, name, 90 - i) for i, name in enumerate(HOSTILE)]
    text = (without_processes("amd-navi23")
            + "dir /sys/devices/pci0000:00/0000:03:00.0/drm/renderD128\n"
            + "device platform gk20a /sys/devices/platform/17000000.gpu\n" + nvmap_table(rows)
            + "".join(client(pid, name, f"drm-memory-vram: {size} KiB")
                      for pid, name, size in rows))
    expected = expected_values("amd-navi23") | {
        "host/count-gpus": 2, "tegra0/gauge-up": 1,
        "tegra0/memory-used": KIB * sum(size for *_, size in rows)}
    for label, size in [(HOSTILE[name], size) for _, name, size in rows] + [("other", 0)]:
        expected[f"amd0/percent-process_{label}"] = 0
        expected[f"amd0/memory-process_{label}"] = size * KIB
        expected[f"tegra0/memory-process_{label}"] = size * KIB
    return text, expected


def test_hostile_names_arrive_harmless_and_cost_no_value(unpacked, collectd, influxdb, carbon):
    text, expected = hostile_machine()
    daemon = collectd(unpacked(text), 'Collect "processes"\nTopProcesses 32', interval=1,
                      extra=influxdb.network_conf() + influxdb.udp_conf() + carbon.conf())
    for latest in (lambda: influxdb.latest("gpu_value"), lambda: influxdb.latest("gpu"),
                   carbon.latest):
        eventually(lambda: readings(latest()) == expected,
                   lambda: f"stored: {latest()}\n{daemon.log}")
    assert not daemon.warnings


@pytest.fixture
def played(tmp_path):
    """Gives the command's arguments for a board's text."""
    def arguments(text):
        (tmp_path / "given.board").write_text(text)
        return ["--board", tmp_path / "given.board", *UNHURRIED]
    return arguments


@pytest.mark.parametrize("board, device, line", [
    ("rk3399-panfrost", "ff9a0000.gpu",
     "echo 1 | tee /sys/bus/platform/drivers/panfrost/*/profiling"),
    ("rk3588-panthor", "fb000000.gpu",
     "echo 3 | tee /sys/bus/platform/drivers/panthor/*/profiling"),
])
def test_explain_gives_the_line_that_turns_profiling_on(board, device, line, played):
    text = board_text(board) + f"file /sys/devices/platform/{device}/profiling 0\n"
    busy = report("explain", *played(text))["mali0/percent-busy"]
    assert busy["missing"] == "withheld"
    assert busy["reason"].endswith(line)

    _, value, _, _, pattern = line.split()
    cured = f"{text}file {pattern.replace('*', device)} {value}\n"
    assert "mali0/percent-busy" in values(*played(cured))


@pytest.mark.parametrize("sample, board, gpu, own_kib, all_kib, engines", [
    ("drm/panfrost", "rk3399-panfrost", "mali0", 36496, 36496, {"fragment", "vertex_tiler"}),
    ("drm/panthor", "rk3588-panthor", "mali0", 16480, 16480, set()),
    ("drm/i915-dg2", "intel-n100-i915", "intel0", 19848, 19848 + 272,
     {"render", "copy", "video", "video_enhance", "compute"}),
    ("drm/xe", "intel-arc-xe", "intel0", 23992, 23992 + 192,
     {"render", "copy", "video", "video_enhance", "compute"}),
    ("amd/fdinfo/llama_server", "amd-processes", "amd0", None, 29971892 + 395148, set()),
])
def test_published_fdinfo(sample, board, gpu, own_kib, all_kib, engines, captures, played):
    """Each is one reading, so a second is made of it: every engine works 1 % of 10 s."""
    first = (captures / f"{sample}.fdinfo").read_text()
    second = first
    for key, growth in (("engine-(?!capacity)", 10**8), ("cycles-", 10**6),
                        ("total-cycles-", 10**8)):
        second = re.sub(rf"(drm-{key}\S+\s+)(\d+)", lambda m: f"{m[1]}{int(m[2]) + growth}", second)
    text = without_processes(board) + "option ProcessesBy name\n"
    if address := re.search(r"drm-pdev:\s*(\S+)", first):
        text = re.sub(r"0000:0\d:0\d\.0", address[1], text)
    sent = values("--collect", "processes", *played(
        text + client(700, b"app", "") + file("/proc/700/fdinfo/3", first.encode())
        + "frame 10\n" + file("/proc/700/fdinfo/3", second.encode())))

    assert sent.get(f"{gpu}/memory-used_estimate") == (own_kib and own_kib * KIB)
    assert sent[f"{gpu}/memory-process_app"] == all_kib * KIB
    assert sent[f"{gpu}/percent-process_app"] == pytest.approx(1)
    assert {k.partition("-engine_")[2] for k in sent if "-engine_" in k} == engines


def test_published_gpu_stats(captures, played):
    path = "/sys/devices/platform/axi/1002000000.v3d/gpu_stats"
    since_boot = (captures / "drm/v3d.gpu_stats").read_bytes()
    at_boot = re.sub(rb"\d+", b"0", since_boot)
    sent = values(*played(board_text("raspberry-pi-5") + file(path, at_boot)
                          + "frame 239\n" + file(path, since_boot)))
    assert sent["videocore0/percent-busy"] == pytest.approx(100 * 27284814161 / 239043069420)
    assert sent["videocore0/percent-engine_csd"] == pytest.approx(100 * 10787905530 / 239043069420)


SECRET_CLIENTS = (
    client(901, b"secret\nsecret2", "drm-memory-vram: 8 KiB\ndrm-client-name:\tsecret")
    + client(902, b"secret902", "drm-memory-vram: 16 KiB", "/home/secret/dev/dri/renderD128")
    + client(903, b"secret903", "drm-memory-vram: 32 KiB")
    + "link /proc/903/fd/4 /home/secret/plans\nlink /proc/903/fd/5 /dev/dri/secret\n"
    + "".join(f"file /proc/{pid}/cgroup 0::/secret.slice/secret-{pid}.scope\n"
              for pid in (901, 902, 903))
    + "".join(f"file /proc/{pid}/comm secret-{pid % 7}\n" for pid in (1410, 2100, 3300))
    + file("/sys/kernel/debug/dri/0/clients",
           b"command tgid\n%20s   901 128 n n 0 0 secret 901\n" % b"secret\nsecret2"))


@pytest.mark.parametrize("board, more, private", [
    ("amd-processes", SECRET_CLIENTS, ["11520794917836420731", "ollama", "kiosk", "3f4e8a1c9b2d"]),
    ("amd-processes", SECRET_CLIENTS + "option ProcessesBy name\n", ["11520794917836420731"]),
    ("rk3399-panfrost", "", ["weston", "Web Content", "socket"]),
    ("rb5-msm", "file /proc/2/stat 2 (secret) S 1\n", []),
    ("rk3588-kbase", "", ["weston", "kctx"]),
    ("imx8-processes", "", ["weston", "qt demo"]),
    ("imx8mp-galcore6.4", "file /sys/kernel/debug/gc/version "
                          "6.4.11.p2.684571 built at secret\n| Code path: /home/secret\n", []),
    ("jetson-processes", "", ["Xorg", "python3", "Web Content"]),
    ("jetson-processes", nvmap_table([(7, b"secret\nsecret 1", 5), (8, b"total secret", 9)]), []),
    ("jetson-processes", "file /sys/kernel/debug/nvmap/iovmm/clients CLIENT\n"
                         "| user secret 7 5K\n| total 5K\n", []),
], ids=lambda value: value[:16] if isinstance(value, str) else "")
def test_a_capture_names_nobody_and_gives_the_same_numbers(board, more, private, played, tmp_path):
    def numbers(sent):
        return sorted((re.sub("process_(?!other$).*", "", k), v) for k, v in sent.items())

    given, capture = played(board_text(board) + more), tmp_path / "capture"
    values("capture", capture, *given)
    replayed = values("--board", capture, "--interval", "10")
    assert numbers(replayed) == numbers(values(*given))

    text = capture.read_text()
    assert not re.search("^hex ", text, re.M)
    assert [word for word in ["secret", *private] if word in text] == []


def test_a_node_that_a_container_has_renamed_counts_for_its_own_gpu(unpacked, tmp_path):
    """/dev/null stands in for the node, since making one needs root. Its minor number is 3."""
    node = tmp_path / "dev/dri/renderD128"
    node.parent.mkdir(parents=True)
    node.symlink_to("/dev/null")
    root = unpacked(without_processes("intel-n100-i915")
                    + "device pci i915 /sys/devices/pci0000:00/0000:03:00.0\ndir drm/card3\n"
                    + client(200, b"transcode", "drm-total-system0: 8 KiB", node))
    live = values("capture", tmp_path / "capture", "--root", root, "--collect", "processes",
                  "--interval", "0.2")
    for sent in (live, values("--board", tmp_path / "capture", "--interval", "0.2")):
        memory = {name.partition("/")[0]: size for name, size in sent.items()
                  if "/memory-process_" in name and size}
        assert memory == {"intel1": 8 * KIB}
