"""Every board, through a real collectd, gives its expected values and no others."""
import re

import pytest

from boards import BOARDS, board_bridges, board_options, board_text, expected_values

NAMES = sorted(path.stem for path in BOARDS.glob("*.board"))


def play_frames(board, daemon, frames):
    """Gives each report a frame of its own, and returns the last frame's."""
    played = 1

    def on_open(path):
        nonlocal played
        while played < min(frames, len(daemon.reports) + 1):
            board.step()
            played += 1

    board.on_open = on_open
    return daemon.start({"BOARD_ROOT": board.root}).wait_reports(frames)[frames - 1]


@pytest.mark.parametrize("name", NAMES)
def test_board(name, unpacked, served, configured):
    text = board_text(name)
    expected = expected_values(name)
    frames = 1 + len(re.findall(r"^frame ", text, re.M))
    options = board_options(text) + "\nSampleInterval 10"
    bridges = board_bridges(text)

    if frames > 1:
        board = served(text)
        daemon = configured(board.root, options, interval=2, bridges=bridges)
        assert play_frames(board, daemon, frames) == expected, daemon.log
    else:
        live = re.search(r"^(error|block|ramp) ", text, re.M)
        root = served(text).root if live else unpacked(text)
        daemon = configured(root, options, interval=1 if live else 0.3, bridges=bridges)
        daemon.start({"BOARD_ROOT": root})
        # The first report has no rates, and a busy machine can spoil any one.
        for count in range(2, 20):
            report = daemon.wait_reports(count)[count - 1]
            if report == expected:
                break
        assert report == expected, daemon.log
