import random

import pytest

from tests.streams import WORD, sentence
from wordtide.stream.records import Use
from wordtide.stream.tracking.senses import SenseTracker

SPAM = "Win a free holiday when you order our origami crane kit today, only while stocks last"


def use(text):
    start = text.index(WORD)
    return Use("", 0, text, start, start + len(WORD), None, 0.0)


def follow(resources, extra, **options):
    """Ten slices about the bird, then three that also hold `extra(rng)`."""
    tracker, rng = SenseTracker(WORD, resources, window=24, **options), random.Random(0)
    samples, raised = [], []
    for number in range(13):
        texts = [sentence("old", rng) for _ in range(25)]
        texts += [extra(rng) for _ in range(15 * (number >= 10))]
        samples.append(texts)
        fit = tracker.close(number, [use(text) for text in texts])
        raised += fit.events
    return tracker, fit, raised, samples


@pytest.mark.parametrize("embeddings", [True, False])
def test_new_sense_is_reported_with_its_evidence_and_tracked_from_then_on(resources, embeddings):
    tracker, fit, [event], _ = follow(
        resources, lambda rng: sentence("new", rng), embeddings=embeddings
    )
    assert all(place >= 25 for _, place in event.examples)
    assert all(number < 10 for number, _ in event.old_examples)
    assert event.first_use[0] == 10
    assert event.before.high < 0.05 < event.now.low < 15 / 40 < event.now.high
    assert fit.assigned[12][25:].count(event.sense) >= 14
    assert event.sense not in fit.assigned[12][:25]
    assert fit.drift > 0.25
    machine = use("The foreman had a hydraulic crane hoist the steel girders")
    assert tracker.classify(machine.text, machine.start, machine.end) == event.sense


def test_near_copies_raise_nothing_hardly_move_shares_and_still_get_a_sense(resources):
    _, fit, raised, samples = follow(resources, lambda rng: f"{SPAM} #{rng.randrange(10**6)}")
    assert raised == []
    assert len(fit.assigned[12]) == len(samples[12])
    assert len(set(fit.assigned[12][25:])) == 1
    assert fit.drift < 0.2


def test_a_column_title_before_ever_new_words_raises_nothing(resources):
    def column(rng):
        return f"Today's crane report: {sentence('new', rng).replace(WORD, 'rig')}"

    assert follow(resources, column)[2] == []


def test_a_few_uses_are_not_enough_data(resources):
    tracker, rng = SenseTracker(WORD, resources, window=24), random.Random(0)
    for number in range(8):
        fit = tracker.close(number, [use(sentence("old", rng)), use(sentence("new", rng))])
    assert (fit.senses, fit.events, fit.drift) == ([], [], None)


def test_merged_senses_stay_merged_through_refits(resources):
    tracker, fit, [event], _ = follow(resources, lambda rng: sentence("new", rng))
    keep, rng = fit.assigned[12][0], random.Random(1)
    tracker.merge(keep, event.sense)
    for number in range(13, 16):
        fit = tracker.close(number, [use(sentence(kind, rng)) for kind in ["old", "new"] * 20])
        assert fit.events == []
    assert fit.assigned[15][1::2].count(keep) >= 19


@pytest.mark.parametrize("text", ["crane", "雨 crane 🙂", "crane " + "x" * 100_000])
def test_uses_without_a_readable_context_do_no_harm(resources, text):
    tracker = SenseTracker(WORD, resources, window=24)
    assert tracker.close(0, [use(text)] * 30).senses == []


def test_a_seed_waits_for_its_sense_and_takes_no_old_use(resources):
    tracker, rng, events = SenseTracker(WORD, resources, window=24), random.Random(0), []
    for number in range(5):
        kinds = ["old"] * 25 + ["new"] * 6 * (number == 4)
        fit = tracker.close(number, [use(sentence(kind, rng)) for kind in kinds])
        events += [(number, event.sense) for event in fit.events]
        if number == 1:
            examples = [use(sentence("new", rng)) for _ in range(3)]
            seeded = tracker.seed([(one.text, one.start, one.end) for one in examples])
    assert events == [(4, seeded)]
    assert seeded not in fit.assigned[4][:25]


def test_keywords_are_forms_that_the_text_has(resources):
    tracker = SenseTracker(WORD, resources, window=24, embeddings=False)
    rng = random.Random(0)
    texts = [sentence("old", rng).replace(WORD, "crane from Mars") for _ in range(40)]
    keywords = tracker.close(0, [use(text) for text in texts]).senses[0].keywords
    assert "mars" in keywords
    assert all(word in " ".join(texts).lower() for word in keywords)
