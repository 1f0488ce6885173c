"""Bytes to text, where a file does not say what its encoding is."""

import re
from collections.abc import Iterator
from itertools import chain

from wordtide.stream.sources.decoder import LARGEST_RECORD
from wordtide.stream.sources.faults import FormatError
from wordtide.stream.sources.formats.chunks import line_blocks

STRAY_BYTES = "a few bytes are not UTF-8, and are read as \ufffd"

_FEW = 3
# A few accented letters cannot tell Latin code pages apart, but whole words can tell scripts.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")


def despite_strays(block: bytes) -> str | None:
    """UTF-8 in which a byte here and there is wrong; None if it is some other encoding."""
    text = block.decode(errors="replace")
    wrong = text.count("\ufffd") - block.count("\ufffd".encode())
    right = len(text) - len(text.encode("ascii", "ignore")) - wrong
    return text if wrong <= max(_FEW, right // 2) else None


def decoded(chunks: Iterator[bytes], notes: list[str]) -> Iterator[str]:
    """Text in whole lines. The first lines that are not ASCII settle the encoding."""
    head = next(chunks, b"")
    encoding = None
    end = b"\r" if b"\r" in head and b"\n" not in head else b"\n"
    for line, _, block in line_blocks(chain([head], chunks), end):
        if len(block) > LARGEST_RECORD and end not in block[:LARGEST_RECORD]:
            raise FormatError(f"this row is over {LARGEST_RECORD >> 20} MiB", line)
        if not encoding and not block.isascii():
            encoding = _encoding([text for text in block.splitlines() if not text.isascii()])
            if encoding != "utf-8":
                notes.append(f"read as {encoding}; if that is wrong, name the --encoding")
        try:
            text: str | None = block.decode(encoding or "ascii")
        except UnicodeDecodeError as error:
            if not (text := despite_strays(block)):
                problem = f"this is not {encoding}, as other lines are; name the --encoding"
                raise FormatError(problem, line + block.count(end, 0, error.start)) from None
            notes += [STRAY_BYTES] * (STRAY_BYTES not in notes)
        yield text or ""


def _encoding(lines: list[bytes]) -> str:
    if 2 * sum(line.decode(errors="ignore").encode() == line for line in lines) >= len(lines):
        return "utf-8"
    if 2 * sum(bool(_OTHER_SCRIPT.search(line)) for line in lines) < len(lines):
        # Valid sequences hardly ever arise by chance among Latin letters.
        is_utf8 = sum(not line.decode(errors="ignore").isascii() for line in lines)
        return "utf-8" if 2 * is_utf8 >= len(lines) or not _is_cp1252(lines) else "cp1252"
    import chardet

    found = chardet.detect(
        b"\n".join(lines), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    return found["encoding"] or "cp1252"


def _is_cp1252(lines: list[bytes]) -> bool:
    return all("\ufffd" not in line.decode("cp1252", "replace") for line in lines)
