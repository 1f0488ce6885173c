"""Rates text with a transformer that is too large to ship and too slow to run on every use."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

TEACHER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BATCH = 64


def log_odds(texts: Sequence[str], cache: Path) -> list[float]:
    """That each text is positive. Only those that `cache` lacks are rated, and added to it."""
    cache.touch()
    known = dict(map(json.loads, cache.read_text().splitlines()))
    if missing := sorted(set(texts) - known.keys()):
        with cache.open("a") as file:
            for text, odds in _rate(missing):
                known[text] = odds
                print(json.dumps([text, odds]), file=file)
    return [known[text] for text in texts]


def _rate(texts: list[str]) -> Iterator[tuple[str, float]]:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model = AutoModelForSequenceClassification.from_pretrained(TEACHER).eval()
    weights = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
    model = torch.ao.quantization.quantize_dynamic(model, weights)
    ids = dict(zip(texts, AutoTokenizer.from_pretrained(TEACHER)(texts)["input_ids"], strict=True))
    by_length = sorted(texts, key=lambda text: len(ids[text]))  # so that no batch needs padding
    for _, group in groupby(by_length, lambda text: len(ids[text])):
        alike = list(group)
        for first in range(0, len(alike), BATCH):
            batch = alike[first : first + BATCH]
            logits = model(torch.tensor([ids[text] for text in batch])).logits
            odds = (logits[:, 1] - logits[:, 0]).tolist()
            yield from zip(batch, (round(value, 2) for value in odds), strict=True)
