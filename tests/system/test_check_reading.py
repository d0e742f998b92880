"""`check` must read a configuration as the real collectd does. Both get the same files."""
import os
import random
import re
import subprocess

import pytest

from checking import Check, block, on_board, write_files
from daemon import BUILD, COLLECTD, STOCK_PLUGIN_DIR

ANY_BOARD = on_board("amd-polaris")

# The plugin refuses a Timeout with several values, and then prints them as it got them.
REFUSED = re.compile(r'Timeout ("\d+" .*): expected a number', re.I)


def probe(number, values="x"):
    return f"Timeout {number} {values}"


def probe_block(number):
    return f"<Plugin gpu>\n{probe(number)}\n</Plugin>\n"


def preamble(directory):
    return f'BaseDir "{directory}"\nHostname "test"\nPluginDir "{BUILD}"\n'


def run_both(directory, files):
    """Gives what collectd prints, and the Check."""
    first, *_ = files
    config = write_files(directory, {**files, first: preamble(directory) + files[first]})
    daemon = subprocess.run([COLLECTD, "-T", "-C", config], cwd=directory, capture_output=True)
    return daemon.stderr.decode("latin-1"), Check(config, *ANY_BOARD, cwd=directory)


def assert_same_values(log, check, count):
    assert "Parse error" not in log
    assert len(REFUSED.findall(log)) == count, log
    assert sorted(REFUSED.findall(check.output)) == sorted(REFUSED.findall(log))


VALUES = [
    'word "two words" ""', r'"a\"b" "a\\" "\n\t" "\#" "a#b"', "a#comment", "a\t\bb",
    "true yes on false no off", 'True YES "on" online no_',
    "1 +1 -1 1.50 .5 -.5 2. 010 08 0x1F 0X1f 0x 0xg -0x10", "1e5 1.0e5 1.0e+5 1.0E-2 1.5e+ 1e+5",
    "12345678901234567890 0.1234567890123456789 1.0e+999", "5s 1,5 1_000 1.2.3 --1",
    "0000:03:00.0 17000000.gpu soc-thermal clk:187:0", "'single' a,b a=b a;b (c)",
    "1.2.3.4 1.2.3.4:80 1.2.3.4:080 1.2.3.4:65536 1.2.3.256 01.2.3.4 1.2.3.4.5",
    ":: ::1 fe80::1x a::b::c [::1] [::1]:25826 [1.2.3.4] ::ffff:1.2.3.4 1:2:3:4:5:6:7:8:9",
    "a \\\n b", "a \\\r\n b", "a\\\nb", "a \\ b", '"a\\\n   b\\\n\tc"', '"a\\\n"b"', '"a\\\n\nb"',
    '"a\\\r\n  b"', '"a\nb"', "\u201ccurly\u201d caf\u00e9\u00a0x", '"caf\u00e9"', "a\rb", "a\r",
]


def test_values_reach_the_plugin_as_the_same_text(tmp_path):
    lines = [probe(number, values) for number, values in enumerate(VALUES)]
    log, check = run_both(tmp_path, {"main": block(*lines)})
    assert_same_values(log, check, len(VALUES))
    assert '"6" "1" "1" "-1" "1.5" "0.5" "-0.5" "2" "10" "8" "31" "31" "0x"' in check.output


def test_random_values_do_too(tmp_path):
    pieces = [*"0011259aefx...:::+-_ ,[]\\\r", "::", "0x", "e+", "on", "no", "255", "1.2.3.4",
              '"q"', '"\\""', '"r\\\n s"', "\\\n"]
    choose = random.Random(1).choices
    lines = [probe(number, "".join(choose(pieces, k=12)) + " z") for number in range(500)]
    assert_same_values(*run_both(tmp_path, {"main": block(*lines)}), len(lines))


PROBED = block(probe(1))


