import polars as pl
import pytest

from wordtide.stream.errors import InputError
from wordtide.stream.slices import iso
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.files import read_files
from wordtide.stream.sources.formats import chunks, rows

CLEAN = 'date,text\n2024-01-02,"it\u2019s ""café"", yes"\n2024-01-31,"two\nlines"\n'
ROWS = [("2024-01-02T00:00:00Z", 'it\u2019s "café", yes'), ("2024-01-31T00:00:00Z", "two\nlines")]


def separated(separator):
    return (
        CLEAN.replace("date,", f"date{separator}")
        .replace('2,"', f'2{separator}"')
        .replace('1,"', f'1{separator}"')
    )


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "FIRST_CHUNK_BYTES", 61)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 33)
    monkeypatch.setattr(rows, "BATCH_ROWS", 2)

    def read(data, **choice):
        path = tmp_path / "in.csv"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        messages = pl.concat(read_files([path], FieldChoice(**choice)))
        return [(iso(time), text) for time, text in messages.select("time", "text").rows()]

    return read


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        separated("\t").encode("utf-16"),
        separated(";"),
        "sep=;\n" + separated(";"),
        "Export of text, by date\n,\n" + CLEAN + ",\n\n",
        CLEAN + "Total,2\n",
        CLEAN + ",Grand total\n",
        CLEAN.replace("text\n", "text\n(yyyy-mm-dd),(free text)\n"),
        CLEAN.replace("date,text", " Date , TEXT ,,"),
        CLEAN.replace("2024-01-02", "02/01/2024").replace("2024-01-31", "31/01/2024"),
        CLEAN.replace("2024-01-02", "1/2/24").replace("2024-01-31", "1/31/24"),
    ],
    ids=range(13),
)
def test_a_spreadsheets_ways_of_saving_give_the_same_messages(read, data):
    assert read(data) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ["£5", "naïve", "café", "Größe", "a\xa0b", "\u2026"]),
        ("это очень хорошая погода", "cp1251"),
        ("今日はいい天気です", "cp932"),
    ],
)
def test_a_code_page_is_recognised_even_after_many_ascii_rows(read, text, encoding):
    data = "year,text\n" + "1990,plain\n" * 20 + f"1990,{text}\n"
    assert read(data.encode(encoding))[-1][1] == text


def test_a_stray_byte_in_utf8_costs_one_character(read):
    assert read(CLEAN.encode() + b"1990,so sick\xff")[::2] == [
        ROWS[0],
        ("1990-01-01T00:00:00Z", "so sick\ufffd"),
    ]


def test_a_named_encoding_is_obeyed(read):
    assert read("year,text\n1990,żółć".encode("cp1250"), encoding="cp1250")[0][1] == "żółć"


def test_quotes_in_an_unquoted_tsv_stay_text(read):
    texts = ['"Well," he said', '"Never closed', "plain", 'closed"', '"Again']
    rows = read("year\ttext\n" + "".join(f"1850\t{text}\n" for text in texts))
    assert rows == [("1850-01-01T00:00:00Z", text) for text in texts]


def test_discords_columns_and_separate_dates_and_times_are_understood(read):
    expected = [("2024-01-31T21:30:00Z", "hi")]
    assert read("AuthorID,Author,Date,Content\n1,ann,31-Jan-24 09:30 PM,hi") == expected
    assert read("Date,Time,Message\n2024-01-31,21:30,hi") == expected


def test_one_late_date_settles_the_order_for_the_whole_file(read):
    rows = read("date,text\n" + "01/02/2024,a\n" * 9 + "13/02/2024,a\n" + "03/04/2024,a\n" * 3)
    assert [time[:10] for time, _ in rows] == ["2024-02-01"] * 9 + ["2024-02-13"] + [
        "2024-04-03"
    ] * 3


def test_an_option_settles_what_the_file_cannot(read):
    assert read("date,text\n01/02/2024,a", day_first=False)[0][0] == "2024-01-02T00:00:00Z"


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ("date,text\n01/01/2024,a\n01/02/2024,a", "line 3: .*--day-first or --month-first"),
        ('date,text\n13/01/2024,"a\nb"\n01/13/2024,a', "line 4: .*has the month first"),
        ("date,text\n45293,a", "line 2: .*--time-unit excel"),
        ("date,text\n31012024,a", "line 2: .*year last"),
        (bytes(range(8)) + bytes(99), "not JSON, CSV"),
        ("time,text\n1000,a\n3000,a", "line 3: .*--time-unit year or s"),
        ("date,text\n2024-01-02,a, b", "line 2: .*3 cells"),
        ('date,text\n2024-01-02,"a\n2024-01-03,b', "line 2: the quotes"),
        ("date,text\n,a", "line 2: cannot read the time"),
        ("date,text,text\n1990,a,b", "two columns"),
        ("when;words\n1990;a", "no text field.*'when', 'words'"),
        ("n,text\n1990,a", "--time-field"),
        (CLEAN.encode() + b"1990," + b"\xff" * 9, "line 5: .*--encoding"),
        ("date,text\n2024-01-02,\n2024-01-03, ", "text is empty in every record"),
        ("date,text\n2 years ago,a", "line 2: .*relative time"),
        ("seen,text\n3 weeks ago,a", "line 2: .*relative time"),
        ("id,date,text\n1.23457E+17,2024-01-02,a", "line 2: .*rounded the id"),
        ("date,text\nsoon,a real message\n2024-01-02,a", "line 2: cannot read the time"),
        ("date,text\n2024-01-02,a\n,total nonsense from start to end", "line 3: cannot read"),
    ],
)
def test_what_would_be_misread_is_refused_by_line(read, data, problem):
    with pytest.raises(InputError, match=rf"in\.csv.*{problem}"):
        read(data)
