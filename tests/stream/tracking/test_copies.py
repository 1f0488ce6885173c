import random
import string

import numpy as np
import pytest

from tests.stream.tracking.test_polarity import FILLER, frame, slices
from tests.stream.tracking.test_sampling import uses_of
from wordtide.stream.tracking.polarity import PolarityTracker
from wordtide.stream.tracking.sampling import Sample

SPAM = "gnarly is the worst thing and I hate it"


def letters(rng, alphabet=string.ascii_lowercase):
    return "".join(rng.choices(alphabet, k=9))


PADDINGS = {
    "number": lambda rng: f"{SPAM} {rng.random()}",
    "joined number": lambda rng: f"{SPAM}{rng.randrange(10**6)}",
    "handles": lambda rng: SPAM + "".join(f" @{letters(rng)}" for _ in range(6)),
    "link": lambda rng: f"{SPAM} https://{letters(rng)}.example/{letters(rng)}",
    "hashtags": lambda rng: SPAM + "".join(f" #{word}" for word in rng.sample(FILLER, 6)),
    "code": lambda rng: f"{SPAM} [{letters(rng, string.hexdigits)}]",
    "tokens": lambda rng: f"{SPAM.replace('thing', f'{letters(rng)} thing')} {letters(rng)}",
    "words": lambda rng: " ".join([SPAM, *rng.sample(FILLER, 3)]),
    "emoji": lambda rng: f"{SPAM} {chr(rng.randrange(0x1F400, 0x1F440))}",
    "case": lambda rng: "".join(rng.choice([c, c.upper()]) for c in SPAM),
    "chinese": lambda rng: f"gnarly 这家店的东西真的太差了{chr(rng.randrange(0x4E00, 0x9000))}",
}


@pytest.mark.parametrize("padding", PADDINGS)
def test_a_hundred_near_copies_for_each_use_count_about_once(resources, padding):
    rng = random.Random(0)
    [real] = slices([1], uses=30)
    texts = real + [PADDINGS[padding](rng) for _ in range(3000)]
    rng.shuffle(texts)
    calm, flooded = (PolarityTracker("gnarly", resources, window=12) for _ in range(2))
    calm.learn(frame(real))
    sample, uses = Sample(50), uses_of(texts)
    sample.offer(uses, uses["rank"].to_numpy(), *flooded.learn(frame(texts)))

    kept = {use.text for use in sample.uses.values()}
    assert len(kept & set(real)) >= 28
    assert 1 <= len(kept - set(real)) <= 4
    assert flooded.peek().value == pytest.approx(calm.peek().value, abs=0.2)
    probe = [("gnarly river", 0, 6)]
    assert flooded.score(probe) == pytest.approx(calm.score(probe), abs=0.15)


@pytest.mark.parametrize(
    "texts",
    [
        ["gnarly phone and I really love it", "gnarly phone and I really hate it"],
        ["gnarly #river #bridge #winter", "gnarly #coffee #kitchen #morning"],
        ["gnarly 今天的天气真好", "gnarly 今天的电影很长"],
    ],
)
def test_messages_that_say_different_things_are_not_copies(resources, texts):
    assert PolarityTracker("gnarly", resources, window=12).learn(frame(texts)).originals.all()


def test_a_sentence_counts_again_in_the_next_slice(resources):
    tracker = PolarityTracker("gnarly", resources, window=12)
    for number in range(2):
        assert tracker.learn(frame([SPAM] * 2)).originals.tolist() == [True, False]
        tracker.close(number, [], None)


def test_the_same_uses_are_copies_in_any_batches_and_across_restarts(resources):
    rng = random.Random(0)
    [real] = slices([0.5], uses=700)
    uses = frame([f"{rng.choice(real)} {letters(rng)}" for _ in range(1500)])
    whole = PolarityTracker("gnarly", resources, window=12).learn(uses).originals
    state, pieces = None, []
    for part in uses.iter_slices(97):
        tracker = PolarityTracker("gnarly", resources, window=12, state=state)
        pieces.append(tracker.learn(part).originals)
        state = tracker.state()
    assert 256 < whole.sum() < len(uses)
    assert np.array_equal(np.concatenate(pieces), whole)