@pytest.mark.parametrize("text", [
    PROBED.replace("\n", "\r\n"),
    "\ufeff" + PROBED,
    PROBED + "# a last comment needs no newline",
    PROBED.lower(),
    PROBED.upper(),
    PROBED.replace(" gpu", ' "gpu"').replace("<", " < ").replace(">", " > # x"),
    "<LoadPlugin gpu>\n\n</LoadPlugin>\n" + probe_block(1),
    'AutoLoadPlugin "Yes"\n' + probe_block(1),
    block("<Timeout 1 x>", "</Timeout>", "<Empty>", "</Empty>"),
    block('Timeout 1 "unclosed'),
    block('Timeout 1 "a\\\r', 'b"'),
    "LoadPlugin gpu\nPlugin gpu\n" + probe_block(1),
])
def test_other_ways_to_write_a_file(tmp_path, text):
    log, check = run_both(tmp_path, {"main": 'Include "@/other"\n', "other": text})
    assert_same_values(log, check, 1)
    assert len(check.problems) == 1


@pytest.mark.parametrize("text, line, cure", [
    ("LoadPlugin gpu", 1, "add a newline"),
    (block("Skip fan").rstrip(), 4, "add a newline"),
    (block("Skip fan").replace("\n", "\r"), 1, "LF or CR LF"),
    (block("IgnoreSelected"), 3, "add the value"),
    (block("Root /host"), 3, "double quotes"),
    (block("Skip fan // why"), 3, "begins with #"),
    (block('"Skip" "fan"'), 3, "without quotes"),
    (block('Skip "fan', 'Root "/"'), 3, "missing quote"),
    (block().replace("</Plugin", "</plugin"), 3, "same letter case"),
    (block().replace("</Plugin", "</Plugin gpu"), 3, "remove the value"),
    (block().replace("gpu>", "gpu"), 2, "add the >"),
    (block().replace("gpu>", "gpu> Skip fan"), 2, "split the line"),
    ("LoadPlugin gpu\n<Plugin gpu>\nSkip fan\n", 2, "add </Plugin>"),
    ("LoadPlugin gpu\n</Plugin>\n", 2, "remove the line"),
])
def test_syntax_errors(tmp_path, text, line, cure):
    log, check = run_both(tmp_path, {"main": 'Include "@/other"\n', "other": text})
    assert "Parse error" in log
    assert check.places == [f"other:{line}"] and cure in check.problems[0].cure


def test_a_comment_that_swallows_the_file_is_named(tmp_path):
    config = write_files(tmp_path, {"main": "# GPUs\rLoadPlugin gpu\r"})
    Check(config, *ANY_BOARD).expect((1, "CR alone", "LF"))


def test_utf16_is_named(tmp_path):
    (tmp_path / "main").write_text(block(), encoding="utf-16")
    Check(tmp_path / "main", *ANY_BOARD).expect((1, "UTF-16", "UTF-8"))


TREE = {name: probe_block(number) for number, name in enumerate([
    "d/a.conf", "d/B.conf", "d/c.txt", "d/.hidden.conf", "d/sub/e.conf", "d/f.conf~"])}


def include(path, pattern):
    return f'<include "{path}">\n  filter "{pattern}"\n</include>\n'


@pytest.mark.parametrize("text, count, complaint", [
    ('Include "@/d"\n', 5, None),
    ('Include "@/d/*.conf"\n', 2, None),
    ('Include "@/d/[aB].con? @/d/sub/"\n', 3, None),
    ('Include "@/d/*.none"\nInclude "d/c.txt"\n', 1, None),
    ('Include "$PLACE/d/a.conf"\n', 1, None),
    (include("@/d", "*.conf"), 3, None),
    (include("@/d/*.conf", "*.conf"), 2, None),
    (include("@/more", "*.conf"), 1, "does not read"),
    (include("@/d", "*.conf").replace("filter", "Filtre"), 5, "ignores this line"),
    ('Include "@/none"\nInclude "@/d/a.conf"\n', 1, "No such file"),
    ('Include "@/d/a.conf" "@/d/B.conf"\n', 0, "takes one path"),
    ('<Plugin gpu>\nInclude "@/d"\n</Plugin>\n', 0, "no such option"),
])
def test_include(tmp_path, monkeypatch, text, count, complaint):
    monkeypatch.setenv("PLACE", str(tmp_path))
    more = {"more/a b.conf": probe_block(9), "more/(old).txt": probe_block(10),
            "more/c.conf": 'Include "@/d/c.txt"\n'}
    log, check = run_both(tmp_path, {"main": "LoadPlugin gpu\n" + text, **TREE, **more})
    assert_same_values(log, check, count)
    others = [problem.text for problem in check.problems if problem.file == "main"]
    assert [complaint in other for other in others] == ([True] if complaint else [])
    assert bool(check.notes) == ('"d/' in text)


