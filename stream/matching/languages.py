"""What is known of each language: its dictionary of lemmas and its function words."""

from functools import cache
from importlib.resources import files

from wordtide.stream.errors import SettingsError

ENGLISH, NO_LANGUAGE = "en", "none"
# Common words that simplemma files under a lemma they seldom belong to, as "bare" under "bear".
_OWN_LEMMAS = "ai bare ca cola graffiti laden maria media na opera seventh stranger"
ENGLISH_CORRECTIONS = {word: word for word in _OWN_LEMMAS.split()} | {"gone": "go", "worse": "bad"}

_DICTIONARY_CODES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
_LIST_CODES = {"nb": "no", "nn": "no", "bs": "hr", "sr": "hr", "hbs": "hr"}
_WITHOUT_LISTS = ("km", "lo", "my", NO_LANGUAGE)


@cache
def dictionary_code(language: str) -> str | None:
    """simplemma's code for the language, if it has its lemmas."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code = _DICTIONARY_CODES.get(language, language)
    return code if code in SUPPORTED_LANGUAGES else None


@cache
def function_words(language: str) -> frozenset[str]:
    # The published English list holds content words, such as "fire" and "web", that tell senses.
    if language == ENGLISH:
        return frozenset(files(__package__).joinpath("function_words.txt").read_text().split())
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(_LIST_CODES.get(language, language)))


def is_known(language: str) -> bool:
    return language in _WITHOUT_LISTS or bool(function_words(language) or dictionary_code(language))


def check_language(language: str) -> None:
    if not is_known(language):
        raise SettingsError(
            f"there is no lemmatiser for the language {language!r}: give --language a code such "
            "as en, de or ja, or none to match words only as they are written"
        )
