import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordtide.stream.sources.values.texts import plain_text


@pytest.mark.parametrize(
    ("saved", "written"),
    [
        (r"so\nsick\r\nnow\tthen", "so\nsick\r\nnow\tthen"),
        (r"so\\nsick \u201cyes\u201d \ud83d\ude00", "so\nsick \u201cyes\u201d 😀"),
        (r"plan B:\nsick", "plan B:\nsick"),
        (r"b'sick caf\xc3\xa9\nit\'s'", "sick café\nit's"),
        ('b"it\'s &amp; sick"', "it's & sick"),
        ("\u201csick\u201d 😀".encode().decode("latin-1"), "\u201csick\u201d 😀"),
        ("it\u2019s sick".encode().decode("cp1252"), "it\u2019s sick"),
        ("ok :thumbsup::skin-tone-2: :sick_parrot:", "ok 👍  "),
        ("ok <a:sick_parrot:123>", "ok    "),
        ("ask <@U1|sick> in <#C1|sick-leave><!subteam^S1|@sick>", "ask <@U1> in   "),
        ("<@U1> has joined the channel", ""),
        ("&gt; I was sick\n&gt;&gt;too\n\nPoor you", "Poor you"),
        ("Poor you\n\nOn Monday, Ann wrote:\n> I was sick\n>\n> Ann", "Poor you"),
        ("Poor you\n-----Original Message-----\nFrom: Ann\nI was sick", "Poor you"),
        ("<blockquote><p>I was sick</p></blockquote><p>Poor you</p>", "Poor you"),
        ("[quote=Ann]I was sick[/quote]Poor you", "Poor you"),
        ("[deleted]", ""),
        ("A title\n\n[ Removed by Reddit ]", "A title"),
    ],
)
def test_a_text_is_what_its_author_wrote(saved, written):
    assert plain_text(pl.Series(["plain", saved, None])).to_list() == ["plain", written, None]


@pytest.mark.parametrize(
    "text",
    [
        r"C:\new\table.txt or D:\notes",
        r"$a \neq b$ and \textbf{c} ¯\_(ツ)_/¯",
        "b'cause it's sick, y'all'",
        "at 10:30:45 in std::map::find, a:b:c, did:plc:x",
        ">!a spoiler!<",
        ">:( no",
        ">5 people, and a > b",
        "[Serious] it was [deleted] later",
        "« café\xa0» São Tomé",
    ],
)
def test_what_only_looks_damaged_or_quoted_is_kept(text):
    assert plain_text(pl.Series([text])).item() == text


PIECES = [
    *[r"b'", r"\x00", r"\xed", r"\u0000", r"\ud83d", r"\n", r"sick", r"&gt;"],
    *"':<>[íÃ\xa0\xbd\x80\n ",
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=4))
def test_any_text_comes_out_fit_to_store_and_the_same_in_a_large_batch(texts):
    alone = [plain_text(pl.Series([text])).item() for text in texts]
    assert plain_text(pl.Series(texts * 101, dtype=pl.String)).to_list() == alone * 101
    assert not any("\0" in text for text in alone)
