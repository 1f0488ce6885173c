"""The text that the teacher rates. All of it allows a model to be trained on it and shipped."""

import re
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

FRAMES = ("{}", "it was {}", "we got {} today")
FEWEST_WORDS, MOST_WORDS = 3, 18


def framed(words: Iterable[str]) -> list[str]:
    return [frame.format(word) for word in words for frame in FRAMES]


def sentences(wordnet: Path, semcor: Path) -> list[str]:
    """Short ones only: they cost the teacher least, and say most about each word."""
    found = {text.lower() for text in (*_wordnet_examples(wordnet), *_semcor_sentences(semcor))}
    return sorted(text for text in found if FEWEST_WORDS <= len(text.split()) <= MOST_WORDS)


def _wordnet_examples(folder: Path) -> Iterator[str]:
    for part in ("adj", "adv", "noun", "verb"):
        yield from re.findall(r'"([^"\n]+)"', (folder / f"data.{part}").read_text("latin-1"))


def _semcor_sentences(archive: Path) -> Iterator[str]:
    with tarfile.open(archive) as files:
        for member in files:
            if "/tagfiles/" in member.name and (file := files.extractfile(member)):
                for tagged in re.findall(r"<s .*?</s>", file.read().decode("latin-1"), re.S):
                    text = " ".join(re.sub(r"<.*?>|``|''|_", " ", tagged).split())
                    yield re.sub(r" (?=[.,;:!?]|n't|'\w)", "", text)
