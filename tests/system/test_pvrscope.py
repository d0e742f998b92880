"""The PVRScope bridge, over the stand-in in tests/pvrscope."""
import subprocess
import time

import pytest

from boards import board_options, board_text
from daemon import BUILD, PATIENCE, eventually

BRIDGE = BUILD / "standins/pvrscope"
EVERY = "0xffffffff"

# The shader loads are not in group 0, and other groups' counters lie among them.
GAME = f"""
0 11 % Texturing load
{EVERY} 60 # Frames per second (FPS)
2 10 % Processing load: vertex
1 12 % Z load/store
{EVERY} 100 % Renderer active
2 80 % Processing load: pixel
0 13 % ISP pixel load
2 95 % Processing load: compute
{EVERY} 20 % Tiler active
1 14 % Register overload
2 33 % GPU memory interface load
"""
GAME_ENGINES = {"percent-engine_renderer": 100, "percent-engine_tiler": 20}
GAME_VALUES = {
    **GAME_ENGINES,
    "percent-shader_pixel": 80,
    "percent-shader_vertex": 10,
    "percent-shader_compute": 95,
    "percent-shader_max_estimate": 80,
    "percent-shader_mean_estimate": 45,
    "percent-memory_busy": 33,
}


@pytest.fixture
def daemon(collectd, unpacked):
    def start(options='Collect "pvrscope"', **env):
        board = board_text("rcar-m3n-ge7800")
        return collectd(unpacked(board), f"{board_options(board)}\n{options}",
                        bridges={"pvrscope": BRIDGE}, env={"STANDIN_COUNTERS": GAME, **env})
    return start


def ask(bridge):
    """Gives the known values of one answer, with any complaint under "!"."""
    bridge.stdin.write("read\n")
    bridge.stdin.flush()
    answer = {}
    while line := bridge.stdout.readline().strip():
        name, _, rest = line.partition(" ")
        if rest:
            answer[name] = rest if name == "!" else float(rest)
    return answer


def answers(counters, count, readings=""):
    """The bridge's first answers that say anything."""
    env = {"STANDIN_COUNTERS": counters, "STANDIN_READINGS": readings}
    with subprocess.Popen([BRIDGE, "gpu"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, env=env) as bridge:
        def later():
            time.sleep(0.08)
            return ask(bridge)
        return [eventually(later, "the bridge says nothing") for _ in range(count)]


def test_shader_loads_stand_beside_renderer_active_and_busy(daemon, tmp_path):
    running = daemon(STANDIN_RELEASED=str(tmp_path / "released"))
    report = running.wait_for(
        lambda r: {"powervr0/percent-shader_pixel", "powervr0/percent-busy"} <= r.keys())
    shares = {k: v for k, v in report.of("powervr0").items() if k.startswith("percent-")}
    assert shares == {**GAME_VALUES, "percent-busy": 37}
    assert not (tmp_path / "released").exists()
    running.stop()
    assert (tmp_path / "released").exists()


def test_it_is_off_until_asked_for(daemon):
    running = daemon(options="", STANDIN_CODE="2")
    assert not any("shader" in name for report in running.wait_reports(4) for name in report)
    assert not running.logged("PVRScope")


def test_a_driver_without_the_library_costs_only_the_shader_loads(daemon):
    running = daemon(STANDIN_CODE="2")
    eventually(lambda: running.logged("libPVRScopeServices.so was not found"), "no complaint")
    report = running.wait_for(lambda r: "powervr0/percent-busy" in r)
    assert report["powervr0/gauge-up"] == 1
    assert not GAME_VALUES.keys() & report.of("powervr0").keys()
    assert len(running.logged("PVRScope cannot start")) == 1


def test_values_are_placed_by_the_group_that_the_reading_reports():
    assert answers(GAME, 2) == [GAME_ENGINES, GAME_VALUES]


def test_a_counter_of_another_group_is_absent():
    counters = f"""
1 5 % GPU memory interface load
{EVERY} 7 % Renderer active
0 9 % Processing load: pixel
"""
    assert answers(counters, 1) == [{"percent-engine_renderer": 7, "percent-shader_pixel": 9}]


def test_a_reading_without_data_does_not_repeat_the_last():
    # Had the stale buffer been sent, it would show before the profiler does.
    first, second = answers(GAME, 2, readings=".nn.p")
    assert first == GAME_ENGINES
    assert list(second) == ["!"]


def test_a_profiler_is_named_and_the_group_is_taken_back():
    *_, switched, still, back = answers(GAME, 5, readings="..p")
    assert list(switched) == list(still) == ["!"]
    assert "PVRTune" in switched["!"]
    assert back == GAME_VALUES


def test_a_request_on_the_heels_of_another_gets_no_glimpse(tmp_path):
    (tmp_path / "requests").write_text("read\n" * 3)
    with open(tmp_path / "requests") as requests:
        done = subprocess.run([BRIDGE, "gpu"], stdin=requests, capture_output=True, text=True,
                              env={"STANDIN_COUNTERS": GAME}, timeout=PATIENCE)
    assert (done.returncode, done.stdout) == (0, "\n\n\n")


def test_vertex_may_be_the_larger_and_nonsense_is_absent():
    counters = """
0 20 % Processing load: pixel
0 100.4 % Processing load: vertex
0 nan % Processing load: compute
0 -1 % Renderer active
0 250 % Tiler active
0 42 # GPU memory interface load
"""
    assert answers(counters, 1) == [{
        "percent-shader_pixel": 20, "percent-shader_vertex": 100,
        "percent-shader_max_estimate": 100, "percent-shader_mean_estimate": 60}]


def test_the_counter_names_of_a_real_bxm_are_found(captures):
    names = (captures / "powervr/pvrscope-counter-names-bxm-8-256.txt").read_text().splitlines()
    answer, = answers("\n".join(f"0 {i} % {name}" for i, name in enumerate(names)), 1)
    for identifier, name in {
        "percent-shader_pixel": "Shader/Processing load: pixel",
        "percent-shader_vertex": "Shader/Processing load: vertex",
        "percent-shader_compute": "Shader/Processing load: compute",
        "percent-engine_renderer": "Renderer active",
        "percent-engine_tiler": "Geometry  active",
        "percent-memory_busy": "GPU memory interface load",
    }.items():
        assert answer[identifier] == names.index(name)
