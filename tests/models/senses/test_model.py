"""Made-up vectors: each sense is a direction, and each use adds noise to it."""

import numpy as np
import pytest

from wordtide.models.arrays import unit
from wordtide.models.senses.memory import MOST_USES
from wordtide.models.senses.model import SenseModel
from wordtide.models.senses.seeding import add_seed
from wordtide.models.senses.usage import Usage, pack

AXES = np.linalg.qr(np.random.default_rng(0).normal(size=(96, 96)))[0]
CODE = 20  # a kind of use that is about anything, and in which the word does not fit


def slice_of(number, counts, rng, authors, field):
    kinds = np.repeat(list(counts), list(counts.values())).astype(int)
    noise = rng.normal(size=(2, len(kinds), 96)) / 10
    misfit = kinds == CODE
    topics = np.where(misfit, rng.integers(30, 90, len(kinds)), kinds)
    usage = Usage(
        slices=np.full(len(kinds), number),
        places=np.arange(len(kinds)),
        word=pack(
            unit(AXES[-1] + AXES[kinds * ~misfit] + 0.7 * np.outer(misfit, AXES[CODE]) + noise[0])
        ),
        context=pack(unit(field * AXES[-1] + AXES[topics] + noise[1])),
        neighbours=rng.integers(1, 5000, (len(kinds), 2)),
        surprise=rng.normal(5, 2, len(kinds)) + 8 * misfit,
        substitutes=np.zeros((len(kinds), 0), int),
        capital=np.zeros(len(kinds), bool),
        authors=np.array([authors.get(kind) or rng.integers(2, 999) for kind in kinds], int),
        original=np.ones(len(kinds), bool),
    )
    return usage, [[f"{kind}-{word}" for word in rng.integers(30, size=4)] for kind in topics]


def follow(plan, window=12, authors=None, restart=False, field=0.7, **options):
    """Feed one slice for each {kind of use: count} of the plan, and return every refit.

    `field` is the weight of what all contexts have in common.
    """
    model, refits = SenseModel(window, **options), []
    for number, counts in enumerate(plan):
        rng = np.random.default_rng(number)
        uses = slice_of(number, counts, rng, authors or {}, field)
        refits.append(model.update(number, *uses, rng))
        if restart:
            model = SenseModel(window, state=model.state(), **options)
    return model, refits


def births(refits):
    return [number for number, refit in enumerate(refits) if refit and refit.birth]


OLD, MIXED = {0: 25, 1: 15}, {0: 18, 1: 10, 2: 12}


@pytest.mark.parametrize("senses", [1, 2, 4])
def test_steady_senses_are_counted_and_keep_their_ids(senses):
    _, refits = follow([dict.fromkeys(range(senses), 20)] * 20)
    assert {tuple(refit.posterior.senses) for refit in refits[2:]} == {
        tuple(refits[-1].posterior.senses)
    }
    assert len(refits[-1].posterior.senses) == senses
    assert births(refits) == []


@pytest.mark.parametrize("embeddings", [True, False])
def test_new_sense_is_confirmed_once_then_fades(embeddings):
    _, refits = follow([OLD] * 10 + [MIXED] * 16 + [OLD] * 6, embeddings=embeddings)
    assert births(refits) == [11]
    sense = refits[11].birth.sense
    stages = [refits[number].stages[sense] for number in (11, 25, 31)]
    assert stages == ["confirmed", "confirmed", "faded"]
    posterior = refits[25].posterior
    assert posterior.shares[-1, posterior.senses.index(sense)] == pytest.approx(0.3, abs=0.07)


@pytest.mark.parametrize(
    "plan",
    [
        pytest.param([OLD] * 2 + [MIXED] * 12, id="just after start-up"),
        pytest.param([OLD] * 10 + [{0: 250, 1: 150}] * 3, id="a word that becomes frequent"),
        pytest.param([{0: 35, 1: 5}] * 10 + [{0: 10, 1: 30}] * 6, id="a known sense that grows"),
        pytest.param([OLD] * 10 + [MIXED] + [OLD] * 6, id="the story of one slice"),
        pytest.param([MIXED] * 3 + [OLD] * 30 + [MIXED] * 4, id="a season seen at start-up"),
    ],
)
def test_no_birth_for(plan):
    assert births(follow(plan)[1]) == []


def test_seasonal_sense_returns_under_its_id_without_a_second_birth():
    _, refits = follow([OLD] * 10 + [MIXED] * 3 + [OLD] * 30 + [MIXED] * 4)
    assert births(refits) == [11]
    sense = refits[11].birth.sense
    assert sense not in refits[42].posterior.senses
    assert refits[-1].stages[sense] == "confirmed"


@pytest.mark.parametrize("field", [0.7, 1.9])
def test_a_second_new_sense_is_born_too_even_where_all_contexts_are_alike(field):
    plan = [OLD] * 10 + [{0: 12, 1: 8, 2: 20}] * 12 + [{0: 8, 1: 5, 2: 7, 3: 20}] * 6
    assert births(follow(plan, field=field)[1]) == [11, 23]


def test_one_authors_flood_is_no_birth_unless_they_write_everything():
    plan = [OLD] * 10 + [MIXED] * 4
    assert births(follow(plan, authors={2: 1})[1]) == []
    assert births(follow(plan, authors={0: 1, 1: 1, 2: 1})[1]) == [11]


def test_a_sense_is_born_when_all_eight_slots_are_in_use():
    eight = dict.fromkeys(range(8), 12)
    _, refits = follow([eight] * 10 + [eight | {8: 30}] * 3)
    assert len(refits[9].posterior.senses) == 8
    assert births(refits) == [11]
    assert refits[11].birth.sense in set(refits[-1].posterior.senses) - set(refits[9].stages)


