"""The values that have been corrected since the release. README.md gives the format."""
import math
import re
import sys
from dataclasses import dataclass
from fnmatch import fnmatchcase

LINE = re.compile(r"(\S+)\s+(\S+)\s+(absent|same|-?[\d.]+(?:e[-+]?\d+)?)\s+(\S.*)")


@dataclass
class Correction:
    place: str
    board: str
    key: str
    now: str
    used: bool = False

    def allows(self, board, key, old, new):
        if not (fnmatchcase(board, self.board) and fnmatchcase(key, self.key)):
            return False
        if self.now == "same":
            return all(old.get(f) == new.get(f) for f in ("value", "unit") if "value" in old)
        if self.now == "absent":
            return "value" not in new
        return ("value" in new and new["unit"] == old.get("unit")
                and math.isclose(new["value"], float(self.now), rel_tol=1e-4))


def load(directory):
    corrections = []
    for path in sorted(directory.glob("*.txt")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            place = f"corrections/{path.name}:{number}"
            if match := LINE.fullmatch(line.strip()):
                corrections.append(Correction(place, *match.groups()[:3]))
            elif line.partition("#")[0].strip():
                sys.exit(f"{place}: expected BOARD IDENTIFIER NUMBER|absent|same REASON")
    return corrections
