"""The part of check.py for a Jetson on nvgpu: its file `load`, and the warp masks."""
import os
import random
import re
import statistics
import time
from contextlib import contextmanager

from programs import Trouble, running

HALF_POINTS = 10  # the tolerance for a load that rests, where chance adds to the error
LONGEST_GAP = 0.02  # seconds between samples
SHORTEST_SAMPLE_INTERVAL = 0.5  # the plugin's, for the warp masks
ACTIVE, OCCUPANCY = "shader_active_estimate", "shader_occupancy_estimate"


def mean_of(answers, name):
    """Like the plugin, it gives no mean if one sample is unknown."""
    values = [answer.get("percent-" + name) for answer in answers]
    return None if None in values else statistics.mean(values)


def read_records(log):
    """/dev/kmsg gives one record for each read, and refuses a buffer that is too small."""
    text = b""
    try:
        for record in iter(lambda: os.read(log, 8192), b""):
            text += record
    except BlockingIOError:
        pass
    except BrokenPipeError:
        raise Trouble("the kernel's log has overflowed")
    return text.decode(errors="replace")


class Jetson:
    def __init__(self, check, route, directory):
        self.check = check
        self.route = route
        self.directory = directory
        self.gpu = check.gpu
        self.burst_seconds = []

    def read(self, path):
        try:
            return path.read_text()
        except OSError as error:
            raise Trouble(f"{path}: {error.strerror}")

    def busy(self):
        return int(self.read(self.directory / "load")) / 10

    def release(self):
        path = self.check.root / "etc/nv_tegra_release"
        found = re.match(r"# R(\d+).*REVISION: ([\d.]+)", self.read(path))
        if not found:
            raise Trouble(f"{path} names no release")
        return "L4T {}.{}".format(*found.groups())

    def samples(self, take):
        """The first wait lets `load`, which is a moving mean, catch up."""
        time.sleep(self.check.seconds / 3)
        end = time.monotonic() + self.check.seconds
        taken = []
        while not taken or time.monotonic() < end:
            taken.append(take())
            time.sleep(random.uniform(0, LONGEST_GAP))
        return taken

    def samples_under(self, mode, blocks, take):
        with running(self.check.load, mode, blocks) as load:
            load.line()
            return self.samples(take)

    def compare(self, *row, **keywords):
        return self.check.compare(self.route, *row, **keywords)

    def check_load(self):
        self.compare(0, "busy", 0, statistics.mean(self.samples(self.busy)))
        for blocks in sorted({1, self.gpu.sms}):
            self.compare(blocks, "busy", 100,
                         statistics.mean(self.samples_under("hold", blocks, self.busy)))
        half = self.samples_under("half", self.gpu.sms, self.busy)
        self.compare(self.gpu.sms, "busy, half the time", 50, statistics.mean(half),
                     tolerance=HALF_POINTS)
        print(f"  single reads gave {min(half)} to {max(half)}; "
              "a mean over 0.3 s would stay near 50")

    def sample_masks(self, bridge):
        """As the plugin does it: a burst only if the load is above 0."""
        if not self.busy():
            return bridge.ask("read")
        start = time.monotonic()
        answer = bridge.ask("sample")
        self.burst_seconds.append(time.monotonic() - start)
        return answer

    @contextmanager
    def watching_kernel_log(self):
        try:
            log = os.open(str(self.check.root / "dev/kmsg"), os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            print(f"warp_masks: the kernel's log is not checked: {error.strerror}")
            yield
            return
        os.lseek(log, 0, os.SEEK_END)
        try:
            yield
        finally:
            self.judge_kernel_log(read_records(log))
            os.close(log)

    def judge_kernel_log(self, text):
        lines = [line.partition(";")[2] for line in text.splitlines()
                 if re.search("nvgpu|gk20a", line)]
        self.check.record(not lines, self.route, "", "lines in the kernel log", 0, len(lines))
        for line in lines[:5]:
            print(f"  {line}")

    def check_sizes(self, bridge):
        """The last size fills every SM, and so reaches every word of the masks."""
        gpu = self.gpu
        sizes = [("hold", blocks) for blocks in self.check.block_counts()]
        for mode, blocks in sizes + [("fill", gpu.sms * gpu.sm_warps // gpu.block_warps)]:
            answers = self.samples_under(mode, blocks, lambda: self.sample_masks(bridge))
            self.compare(blocks, ACTIVE, 100 * min(1, blocks / gpu.sms), mean_of(answers, ACTIVE))
            self.compare(blocks, OCCUPANCY,
                         100 * blocks * gpu.block_warps / (gpu.sms * gpu.sm_warps),
                         mean_of(answers, OCCUPANCY))

    def check_masks(self, program):
        release = self.release()
        root = str(self.check.root).rstrip("/")
        print(f"warp_masks: on {release}")
        with self.watching_kernel_log(), \
                running(program, self.gpu.address, release, root) as bridge:
            self.check_sizes(bridge)

            # Masks that keep the warps of a kernel that has ended would give 100.
            answers = self.samples_under("half", self.gpu.sms, lambda: self.sample_masks(bridge))
            self.compare(self.gpu.sms, "active, half the time", 50, mean_of(answers, ACTIVE),
                         tolerance=HALF_POINTS)

            def sample_at_the_highest_rate():
                self.sample_masks(bridge)
                time.sleep(min(SHORTEST_SAMPLE_INTERVAL, self.check.seconds))

            self.check.overhead(self.route, bridge, {}, sample_at_the_highest_rate)
        if self.burst_seconds:
            print(f"  a burst took {1000 * statistics.median(self.burst_seconds):.1f} ms "
                  f"(the median; the longest took {1000 * max(self.burst_seconds):.1f} ms)")
