import numpy as np

from wordtide.models.arrays import unit


def test_a_word_reads_more_alike_within_a_sense_than_across_senses(resources):
    sides = [
        ("we fished from the muddy ", " of the river"),
        ("she paid her wages into the ", " before the loan was due"),
        ("reeds grow along the ", " where the stream bends"),
    ]
    words = unit(resources.topic_encoder.embed_word("bank", sides)[0])
    assert words[0] @ words[2] > max(words[0] @ words[1], words[1] @ words[2])


def test_texts_of_mixed_lengths_come_back_in_their_order(resources):
    texts = ["a long sentence about sailing boats on the sea", "taxes", "word " * 1000, ""]
    together = unit(resources.topic_encoder.embed(texts))
    alone = unit(np.concatenate([resources.topic_encoder.embed([text]) for text in texts]))
    assert (together * alone).sum(axis=1).min() > 0.99


def test_vocabulary_holds_whole_words_only(resources):
    words = resources.topic_encoder.pieces.vocabulary()
    assert "river" in words
    assert all(map(str.isalpha, words))
