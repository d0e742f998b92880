"""Compares a board with a guest: which of its paths and lines does the real driver not give?

Only the driver's files are compared. Paths become patterns, and lines become forms, in which
numbers and the names of devices no longer differ.
"""
import re

DEVICE_NAME = r"\b[0-9a-f]+\.(?:gpu|npu|v3d)\b"
NUMBER = r"(?<![A-Za-z_\d])(?:0x[0-9a-f]+|[0-9a-f]{8,}|\d+)"

# Outside the devices' own directories.
ELSEWHERE = {"sys/kernel/debug/dri/*/*": "/sys/kernel/debug/dri/*",
             "sys/kernel/debug/clk/*/*": "/sys/kernel/debug/clk/*",
             "sys/class/thermal/cooling_device*/*": "/sys/class/thermal/cooling_device*"}


def form(pattern, line):
    if pattern.endswith("/clients"):
        # The first column is a program's name, and the rest are padded numbers and flags.
        line = re.sub(r"\b[yn]\b", "FLAG", " ".join(line[20:].split()))
    line = re.sub(NUMBER, "N", re.sub(DEVICE_NAME, "DEVICE", line))
    return re.sub("( N)+", "", line) if pattern.endswith("available_frequencies") else line


def files_of_driver(root, drivers):
    """Yields each of the board's paths with the pattern for its like in the guest."""
    for driver in drivers:
        for link in root.glob(f"sys/bus/platform/drivers/{driver}/*"):
            device = link.resolve()
            for path in device.rglob("*"):
                inside = str(path.relative_to(device)).replace(link.name, "*")
                inside = re.sub(r"\b(card|renderD|hwmon)\d+", r"\1*", inside)
                yield path, f"/sys/bus/platform/drivers/{driver}/*/{inside}"
    for pattern, directory in ELSEWHERE.items():
        for path in root.glob(pattern):
            yield path, f"{directory}/{path.name}"
    for path in root.glob("proc/*/fdinfo/*"):
        if "drm-driver" in path.read_text():
            yield path, "/proc/[0-9]*/fdinfo/*"


def forms_of_board(root, drivers):
    """Pairs of a pattern and a form. The form None stands for the path itself."""
    forms = set()
    for path, pattern in files_of_driver(root, drivers):
        forms.add((pattern, None))
        # The device tree is the board maker's, not the driver's.
        if path.is_file() and "/of_node/" not in pattern:
            forms.update((pattern, form(pattern, line))
                         for line in path.read_text().splitlines())
    assert forms, f"the board has no files of {drivers}"
    return forms


def forms_of_guest(guest, patterns):
    """The same pairs, as the guest is now."""
    forms = set()
    # Reading debugfs can wake the GPU, so it comes after the files that show its sleep.
    for pattern in sorted(patterns, key=lambda pattern: ("/debug/" in pattern, pattern)):
        status, text = guest.exchange(
            f'set -- {pattern}; [ -e "$1" ] || exit; cat "$@" 2>&-; exit 0')
        if status == 0:
            forms.add((pattern, None))
            lines = text.decode(errors="replace").splitlines()
            forms.update((pattern, form(pattern, line)) for line in lines)
    return forms


def invented(board_forms, guest, states):
    """What the board has, and the guest shows in no state. `states` is an iterator that puts
    the guest into the next state at each step."""
    missing = set(board_forms)
    for _ in states:
        missing -= forms_of_guest(guest, {pattern for pattern, _ in missing})
    return {f"{pattern}: {line}" if line is not None else pattern for pattern, line in missing}
