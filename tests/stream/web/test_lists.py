"""Filters, totals, periods and the way back."""

import pytest

from tests.browsing import choose, download, put, texts
from tests.states import FIRST, write_other_events, write_words
from wordtide.stream.store import schema
from wordtide.stream.store.curation import judge_event

WORDS = ["crane", *(f"word{number}" for number in range(13))]
CONCORDANCE = ".concordance .filters"

only_live = pytest.mark.parametrize("visit", ["live"], indirect=True)


def test_the_concordance_filters_by_sense_and_time_and_gives_a_total(visit, store):
    write_words(store, ["crane"])
    page = visit("crane")
    is_live = page.url.startswith("http")
    assert texts(page, ".total")[0].startswith("64 ")
    choose(page, CONCORDANCE, sense="2", since="2024-01-06", until="2024-01-07")
    assert texts(page, ".lines time") == ["2024-01-07"] * 2 + ["2024-01-06"] * 2
    assert texts(page, ".lines .badge") == ["2"] * 4
    assert texts(page, ".total") == ["4 sampled uses" if is_live else "4 of 64 uses in this report"]
    choose(page, CONCORDANCE, since="2030-01-01")
    assert texts(page, ".fault") == ["“From” is later than “To”."]
    choose(page, CONCORDANCE, until="")
    nothing = "No stored use matches." if is_live else "None in this report's sample."
    assert texts(page, ".concordance .empty") == [nothing]


def test_citations_are_those_that_the_filters_chose_and_stay_text(visit, store):
    write_words(store, ["crane"], text='=crane("a,b")')
    put(store, schema.samples, "crane", FIRST + 7, 0, fields={"url": "https://example.org/7"})
    page = visit("crane")
    choose(page, CONCORDANCE, sense="2", since="2024-01-08")
    name, table = download(page.get_by_text("Citations as CSV"))
    _, first, _ = table.splitlines()
    assert name == "crane citations.csv"
    for cell in ("2024-01-08", f"{FIRST + 7}-0", '"\'=crane(""a,b"")"', "https://example.org/7"):
        assert cell in first
    assert page.locator(".lines a").get_attribute("href") == "https://example.org/7"


def test_all_alerts_are_in_one_list_with_filters(visit, store):
    write_words(store, WORDS)
    write_other_events(store, "crane")
    judge_event(store.database, "new_word", "wrong")
    judge_event(store.database, "polarity_shift", "right")
    page = visit()
    page.get_by_role("link", name="All alerts (16)").click()
    page.wait_for_selector("#alerts:visible")
    page.wait_for_load_state()
    assert len(texts(page, ".alert")) == 16
    assert texts(page, ".lead") == ["1 of 2 judged were right (50%)."]
    choose(page, ".filters", w="crane", until="2024-01-05")
    assert texts(page, ".alert .news") == ["New sense", "New word"]
    choose(page, ".filters", verdict="none")
    assert texts(page, ".alert .news") == ["New sense"]
    choose(page, ".filters", type="new_word")
    assert texts(page, ".none") == ["No alert matches."]


def test_after_back_the_controls_and_the_list_agree(visit, store):
    write_words(store, WORDS)
    page = visit()
    page.fill("[type=search]", "cra")
    page.locator(".words a:visible").click()
    page.wait_for_selector(".word:visible")
    page.wait_for_load_state()
    choose(page, CONCORDANCE, sense="2")
    if page.url.startswith("http"):
        page.go_back()
        assert (page.input_value("select[name=sense]"), len(texts(page, ".lines bdi"))) == ("", 64)
    page.go_back()
    page.wait_for_selector(".overview:visible")
    assert (page.input_value("[type=search]"), texts(page, ".words a")) == ("cra", ["crane"])


@only_live
def test_a_period_ranks_the_words_anew_and_follows_the_reader(visit, store):
    write_words(store, ["crane", "heron"])
    put(store, schema.slices, "heron", FIRST + 1, change=0.3)
    put(store, schema.slices, "crane", FIRST + 6, change=0.9)
    page = visit()
    choose(page, ".filters", until="2024-01-03")
    assert texts(page, ".words a") == ["heron", "crane"]
    assert not texts(page, ".alert")
    page.locator(".words a").first.click()
    page.wait_for_selector(".word")
    assert texts(page, ".word > .facts dd")[:3] == ["1 Jan 2024 to 3 Jan 2024", "300", "0.30"]


@only_live
def test_the_overview_keeps_itself_fresh_and_says_when_it_cannot(visit, store):
    write_words(store, ["crane"])
    page = visit()
    page.clock.install()
    page.reload()
    assert texts(page, ".as-of")[0].startswith("As of 20")
    page.click(".alert summary time")
    put(store, schema.words, "crane", uses=4321)
    page.clock.fast_forward("00:20")
    page.get_by_text("4,321").wait_for()
    assert page.locator(".alert[open]").count() == 0
    page.route("**/", lambda route: route.abort())
    page.clock.fast_forward("00:20")
    page.get_by_text("cannot be reached").wait_for()


def test_each_page_has_its_title_and_a_bad_address_leads_back(visit, store):
    write_words(store, ["crane", "🔥"])
    page = visit("🔥")
    page.wait_for_function("() => document.title === '🔥 · wordtide'")
    if page.url.startswith("http"):
        page.goto(page.url.replace("word?", "no/such/page?"))
        assert texts(page, ".notice") == ["There is no page at this address."]
        page.get_by_role("link", name="To the overview").click()
    else:
        page.goto(page.url + "x")
        page.get_by_text("This report has no page at that address").wait_for()
    page.wait_for_selector(".overview:visible")
