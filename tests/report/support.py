"""Small nets with data, and the text of the pages that are made of them."""

import csv
import re
from html.parser import HTMLParser

from bnlang.analysis import Workspace
from bnlang.report.page import report
from tests.support import ROOT

PLANT = ROOT / "examples" / "plant" / "plant.bn"

PAIR = """
data log from "log.csv" { weight "n" }
node A { states yes, no
  table { 0.5, 0.5 } }
node B { states yes, no
  parents A
  table {
    yes: 0.8, 0.2
    no:  0.1, 0.9
  } }
"""
WRONG_ROW = (("yes", "yes", 250), ("yes", "no", 250), ("no", "yes", 50), ("no", "no", 450))
CHAIN = "".join(
    f"node Stage{index} {{ states yes, no\n parents {f'Stage{index - 1}' if index else 'B'}\n"
    "table { yes: 0.9, 0.1\n no: 0.2, 0.8 } }\n"
    for index in range(30)
)


def write(
    folder, text, header="A,B,n", rows=(("yes", "yes", 400), ("yes", "no", 100), ("no", "yes", 50), ("no", "no", 450))
):
    """By default the data are exactly as PAIR expects."""
    with (folder / "log.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(",") if isinstance(header, str) else header, *rows])
    (folder / "net.bn").write_text(text, encoding="utf-8")
    return folder / "net.bn"


def sections(net, data=None):
    return sections_of(Workspace().check(net, data=data))


def sections_of(analysis):
    """The text of each section of the report, plots included, by its id."""
    found = {}
    for name, html in re.findall(r'<section id="(\w+)"[^>]*>(.*?)</section>', report(analysis), re.S):
        parts = []
        parser = HTMLParser()
        parser.handle_data = parts.append
        parser.feed(re.sub("<style.*?</style>", "", html, flags=re.S))
        found[name] = " ".join("".join(parts).split())
    return found