def chain(depth):
    files = {str(n): f'Include "@/{n + 1}"\n' for n in range(depth)}
    return {**files, str(depth): "LoadPlugin gpu\n"}


@pytest.mark.parametrize("files, place", [
    (chain(7), None),
    (chain(8), "7:1"),
    ({"main": "LoadPlugin gpu\n" + include("@/d/*", "*.conf"), "d/a.txt": ""}, "main:5"),
    ({"main": 'LoadPlugin gpu\nInclude "@/$(touch ran)"\n'}, "main:5"),
    ({"main": "LoadPlugin gpu cpu\n"}, "main:4"),
    ({"main": "LoadPlugin gpu\nInterval 0,5\n"}, "main:5"),
    ({"main": "LoadPlugin gpu\nTimeout 1.5\n"}, "main:5"),
    ({"main": "LoadPlugin gpu\n<Plugin>\nA b\n</Plugin>\n"}, "main:5"),
    ({"main": block().replace("gpu>", "gpu left>")}, "main:5"),
    ({"main": block("<Device amd0>", "Skip fan", "</Device>")}, "main:6"),
    ({"main": f'PluginDir "{STOCK_PLUGIN_DIR}/none"\nLoadPlugin gpu\n'}, "main:5"),
    ({"main": 'PluginDir "@"\nLoadPlugin gpu\n'}, "main:5"),
])
def test_what_stops_collectd_or_the_plugin(tmp_path, files, place):
    os.symlink(BUILD / "gpu.so", tmp_path / "gpu.so")
    _, check = run_both(tmp_path, files)
    daemon = subprocess.run([COLLECTD, "-T", "-C", next(iter(files))], cwd=tmp_path,
                            capture_output=True)
    assert daemon.returncode == (1 if place else 0)
    assert check.places == ([place] if place else [])
    assert not (tmp_path / "ran").exists()


def test_a_directory_that_holds_itself_is_read_in_bounded_time(tmp_path):
    for name in "ab":
        os.symlink(".", tmp_path / name)
    config = write_files(tmp_path, {"main": 'Include "@"\n'})
    assert any("includes itself" in p.cure for p in Check(config, *ANY_BOARD).problems)


def test_a_block_before_the_plugin_is_loaded_is_ignored(tmp_path):
    log, check = run_both(tmp_path, {"main": 'Include "@/d"\n', "d/Z": probe_block(1),
                                     "d/a": "LoadPlugin gpu\n"})
    assert "the plugin isn't loaded" in log and not REFUSED.search(log)
    check.expect((1, "ignores this block", "put LoadPlugin gpu before"), (2, "Timeout", ""))


def load(interval):
    return f"<LoadPlugin gpu>\n  Interval {interval}\n</LoadPlugin>\n"


@pytest.mark.parametrize("text, seconds, lost_at", [
    ("LoadPlugin gpu\n", 10, None),
    ('Interval "7"\nLoadPlugin gpu\n', 7, None),
    (load(3) + "Interval 7\nLoadPlugin gpu\n" + load(3), 3, None),
    ("LoadPlugin gpu\n" + load(3), 10, 3),
    ("LoadPlugin gpu\nInterval 7\n", 10, 2),
    ("Interval 7\n" + load('"3"'), 7, 3),
    ("Interval 7s\nLoadPlugin gpu\n", 10, 1),
    ("AutoLoadPlugin true\n<Plugin gpu>\n</Plugin>\n" + load(3), 10, 5),
])
def test_the_interval_is_the_one_that_collectd_uses(configured, unpacked, text, seconds, lost_at):
    daemon = configured(unpacked("collectd-gpu board 1\norigin none\ndir /sys/bus\n"))
    other = write_files(daemon.dir, {"other": text})
    daemon.config.write_text(re.sub(r"Interval .*\n", "", daemon.config.read_text())
                             .replace("LoadPlugin gpu", f'Include "{other}"'))
    daemon.start().wait_reports(1)
    sent = re.search(r'"interval":([\d.]+)', (daemon.dir / "log").read_text())
    assert float(sent[1]) == seconds

    check = Check(daemon.config)
    assert check.places == ([f"other:{lost_at}"] if lost_at else [])
    assert f" {seconds} s" in check.output or "ignores this Interval" in check.output
