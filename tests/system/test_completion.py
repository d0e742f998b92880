"""Completion, by typing Tab into a real bash on a terminal."""
import os
import pty
import re
import subprocess
from select import select

import pytest

from daemon import BUILD, PATIENCE
from make import make

# Ctrl-T prints the line as it stands, and empties it. Alt-* inserts every completion.
SETUP = """
source ~/usr/share/bash-completion/completions/collectd-gpu
bind -x '"\\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='
PS1=ready
"""
ALL = "\033*"


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    """Types after "collectd-gpu ", and gives what the line has become."""
    home = tmp_path_factory.mktemp("home")
    make("--assume-old=all", "install-command", f"BUILD={BUILD}", f"DESTDIR={home}")
    (home / "rc").write_text(SETUP)
    (home / "my board.txt").touch()
    (home / "mydir").mkdir()
    ours, theirs = pty.openpty()
    bash = subprocess.Popen(
        ["bash", "--rcfile", home / "rc", "-i"], stdin=theirs, stdout=theirs, stderr=theirs,
        cwd=home, start_new_session=True,
        env={"PATH": f"{BUILD}:/usr/bin:/bin", "HOME": home, "TERM": "dumb",
             "INPUTRC": "/dev/null"})

    def read_until(pattern):
        text = ""
        while not (found := re.search(pattern, text, re.S)):
            assert select([ours], [], [], PATIENCE)[0], text
            text += os.read(ours, 4096).decode()
        return found

    def type_keys(keys):
        os.write(ours, f"collectd-gpu {keys}\x14".encode())
        return read_until(r"<<collectd-gpu ([^<]*)>>.*ready")[1]

    read_until("ready")
    yield type_keys
    bash.kill()
    bash.wait()
    os.close(ours)
    os.close(theirs)


def test_tab_completes(typed):
    lines = {
        "ex\t": "explain ",
        "--interval 2 cap\t": "--interval 2 capture ",
        "explain --mi\t": "explain --missing ",
        "show --mi\t": "show --mi",
        "--collect pm\t": "--collect pm_sampling ",
        "--collect=pm\t": "--collect=pm_sampling ",
        "--option Timeout=3 ex\t": "--option Timeout=3 explain ",
        "--option=Timeout=3 ex\t": "--option=Timeout=3 explain ",
        "--device 0000:03:00.0 ex\t": "--device 0000:03:00.0 explain ",
        "--format i\t": "--format influx ",
        "explain busy percent-tens\t": "explain busy percent-tensor_active ",
        "--board my\\ \t": "--board my\\ board.txt ",
        "capture my\\ \t": "capture my\\ board.txt ",
        "--root my\t": "--root mydir/",
        "--count my\t": "--count my",
        "run -- whoam\t": "run -- whoami ",
        "run whoami myd\t": "run whoami mydir/",
        "run -- whoami --for\t": "run -- whoami --for",
    }
    assert {keys: typed(keys) for keys in lines} == lines


def test_it_offers_every_command_flag_and_group(typed, catalogue):
    usage = subprocess.check_output([BUILD / "collectd-gpu", "--help"], text=True)
    assert set(typed(ALL).split()) == set(re.findall(r"^  ([a-z]+)", usage, re.M))
    assert set(typed(f"--{ALL}").split()) == set(re.findall(r"^  (--\S+)", usage, re.M))
    assert set(typed(f"--skip {ALL}").split()[1:]) == {g["name"] for g in catalogue["groups"]}
