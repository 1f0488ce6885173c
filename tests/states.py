"""Stored state with known figures, written straight to the store so that no model has to run.

Every word has sense 1 throughout. Sense 2 holds `NEW_SHARE` from the middle slice on, and is
announced there by a `new_sense` event.
"""

import random

from tests.streams import WORD, sentence
from wordtide.stream.records import Interval
from wordtide.stream.slices import SliceWidth
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.facts import Counts, Evidence, Share
from wordtide.stream.store.store import Store

WIDTH = SliceWidth.parse("1d")
FIRST = 19_723  # 1 January 2024
NEW_SHARE = 0.25
DETECTED = 1_710_000_000 * 10**6
KEYWORDS = {1: ["marsh", "wings", "nest"], 2: ["steel", "hoist", "dock"]}
POLARITY = {1: 0.4, 2: -0.3}


def around(value):
    return Interval(value, value - 0.05, value + 0.05)


def new_store(location):
    store = Store(location, owner=True)
    store.adopt({"slice": str(WIDTH), "window": 6})
    return store


def write_words(store, words, *, slices=8, sample=8, text=None, unused=(), targets=()):
    """Later words have drifted further. `text` replaces every message, and begins with the word."""
    store.watch([*words, *unused])
    changes = Changes()
    for place, word in enumerate(words):
        for number in range(FIRST, FIRST + slices):
            _put_slice(changes, word, number, number >= FIRST + slices // 2, sample, text)
        _put_word(changes, word, slices, sample, drift=(place + 1) / (len(words) + 1))
        _put_event(changes, word, FIRST + slices // 2, sample)
    counts = Counts(used=700, unmatched=290, skipped={"not_json": 10})
    store.commit(store.claim(0), [changes], {}, counts, targets=targets)


def write_other_events(store, word):
    """A `new_word` event in the second slice, and a `polarity_shift` in the seventh."""
    changes, uses = Changes(), [(FIRST, 0)]
    for number, kind, evidence in (
        (FIRST + 1, "new_word", Evidence(uses, [], uses[0], KEYWORDS[1], None, None, {})),
        (
            FIRST + 6,
            "polarity_shift",
            Evidence(uses, uses, None, [], around(-0.4), around(0.2), {}),
        ),
    ):
        row = {"word": word, "slice": number, "type": kind, "detected": DETECTED}
        changes.put(schema.events, kind, **row, evidence=evidence)
    with store.database.writing() as connection:
        changes.write(connection)


def _put_slice(changes, word, number, has_new, sample, text):
    rng = random.Random(number)
    values = {1: 1 - NEW_SHARE, 2: NEW_SHARE} if has_new else {1: 0.95}
    shares = [Share(s, around(v), around(POLARITY[s]), KEYWORDS[s]) for s, v in values.items()]
    assigned = [2 if has_new and place < sample * NEW_SHARE else 1 for place in range(sample)]
    changes.put(schema.fits, word, number, shares=shares, assigned=assigned)
    figures = {"polarity": around(0.2), "sense_drift": 0.1, "probes": {"birds": 0.5}}
    changes.put(schema.slices, word, number, uses=100, **figures)
    for place, sense in enumerate(assigned):
        message = text or sentence("old" if sense == 1 else "new", rng).replace(WORD, word)
        start = message.index(word)
        use = {"id": f"{number}-{place}", "time": WIDTH.start(number) + place, "text": message}
        span = {"start": start, "end": start + len(word), "polarity": POLARITY[sense]}
        changes.put(schema.samples, word, number, place, place=place, **use, **span)


def _put_word(changes, word, slices, sample, drift):
    last = FIRST + slices - 1
    figures = {"polarity": around(0.2), "polarity_drift": 0.0, "probes": {"birds": 0.5}}
    flags = {"enough_data": True}
    progress = {"closed": last, "uses": 100 * slices}
    changes.put(schema.words, word, sense_drift=drift, **figures, **flags, **progress)
    for sense, share, place in ((1, 1 - NEW_SHARE, sample - 1), (2, NEW_SHARE, 0)):
        figures = {"share": around(share), "polarity": around(POLARITY[sense])}
        shown = {"keywords": KEYWORDS[sense], "examples": [(last, place)]}
        standing = {"stage": "confirmed", "detected": DETECTED}
        changes.put(schema.senses, word, sense, **figures, **shown, **standing)


def _put_event(changes, word, number, sample):
    new, old = [(number, 0), (number + 1, 0)], [(FIRST, sample - 1)]
    evidence = Evidence(new, old, new[0], KEYWORDS[2], Interval(0, 0, 0.02), around(NEW_SHARE), {})
    row = {"word": word, "slice": number, "type": "new_sense", "sense": 2}
    event_id = word.encode().hex()
    changes.put(schema.events, event_id, **row, detected=DETECTED, evidence=evidence)
    changes.news.append({"id": event_id, **row, "due": DETECTED})
