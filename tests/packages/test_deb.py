"""What the packages hold and ask for."""
import re
import subprocess

import pages
from daemon import BUILD, PROJECT


def output(*command):
    return subprocess.check_output(command, cwd=PROJECT, text=True)


def package(name):
    [path] = (BUILD / "deb").glob(f"{name}_*.deb")
    return path


def made(variable):
    return output("make", "-s", f"--eval=show: ; @echo $({variable})", "show").split()


def test_the_manual_names_the_goal_that_built_them():
    assert pages.install("Build the packages").split() == ["make", "deps", "deb"]


def test_lintian_finds_nothing():
    result = subprocess.run(
        ["lintian", "--allow-root", "--fail-on", "error,warning", "--pedantic",
         *(BUILD / "deb").glob("*.deb")], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


def test_the_base_needs_no_vendor_library():
    depends = output("dpkg-deb", "--field", package("collectd-gpu"), "Depends")
    assert {entry.split()[0] for entry in depends.split(",")} == {
        "collectd-core", "libc6", "libncursesw6", "libtinfo6"}
    assert "libexec" not in output("dpkg-deb", "--contents", package("collectd-gpu"))


def test_the_packaged_plugin_is_small():
    listing = output("dpkg-deb", "--contents", package("collectd-gpu"))
    assert int(re.search(r"root +(\d+) .*/gpu\.so$", listing, re.M)[1]) < 256 * 1024


def test_every_bridge_that_builds_here_is_packaged():
    listing = output("dpkg-deb", "--contents", package("collectd-gpu-bridges"))
    programs = re.findall(r"/usr/libexec/collectd-gpu/([\w-]+)$", listing, re.M)
    assert programs and sorted(programs) == sorted(made("BRIDGES"))


def test_the_recipes_have_the_projects_version_and_licence():
    [version] = made("VERSION")
    assert output("dpkg-deb", "--field", package("collectd-gpu"), "Version").strip() == version
    recipe = PROJECT / f"packaging/yocto/recipes-extended/collectd-gpu/collectd-gpu_{version}.bb"
    assert "md5=" + output("md5sum", "LICENSE").split()[0] in recipe.read_text()
