"""What the pages say in words."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.browsing import put, texts
from tests.monitoring import get
from tests.states import DETECTED, FIRST, around, write_other_events, write_words
from wordtide.stream.outputs.exposition import Exposition
from wordtide.stream.records import BACKGROUND
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.facts import Counts, Evidence, GroupTally
from wordtide.stream.store.views import Views
from wordtide.stream.web.server import serve

only_report = pytest.mark.parametrize("visit", ["report"], indirect=True)


def revise_alert(store, word, **evidence):
    (event,) = store.rows(schema.events, word=word, type="new_sense")
    revised = event._asdict() | {"evidence": replace(event.evidence, **evidence)}
    put(store, schema.events, revised.pop("id"), **revised)


def delete(store, table, *conditions):
    with store.database.writing() as connection:
        connection.execute(table.delete().where(*conditions))


def test_each_word_gets_a_sentence_on_what_changed_when_and_from_what(visit, store):
    write_words(store, ["crane", "heron", "stork", "tern"], unused=["wren"])
    write_other_events(store, "heron")
    revise_alert(store, "crane", kind="meaning", substitutes=["hoist", "rig"])
    revise_alert(store, "heron", kind="name", substitutes=["firm"])
    put(store, schema.senses, "crane", 1, substitutes=["bird"])
    put(store, schema.words, "tern", change=0.0)
    delete(store, schema.events, schema.events.c.word.in_(["stork", "tern"]))
    page = visit()
    assert texts(page, ".sentence") == [
        "By 5 Jan 2024 it had gained a new meaning: once used like “bird”, it is now also used "
        "like “hoist, rig” (from 0% to 25% of uses).",
        "By 5 Jan 2024 it had gained a new name or phrase: once used with “marsh, wings, nest”, "
        "it is now also used with “steel, hoist, dock” (from 0% to 25% of uses); by 7 Jan 2024 "
        "its polarity had risen from -0.40 to +0.20.",
        "From 1 Jan 2024 to 8 Jan 2024, sense 2, used with “steel, hoist, dock”, grew from 0% to "
        "25% of uses.",
        "No lasting change in meaning from 1 Jan 2024 to 8 Jan 2024.",
        "There is not enough data to tell whether it changed.",
    ]
    page = visit("crane")
    assert texts(page, ".like li") == ["hoist", "rig", "bird"]
    assert texts(page, ".alert .news") + texts(page, ".sense .news") == [
        "New meaning",
        "new meaning",
    ]


@only_report
def test_groups_stand_side_by_side(visit, store):
    write_words(store, ["crane"])
    groups = {
        "<dock>": GroupTally(uses=30, places=[0, 1]),
        "marsh": GroupTally(uses=70, places=[2]),
    }
    put(store, schema.slices, "crane", FIRST + 7, groups=groups)
    page = visit("crane", viewport={"width": 340, "height": 700})
    assert texts(page, ".groups b") == ["marsh", "100%", "<dock>", "100%"]
    assert texts(page, ".groups .badge") == ["1", "2"]
    assert page.evaluate("document.documentElement.scrollWidth") == 340


@only_report
def test_a_term_opens_its_meaning_and_period(visit, store):
    write_words(store, ["crane"])
    put(store, schema.senses, "crane", 2, stage="candidate")
    page = visit()
    for term in ("candidate", "drift"):
        page.get_by_role("button", name=term, exact=True).click()
        assert "the latest 6 slices of 1d" in texts(page, ".meaning")[0]
        page.keyboard.press("Escape")


def test_the_overview_shows_the_streams_volume_mood_and_shift(visit, store):
    write_words(store, ["crane"])
    for day in range(8):
        put(store, schema.slices, BACKGROUND, FIRST + day, uses=5000, polarity=around(-day / 10))
    put(store, schema.words, BACKGROUND, closed=FIRST + 7)
    message = {"id": "1", "time": 0, "text": "All is sour", "start": 0, "end": 0}
    put(store, schema.samples, BACKGROUND, FIRST + 7, 0, place=0, **message)
    details = {"words": ["crane"], "moves": {"crane": [0.39, -0.34]}}
    evidence = Evidence([(FIRST + 7, 0)], [], None, [], around(0), around(-0.7), details)
    event = {"word": BACKGROUND, "slice": FIRST + 7, "type": "mood_shift", "detected": DETECTED}
    put(store, schema.events, "mood", **event, evidence=evidence)
    assert Views(store).mood() == (around(-0.7), DETECTED)
    page = visit()
    assert texts(page, ".alert[open] summary") == ["The whole stream Mood shift 8 Jan 2024"]
    assert texts(page, ".moves li") == ["crane from +0.39 to -0.34"]
    assert (texts(page, ".alert bdi"), texts(page, ".alert mark")) == (["All is sour"], [])
    page.get_by_label("Mood", exact=True).press("End")
    assert texts(page, ".readout") == ["8 Jan 2024: 5,000 messages Mood: -0.70 (-0.75 to -0.65)"]


@only_report
def test_an_alert_whose_old_text_has_expired_says_why_and_gives_the_old_keywords(visit, store):
    store.adopt(store.meta("fixed"), live=True)
    write_words(store, ["crane"])
    delete(store, schema.samples, schema.samples.c.slice == FIRST)
    page = visit()
    assert "--retention 30d" in texts(page, ".alert .old .empty")[0]
    assert texts(page, ".alert .old .keywords li") == ["marsh", "wings", "nest"]


@only_report
def test_a_word_set_aside_is_named_with_the_reason(visit, store):
    write_words(store, ["crane"])
    put(store, schema.words, "crane", set_aside="its model is damaged")
    assert texts(visit(), ".notice") == [
        "“crane” is set aside, and raises no alerts: its model is damaged"
    ]


@only_report
def test_japanese_keeps_its_language_and_fits_a_phone(visit, store):
    with store.database.writing() as connection:
        fixed = store.meta("fixed") | {"language": "ja"}
        connection.execute(schema.meta.update().filter_by(key="fixed").values(value=fixed))
    write_words(store, ["鶴"], text="湿原に鶴が舞い降りた。" * 30)
    page = visit("鶴", viewport={"width": 340, "height": 700})
    assert set(texts(page, "mark:lang(ja)")) == {"鶴"}
    assert page.locator("mark:not(:lang(ja))").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 340


@pytest.mark.parametrize(
    ("problems", "counts", "cause"),
    [
        (["there is no topic <posts>"], Counts(), "There is no topic &lt;posts&gt;."),
        ([], Counts(), "No message has been read yet."),
        ([], Counts(skipped={"not_json": 9}), "Every message was skipped: not json (9)."),
        ([], Counts(unmatched=9), "None of 9 messages uses a watched word."),
    ],
)
def test_an_overview_with_nothing_to_show_gives_the_cause(store, problems, counts, cause):
    store.watch(["crane"])
    store.commit(store.claim(0), [Changes()], {}, counts)
    health = SimpleNamespace(problems=lambda: problems)
    server = serve("127.0.0.1:0", Views(store), Exposition(Views(store)), health)
    page = get(f"http://127.0.0.1:{server.port}/").text
    server.stop()
    assert (page.count('<p class="card notice">'), cause in page) == (1, True)
