from collections import Counter
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.monitoring import run
from tests.states import DETECTED, NEW_SHARE, around, new_store, write_other_events, write_words
from wordtide.stream.outputs.exposition import Exposition
from wordtide.stream.outputs.metrics import MOST_SENSES, ServiceMetrics
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.curation import merge_senses, mute_sense, name_sense
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.views import Views

AWKWARD = 'a "b"\n\\ 🔥'


@pytest.fixture
def store(tmp_path):
    with new_store(tmp_path) as store:
        write_words(store, ["crane", AWKWARD], unused=["rare"])
        yield store


def scrape(store, service=None):
    return Exposition(Views(store), service or ServiceMetrics()).answer()[0].decode()


def samples(text, name=None, **labels):
    return [
        sample
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if name in (None, sample.name) and labels.items() <= sample.labels.items()
    ]


def test_a_word_has_the_stored_figures(store):
    write_other_events(store, "crane")
    found = {
        (sample.name.removeprefix("wordtide_"), sample.labels.get("sense")): sample.value
        for sample in samples(scrape(store), word="crane")
    }
    assert found["senses", None] == 2
    assert found["sense_drift", None] == pytest.approx(1 / 3)
    assert found["sense_share", "2"] == NEW_SHARE
    assert found["sense_polarity", "2"] == -0.3
    assert found["sense_detected_timestamp_seconds", "1"] == DETECTED / 1e6
    assert (found["polarity", None], found["polarity_drift", None]) == (0.2, 0)
    assert found["probe_polarity", None] == 0.5
    assert found["polarity_shift_timestamp_seconds", None] == DETECTED / 1e6
    assert found["new_word_timestamp_seconds", None] == DETECTED / 1e6


def test_change_substitutes_kind_and_the_streams_mood_are_exported(store):
    (event,) = store.rows(schema.events, word="crane")
    changes, evidence = Changes(), replace(event.evidence, kind="name")
    row = {"slice": event.slice, "detected": DETECTED, "evidence": evidence}
    changes.put(schema.events, event.id, word="crane", type="new_sense", **row)
    changes.put(schema.events, "mood", word="", type="mood_shift", **row)
    changes.put(schema.words, "", closed=event.slice)
    changes.put(schema.slices, "", event.slice, polarity=around(-0.3))
    changes.put(schema.words, "crane", change=0.4, set_aside="damaged")
    changes.put(schema.senses, "crane", 2, substitutes=["hoist", "derrick"])
    with store.database.writing() as connection:
        changes.write(connection)
    text = scrape(store)
    names = "change", "set_aside", "stream_polarity", "mood_shift_timestamp_seconds"
    values = [sample.value for name in names for sample in samples(text, f"wordtide_{name}")]
    assert values == [0.4, 1, -0.3, DETECTED / 1e6]
    (info,) = samples(text, "wordtide_sense_info", word="crane", sense="2")
    assert (info.labels["substitutes"], info.labels["kind"]) == ("hoist, derrick", "name")


def test_a_word_with_no_data_has_no_made_up_figures(store):
    found = samples(scrape(store), word="rare")
    assert [(sample.name, sample.value) for sample in found] == [("wordtide_senses", 0)]


def test_promtool_accepts_awkward_words_and_names(store):
    name_sense(store.database, AWKWARD, 2, AWKWARD)
    (info,) = samples(scrape(store), "wordtide_sense_info", word=AWKWARD, sense="2")
    assert info.labels["name"] == AWKWARD
    assert run("promtool", "check", "metrics", stdin=scrape(store)) == ""


def test_muting_merging_and_unwatching_show_at_the_next_scrape(store):
    mute_sense(store.database, "crane", 2)
    (info,) = samples(scrape(store), "wordtide_sense_info", word="crane", sense="2")
    assert (info.labels["muted"], info.labels["emerged"]) == ("true", "true")
    merge_senses(store.database, "crane", keep=1, drop=2)
    store.watch(["crane"])
    assert not samples(scrape(store), sense="2")
    assert [share.value for share in samples(scrape(store), "wordtide_sense_share")] == [1]


def test_faded_senses_never_push_out_live_ones_or_pass_the_bound(store):
    faded = {"word": "crane", "stage": "faded", "tracked": False, "keywords": [], "detected": 1}
    faded["slice"] = store.rows(schema.words, word="crane")[0].closed - 1
    with store.database.writing() as connection:
        connection.execute(schema.senses.insert(), [faded | {"sense": n} for n in range(3, 50)])
    infos = samples(scrape(store), "wordtide_sense_info", word="crane")
    stages = Counter(info.labels["stage"] for info in infos)
    assert stages == {"confirmed": 2, "faded": MOST_SENSES - 2}


def test_two_workers_on_one_store_export_each_series_once(store):
    first, second = ServiceMetrics(), ServiceMetrics()
    first.owns, second.owns = "crane".__eq__, "crane".__ne__
    both = [s for one in (first, second) for s in samples(scrape(store, one), "wordtide_senses")]
    assert sorted(sample.labels["word"] for sample in both) == sorted(["crane", AWKWARD, "rare"])


def test_messages_read_are_the_sum_of_their_fates(store):
    service = ServiceMetrics()
    service.messages = Counts(5, 20, {"not_json": 2, "too_old": 1})
    text = scrape(store, service)
    assert samples(text, "wordtide_messages_total")[0].value == 28
    assert samples(text, "wordtide_messages_skipped_total", reason="not_json")[0].value == 2
