"""The guest's only file system: busybox, Debian's collectd, our programs and kernel modules."""
import shutil
import subprocess
from pathlib import Path

from daemon import BUILD

HERE = Path(__file__).resolve().parent

# Of Debian's packages. pthread_exit() loads libgcc_s, though nothing links it.
COLLECTD_PLUGINS = "logfile", "write_log", "network"
LIBRARIES = ("ld-linux*.so.?", "libc.so.6", "libm.so.6", "libcap.so.2", "libgcc_s.so.1",
             "libyajl.so.2", "libgcrypt.so.20", "libgpg-error.so.0")


def programs(arch):
    """This machine's files, by their paths in the guest."""
    debian, built = BUILD / "servers" / arch, BUILD / "guests" / arch
    files = {f"/bin/{path.name}": path for path in (
        next(debian.glob("**/bin/busybox")), debian / "usr/sbin/collectd", built / "collectd-gpu",
        *(built / "bin").iterdir(), *(HERE / "guest").iterdir())}
    for pattern in LIBRARIES:
        library = next(debian.glob(f"**/lib/*-linux-*/{pattern}"))
        files[f"/lib/{library.name}"] = library
    for path in ("usr/share/collectd/types.db",
                 *(f"usr/lib/collectd/{name}.so" for name in COLLECTD_PLUGINS)):
        files[f"/{path}"] = debian / path
    files["/usr/lib/collectd/gpu.so"] = built / "gpu.so"
    return files


def add_modules(root, kernel, names):
    """Puts them and all that they need in /modules, with the order in which to load them."""
    [version] = (kernel / "lib/modules").iterdir()
    plan = names and subprocess.check_output(
        ["/sbin/modprobe", "-d", kernel, "-S", version.name, "-C", "/dev/null",
         "--show-depends", "--all", *names], text=True).splitlines()
    files = dict.fromkeys(Path(line.split()[1]) for line in plan if line.startswith("insmod"))
    (root / "modules").mkdir(exist_ok=True)
    with open(root / "modules/order", "w") as order:
        for file in files:
            name = file.name.partition(".")[0]
            print(name, file=order)
            with open(root / f"modules/{name}.ko", "w") as module:
                subprocess.run(["xz", "-dcf", file], stdout=module, check=True)


def write(archive, kernel, arch, modules, extra_files):
    root = archive.with_name("root")
    for name, source in {**programs(arch), **extra_files}.items():
        path = root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)
    add_modules(root, kernel, modules)
    subprocess.run(f"chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0 >../{archive.name}",
                   shell=True, cwd=root, check=True)
    shutil.rmtree(root)
