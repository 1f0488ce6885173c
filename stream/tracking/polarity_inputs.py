"""What the user gives the polarity model: probes, a lexicon, and each word's spellings."""

import re
from functools import cached_property
from pathlib import Path

import msgspec

from wordtide.stream.errors import SettingsError
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.matching.spellings import spellings
from wordtide.stream.settings import Settings

Span = tuple[str, int, int]  # a text, and where the watched word starts and ends in it

STRONGEST = 4  # the end of VADER's scale
# A word or phrase, then its score. VADER's own file has more columns, which are ignored.
LEXICON_LINE = re.compile(r'"?(.[^\t,;]*?)"?\s*[\s,;=]\s*"?([-+]?\d*[.,]?\d+)"?[\s,;]*(?:\t.*)?')


class PolarityInputs:
    """Reads both files at once, so that a mistake in either stops the run before it starts."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.lexicon = read_lexicon(Path(settings.lexicon)) if settings.lexicon else {}
        self.probes = _read_probes(settings) if settings.probes else {}

    def spellings(self, word: str) -> list[str]:
        return self._spellings.get(word) or spellings([word], self._settings.language)[0]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """Looking up a thousand words costs little more than one."""
        watch = self._settings.watch
        return dict(zip(watch, spellings(watch, self._settings.language), strict=True))


def read_lexicon(path: Path) -> dict[str, float]:
    lexicon = {}
    lines = [(n, line.strip()) for n, line in enumerate(_read(path).splitlines(), 1)]
    entries = [(n, line) for n, line in lines if line.strip(",;") and not line.startswith("# ")]
    for number, line in entries:
        found = LEXICON_LINE.fullmatch(line[:200].replace("\N{MINUS SIGN}", "-"))
        score = float(found[2].replace(",", ".")) if found else None
        if found and score is not None and abs(score) <= STRONGEST:
            lexicon[found[1].lower()] = score
        elif found or number != entries[0][0] or len(entries) == 1:  # else it is a header
            raise SettingsError(
                f"{path}, line {number}: expected a word and a score from -4 to 4, "
                f"not {line[:60]!r}"
            )
    return lexicon


def _read_probes(settings: Settings) -> dict[str, dict[str, list[Span]]]:
    path = Path(str(settings.probes))
    try:
        listed = msgspec.json.decode(_read(path), type=dict[str, dict[str, list[str]]])
    except msgspec.DecodeError as error:
        shape = '{"word": {"group": ["sentence", ...]}}'
        raise SettingsError(f"{path} must be JSON like {shape}: {error}") from None
    watched = {word.casefold(): word for word in settings.watch}
    named = {watched.get(word.strip().casefold(), word): groups for word, groups in listed.items()}
    matcher = Matcher(list(named), settings.language)

    def locate(word: str, sentence: str) -> Span:
        if not (found := matcher.locate(word, sentence)):
            raise SettingsError(f"{path}: the probe {sentence!r} does not use {word!r}")
        return sentence, *found

    return {
        word: {group: [locate(word, s) for s in some] for group, some in groups.items() if some}
        for word, groups in named.items()
    }


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8; save it again in that encoding") from None
