import bz2
import gzip
import io
import json
import lzma
from collections import Counter
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from xopen import zstd

from tests.stream.sources.shapes import LIKE, SECONDS, SHAPES, TIME
from wordtide.stream.errors import InputError
from wordtide.stream.records import MESSAGES
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.files import read_files, read_table
from wordtide.stream.sources.formats import chunks

RECORDS = [{"time": SECONDS + n, "text": f"café {n}"} for n in range(40)]
ROWS = [(str(n), (SECONDS + n) * 10**6, f"café {n}", None) for n in range(40)]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def parquet(records):
    pl.DataFrame(records).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def long_window_zstd(data):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(data) + compressor.flush()


FORMATS = {
    "a.jsonl": lines,
    "crlf.jsonl": lambda records: b"\xef\xbb\xbf" + lines(records).replace(b"\n", b"\r\n\r\n"),
    "utf16.jsonl": lambda records: lines(records).decode().encode("utf-16"),
    "array.json": lambda records: json.dumps(records, ensure_ascii=False).encode(),
    "jq.json": lambda records: "\n".join(json.dumps(r, indent=2) for r in records).encode(),
    "discord.json": lambda records: json.dumps({"guild": {}, "messages": records, "n": 1}).encode(),
    "a.parquet": parquet,
    "a.parquet.gz": lambda records: gzip.compress(parquet(records)),
    "a.jsonl.gz": lambda records: gzip.compress(lines(records)),
    "a.bz2": lambda records: bz2.compress(lines(records)),
    "xz": lambda records: lzma.compress(lines(records)),
    "RC.zst": lambda records: long_window_zstd(lines(records)),
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "FIRST_CHUNK_BYTES", 401)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 333)


@pytest.fixture
def read(tmp_path):
    def read(data, name="in.jsonl", **choice):
        (tmp_path / name).write_bytes(data)
        frames = read_files(
            [tmp_path / name],
            FieldChoice(**choice),
            on_skip=lambda reason, count: read.skipped.update({reason: count}),
        )
        return pl.concat([MESSAGES.to_frame(), *frames]).rows()

    read.skipped = Counter()
    return read


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_messages(read, name):
    assert read(FORMATS[name](RECORDS), name) == ROWS


@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "a.parquet"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_read_with_no_options(read, shape, name):
    record, (id_, text, author) = SHAPES[shape]
    assert read(FORMATS[name]([record] * 12), name) == [(id_, SECONDS * 10**6, text, author)] * 12


def test_standard_input_is_read_and_may_be_compressed(monkeypatch):
    pipe = io.BufferedReader(io.BytesIO(gzip.compress(lines(RECORDS))))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe))
    assert pl.concat(read_files(["-"], FieldChoice())).rows() == ROWS


def test_a_folder_is_read_in_order_and_says_what_it_left_out(tmp_path):
    (tmp_path / "general").mkdir()
    (tmp_path / "channels.json").write_text('[{"id": "C1", "created": 1}]')
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    (tmp_path / "general/2.json").write_text(json.dumps(RECORDS[20:]))
    (tmp_path / "general/1.json").write_text(json.dumps(RECORDS[:20]))
    said, progress = [], []
    frames = read_files([tmp_path], FieldChoice(), lambda *p: progress.append(p), said.append)
    assert pl.concat(frames).rows() == ROWS
    assert ["photo.png" in said[0], "channels.json" in said[2], len(said)] == [True, True, 3]
    assert said[1].endswith("text from 'text', time from 'time', id from position")
    assert progress == sorted(progress)
    assert progress[-1][0] == progress[-1][1]


def test_a_firehoses_records_without_text_are_counted_and_keep_their_positions(read):
    rows = read(lines([*[LIKE] * 20, RECORDS[0], LIKE, {"text": None, "time": 0}, RECORDS[1]]))
    assert [row[0] for row in rows] == ["20", "23"]
    assert read.skipped == {"no_text": 22}


def test_a_shape_that_first_comes_late_in_a_file_is_read(read):
    rows = read(lines([SHAPES["reddit comment"][0]] * 30 + [SHAPES["reddit post"][0]] * 30))
    assert Counter(row[2] for row in rows) == {"a & b": 30, "Head\n\nBody": 30}


def test_a_field_that_first_comes_late_in_a_file_is_read(read):
    rows = read(lines(RECORDS + [record | {"author": "ann"} for record in RECORDS]))
    assert [row[3] for row in rows] == [None] * 40 + ["ann"] * 40


@pytest.mark.parametrize("usual", [{}, {"author": None}, {"user": {"name": "x"}}, {"user": None}])
@pytest.mark.parametrize("rare", [{"author": "ann"}, {"User Name": "ann"}, {"user": {"id": "ann"}}])
def test_a_field_that_one_late_record_fills_is_read(read, usual, rare):
    for row in range(28, 34):
        records = [record | (rare if n == row else usual) for n, record in enumerate(RECORDS)]
        assert [found[3] for found in read(lines(records))] == [
            "ann" if n == row else None for n in range(40)
        ]


