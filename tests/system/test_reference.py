"""The reference pages and types.db say what the code does."""
import re
import subprocess
import sys
from pathlib import Path

from daemon import BUILD, PROJECT


def types(path):
    lines = (line.split() for line in Path(path).read_text().splitlines())
    return {words[0]: words[1:] for words in lines if words and words[0] != "#"}


def test_types_db_lists_exactly_the_types_sent_as_collectd_defines_them(catalogue):
    stock = types("/usr/share/collectd/types.db")
    ours = types(PROJECT / "types.db")
    assert ours == {metric["type"]: stock[metric["type"]] for metric in catalogue["metrics"]}
    assert all(source.startswith("value:GAUGE:") for [source] in ours.values())


def test_the_metric_reference_is_current():
    page = subprocess.check_output(
        [sys.executable, "scripts/reference.py", BUILD / "tools/catalogue"], cwd=PROJECT, text=True)
    assert (PROJECT / "docs/metrics.md").read_text() == page, "run `make docs`"


def test_every_name_has_a_source_and_every_group_its_own_name(catalogue):
    names = [(m["type"], m["name"]) for m in catalogue["metrics"]]
    groups = [group["name"] for group in catalogue["groups"]]
    assert (len(set(names)), len(set(groups))) == (len(names), len(groups))
    of_no_reader = [m for m in catalogue["metrics"] if not m["families"] and m["group"] != "info"]
    assert [m["name"] for m in of_no_reader] == [
        "gpus", "npus", "main_devices", "up", "outages_total"]


def test_every_option_is_in_the_manuals():
    refusal = subprocess.run([BUILD / "collectd-gpu", "--option", "x=1"], capture_output=True)
    options = set(refusal.stderr.decode().partition("there are ")[2].strip().split(", "))
    page = (PROJECT / "docs/configuration.md").read_text()
    manual = (PROJECT / "docs/man/collectd-gpu.5").read_text().partition(".SH OPTIONS")[2]
    assert set(re.findall(r"^\| `([A-Z]\w+)", page, re.M)) == options
    assert set(re.findall(r"^\.B[IR] ([A-Z]\w+)", manual, re.M)) == options


def test_links_between_pages_lead_somewhere():
    pages = [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]
    links = [(page, target) for page in pages
             for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


def anchors(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", text, re.M)}


def test_every_link_in_the_manual_leads_somewhere():
    links = [(page, page.parent / path if path else page, anchor)
             for page in [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]
             for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())]
    assert len(links) > 100
    assert [(page.name, target.name, anchor) for page, target, anchor in links
            if not target.exists() or anchor and anchor not in anchors(target)] == []
