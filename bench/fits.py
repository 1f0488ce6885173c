"""The sense model alone, with start-up left out on both sides."""

import json
from collections.abc import Iterator

import numpy as np

from bench.corpus import planted
from bench.pseudo_data import PAPER_KL, divergence
from bench.table1 import case
from bench.timing import Bench, Row
from wordtide.models.senses.model import SenseModel
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import Use
from wordtide.stream.resources import Resources
from wordtide.stream.tracking.reading import UseReader

SENSES = 4
WORD, SLICES, USES_PER_SLICE = "crane", 20, 100


def cold(bench: Bench) -> Iterator[Row]:
    data, rng = case(SENSES, seed=0)
    kl = divergence(data.shares, data.model().fit(rng).shares)
    ours = bench.time(lambda: data.model().fit(rng))
    path = bench.folder / "pseudo.json"
    path.write_text(json.dumps(data.contexts))
    work = f"Cold fit, {SENSES} senses, to KL {kl:.4f} (the paper has {PAPER_KL[SENSES]})"
    yield Row(work, ours, bench.peer("tomotopy", path, SENSES), "100x tomotopy")


def warm(bench: Bench) -> Iterator[Row]:
    """From stored state to stored state, with keywords, as one slice joins a full window."""
    resources, matcher, rng = Resources(), Matcher([WORD]), np.random.default_rng(0)
    texts = planted(bench.corpus.texts((SLICES + 1) * USES_PER_SLICE), [WORD]).to_list()
    places = (matcher.locate(WORD, text) or (0, 0) for text in texts)
    uses = [Use("", 0, text, *place, None, 0) for text, place in zip(texts, places, strict=True)]
    samples = (uses[number :: SLICES + 1] for number in range(SLICES + 1))
    reader = UseReader(WORD, resources, embeddings=True)
    readings = [reader.read(n, sample) for n, sample in enumerate(samples)]

    def refit(number: int, state: dict) -> dict:
        model = SenseModel(SLICES, state=state)
        fit = model.update(number, readings[number].usage, readings[number].contexts, rng)
        for sense in fit.posterior.senses:
            model.known.scan.keywords(sense)
        return model.state()

    state = {}
    for number in range(SLICES):
        state = refit(number, state)
    ours = bench.time(lambda: refit(SLICES, {name: a.copy() for name, a in state.items()}))
    window, path = texts[USES_PER_SLICE:], bench.folder / "window.npz"
    np.savez(path, texts=window, vectors=resources.topic_encoder.embed(window))
    work = f"Warm refit, {len(window):,} uses, vectors given"
    yield Row(work, ours, bench.peer("bertopic", path), "25x BERTopic")
