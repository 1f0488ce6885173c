"""The report and the live site, in real Chromium."""

import pytest

from tests.browsing import put, texts
from tests.states import write_other_events, write_words
from wordtide.stream.store import schema
from wordtide.stream.store.curation import merge_senses, mute_sense, name_sense
from wordtide.stream.web import report

WORDS = ["crane", "#a/b c&d", "🔥", *(f"word{number}" for number in range(12))]
MARKUP = "<img src=x onerror=\"document.title='ran'\"></script>'\"&amp;"


def test_the_overview_ranks_alerts_first_and_then_by_change_and_finds_a_word(visit, store):
    write_words(store, WORDS, unused=["rare"])
    for place, word in enumerate(WORDS):
        put(store, schema.words, word, change=place / 20, polarity_drift=-0.25)
    mute_sense(store.database, WORDS[-1], 2)
    page = visit()
    assert texts(page, ".words a") == [*reversed(WORDS[:-1]), WORDS[-1], "rare"]
    assert "drift -0.25" in texts(page, ".words tr")[1]
    assert "not enough data" in texts(page, ".words tr")[-1]
    assert not texts(page, ".word")
    page.fill("[type=search]", "CRA")
    assert texts(page, ".words a") == ["crane"]


def test_a_word_with_awkward_characters_has_its_own_page(visit, store):
    write_words(store, WORDS[:3], unused=["rare"])
    for word in WORDS[1:3]:
        assert texts(visit(word), "h1") == [word]
    assert "not enough data" in texts(visit("rare"), ".word")[0]


def test_a_word_page_shows_the_alert_the_senses_and_their_figures(visit, store):
    write_words(store, ["crane"])
    page = visit("crane")
    assert texts(page, ".alert .keywords li") == ["steel", "hoist", "dock"]
    assert texts(page, ".change dd:has(b)") == ["0% (0% to 2%)", "25% (20% to 30%)"]
    assert texts(page, ".alert mark") == ["crane"] * 4  # two new, one old and the first
    assert texts(page, ".sense .facts dd")[2:] == ["25% (20% to 30%)", "-0.30 (-0.35 to -0.25)"]
    assert "auto-antonym" in texts(page, ".word > header")[0]
    assert texts(page, ".probes .legend") == ["birds"]
    assert page.locator(".tall .marker line").get_attribute("x1") == "56.25%"  # fifth of eight


def test_earlier_alerts_open_in_place_and_a_shift_is_marked_on_polarity(visit, store):
    write_words(store, ["crane"])
    write_other_events(store, "crane")
    page = visit()
    assert texts(page, ".alert .news") == ["Polarity shift", "New sense", "New word"]
    assert texts(page, ".change b") == ["-0.40", "+0.20"]
    page.locator(".overview summary time").last.click()
    assert texts(page, ".alert .keywords li") == ["marsh", "wings", "nest"]
    assert visit("crane").locator(".probes .marker").text_content().strip() == "Polarity shift"


def test_the_pointer_reads_out_a_slice(visit, store):
    write_words(store, ["crane"])
    page = visit("crane")
    chart = page.locator(".tall")
    chart.hover(position={"x": chart.bounding_box()["width"] - 20, "y": 100})
    assert page.inner_text(".readout").splitlines() == [
        "8 Jan 2024: 100 uses",
        "Sense 1: 75% (70% to 80%)",
        "Sense 2: 25% (20% to 30%)",
    ]


def test_markup_in_words_messages_and_names_stays_text(visit, store):
    write_words(store, [MARKUP], text=f"{MARKUP} and {MARKUP}")
    name_sense(store.database, MARKUP, 2, MARKUP)
    page = visit(MARKUP)
    assert texts(page, "h1") == [MARKUP]
    assert set(texts(page, "bdi")) == {f"{MARKUP} and {MARKUP}"}
    assert MARKUP in texts(page, ".sense h3")
    assert page.locator("img").count() == 0


def test_a_sense_keeps_its_colour_when_another_is_merged_into_it(visit, store):
    write_words(store, ["crane"])

    def fills():
        layers = visit("crane").locator(".tall .layer")
        return layers.evaluate_all("all => all.map(layer => getComputedStyle(layer).fill)")

    first, second = fills()
    merge_senses(store.database, "crane", keep=2, drop=1)
    assert first != second
    assert fills() == [second]


def test_nothing_is_wider_than_a_phone(visit, store):
    word = "long" * 15
    write_words(store, [word], text=f"{word} {'x' * 500}")
    name_sense(store.database, word, 1, "name" * 25)
    mute_sense(store.database, word, 2)
    for target in (None, word):
        page = visit(target, viewport={"width": 340, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 340


@pytest.mark.parametrize("visit", ["report"], indirect=True)
def test_a_packed_page_opens_from_the_overview_and_from_a_shared_link(visit, store, monkeypatch):
    monkeypatch.setattr(report, "PLAIN_CHARACTERS", 0)
    write_words(store, [MARKUP, "🔥"], text=f"{MARKUP} 🔥")
    page = visit("🔥")
    assert page.locator(".word").count() == 1
    assert set(texts(page, "bdi")) == {f"{MARKUP} 🔥"}
    page.reload()
    page.wait_for_selector(".word:visible")
    assert texts(page, "h1") == ["🔥"]
    page.go_back()
    page.wait_for_selector(".overview:visible")


def test_the_pages_read_without_scripts(visit, store):
    write_words(store, ["crane", "heron"])
    page = visit("heron", java_script_enabled=False)
    assert texts(page, "h1") == ["heron"]
    assert page.locator(".tall:visible .layer").count() == 2
