"""The overview of a stream in Chinese with discoveries and no watched word."""

import pytest

from tests.browsing import press, put, texts
from tests.states import DETECTED, FIRST, WIDTH, around
from wordtide.stream.store import schema
from wordtide.stream.store.discoveries import Facts
from wordtide.stream.store.facts import Evidence

USES = {FIRST: "地里的韭菜长得很好", FIRST + 5: "散户都是韭菜"}


@pytest.fixture(autouse=True)
def discovered(store):
    for number, text in USES.items():
        span = {"start": text.index("韭菜"), "end": text.index("韭菜") + 2}
        use = {"id": text, "time": WIDTH.start(number), "text": text, **span}
        put(store, schema.samples, "韭菜", number, 0, place=0, **use)
    shown = [(FIRST + 5, 0)], [(FIRST, 0)], None, ["散户"], around(0.05), around(0.6)
    evidence = Evidence(*shown, {}, ["受害者"], "meaning")
    facts = Facts(
        "meaning", [], ["韭菜"], FIRST + 5, FIRST + 5, True, 9, 0.5, "new_sense", evidence
    )
    put(store, schema.discoveries, "韭菜", facts=facts)
    event = {"word": "韭菜", "slice": FIRST + 5, "type": "new_sense", "detected": DETECTED}
    put(store, schema.events, "found", **event, evidence=evidence, discovered=True)


def test_the_overview_opens_on_discoveries_and_their_alerts_are_in_the_list(visit):
    page = visit(viewport={"width": 340, "height": 700})
    assert texts(page, "h1") == ["Words that changed"]
    assert (texts(page, ".like li"), texts(page, "bdi")) == (["受害者"], [*USES.values()][::-1])
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.get_by_role("link", name="Alerts", exact=True).click()
    page.wait_for_selector("#alerts .alert")
    assert texts(page, ".alert .tag") == ["New meaning", "discovered"]


@pytest.mark.parametrize("visit", ["editing"], indirect=True)
def test_a_discovery_is_ignored_from_the_page(visit):
    page = visit()
    press(page, "Ignore")
    assert not texts(page, ".discovery")
