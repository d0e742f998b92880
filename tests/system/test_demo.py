"""`make demo`, the first thing that anyone sees."""
import re
import subprocess

from daemon import BUILD, PROJECT

ROWS, COLUMNS = 24, 80


def test_the_demo_shows_busy_against_used_on_one_screen():
    output = subprocess.check_output(["scripts/demo", BUILD], cwd=PROJECT, text=True)
    output = output.replace(str(BUILD), "build")
    assert len(output.splitlines()) < ROWS
    assert max(map(len, output.splitlines())) <= COLUMNS

    # The recorded kernel never stops, and runs on 33 of 132 cores: 6 of the bar's 24 places.
    assert re.search(r"\n  busy  100 %   #{24} .*\n  used   25 %   #{6}\.{18} ", output)
    assert (PROJECT / re.search(r"collectd-gpu top --board (\S+)", output)[1]).exists()


def test_many_gpus_fit_too_and_unknown_is_not_drawn_as_0():
    sent = "".join(f"PUTVAL demo/gpu-amd{n}/percent-busy interval=1.000 5.000:{10 * n}.000000\n"
                   for n in range(8))
    drawn = subprocess.check_output(["awk", "-v", "title=Here", "-f", PROJECT / "scripts/demo.awk"],
                                    input=sent, text=True)
    assert "Here, the first 2 of its 8 GPUs:" in drawn
    assert re.findall(r"(?:busy|used) +(\d+|\?) ", drawn) == ["0", "?", "10", "?"]
