"""Fits the projection of a language's word encoder on SemCor 3.0, and saves it in the package.

python -m bench.projection SEMCOR_FOLDER en
python -m bench.projection SEMCOR_FOLDER de --words 700    for every language but English
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wordtide.models.embeddings.gaps import GapReader
from wordtide.models.embeddings.projection import Projection
from wordtide.stream.resources import ENGLISH_WORDS, OTHER_WORDS, Resources

MOST_SENSES, FEWEST_USES, MOST_USES, REACH = 5, 4, 7, 16
TOKEN = re.compile(r"<(?:wf|punc)([^>]*)>([^<]*)<")

Sides = tuple[str, str]


def tagged(folder: Path) -> Iterator[tuple[str, str, str, Sides]]:
    """Each use of a single word that has one sense: its lemma, sense, genre and sentence."""
    for file in sorted(folder.glob("*/tagfiles/*")):
        for sentence in re.findall(r"<s snum=\d+>(.*?)</s>", file.read_text(), re.DOTALL):
            tokens = TOKEN.findall(sentence)
            words = [re.sub("``|''", '"', word).replace("_", " ") for _, word in tokens]
            for place, (attributes, word) in enumerate(tokens):
                tags = dict(re.findall(r"(\w+)=(\S+)", attributes))
                is_plain = word.isalpha() and tags.get("lemma", "").isalpha() and "pn" not in tags
                if is_plain and ";" not in tags.get("lexsn", ";"):
                    left, right = words[:place][-REACH:], words[place + 1 :][:REACH]
                    sides = " ".join(left) + " ", " " + " ".join(right)
                    yield tags["lemma"], tags["lexsn"], file.name[3], sides


def examples(folder: Path) -> Iterator[tuple[str, list[list[Sides]]]]:
    """A few uses of each common sense of each word, so that no word outweighs the others."""
    uses: dict[str, dict[str, list[Sides]]] = defaultdict(lambda: defaultdict(list))
    for word, sense, _, sides in tagged(folder):
        uses[word][sense].append(sides)
    for word in random.Random(0).sample(sorted(uses), len(uses)):
        common = sorted(uses[word].values(), key=len, reverse=True)[:MOST_SENSES]
        senses = [own for own in common if len(own) >= FEWEST_USES]
        if len(senses) > 1:
            rng = random.Random(word)
            yield word, [rng.sample(own, min(len(own), MOST_USES)) for own in senses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semcor", type=Path)
    parser.add_argument("language")
    parser.add_argument("--words", type=int, help="fit on only so many")
    options = parser.parse_args()
    encoder, words = Resources(language=options.language).word_encoder, []
    for word, senses in list(examples(options.semcor))[: options.words]:
        filled = GapReader(encoder, [word]).fill([sides for own in senses for sides in own])
        words.append((filled.vector, np.repeat(np.arange(len(senses)), [*map(len, senses)])))
    Projection.fit(words).save((ENGLISH_WORDS if options.language == "en" else OTHER_WORDS).name)


if __name__ == "__main__":
    main()
