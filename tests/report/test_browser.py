"""The report and a notebook's output in headless Chromium."""

import contextlib
import re

import pytest

import bnlang
from bnlang.cli.app import run
from bnlang.model.names import quote
from tests.editors.programs import chromium
from tests.report.support import CHAIN, PAIR, PLANT, WRONG_ROW, write
from tests.support import TOUR

STATE = "<script>alert(1)</script>"
NODE = "</svg><img src=x> $x^{$"
SOURCE = "<i>log</i> &amp; {{ 7 }}"
LONG = "TemperatureOfTheMainBearingAtTheDriveEndOfTheSecondHydraulicPress"
LONG_PAIR = re.sub(r" (A|B|log)\b", rf" {LONG}\1", PAIR + "queries q { P( A | B) }")
REASON = '"><script>alert(2)</script>'


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@contextlib.contextmanager
def opened(browser, file):
    """The page must stay silent and ask for nothing. Its own policy is switched off, so that it hides nothing."""
    events = []
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: events.append(request.url))
        page.goto(file.as_uri())
        yield page
    assert events == [file.as_uri()]


def reported(net, folder):
    assert run(["report", str(net), "-o", str(folder / "report.html")]) == 0
    return folder / "report.html"


@pytest.fixture
def odd_net(tmp_path):
    node, state, source, reason = map(quote, (NODE, STATE, SOURCE, REASON))
    text = f"""
    network {state} {{ ess 1000 }}
    data {source} from "log.csv" {{ weight "n" }}
    node {node} {{ states {state}, no
      table {{ 0.9, 0.1 }} }}
    node B {{ states {state}, no
      parents {node}
      table {{
        {state}: 0.8, 0.2
        no: 0.1, 0.9
      }} }}
    ## {STATE}
    queries {state} {{ P({node} | B) }}
    propose {state} {{ remove {node} -> B }}
    accept disputed-table {node} because {reason}
    """
    rows = [(STATE, STATE, 250, 0), (STATE, "no", 250, 0), ("no", STATE, 50, 0), ("no", "no", 450, 0)]
    return write(tmp_path, text, [NODE, "B", "n", STATE], rows)


def test_the_example_is_self_contained_and_its_plots_hold_their_text(browser, tmp_path):
    with opened(browser, reported(PLANT, tmp_path)) as page:
        assert "2 places" in page.locator("#verdict h2").inner_text()
        clipped = page.locator("svg text").evaluate_all("""texts => texts.filter(text => {
            const [own, picture] = [text, text.ownerSVGElement].map(element => element.getBoundingClientRect());
            return own.left < picture.left - 1 || own.right > picture.right + 1;
        }).map(text => text.textContent)""")
        assert clipped == []


def box(page, label):
    found = page.locator("#graph svg text").get_by_text(label, exact=True).first
    found.scroll_into_view_if_needed()
    return found.bounding_box()


def click(page, label, offset=0):
    at = box(page, label)
    page.mouse.click(at["x"] + at["width"] / 2 + offset, at["y"] + at["height"] / 2)


def test_nodes_and_whole_badges_lead_to_findings_and_those_lead_back(browser, tmp_path):
    with opened(browser, reported(TOUR, tmp_path)) as page:
        for label, offset, heading in [
            ("Tuberculosis", 0, "Tuberculosis"),
            ("A1", 0, "XRay"),
            ("1", 7, "Tuberculosis"),
        ]:
            click(page, label, offset)
            assert heading in page.locator("article:target h3").inner_text()
            page.locator(":target nav").get_by_text("the net").click()
            assert page.locator(":target").get_attribute("id") == "graph"
        assert "accepted finding" in page.locator("#graph svg text").all_text_contents()
        targets = page.locator("a").evaluate_all("all => all.map(a => a.href.baseVal ?? a.getAttribute('href'))")
        assert all(page.locator(target).count() == 1 for target in set(targets))


