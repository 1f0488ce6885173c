from datetime import timedelta
from statistics import mean

import pytest
from sqlalchemy import Engine, event

from tests.engines import NEW, OLD
from tests.streams import START, WORD, planted_stream
from wordtide.stream.errors import SettingsError
from wordtide.stream.store.curation import merge_senses, mute_sense, name_sense
from wordtide.stream.store.period import Period


@pytest.fixture
def rig(rigs):
    rig = rigs(watch=[WORD, "zebra"])
    rig.play(planted_stream(4, 2))
    return rig


def day(number):
    return int((START + timedelta(days=number)).timestamp() * 1e6)


def test_the_overview_tells_a_word_with_senses_from_one_without_data(rig):
    crane, zebra = rig.views.overview()
    assert (crane.uses, crane.latest_uses, crane.enough_data) == (160, 40, True)
    assert [sense.share.value for sense in crane.senses] == pytest.approx([0.6, 0.4])
    assert crane.detected == {"new_sense": rig.views.events()[0].detected}
    assert (zebra.uses, zebra.enough_data, zebra.senses, zebra.polarity) == (0, False, [], None)


def test_the_overview_of_many_words_takes_few_queries(rigs):
    rig, queries = rigs(), []
    rig.store.watch([f"word{n}" for n in range(1000)])

    def note(connection, cursor, statement, *_):
        queries.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    assert len(rig.views.overview()) == 1000
    event.remove(Engine, "before_cursor_execute", note)
    assert sum(query.startswith("SELECT") for query in queries) < 10


def test_a_senses_polarity_is_the_mean_of_its_uses(rig):
    for sense in rig.views.overview()[0].senses:
        uses, _ = rig.views.concordance(WORD, sense.id, limit=1000)
        assert sense.polarity.value == pytest.approx(mean(use.polarity for use in uses))


def test_an_event_shows_both_usages_and_the_word_in_each_example(rig):
    (found,) = rig.views.events(WORD)
    assert (found.time, found.sense, found.before.value, found.now.value) == (day(2), NEW, 0, 0.4)
    assert [use.id[:3] for use in found.examples] == ["new"] * 10
    assert [use.id[:3] for use in found.old_examples] == ["old"] * 10
    assert all(use.text[use.start : use.end].startswith(WORD) for use in found.examples)
    assert found.first_use == found.examples[0]


def test_the_concordance_filters_by_sense_and_time_and_pages_newest_first(rig):
    views = rig.views.during(Period(day(2), day(3)))
    uses, _ = views.concordance(WORD, NEW)
    assert [use.id[:11] for use in uses] == ["new-crane-2"] * 16
    assert [use.time for use in uses] == sorted((use.time for use in uses), reverse=True)
    assert views.concordance(WORD, NEW, limit=5, offset=5) == (uses[5:10], 16)
    spread, _ = rig.views.concordance(WORD, limit=4, spread=True)
    assert [use.id.split("-")[2] for use in spread] == ["3", "2", "1", "0"]


def test_a_name_and_a_mute_last_through_refits_and_restarts(rig, senses_by_id):
    name_sense(rig.store.database, WORD, NEW, "machine")
    mute_sense(rig.store.database, WORD, NEW)
    rig.play(planted_stream(5, 2)[240:])
    assert senses_by_id.held == [NEW]
    rig.restart()
    senses = rig.views.overview()[0].senses
    assert [(sense.name, sense.muted) for sense in senses] == [(None, False), ("machine", True)]
    assert [(event.sense_name, event.muted) for event in rig.views.events()] == [("machine", True)]


def test_a_merge_shows_at_once_and_reaches_the_model_at_the_next_close(rig):
    merge_senses(rig.store.database, WORD, keep=OLD, drop=NEW)
    for is_refitted in (False, True):
        history = rig.views.history(WORD)
        assert [(sense.id, sense.share.value) for sense in history.senses] == [(OLD, 1)]
        assert {(s.sense, s.share.value) for one in history.slices for s in one.shares} == {
            (OLD, 1)
        }
        assert set(rig.views.sampled_uses(WORD)["sense"]) == {OLD}
        assert [(event.sense, event.merged_into) for event in rig.views.events()] == [(NEW, OLD)]
        assert (NEW not in rig.results()["fits"][-1]["assigned"]) == is_refitted
        rig.play(planted_stream(5, 2)[240:])


def test_curating_an_unknown_sense_lists_the_known_ones(rig):
    with pytest.raises(SettingsError, match="no sense 7; its senses are 1, 2"):
        name_sense(rig.store.database, WORD, 7, "what")
