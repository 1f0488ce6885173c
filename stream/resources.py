"""The pretrained parts that all trackers share: found, fetched once and loaded when first used."""

import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from platformdirs import user_cache_path

from wordtide.stream.errors import SettingsError

if TYPE_CHECKING:
    from wordtide.models.embeddings.encoder import Encoder
    from wordtide.models.embeddings.vectors import WordVectors

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER_FILE = "tokenizer.json"
# Alone, a word is placed mostly by its topic. In a short sentence its tone counts too.
FRAMES = {"topic": "{}", "tone": "it is so {}"}

Loaded = TypeVar("Loaded")


def cache_folder() -> Path:
    folder = Path(os.environ.get("WORDTIDE_CACHE") or user_cache_path("wordtide"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class Resources:
    """`encoder` is a folder or a name on the Hugging Face hub; `vectors` is the user's file."""

    def __init__(
        self, encoder: str = DEFAULT_ENCODER, vectors: Path | None = None, language: str = "en"
    ) -> None:
        self.language = language
        self.has_own_vectors = vectors is not None
        self._encoder_name = encoder
        self._vectors_file = vectors
        self._loaded: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = {}

    @property
    def encoder(self) -> "Encoder":
        return self._once("encoder", self._load_encoder)

    @property
    def vectors(self) -> "WordVectors":
        """The user's word vectors, or else the distilled ones."""
        file = self._vectors_file
        return (
            self._once("vectors", lambda: _load_vectors(file)) if file else self._distilled("tone")
        )

    @property
    def topics(self) -> "WordVectors":
        """Word vectors in the encoder's own space, for the contexts of senses."""
        return self._distilled("topic")

    @property
    def fingerprint(self) -> dict[str, str]:
        """What stored state depends on. It follows content, so files may move."""
        digest = self._encoder_digest
        vectors = self.vectors.fingerprint if self._vectors_file else f"distilled from {digest}"
        return {"encoder": digest, "vectors": vectors}

    @property
    def _files(self) -> tuple[Path, Path]:
        return self._once("files", lambda: _encoder_files(self._encoder_name))

    @property
    def _encoder_digest(self) -> str:
        return self._once("digest", lambda: _digest(self._files[0]))

    def _once(self, name: str, load: Callable[[], Loaded]) -> Loaded:
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._loaded:
                self._loaded[name] = load()
            return cast(Loaded, self._loaded[name])

    def _load_encoder(self) -> "Encoder":
        from wordtide.models.embeddings.encoder import Encoder

        files = self._files
        try:
            return Encoder(*files)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise SettingsError(f"cannot load the encoder {self._encoder_name}: {error}") from error

    def _distilled(self, kind: str) -> "WordVectors":
        return self._once(kind, lambda: self._distil(kind))

    def _distil(self, kind: str) -> "WordVectors":
        from wordtide.models.embeddings.vectors import WordVectors

        cached = cache_folder() / f"{kind}-vectors-{self._encoder_digest}.npz"
        if not cached.exists():
            WordVectors.distil(self.encoder.vocabulary(), self.encoder.embed, FRAMES[kind]).save(
                cached
            )
        return WordVectors.open(cached)


def _load_vectors(file: Path) -> "WordVectors":
    from wordtide.models.embeddings.vectors import WordVectors

    try:
        return WordVectors.load(file)
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot read the word vectors: {error}") from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _encoder_files(name: str) -> tuple[Path, Path]:
    """The ONNX file and the tokenizer. The hub is asked only for what is not on disk yet."""
    folder = Path(name)
    if not folder.is_dir():
        folder = cache_folder() / "encoders" / name.replace("/", "--")
        if not _complete(folder):
            _download(name, folder)
    files = _complete(folder)
    if not files:
        raise SettingsError(
            f"the encoder {name} needs {TOKENIZER_FILE} and one of {', '.join(MODEL_FILES)}"
        )
    return files


def _complete(folder: Path) -> tuple[Path, Path] | None:
    model = next((folder / file for file in MODEL_FILES if (folder / file).is_file()), None)
    tokenizer = folder / TOKENIZER_FILE
    return (model, tokenizer) if model and tokenizer.is_file() else None


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        hf_hub_download(name, TOKENIZER_FILE, local_dir=folder)
        for file in MODEL_FILES:
            try:
                hf_hub_download(name, file, local_dir=folder)
                return
            except RemoteEntryNotFoundError:
                continue
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"the encoder {name} is not a folder and could not be fetched from huggingface.co. "
            f"Connect once, or put its {TOKENIZER_FILE} and {MODEL_FILES[0]} in a folder and "
            "pass that as --encoder."
        ) from error
