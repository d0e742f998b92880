"""Boards from strangers: pasted from a mail, too large, or written to do harm."""
import re
import resource
import subprocess

import pytest

from boards import board_text, command_on_board, shown_on_board
from daemon import BUILD, COLLECTD

HEADING = "collectd-gpu board 1\norigin written by a test\n"
MIB = 2 ** 20


def refusal(text):
    """Gives the message. The command has 100 MB and a few seconds of CPU time."""
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (100 * 10 ** 6,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    result = subprocess.run([BUILD / "collectd-gpu", "--board", "/dev/stdin"], preexec_fn=limit,
                            input=text.encode(errors="surrogateescape"), capture_output=True)
    assert (result.returncode, result.stdout) == (1, b"")
    assert re.fullmatch(b"[ -~]+\n", result.stderr)
    return result.stderr.decode()


def each_line(pattern):
    return lambda text: "".join(pattern.format(line) + "\n" for line in text.splitlines())


@pytest.mark.parametrize("paste", [
    each_line("{} \t"), each_line("    {}"), each_line("> {}"), each_line(">> {} \r"),
    "```text\n{}```\n".format, "~~~\n{}~~~".format,
], ids=["trailing blanks", "indented", "quoted", "quoted twice", "fenced", "fenced with tildes"])
@pytest.mark.parametrize("name", ["imx8-processes", "rk3399-panfrost", "orin-nx-r36"])
def test_a_pasted_board_gives_the_same_values(name, paste):
    text = board_text(name)
    assert shown_on_board(paste(text)) == shown_on_board(text)


@pytest.mark.parametrize("text, message", [
    (HEADING + "file /a \u201cnvidia,ga10b\\0\u201d", "line 3: there is a curly quote"),
    (HEADING + "file /a\n| it\u2019s", "line 4: there is a curly quote"),
    (HEADING + "file /a &quot;1&quot;", "line 3: there is an HTML escape"),
    (HEADING + "file /a \u20135", "line 3: there is a typographic dash"),
    (HEADING + "file /a\u200b 5", "or an invisible character"),
    (HEADING + "file /a \x1b[32m5", "line 3: there is a terminal's colour code"),
    ("\u00a0\u00a0" + HEADING, "line 1: there is a no-break space"),
    ("\nHere it is:\n" + HEADING, "line 2: not a board: .*: Here it is:"),
])
def test_damage_from_pasting_is_named(text, message):
    assert re.search(message, refusal(text))


def test_prose_may_hold_any_character():
    assert shown_on_board(HEADING + "name Ann\u2019s \u2014 lab\n# \u201cold\u201d\n")


CONTROLS = "\x1b]2J\x7f\x9b2J\udc9b"


@pytest.mark.parametrize("statement", ["{}", "option {} 1", "option Skip {}", "remove /{}"])
def test_control_characters_do_not_reach_the_terminal(statement):
    assert "?]2J???2J?" in refusal(HEADING + statement.format(CONTROLS))


def test_control_characters_do_not_reach_the_log_or_the_table():
    result = command_on_board(HEADING + r"""
        device pci nvidia "/sys/devices/0000:01:00.0\x1b\x7f\x9b"
        file power/runtime_status active
        file "/bridges/nvml/0000:01:00.0\x1b\x7f\x9b/read" "! a\rb\x1b[2J\x7f\xc2\x9bc\n"
    """, "explain")
    assert "nvml: a?b?[2J???c\n" in result.stderr
    assert re.fullmatch("[ -~\n]+", result.stdout + result.stderr)


def numbered(pattern, count):
    return "".join(pattern.format(i + 1) + "\n" for i in range(count))


TOO_LARGE = {
    "limit of 64 MiB": lambda: ("#" * 1023 + "\n") * (64 * 1024),
    "limit of 8 MiB": lambda: "file /a " + "1" * 8 * MIB,
    "limit of 16 MiB": lambda: f"in /{'a/' * 50000}\n" + "dir b\n" * 20000,
    "contents add up": lambda: "file /a\n" + f"| {'1' * 1023}\n" * (16 * 1024),
    "limit of 300000 statements": lambda: "file /a 1\n" * 300000,
    "limit of 10000 frames": lambda: numbered("frame {}", 10000),
    "limit of 150000 files": lambda: numbered("dir /{}" + "/a" * 60, 2500),
    "150000 files, links": lambda: numbered("file /{} " + "1" * 40, 299000),
    "64 levels": lambda: "dir " + "/a" * 65,
    "256 names": lambda: f"link /a {'./' * 256}b\nfile /a 1",
    "more than 64 values": lambda: "option Skip" + " fan" * 65,
    "no back-references": lambda: r'option Device "/(|)(\\1\\1)*/"',
    "when repeats are written out": lambda: "option Device /((((a{255}){255}){255}){255})/",
}


@pytest.mark.parametrize("message", TOO_LARGE)
def test_a_limit_is_named(message):
    assert message in refusal(HEADING + TOO_LARGE[message]())


@pytest.mark.parametrize("excess", [
    lambda: numbered("dir /proc/7/fd/{0}\nlink /proc/7/fd/{0} hidden", 160000),
    TOO_LARGE["limit of 64 MiB"], TOO_LARGE["limit of 8 MiB"], TOO_LARGE["contents add up"],
    TOO_LARGE["limit of 10000 frames"], lambda: "file /label A&amp;B",
], ids=["open files", "bytes", "line", "contents", "frames", "ampersand"])
def test_what_the_first_release_opened_opens_with_a_flag(excess):
    text = (HEADING + "device pci amdgpu /sys/devices/0000:03:00.0\nfile mem_info_vram_used 7\n"
            + excess())
    assert "--trust-board" in refusal(text)
    assert shown_on_board(text, "--trust-board")["amd0/memory-used"] == 7


def test_a_huge_directory_is_cheap():
    """If each entry were compared with all the others, the CPU time would run out."""
    text = numbered("dir /d/{}", 140000) + numbered("remove /d/{}", 140000)
    assert "/last: No such file" in refusal(HEADING + text + "remove /last")


def test_a_huge_number_of_gpus_is_cheap():
    text = HEADING + numbered("dir /sys/bus/pci/drivers/amdgpu/{}", 100000) + "option Device none"
    result = subprocess.run(
        [BUILD / "collectd-gpu", "--board", "/dev/stdin", "--interval", "60", "--option",
         "Timeout=30"], input=text, text=True, capture_output=True, check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (10, 10)))
    assert "more than 256 GPUs" in result.stderr


def test_a_harmful_expression_in_collectd_conf_is_refused(configured, unpacked):
    daemon = configured(unpacked(board_text("amd-navi23")), r'Device "/(|)(\\1\\1)*/"')
    assert subprocess.run([COLLECTD, "-T", "-C", daemon.config], timeout=30).returncode == 1
    assert daemon.logged("no back-references")


def test_a_number_may_begin_with_its_point():
    text = HEADING + "device pci amdgpu /sys/devices/0000:03:00.0\nramp mem_info_vram_used {0+100}"
    assert shown_on_board(text, "--interval", "6.")["amd0/memory-used"] == 2 * 600
    assert shown_on_board(text + "\nframe .5", "--interval", ".9")["amd0/memory-used"] == 50
