"""The load of the simulated drivers."""
import time


class Drawing:
    """Draws 200 frames a second, each of which takes a share of its time."""

    FRAME = 0.005

    def __init__(self, share):
        self.share = share
        self.woken = []
        self.reads = 0
        # It has been saturated for the hour since it was loaded.
        self.time = time.monotonic() - 3600
        self.work = self.work_until(time.monotonic()) - 3600

    def work_until(self, now):
        frames, rest = divmod(now, self.FRAME)
        return frames * self.FRAME * self.share + min(rest, self.FRAME * self.share)
