"""What `make jetpack6` gathers must fit Ubuntu 22.04, which has glibc 2.35."""
import re
import subprocess

import pytest

from daemon import BUILD, PROJECT

DEBIANS = [BUILD / "servers/arm64", "collectd", "collectd-core"]
OURS = [BUILD / "cross/arm64", "collectd-gpu", "collectd-gpu-bridges"]
# A name that is not among these needs a look at whether Ubuntu 22.04 has it.
FROM_UBUNTU = {"debconf", "libc6", "libcap2", "libncursesw6", "librrd8", "libtinfo6", "lsb-base"}


def packages(directory, *names):
    return [next(directory.glob(f"{name}_*.deb")) for name in names]


def depends(package):
    return subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)


def newest_glibc_used(directory):
    """The minor version, as 34 for 2.34."""
    files = [path for path in directory.rglob("*")
             if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    symbols = subprocess.check_output(["nm", "--dynamic", "--undefined-only", *files], text=True)
    return max(map(int, re.findall(r"@GLIBC_2\.(\d+)", symbols)))


def gather(directory, *files):
    return subprocess.run([PROJECT / "packaging/gather-jetpack6", directory, *files],
                          capture_output=True, text=True)


@pytest.mark.parametrize("name", OURS[1:])
def test_a_cross_built_package_demands_the_glibc_that_it_uses(name, tmp_path):
    [package] = packages(OURS[0], name)
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    assert f"libc6 (>= 2.{newest_glibc_used(tmp_path)})" in depends(package)


def test_the_folder_has_all_that_ubuntu_lacks(tmp_path):
    result = gather(tmp_path / "jetpack6", *packages(*DEBIANS), *packages(*OURS))
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[-1].strip() in (PROJECT / "docs/install.md").read_text()
    needed = {entry.split()[0] for package in (tmp_path / "jetpack6").iterdir()
              for entry in depends(package).split(",")}
    assert needed == {"collectd-core", "collectd-gpu", *FROM_UBUNTU}


def test_a_package_for_a_newer_glibc_is_refused(tmp_path):
    (tmp_path / "new/DEBIAN").mkdir(mode=0o755, parents=True)
    (tmp_path / "new/DEBIAN/control").write_text(
        "Package: new\nVersion: 1\nArchitecture: arm64\nDepends: libc6 (>= 2.36)\n")
    subprocess.run(["dpkg-deb", "--build", tmp_path / "new"], check=True, capture_output=True)
    result = gather(tmp_path / "jetpack6", tmp_path / "new.deb")
    assert result.returncode == 1
    assert "needs glibc 2.36, and JetPack 6 has 2.35" in result.stderr
    assert not (tmp_path / "jetpack6").exists()
