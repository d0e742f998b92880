"""Draws what a real terminal shows of `collectd-gpu top` on a board: `make top-picture`."""
import argparse
import re
from contextlib import closing

from PIL import Image, ImageDraw, ImageFont

from terminal import Terminal

FONTS = "/usr/share/fonts/truetype/dejavu/DejaVuSansMono{}.ttf"
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 9, 18, 15, 8
BACKGROUND, FOREGROUND, FAINT = "#1b1d23", "#d8dbe2", "#8a8f9c"
COLOURS = {31: "#ef6b73", 32: "#7fc96b", 33: "#f0c24b", 34: "#5c9ff0", 35: "#cd85e8", 36: "#52bcc9"}
BOLD, DIM, REVERSE, DEFAULT_COLOUR = 1, 2, 7, 39
BLOCKS = "▁▂▃▄▅▆▇█"


def cells(screen):
    """Gives the row, column, character and attributes of each cell of `capture-pane -e`."""
    attributes = set()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if character:
                yield row, column, character, attributes
                column += 1
                continue
            for code in map(int, (codes or "0").split(";")):
                if code in COLOURS or code == DEFAULT_COLOUR:
                    attributes = attributes - COLOURS.keys()
                attributes = attributes | {code} if code else set()


def render(screen, columns, rows):
    image = Image.new("RGB", (columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN),
                      BACKGROUND)
    draw = ImageDraw.Draw(image)
    regular, bold = (ImageFont.truetype(FONTS.format(face), FONT_SIZE) for face in ("", "-Bold"))
    for row, column, character, attributes in cells(screen):
        left, top = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
        right, bottom = left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1
        ink = next((COLOURS[code] for code in attributes if code in COLOURS),
                   FAINT if DIM in attributes else FOREGROUND)
        if REVERSE in attributes:
            draw.rectangle((left, top, right, bottom), ink)
            ink = BACKGROUND
        # Terminals draw the blocks themselves, so that they fill their cells.
        if character in BLOCKS:
            height = round(CELL_HEIGHT * (BLOCKS.index(character) + 1) / len(BLOCKS))
            draw.rectangle((left, bottom + 1 - height, right, bottom), ink)
        else:
            draw.text((left, top), character, ink, bold if BOLD in attributes else regular)
    return image


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board")
    parser.add_argument("picture")
    parser.add_argument("--frame", type=int, default=42)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--rows", type=int, default=26)
    arguments = parser.parse_args()
    with closing(Terminal(arguments.columns, arguments.rows)) as terminal:
        terminal.start_top("--board", arguments.board)
        terminal.wait_for(r"replay \d+/")
        terminal.press("Space")
        played = int(re.search(r"paused (\d+)/", terminal.wait_for("paused"))[1])
        for frame in range(played + 1, arguments.frame + 1):
            terminal.press("n")
            terminal.wait_for(f"paused {frame}/")
        screen = terminal.screen("-e", "-N")
    render(screen, arguments.columns, arguments.rows).quantize(64).save(arguments.picture,
                                                                        optimize=True)


if __name__ == "__main__":
    main()