def test_a_badge_leaves_a_short_arrow_in_view(browser, tmp_path):
    net = write(tmp_path, PAIR, rows=[(a, b, 250) for a in ("yes", "no") for b in ("yes", "no")])
    with opened(browser, reported(net, tmp_path)) as page:
        badge = page.locator("#graph a").last.bounding_box()
        line, head = (page.locator("#graph path[style*='stroke: #c2410c']").nth(at).bounding_box() for at in (0, 1))
        middle = line["x"] + line["width"] / 2
        assert not badge["x"] <= middle <= badge["x"] + badge["width"]
        assert abs(badge["x"] + badge["width"] / 2 - head["x"] - head["width"] / 2) > badge["width"] / 2 + 3


@pytest.mark.parametrize("net", [PLANT, TOUR, "long names"])
def test_on_a_phone_text_can_be_read_and_nothing_overflows(browser, tmp_path, net):
    if net == "long names":
        net = write(tmp_path, LONG_PAIR, [LONG + "A", LONG + "B", "n"], WRONG_ROW)
    with opened(browser, reported(net, tmp_path)) as page:
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        sizes = page.locator("svg text, .plot *").evaluate_all("""all => all.map(each =>
            parseFloat(getComputedStyle(each).fontSize)
            * Math.hypot(each.getScreenCTM?.().a ?? 1, each.getScreenCTM?.().b ?? 0))""")
        assert min(sizes) >= 9
        cells = page.locator("td").evaluate_all("all => all.map(td => [td.className, td.getBoundingClientRect()])")
        assert all(at["right"] <= 390 and (kind == "count" or at["width"] > 300) for kind, at in cells)


def test_long_names_can_be_told_apart(browser, tmp_path):
    net = write(tmp_path, LONG_PAIR, [LONG + "A", LONG + "B", "n"], WRONG_ROW)
    with opened(browser, reported(net, tmp_path)) as page:
        assert [text[-1] for text in page.locator("#graph svg text").all_text_contents() if "…" in text] == ["A", "B"]
        assert f"{LONG}log: 50%" in page.locator("#findings .plot").inner_text()


def test_a_printed_page_speaks_only_of_pictures_that_it_has(browser, tmp_path):
    with opened(browser, reported(write(tmp_path, PAIR + CHAIN), tmp_path)) as page:
        assert "Open it here" in page.locator("#graph").inner_text()
        page.emulate_media(media="print")
        assert page.locator("#graph svg:visible").count() == 0
        assert page.locator("#graph").inner_text().split("\n\n")[1:] == [
            "The whole net is too large for a page. Its author can draw it with bnlang graph."
        ]


def test_names_and_reasons_stay_text(browser, odd_net, tmp_path):
    with opened(browser, reported(odd_net, tmp_path)) as page:
        assert page.locator("script, img, i").count() == 0
        assert page.locator("h1").inner_text() == STATE
        assert SOURCE in page.locator("#verdict").inner_text()
        assert REASON in page.locator("#accepted blockquote").inner_text()
        assert NODE in page.locator("#graph svg text").all_text_contents()
        assert f"When {NODE} is {STATE}" in page.locator("#findings figcaption").all_text_contents()


def test_a_notebook_shows_nets_and_results_with_names_as_text(browser, odd_net, tmp_path):
    cells = tmp_path / "cells.html"
    cells.write_text(
        f'<meta charset="utf-8">{bnlang.load(odd_net)._repr_svg_()}{bnlang.check(odd_net)._repr_html_()}', "utf-8"
    )
    with opened(browser, cells) as page:
        assert page.locator("svg text").all_text_contents() == [NODE, "B"]
        assert f"{quote(STATE)}: 0.8, 0.2" in page.locator("pre").first.inner_text()
        assert page.locator("script, i").count() == 0
        assert page.locator("img").evaluate("image => image.naturalWidth") > 0