@pytest.mark.parametrize(
    ("parts", "time"),
    [
        ({"year": 1850, "month": 3, "day": 4}, "1850-03-04"),
        ({"Year": "1850.0", "Month": "3.0", "Day": "04"}, "1850-03-04"),
        ({"year": 1850, "month": "March", "day": 4}, "1850-03-04"),
        ({"year": 1850, "month": "3.00E+00", "day": "\uff14"}, "1850-03-04"),
        ({"year": 1850, "month": 3, "date": 4}, "1850-03-04"),
        ({"year": 1850, "month": 3, "day": "Monday"}, "1850-03-01"),
        ({"year": 1850, "quarter": "Q3"}, "1850-07-01"),
        ({"year": 1850, "month": "1850-03"}, "1850-03-01"),
        ({"year": 850, "month": 3, "day": 0}, "0850-03-01"),
        ({"year": 850, "month": "NA", "day": "NA", "hour": 9}, "0850-01-01"),
        ({"year": 2024, "month": 3, "day": 4, "hour": 9, "minute": 5}, "2024-03-04T09:05"),
        ({"year": 2024, "month": 3, "day": 4, "time": "9:05 pm"}, "2024-03-04T21:05"),
        ({"year": 1999, "month": 1, "date": "2024-03-04"}, "2024-03-04"),
        ({"year": 1999, "month": 1, "time": "2024-03-04T09:05Z"}, "2024-03-04T09:05"),
        ({"year": 2024, "month": 3, "day": 4, "time": 905}, "2024-03-04T09:05"),
        ({"date": "2024-03-04", "time": "1430"}, "2024-03-04T14:30"),
        ({"date": "2024-03-04", "time": "090507"}, "2024-03-04T09:05:07"),
        ({"date": "2024-03-04T08:00", "time": 120}, "2024-03-04T08:00"),
        ({"date": "2024-03-04", "time": 3.5}, "2024-03-04"),
        ({"date": "2024-03-04", "time": 1709543100}, "2024-03-04T09:05"),
        ({"year": 1850, "time": 3}, "1850-01-01"),
        ({"year": 1850, "time": 185003}, "1850-03-01"),
    ],
)
def test_a_time_spread_over_several_fields_is_put_together(read, parts, time):
    expected = datetime.fromisoformat(time).replace(tzinfo=UTC).timestamp() * 10**6
    assert {row[1] for row in read(lines([{"text": "a", **parts}] * 20))} == {expected}


@pytest.mark.parametrize(("month", "day"), [(13, 2), (2, 30), ("#REF!", 2), ("Q3", 2), (2, "x1")])
def test_parts_that_make_no_date_are_refused_unless_the_year_alone_is_asked_for(read, month, day):
    data = lines([{"text": "a", "year": 1970, "month": month, "day": day}])
    with pytest.raises(InputError, match="line 1: cannot read the time '1970-"):
        read(data)
    assert read(data, time="year")[0][1] == 0


def test_styled_text_in_runs_and_a_twitter_archives_tweets_are_read(read):
    styled = {"type": "message", "time": 0, "text": ["so ", {"type": "bold", "text": "sick"}]}
    tweet = {"tweet": {"id_str": "7", "full_text": "hi", "created_at": "1970-01-01"}}
    rows = read(lines([*RECORDS, styled, tweet]))
    assert rows[-2:] == [("40", 0, "so sick", None), ("7", 0, "hi", None)]


def test_the_canvases_of_a_slack_export_are_not_messages(tmp_path):
    (tmp_path / "general").mkdir()
    (tmp_path / "general/2024-01-31.json").write_text('[{"text": "hi", "ts": "1706693400.1"}]')
    (tmp_path / "channels.json").write_text('[{"name": "general", "created": 1706693400}]')
    (tmp_path / "canvases.json").write_text('[{"title": "Untitled", "created": 1706693400}]')
    assert pl.concat(read_files([tmp_path], FieldChoice()))["text"].to_list() == ["hi"]


def test_a_broken_surrogate_reads_alike_early_and_late(read):
    rows = read(lines([{"text": "a\ud83d b\0", "time": 0}] * 40))
    assert {row[2] for row in rows} == {"a\ufffd b\ufffd"}


