"""What a merge shows before the model has seen it."""

import numpy as np
import pytest

from tests.states import POLARITY, around, new_store, write_words
from wordtide.models.pooling import Z, pooled
from wordtide.stream.store import schema
from wordtide.stream.store.curation import merge_senses, mute_sense, name_sense
from wordtide.stream.store.views import Views


@pytest.fixture
def views(location):
    with new_store(location) as store:
        write_words(store, ["crane"], slices=6)
        yield Views(store)


@pytest.mark.parametrize(("keep", "drop"), [(1, 2), (2, 1)])
def test_the_merged_polarity_is_the_mean_of_both_senses_uses(views, keep, drop):
    merge_senses(views.store.database, "crane", keep, drop)
    history = views.history("crane")
    mean = views.sampled_uses("crane")["polarity"].mean()
    for (sense,) in (history.senses, views.overview()[0].senses):
        assert sense.polarity.value == pytest.approx(mean)
    last = 0.75 * POLARITY[1] + 0.25 * POLARITY[2]
    assert history.slices[-1].shares[0].polarity.value == pytest.approx(last)


def test_one_sense_is_no_auto_antonym(views):
    assert views.overview()[0].auto_antonym
    merge_senses(views.store.database, "crane", 1, 2)
    assert not views.overview()[0].auto_antonym


def test_a_sense_that_is_barely_negative_makes_no_auto_antonym(views):
    with views.store.database.writing() as connection:
        connection.execute(schema.senses.update().filter_by(sense=2).values(polarity=around(-0.2)))
    assert not views.overview()[0].auto_antonym


def test_an_alert_keeps_the_sense_that_it_announced(views):
    name_sense(views.store.database, "crane", 1, "the bird")
    merge_senses(views.store.database, "crane", 1, 2)
    (event,) = views.events()
    assert (event.sense, event.sense_name, event.merged_into) == (2, None, 1)


def test_the_dropped_senses_mute_lasts_until_the_kept_one_is_unmuted(views):
    def muted():
        return views.history("crane").senses[0].muted, views.events()[0].muted

    mute_sense(views.store.database, "crane", 2)
    merge_senses(views.store.database, "crane", 1, 2)
    assert muted() == (True, True)
    mute_sense(views.store.database, "crane", 1, muted=False)
    assert muted() == (False, False)


def test_pooling_gives_what_the_joined_sample_gives():
    rng = np.random.default_rng(0)
    samples = [rng.normal(0.4, 0.1, 90), rng.normal(-0.3, 0.4, 15)]

    def figures(values):
        return len(values), values.mean(), Z * values.std() / np.sqrt(len(values))

    found = pooled(*np.array(list(map(figures, samples))).T)
    assert found == pytest.approx(figures(np.concatenate(samples))[1:])