def test_word_without_earlier_uses_is_a_new_word_once_and_not_a_new_sense():
    _, refits = follow([{}] * 8 + [OLD] * 8)
    assert [
        number for number, refit in enumerate(refits) if refit and refit.arrival is not None
    ] == [9]
    assert births(refits) == []


@pytest.mark.parametrize(("earlier", "events"), [(0, 0), (2, 1)])
def test_a_rare_word_that_surges_is_new_only_if_it_meant_something_else(earlier, events):
    _, refits = follow([{earlier: 2}, {}, {earlier: 2}] + [{}] * 5 + [{0: 40}] * 3)
    assert sum(refit.arrival is not None for refit in refits if refit) == events


def test_rare_word_that_slowly_gathers_uses_is_not_a_new_word():
    _, refits = follow([{0: 1}] * 40, window=30)
    assert refits[10] is None
    assert not any(refit.arrival is not None for refit in refits[20:])


def test_accepting_more_false_alerts_confirms_a_slighter_sense():
    plan = [OLD] * 10 + [{0: 58, 1: 38, 2: 4}] * 5
    assert births(follow(plan, false_alerts=0.01)[1]) == []
    assert len(births(follow(plan, false_alerts=1)[1])) == 1


def test_restoring_state_after_every_slice_changes_nothing():
    plan = [OLD] * 10 + [MIXED] * 3 + [{}] * 2 + [MIXED] * 6
    straight, restarted = (follow(plan, restart=restart)[0].state() for restart in (False, True))
    assert straight.keys() == restarted.keys()
    assert all(np.array_equal(straight[name], restarted[name]) for name in straight)


def test_over_500_slices_state_stays_bounded_and_a_late_sense_is_born():
    model, refits = follow([OLD] * 450 + [MIXED] * 50)
    assert births(refits) == [451]
    assert len(model.known.memory.usage) <= MOST_USES
    assert len(model.known.usage) == 12 * 40
    assert np.isfinite(refits[-1].posterior.shares).all()


@pytest.mark.parametrize("seed", range(12))
def test_erratic_streams_keep_shares_whole_and_announce_no_sense_twice(seed):
    rng = np.random.default_rng(seed)
    plan, counts = [], {}
    for _ in range(40):
        counts = counts | {int(rng.integers(14)): int(rng.choice([0, 0, 1, 4, 30]))}
        plan.append({} if rng.random() < 0.2 else counts)
    window = int(rng.choice([2, 5, 24]))
    refits = list(filter(None, follow(plan, window, embeddings=seed % 3 > 0, false_alerts=1)[1]))
    born = [refit.birth.sense for refit in refits if refit.birth]
    assert len(born) == len(set(born))
    for refit in refits:
        assert len(refit.posterior.senses) <= 8
        assert refit.posterior.shares.sum(axis=1) == pytest.approx(1)
        assert not refit.birth or refit.birth.sense in refit.posterior.senses


def test_a_split_that_fails_a_test_is_a_candidate_and_then_confirmed_without_a_birth():
    _, refits = follow([OLD] * 10 + [{0: 12, 1: 8, 2: 20}] * 10, authors={2: 1})
    sense = max(refits[-1].posterior.senses)
    assert [refits[number].stages[sense] for number in (12, 19)] == ["candidate", "confirmed"]
    assert births(refits) == []


def test_a_code_word_is_born_once_from_its_surprise_alone():
    model, refits = follow([{0: 40}] * 10 + [{0: 30, CODE: 10}] * 8)
    [number] = births(refits)
    birth = refits[number].birth
    assert number <= 13
    assert refits[-1].posterior.shares[-1].min() == pytest.approx(0.25, abs=0.08)
    assert (model.known.usage.surprise[model.known.scan.labels == birth.sense] > 9).mean() > 0.8


def test_a_new_sense_does_not_swallow_a_small_old_one():
    _, refits = follow([{0: 2}] * 10 + [{0: 2, 2: 60}] * 4)
    [number] = births(refits)
    posterior, sense = refits[number].posterior, refits[number].birth.sense
    assert posterior.shares[:8, posterior.senses.index(sense)].max() < 0.2


def test_a_seeded_sense_is_born_with_its_first_few_uses_and_lasts():
    model, _ = follow([OLD] * 3)
    rng = np.random.default_rng(0)
    sense, refits = add_seed(model.known, slice_of(0, {5: 3}, rng, {}, 0.7)[0]), []
    for number, counts in enumerate([OLD] * 15 + [OLD | {5: 2}] * 3, 3):
        refits.append(model.update(number, *slice_of(number, counts, rng, {}, 0.7), rng))
        model = SenseModel(12, state=model.state())
    assert [(n, refits[n].birth.sense) for n in births(refits)] == [(16, sense)]
    assert (refits[-1].posterior.labels == sense).sum() == 6


def test_change_is_nil_for_a_word_that_stands_still_and_grows_with_a_new_senses_share():
    laters = OLD, {0: 22, 1: 13, 2: 5}, {0: 12, 1: 8, 2: 20}
    still, slight, great = (follow([OLD, later])[1][-1].change for later in laters)
    assert still == 0 <= slight < great < 1


def test_a_word_stirs_before_its_new_sense_is_born_and_not_while_it_stands_still():
    assert not follow([OLD] * 10)[0].effort.stirring
    model, refits = follow([OLD] * 10 + [MIXED])
    assert model.effort.stirring
    assert births(refits) == []