@pytest.mark.parametrize(
    ("line", "problem", "reason"),
    [
        (b'{"text": "a", "time": ', "not one valid JSON object", "not_json"),
        (b'{"text": "' + b"\xff" * 9 + b'", "time": 0}', "not UTF-8", "not_utf8"),
        (b"null", "null", "null"),
        (b'{"a":' + b"[" * 5000, "too deeply", "too_deep"),
        (b'{"txt": "a", "time": 0}', "no text field.*'txt', 'time'", "no_text"),
        (b'{"text": {"a": 1}, "time": 0}', "no text field.*'text.a'", "no_text"),
        (b'{"text": "a"}', "no time field", "bad_time"),
        (b'{"text": "a", "time": "soon"}', "cannot read the time 'soon'", "bad_time"),
    ],
    ids=range(8),
)
def test_a_bad_line_stops_the_file_unless_skipping_is_asked_for(read, line, problem, reason):
    data = b"\n" + lines(RECORDS) + line + b"\n" + lines(RECORDS)
    with pytest.raises(InputError, match=rf"in\.jsonl, line 42: .*{problem}"):
        read(data)
    assert len(read(data, skip_bad=True)) == 80
    assert read.skipped == {reason: 1}


@pytest.mark.parametrize(
    ("name", "data", "choice", "problem"),
    [
        ("a.jsonl", lines([{"say": {"it": "a"}, "at": 0}]), {}, "--text-field.*'say.it', 'at'"),
        ("a.jsonl", lines([LIKE]), {}, "no text field.*'commit.record.a'"),
        ("a.jsonl", lines(RECORDS), {"author": "who"}, "no field 'who'"),
        ("a.jsonl", lines([{"text": "a", "time": 0, "r": 4}]), {"rating": "r"}, "--rating-scale"),
        ("a.json", b'[\n{"text": "a", "time": 0},\n{"text": ', {}, "record 2: this is not JSON"),
        ("a.json", b'[\n{"text": "a", "time": 0},\n5]', {}, "record 2: .*JSON object"),
        ("a.json", b"[" * 100_000, {}, "too deeply"),
        ("a.gz", gzip.compress(lines(RECORDS))[:-30], {}, "cut short"),
        ("a.zst", b"not compressed", {}, "damaged"),
        ("a.parquet", parquet(RECORDS)[:-30], {}, "cannot be read"),
        ("a.parquet", parquet([{"say": "a", "time": 0}]), {}, "no text field.*'say'"),
        ("a.parquet", parquet([{"a": 1}]), {}, "no text field.*'a'"),
        ("a.parquet", parquet([{"text": "a", "time": "x"}]), {}, "row 1: cannot read the time"),
        ("a.xlsx", b"PK\x03\x04", {}, "no workbook.*unpack it"),
    ],
    ids=range(14),
)
def test_an_unusable_file_gets_a_message_with_the_cause(read, name, data, choice, problem):
    with pytest.raises(InputError, match=f"{name}.*{problem}"):
        read(data, name, **choice)


def test_a_missing_file_is_named_before_anything_is_read(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(lines(RECORDS))
    with pytest.raises(InputError, match=r"b\.jsonl: there is no such file"):
        next(read_files([tmp_path / "a.jsonl", tmp_path / "b.jsonl"], FieldChoice()))


def test_tables_of_every_kind_give_the_same_messages():
    records = [{"text": "a", "time": datetime.fromisoformat(TIME).astimezone(UTC), "id": 1}]
    frame = pl.DataFrame(records)
    zoned = frame.with_columns(pl.col("time").dt.convert_time_zone("Asia/Tokyo"))
    pandas = pd.DataFrame(records).set_index("time")
    for table in (records, iter(records), frame, frame.lazy(), zoned, pandas):
        assert pl.concat(read_table(table, FieldChoice())).rows() == [
            ("1", SECONDS * 10**6, "a", None)
        ]


def test_a_table_of_bare_strings_is_refused():
    with pytest.raises(InputError, match="row 1: expected a dict"):
        list(read_table(["text"], FieldChoice()))


@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "a.parquet"])
def test_a_group_kept_fields_and_positions_are_carried_even_with_no_time(tmp_path, name):
    records = [
        {"text": "a" if n else None, "brand": "xy"[n % 2], "to": {"url": n}} for n in range(40)
    ]
    (tmp_path / name).write_bytes(FORMATS[name](records))
    choice = FieldChoice(group="Brand", keep=("to.url",), position=True, timeless=True)
    messages = pl.concat(read_files([tmp_path / name], choice))
    assert messages["time", "group", "kept.to.url", "position"].rows() == [
        (0, "xy"[n % 2], str(n), n) for n in range(1, 40)
    ]
    with pytest.raises(InputError, match="no field 'link'; choose one with --keep-field"):
        list(read_files([tmp_path / name], FieldChoice(keep=("link",), timeless=True)))


def test_a_group_that_is_there_but_empty_gives_nulls():
    frames = read_table([{"text": "a", "time": 0, "forum": None}], FieldChoice(group="forum"))
    assert pl.concat(frames)["group"].to_list() == [None]


def test_what_is_no_table_is_refused():
    with pytest.raises(InputError, match="give a DataFrame"):
        list(read_table(None, FieldChoice()))
