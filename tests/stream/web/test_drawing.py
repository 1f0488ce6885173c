"""Charts in Chromium: by pointer and keyboard, as files, and on paper."""

import csv
from io import BytesIO
from xml.etree import ElementTree

import pytest

from tests.browsing import download, put, texts
from tests.states import FIRST, KEYWORDS, around, write_other_events, write_words
from wordtide.stream.store import schema
from wordtide.stream.store.facts import Share

only_report = pytest.mark.parametrize("visit", ["report"], indirect=True)

SVG = "{http://www.w3.org/2000/svg}"


@only_report
def test_the_keyboard_reads_each_slice_and_the_readout_goes_with_the_page(visit, store):
    write_words(store, ["crane"])
    page = visit("crane")
    page.get_by_label("Download “Shares of senses” as CSV").focus()
    for key, slice in (("Tab", "8 Jan"), ("ArrowLeft", "7 Jan"), ("Home", "1 Jan")):
        page.keyboard.press(key)
        assert texts(page, ".readout")[0].startswith(f"{slice} 2024: 100 uses Sense 1")
    page.locator(".tall").hover()
    page.go_back()
    page.wait_for_selector(".readout", state="hidden")


def test_a_chart_downloads_as_figures_and_as_an_image_that_stands_alone(visit, store):
    write_words(store, ["crane"])
    page = visit("crane")
    name, table = download(page.get_by_label("Download “Shares of senses” as CSV"))
    *_, last = csv.DictReader(table.splitlines())
    assert name == "crane - Shares of senses.csv"
    assert last == {"time": "2024-01-08T00:00:00Z", "uses": "100", "series": "Sense 2"} | {
        "measure": "share", "value": "0.25", "low": "0.2", "high": "0.3",
    }  # fmt: skip
    _, table = download(page.get_by_label("Download “Uses in each slice” as CSV"))
    assert table.splitlines()[1] == '"2024-01-01T00:00:00Z",100'
    _, image = download(page.get_by_label("Download “Shares of senses” as SVG"))
    image = ElementTree.fromstring(image)
    fills = [path.get("fill") for path in image.iter(f"{SVG}path")]
    assert fills == ["rgb(0,114,178)", "rgb(230,159,0)"]
    labels = {text.text for text in image.iter(f"{SVG}text")}
    assert {"crane: Shares of senses", "2 steel, hoist, dock", "New sense", "100%"} <= labels


@only_report
def test_no_two_senses_share_a_colour(visit, store):
    write_words(store, ["crane"])
    ids = range(1, 130)
    shares = [Share(id, around(1 / len(ids)), None, KEYWORDS[1]) for id in ids]
    put(store, schema.fits, "crane", FIRST, shares=shares)
    layers = visit("crane").locator(".tall .layer")
    fills = layers.evaluate_all(
        "all => all.map(layer => plainColour(getComputedStyle(layer).fill))"
    )
    assert len(set(fills)) == len(ids)


@only_report
def test_on_paper_each_chart_is_whole_and_under_its_heading(visit, store):
    pypdf = pytest.importorskip("pypdf")
    write_words(store, ["crane"])
    write_other_events(store, "crane")
    page = visit("crane")
    headings = "Senses over time", "Polarity from", "All uses", "By sense", "Probe sent", "Volume"
    for height in ("600px", "700px", "800px", "900px"):
        for sheet in pypdf.PdfReader(BytesIO(page.pdf(width="800px", height=height))).pages:
            text = " ".join(sheet.extract_text().split())
            for heading in filter(text.__contains__, headings):
                assert "6 Jan 2024" in text.partition(heading)[2], (height, heading)
