"""Runs make."""
import os
import subprocess

from daemon import PROJECT


def try_make(*arguments, tree=PROJECT):
    """It inherits nothing from the make that runs the tests."""
    environment = {name: value for name, value in os.environ.items()
                   if name in ("PATH", "HOME") or name.startswith("CCACHE_")}
    return subprocess.run(["make", "-s", *arguments], cwd=tree, env=environment, text=True,
                          capture_output=True)


def make(*arguments, tree=PROJECT):
    result = try_make(*arguments, tree=tree)
    assert result.returncode == 0, result.stderr
    return result.stdout


def words_of(expression, *arguments):
    return make(*arguments, f"--eval=print: ; @echo {expression}", "print").split()
