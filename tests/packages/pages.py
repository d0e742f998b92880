"""The code blocks of the manual."""
import re

from daemon import PROJECT


def blocks(page, heading, language="sh"):
    """Those in that language, between the heading and the next."""
    found, under = [], None
    text = (PROJECT / "docs" / page).read_text()
    for title, kind, code in re.findall(r"^#+ ([^\n]*)|^```(\w*)\n(.*?)^```", text, re.M | re.S):
        under = title or under
        if (under, kind) == (heading, language):
            found.append(code)
    assert found, f"{page} has no {language} under {heading}"
    return found


def install(heading):
    [commands] = blocks("install.md", heading)
    return commands


def forwarding(heading, language="sh"):
    return blocks("forwarding.md", heading, language)


def queries(heading, language):
    """Each follows a comment."""
    [code] = forwarding(heading, language)
    return [query.strip() for query in re.split(r"^(?:#|--) .*", code, flags=re.M)[1:]]
