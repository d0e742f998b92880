"""docs/install.md sends Ubuntu 22.04, with glibc 2.35, to Debian's packages of collectd."""
import re
import subprocess

import pytest

from daemon import BUILD


@pytest.mark.parametrize("name", ["collectd", "collectd-core"])
def test_debians_package_asks_for_no_newer_glibc(name):
    [package] = (BUILD / "servers/arm64").glob(f"{name}_*.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert int(re.search(r"libc6 \(>= 2\.(\d+)\)", depends)[1]) <= 35
