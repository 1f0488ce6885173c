"""Finds a pretrained model on disk, or fetches it once from the Hugging Face hub."""

import hashlib
import os
import sys
import tempfile
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from wordtide.stream.errors import SettingsError

TOKENIZER, CONFIG, WEIGHTS = "tokenizer.json", "config.json", "model.safetensors"
EXPORTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MODEL_FILES = (*EXPORTS, WEIGHTS)


@dataclass(frozen=True, slots=True)
class Model:
    """A folder, or a name on the hub. The defaults pin their revision and their file."""

    name: str
    revision: str | None = None
    files: tuple[str, ...] = MODEL_FILES


def cache_folder() -> Path:
    return _usable(os.environ.get("WORDTIDE_CACHE"))


def find(model: Model) -> tuple[Path, Path]:
    """The model's file and its tokenizer. The hub is asked only for what is not on disk yet."""
    folder = Path(model.name)
    if not folder.is_dir():
        folder = cache_folder() / "encoders" / model.name.replace("/", "--")
        if not _complete(model, folder):
            _download(model, folder)
    if not (file := _complete(model, folder)):
        raise SettingsError(
            f"the encoder {model.name} needs {TOKENIZER} and one of {', '.join(EXPORTS)}, "
            f"or {WEIGHTS} with its {CONFIG}"
        )
    return file, folder / TOKENIZER


def runnable(file: Path) -> Path:
    """An ONNX file as it is; for weights, the graph that is built from them once."""
    if file.name != WEIGHTS:
        return file
    from wordtide.models.embeddings.checkpoint import GRAPH_VERSION, Checkpoint

    config = file.with_name(CONFIG)
    built = cache_folder() / f"graph-{GRAPH_VERSION}-{digest(file)}-{digest(config)}.onnx"
    if not built.exists():
        from wordtide.models.embeddings.graph import build_graph

        with FileLock(built.with_suffix(".lock")):
            if not built.exists():
                _announce("Preparing the encoder, once.")
                graph = build_graph(Checkpoint.load(file, config))
                built.with_suffix(".partial").write_bytes(graph.SerializeToString())
                built.with_suffix(".partial").replace(built)
    return built


def digest(file: Path) -> str:
    """Of the content. It is noted by size and time, since reading 300 MB would slow each start."""
    status = file.stat()
    key = f"{file.resolve()} {status.st_size} {status.st_mtime_ns}"
    note = cache_folder() / f"digest-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    if not (note.exists() and (found := note.read_text())):
        with file.open("rb") as content:
            found = hashlib.file_digest(content, "sha256").hexdigest()[:16]
        note.write_text(found)
    return found


@cache
def _usable(chosen: str | None) -> Path:
    """With no writable home, as in a locked-down container, the cache lasts for one process."""
    folder = Path(chosen or user_cache_path("wordtide"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if chosen:
            raise SettingsError(f"cannot write to WORDTIDE_CACHE: {error}") from None
        return Path(_scratch().name)
    return folder


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="wordtide-cache-")


def _complete(model: Model, folder: Path) -> Path | None:
    for name in model.files:
        needed = [name, TOKENIZER, *([CONFIG] if name == WEIGHTS else [])]
        if all((folder / file).is_file() for file in needed):
            return folder / name
    return None


def _download(model: Model, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    fetch = partial(hf_hub_download, model.name, revision=model.revision, local_dir=folder)

    def fetched(file: str) -> bool:
        try:
            fetch(file)
        except EntryNotFoundError:  # which a mirror may not tell from a failed request
            return False
        return True

    _announce(f"Fetching {model.name} from huggingface.co, once.")
    try:
        fetch(TOKENIZER)
        if next(filter(fetched, model.files), None) == WEIGHTS:
            fetch(CONFIG)
    except Exception as error:  # the hub's client, its HTTP library and the disk share no base
        raise SettingsError(
            f"the encoder {model.name} is not a folder and could not be fetched from "
            f"huggingface.co ({type(error).__name__}). Connect and try again, or put its "
            f"{TOKENIZER} and model in a folder and pass that as --encoder."
        ) from error


def _announce(line: str) -> None:
    if sys.stderr.isatty():
        print(line, file=sys.stderr)
