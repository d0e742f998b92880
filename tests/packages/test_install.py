"""A new user follows docs/install.md."""
import re
import subprocess

import pages
from boards import expected_values, readings
from daemon import PROJECT, eventually
from machine import HOST, NEW_USER

BOARD = "amd-navi23"
CSV = """
LoadPlugin csv
<Plugin csv>
  DataDir "/var/lib/collectd/csv"
</Plugin>
"""


def record(machine, options=""):
    """From its next start, collectd leaves its values where `recorded` finds them."""
    machine.run(f"echo '{CSV}{options}' | sudo tee /etc/collectd/collectd.conf.d/record.conf")


def recorded(machine):
    values = {}
    for path in sorted(machine.path(f"/var/lib/collectd/csv/{HOST}").glob("gpu-*/*")):
        if numbers := re.findall(r"^[\d.]+,(.*)\n", path.read_text(), re.M):
            name = path.name.rsplit("-", 3)[0]
            values[f"{path.parent.name.removeprefix('gpu-')}/{name}"] = float(numbers[-1])
    return values


def starts(machine):
    return machine.journal("collectd").count("Initialization complete")


def assert_it_reports(machine):
    eventually(lambda: "gpu plugin: amd0: found" in machine.journal("collectd"),
               lambda: machine.journal("collectd"))
    record(machine)
    machine.run("sudo systemctl restart collectd")
    eventually(lambda: readings(recorded(machine)) == expected_values(BOARD),
               lambda: recorded(machine))


def assert_it_runs_without_the_plugin(machine, earlier_starts):
    eventually(lambda: starts(machine) > earlier_starts, "collectd was not restarted", pause=0.5)
    machine.run("sudo systemctl is-active collectd")
    pid = machine.run("sudo systemctl show --value -p MainPID collectd").strip()
    assert "gpu.so" not in machine.run(f"sudo cat /proc/{pid}/maps")


def assert_top_works(machine):
    """`script` is its terminal, and q is pressed once the load is on the screen."""
    machine.run("""rm -f screen
        (timeout 60 sh -c 'until grep -qs 42% screen; do sleep 0.5; done'; printf q) |
            TERM=xterm script -qefc 'stty rows 24 cols 80; collectd-gpu top' screen""")
    assert re.search(r"amd0.*42%", machine.path("/home/user/screen").read_text(), re.S)


def test_the_package_from_install_to_removal(installed):
    machine = installed(BOARD)
    assert_it_reports(machine)

    before = starts(machine)
    machine.run(pages.install("Add the bridges"))
    eventually(lambda: starts(machine) > before, "collectd was not restarted", pause=0.5)

    before = starts(machine)
    machine.run(pages.install("Remove it"))
    assert_it_runs_without_the_plugin(machine, before)


def test_top_and_completion_from_the_package(installed):
    machine = installed(BOARD)
    assert_top_works(machine)
    machine.run("sudo apt install --no-install-recommends bash-completion")
    offered = machine.run("""set +e
        source /usr/share/bash-completion/bash_completion
        _completion_loader collectd-gpu
        COMP_WORDS=(collectd-gpu ex) COMP_CWORD=1
        _collectd_gpu collectd-gpu ex
        echo "${COMPREPLY[*]}" """)
    assert offered == "explain\n"


def test_from_a_clone_to_uninstall(boot, minimal_root, tmp_path):
    subprocess.run(["git", "clone", "-q", PROJECT, tmp_path], check=True)
    machine = boot(minimal_root, BOARD)
    machine.run(NEW_USER, "root")
    machine.give(tmp_path, "/home/user/clone")
    # These make the build short. The .deb has every family, and the usual flags.
    shown = machine.run("cd clone\nexport FAMILIES=amd CFLAGS=-O0\n" + pages.install("From source"))
    assert re.search(r"percent-busy +42", shown)
    assert machine.path("/usr/libexec/collectd-gpu/amdgpu-status").exists()

    # What was installed must not depend on the clone.
    machine.run("mv clone moved")
    assert_it_reports(machine)
    assert_top_works(machine)

    before = starts(machine)
    machine.run("cd moved\n" + pages.install("Uninstall"))
    assert_it_runs_without_the_plugin(machine, before)
    assert machine.run("find /etc /usr -name 'collectd-gpu*' -o -name 'gpu.*'", "root") == ""


def test_without_root(installed):
    in_sysfs, in_debugfs = "tegra0/percent-busy", "tegra0/frequency-memory"
    expected = expected_values("orin-nx-r36")
    machine = installed("orin-nx-r36")
    machine.run(pages.install("Add the bridges"))
    record(machine, '<Plugin gpu>\nCollect "cuda_trace"\n</Plugin>\n')

    machine.run(pages.install("Without root"))
    eventually(lambda: "host/count-gpus" in recorded(machine), lambda: machine.journal("collectd"))
    eventually(lambda: recorded(machine).get(in_sysfs) == expected[in_sysfs], "no load")
    eventually(machine.path("/run/collectd-gpu/trace").is_socket, "no trace socket")
    assert machine.run("stat -c '%U %G %a' /run/collectd-gpu/trace") == "collectd collectd 660\n"
    assert in_debugfs not in recorded(machine)

    machine.run(pages.install("Give it debugfs"))
    eventually(lambda: recorded(machine).get(in_debugfs) == expected[in_debugfs],
               lambda: machine.journal("collectd"))
    assert machine.run("ps -o user= -C collectd") == "collectd\n"
