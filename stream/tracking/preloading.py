"""Loads at a convenient time what the first close would otherwise stop to load."""

from collections.abc import Mapping

from wordtide.stream.matching.tokens import content_lemma
from wordtide.stream.resources import Resources
from wordtide.stream.tracking.polarity import load_reader


def preload(resources: Resources, lexicon: Mapping[str, float], embeddings: bool) -> None:
    load_reader(resources, lexicon)
    content_lemma("words", resources.language)
    if resources.topics_match or not embeddings:
        _ = resources.topics.index
    if embeddings:
        _ = resources.topic_encoder, resources.word_encoder
