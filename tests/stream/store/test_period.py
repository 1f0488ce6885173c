import pytest

from tests.states import FIRST, WIDTH, new_store, write_words
from wordtide.stream.errors import SettingsError
from wordtide.stream.slices import iso
from wordtide.stream.store import schema
from wordtide.stream.store.views import Period, Views


@pytest.fixture
def views(location):
    with new_store(location) as store:
        write_words(store, ["crane"], unused=["rare"])
        yield Views(store)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("1863", "1863-01-01T00:00", "1864-01-01T00:00"),
        ("2024-02", "2024-02-01T00:00", "2024-03-01T00:00"),
        ("2024-02-29", "2024-02-29T00:00", "2024-03-01T00:00"),
        ("2024-02-29T14:00+02:00", "2024-02-29T12:00", "2024-02-29T12:01"),
    ],
)
def test_an_end_includes_all_that_it_names(text, start, end):
    period = Period.parse(text, text)
    assert (iso(period.since)[:16], iso(period.until)[:16]) == (start, end)


@pytest.mark.parametrize("ends", [("2024-13", None), (None, "today"), ("2024-02", "2024-01-31")])
def test_a_bad_period_is_refused(ends):
    with pytest.raises(SettingsError):
        Period.parse(*ends)


def test_a_period_narrows_figures_events_and_uses(views):
    with views.store.database.writing() as connection:
        for day, change in ((1, 0.2), (2, 0.1), (5, 0.6)):
            row = schema.slices.update().filter_by(slice=FIRST + day)
            connection.execute(row.values(change=change))
    early = views.during(Period.parse("2024-01-02", "2024-01-04"))
    figures = [(word.uses, word.change, bool(word.polarity)) for word in early.overview()]
    assert figures == [(300, 0.2, True), (0, None, False)]
    assert [one.number - FIRST for one in early.history("crane").slices] == [1, 2, 3]
    assert list(early.shares(most=2)["crane"]) == [FIRST + 1, FIRST + 3]
    assert (len(early.events()), len(views.events())) == (0, 1)
    assert early.concordance("crane")[1] == 24


def test_citations_have_the_text_and_the_kept_columns(views):
    fields = {"url": "https://example.org/1", "time": "noon"}
    with views.store.database.writing() as connection:
        connection.execute(schema.samples.update().filter_by(rank=0).values(fields=fields))
        connection.execute(schema.senses.update().filter_by(sense=2).values(name="machine"))
    last_day = views.during(Period(WIDTH.start(FIRST + 7)))
    cited = last_day.citations("crane", 2)
    assert cited["sense_name", "url", "source_time"].rows() == [
        ("machine", *fields.values()),
        ("machine", None, None),
    ]
    assert cited["text"].str.contains("crane").all()
    assert [use.link for use in last_day.concordance("crane", 2)[0]] == [None, fields["url"]]
    assert views.citations("rare").columns == cited.columns[:-2]
