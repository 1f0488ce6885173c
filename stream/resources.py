"""The pretrained parts that all trackers share, each loaded when it is first used."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from wordtide.stream import hub
from wordtide.stream.errors import SettingsError
from wordtide.stream.hub import EXPORTS, WEIGHTS, Model, cache_folder

if TYPE_CHECKING:
    from wordtide.models.embeddings.encoder import Encoder
    from wordtide.models.embeddings.projection import Projection
    from wordtide.models.embeddings.vectors import WordVectors

ENGLISH_TOPICS = Model(
    "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", EXPORTS[:1]
)
OTHER_TOPICS = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    (WEIGHTS,),
)
ENGLISH_WORDS = Model(
    "distilbert/distilbert-base-uncased", "12040accade4e8a0f71eabdb258fecc2e7e948be", (WEIGHTS,)
)
OTHER_WORDS = Model(
    "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089", (WEIGHTS,)
)

# Alone, a word is placed mostly by its topic. In a short sentence its tone counts too.
FRAMES = {"topic": "{}", "tone": "it is so {}"}

Loaded = TypeVar("Loaded")


class Resources:
    """`encoder` is a folder or a name on the Hugging Face hub; `vectors` is the user's file.

    One model reads the word and another its topic. A user's ONNX model does both.
    """

    def __init__(
        self, encoder: str | None = None, vectors: Path | None = None, language: str = "en"
    ) -> None:
        self.language = language
        self.has_own_vectors = vectors is not None
        self._chosen = Model(encoder) if encoder else None
        if encoder == ENGLISH_TOPICS.name:
            self._chosen = ENGLISH_TOPICS
        self._vectors_file = vectors
        self._loaded: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}

    @property
    def word_encoder(self) -> "Encoder":
        return self._encoder(self._word_model)

    @property
    def projection(self) -> "Projection":
        """For the vectors of a word encoder that has a masked-word head."""
        from wordtide.models.embeddings.gaps import plain_projection
        from wordtide.models.embeddings.projection import Projection

        name = self._word_model.name
        return self._once(
            "projection", lambda: Projection.of(name) or plain_projection(self.word_encoder)
        )

    @property
    def topic_encoder(self) -> "Encoder":
        return self._encoder(self._topic_model)

    @property
    def vectors(self) -> "WordVectors":
        """The user's word vectors, or else the distilled ones."""
        file = self._vectors_file
        return (
            self._once("vectors", lambda: _load_vectors(file)) if file else self._distilled("tone")
        )

    @property
    def topics(self) -> "WordVectors":
        """Word vectors for the contexts of senses."""
        return self._distilled("topic")

    @property
    def topics_match(self) -> bool:
        """Whether `topics` lie in the topic encoder's space."""
        return self._topic_model == self._distilled_model

    @property
    def fingerprint(self) -> dict[str, str]:
        """What may never change in stored state. It follows content, so files may move."""
        source = self._digest(self._distilled_model)
        vectors = self.vectors.fingerprint if self._vectors_file else f"distilled from {source}"
        return {"encoder": self._digest(self._chosen or ENGLISH_TOPICS), "vectors": vectors}

    @property
    def _word_model(self) -> Model:
        return self._chosen or (ENGLISH_WORDS if self.language == "en" else OTHER_WORDS)

    @property
    def _topic_model(self) -> Model:
        return self._export or (ENGLISH_TOPICS if self.language == "en" else OTHER_TOPICS)

    @property
    def _distilled_model(self) -> Model:
        return self._export or ENGLISH_TOPICS

    @property
    def _export(self) -> Model | None:
        is_export = self._chosen and self._files(self._chosen)[0].name != WEIGHTS
        return self._chosen if is_export else None

    def _files(self, model: Model) -> tuple[Path, Path]:
        return self._once(("files", model), lambda: hub.find(model))

    def _digest(self, model: Model) -> str:
        return self._once(("digest", model), lambda: hub.digest(self._files(model)[0]))

    def _encoder(self, model: Model) -> "Encoder":
        return self._once(model, lambda: _load_encoder(model.name, *self._files(model)))

    def _distilled(self, kind: str) -> "WordVectors":
        return self._once(kind, lambda: self._distil(kind))

    def _distil(self, kind: str) -> "WordVectors":
        from wordtide.models.embeddings.vectors import WordVectors

        cached = cache_folder() / f"{kind}-vectors-{self._digest(self._distilled_model)}.npz"
        if not cached.exists():
            encoder = self._encoder(self._distilled_model)
            WordVectors.distil(encoder.pieces.vocabulary(), encoder.embed, FRAMES[kind]).save(
                cached
            )
        return WordVectors.open(cached)

    def _once(self, key: object, load: Callable[[], Loaded]) -> Loaded:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._loaded:
                self._loaded[key] = load()
            return cast(Loaded, self._loaded[key])


def _load_encoder(name: str, model: Path, tokenizer: Path) -> "Encoder":
    from wordtide.models.embeddings.encoder import Encoder

    try:
        return Encoder(hub.runnable(model), tokenizer, built=model.name == WEIGHTS)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise SettingsError(f"cannot load the encoder {name}: {error}") from error


def _load_vectors(file: Path) -> "WordVectors":
    from wordtide.models.embeddings.vectors import WordVectors

    try:
        return WordVectors.load(file)
    except ImportError:
        raise SettingsError("--vectors needs gensim, and so Python 3.13 or earlier") from None
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot read the word vectors: {error}") from error
