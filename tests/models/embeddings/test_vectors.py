import gzip

import numpy as np
import pytest

from wordtide.models.embeddings.vectors import WordVectors

WORDS = ["the", "Café", "sick", "café", "😀"]
MATRIX = np.random.default_rng(0).normal(size=(5, 6)).astype(np.float32)
ROWS = [f"{word} {' '.join(map(str, row))}" for word, row in zip(WORDS, MATRIX, strict=True)]
GLOVE = "".join(f"{row}\n" for row in ROWS).encode()
BINARY = b"5 6\n" + b"".join(
    word.encode() + b" " + row.tobytes() + b"\n" for word, row in zip(WORDS, MATRIX, strict=True)
)
FILES = {
    "word2vec.txt": b"5 6\n" + GLOVE,
    "word2vec.bin": BINARY,
    "word2vec.bin.gz": gzip.compress(BINARY),
    "binary-by-another-name.vectors": BINARY,
    "glove.6d.txt": GLOVE,
    "fasttext.vec": b"5 6\n" + GLOVE.replace(b"\n", b" \n"),
    "saved-on-windows.txt": b"\xef\xbb\xbf5 6\r\n" + GLOVE.replace(b"\n", b"\r\n"),
    "repeated-word.txt": b"6 6\n" + GLOVE + b"the 1 1 1 1 1 1\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_vectors(name, tmp_path):
    pytest.importorskip("gensim")
    (tmp_path / name).write_bytes(FILES[name])
    vectors = WordVectors.load(tmp_path / name)
    assert vectors.words == WORDS
    assert np.array_equal(vectors.matrix, MATRIX)
    assert vectors.fingerprint == WordVectors(WORDS, MATRIX).fingerprint


@pytest.mark.parametrize(
    "content",
    [b"", b"just some prose\n", b"one\ntwo\n", b"9 6\n" + GLOVE, BINARY[:-30], b"a 1 nan\n"],
)
def test_a_damaged_file_is_refused_by_name(content, tmp_path):
    pytest.importorskip("gensim")
    (tmp_path / "broken.txt").write_bytes(content)
    with pytest.raises(ValueError, match=r"broken\.txt is not"):
        WordVectors.load(tmp_path / "broken.txt")


def test_lookup_ignores_case_and_prefers_the_commoner_spelling():
    assert WordVectors(WORDS, MATRIX).index["café"] == 1


def test_saved_vectors_reopen_unchanged(tmp_path):
    vectors = WordVectors(WORDS, MATRIX)
    vectors.save(tmp_path / "cache")
    reopened = WordVectors.open(tmp_path / "cache")
    assert (reopened.words, reopened.fingerprint) == (WORDS, vectors.fingerprint)
    assert np.array_equal(reopened.matrix, MATRIX)
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


def test_other_values_have_another_fingerprint():
    assert WordVectors(WORDS, MATRIX).fingerprint != WordVectors(WORDS, -MATRIX).fingerprint


def test_distilled_vectors_are_the_centred_embeddings():
    words = [str(number) for number in range(601)]
    vectors = WordVectors.distil(
        words, lambda texts: np.array([[float(t.split()[-1]), 7] for t in texts])
    )
    assert np.array_equal(vectors.matrix, [[number - 300, 0] for number in range(601)])
