"""Files in the shapes in which services, scrapers and offices hand them out."""

import json
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter

from wordtide.stream.errors import InputError
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.slices import iso
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.files import read_files, read_table
from wordtide.stream.sources.formats import json_documents

TEXT, CUT = "The whole of that last set was sick", "The whole of\u2026"
OTHER = "We are sorry to hear that and will look into it for you very soon"
TIME, SECONDS = "2024-03-13T09:00:00Z", 1_710_320_400
TWEET = {"created_at": TIME, "text": TEXT}
RETWEET = TWEET | {"text": CUT, "referenced_tweets": [{"type": "retweeted", "id": "1"}]}
INCLUDES = {"includes": {"tweets": [{"id": "1", "text": CUT, "note_tweet": {"text": TEXT}}]}}
ERROR = {"title": "Too Many Requests", "detail": "Too Many Requests", "status": 429}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(**columns):
    return pl.DataFrame(columns).write_csv()


@pytest.fixture
def read(tmp_path):
    """Writes files by name and reads the only one, or else their folder."""

    def read(files, **choice):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        path = tmp_path / next(iter(files)) if len(files) == 1 else tmp_path
        frames = read_files([path], FieldChoice(**choice), on_choice=read.said.append)
        read.messages = pl.concat(frames)
        return [(iso(time), text) for time, text in read.messages["time", "text"].rows()]

    read.said = []
    return read


ONE_MESSAGE = {
    "retweet.jsonl": lines(TWEET | {"text": CUT, "retweeted_status": {"full_text": TEXT}}),
    "teaser.jsonl": lines(TWEET | {"text": f"{CUT} https://a.example", "more": {"all": TEXT}}),
    "slug.csv": table(date=[TIME], article=["gig-review-7"], words=[TEXT]),
    "footer.csv": table(date=[TIME, "Exported 1 of 1 rows"], text=[TEXT, None]),
    "long-post.jsonl": lines({"data": TWEET | {"text": CUT, "note_tweet": {"text": TEXT}}}),
    "streamed-retweet.jsonl": lines({"data": RETWEET} | INCLUDES),
    "paged-retweet.json": json.dumps({"data": [RETWEET]} | INCLUDES, indent=2),
    "quote.jsonl": lines(TWEET | {"referenced_tweets": [{"type": "quoted", "text": OTHER}]}),
    "flat.csv": table(created_at=[TIME], text=[TEXT], referenced_tweets=["[{'id': 1}]"]),
    "boost.jsonl": lines({"created_at": TIME, "content": "", "reblog": {"content": TEXT}}),
    "empty-page-first.jsonl": lines({"meta": {"result_count": 0}}, {"data": [TWEET]}, ERROR),
    "error-page.jsonl": lines({"data": [TWEET]}, {"errors": [{}], "title": "Invalid"}, ERROR),
    "pages.json": json.dumps([{"data": [TWEET], "meta": {}}, {"meta": {}}]),
    "notices.jsonl": lines({"scrub_geo": {"user_id": 1}}, TWEET),
    "tweets.js": "window.YTD.tweets.part0 = "
    + json.dumps([{"tweet": {"created_at": TIME, "full_text": TEXT}}], indent=2),
    "telegram.json": json.dumps(
        {
            "chats": {
                "list": [{"messages": [{"date": "2024", "date_unixtime": SECONDS, "text": TEXT}]}]
            }
        }
    ),
    "messenger.json": json.dumps(
        {
            "messages": [
                {"sender_name": "a", "timestamp_ms": 0, "photos": []},
                {"sender_name": "a", "timestamp_ms": SECONDS * 1000, "content": TEXT},
            ],
            "title": "Ann",
        }
    ),
    "instagram.json": json.dumps(
        [{"string_map_data": {"Comment": {"value": TEXT}, "Time": {"timestamp": SECONDS}}}]
    ),
    "posts_1.json": json.dumps([{"media": [{"creation_timestamp": SECONDS, "title": TEXT}]}]),
    "total.csv": table(source=["web", "Total"], date=[TIME, None], text=[TEXT, "1 review"]),
    "nan.json": f'[{{"a": NaN, "b": "\\udc00", "time": {SECONDS}.0, "text": "{TEXT}"}}]',
    "local.csv": table(date=["2024-03-13 14:30"], epoch=[SECONDS], text=[TEXT]),
    "store.csv": table(
        reviewId=[SECONDS + 1], review_description=[TEXT], developer_response=[OTHER], at=[TIME]
    ),
    "replied.csv": table(repliedAt=["2024-04-01"], content=[TEXT], at=[TIME]),
    "scraper.jsonl": lines({"who": {"bio": OTHER}, "said": {"it": TEXT}, "tweet_created": TIME}),
    "count.csv": table(comment=[12], words=[TEXT], year=[2024], seen=[TIME]),
    "apart.csv": table(posted_on=["13 March 2024"], time=["09:00"], text=[TEXT]),
    "relative.csv": table(date=["2 years ago"], saved=[TIME], text=[TEXT]),
    "survey.csv": f"Results\nName;Sent;What did you think, honestly?\nAnn Lee;{TIME};{TEXT}",
    "two-headers.csv": table(
        StartDate=["Start Date", '{"ImportId":"startDate"}', *[TIME] * 8],
        EndDate=["End Date", '{"ImportId":"endDate"}', *["2024-03-14"] * 8],
        Q1=["How was it?", '{"ImportId":"QID1"}', *[TEXT] * 8],
    ).replace('{""ImportId"":""QID1""}', "{ id of the question }"),
    "no-header.csv": f"7,{TIME},{TEXT}",
    "2024-03-13.txt": f"date\ttext\n{TIME}\t{TEXT}\n",
}


@pytest.mark.parametrize("name", ONE_MESSAGE)
def test_the_whole_text_and_the_true_time_are_found_with_no_options(read, name):
    assert set(read({name: ONE_MESSAGE[name]})) == {(TIME, TEXT)}


def test_a_retweet_that_comes_late_in_a_long_file_is_read_whole(read):
    plain = {"data": TWEET, "includes": {}}
    rows = read({"a.jsonl": lines(*[plain] * 12_000, {"data": RETWEET} | INCLUDES)})
    assert set(rows) == {(TIME, TEXT)}


def test_a_title_is_joined_with_a_body_under_any_name_and_the_choice_is_said(read):
    data = table(date=[TIME], title=["Gig"], byline=["By Ann Lee"], story=[TEXT])
    assert read({"a.csv": data}) == [(TIME, f"Gig\n\n{TEXT}")]
    assert read.said[0].endswith("chose 'story' by the values")


def test_a_short_body_counts_beside_a_title_only_if_its_name_says_so(read):
    data = table(date=[TIME], title=["Gig"], desk=["Arts and Leisure"], description=["It was sick"])
    assert read({"a.csv": data}) == [(TIME, "Gig\n\nIt was sick")]


def test_a_tables_fields_are_chosen_by_their_values_too():
    frame = pl.DataFrame({"said": [TEXT], "seen": [datetime(2024, 3, 13, 9)], "n": [SECONDS]})
    for given in (frame, frame.to_dicts()):
        messages = pl.concat(read_table(given, FieldChoice()))
        assert messages["time", "text"].rows() == [(SECONDS * 10**6, TEXT)]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (table(date=[TIME], pros=[TEXT], cons=[TEXT[::-1]]), "fit equally.*--text-field"),
        (table(opened=[TIME], shut=["2024-04-01"], text=[TEXT]), "fit equally.*--time-field"),
    ],
)
def test_two_fields_that_fit_equally_are_left_to_the_user(read, data, problem):
    with pytest.raises(InputError, match=problem):
        read({"a.csv": data})


def test_an_exports_lists_of_users_and_channels_are_not_messages(read):
    files = {
        "Messages/c1/channel.json": json.dumps({"id": "1", "type": "DM"}),
        "Messages/c1/messages.json": json.dumps([{"ID": 1, "Timestamp": TIME, "Contents": TEXT}]),
        "Messages/c2/messages.json": "[]",
        "channels.json": json.dumps([{"created": SECONDS, "purpose": {"value": OTHER}}]),
        "topics.json": '["music"]',
        "viewer.js": "let a = 1",
        "log-2024.txt": OTHER,
    }
    assert read(files) == [(TIME, TEXT)]


def test_a_folder_of_json_with_no_known_name_is_read_by_its_values(read):
    files = {name: json.dumps([{"said": TEXT, "seen": TIME}]) for name in ("a.json", "b.json")}
    assert read(files) == [(TIME, TEXT)] * 2


def test_every_list_in_an_object_too_large_to_hold_is_streamed(read, monkeypatch):
    monkeypatch.setattr(json_documents, "LARGEST_RECORD", 20_000)
    data = json.dumps({"about": {}, "posts": [TWEET] * 8000, "comments": [TWEET] * 8000})
    assert read({"a.json": data}) == [(TIME, TEXT)] * 16_000


def test_many_small_pages_are_not_taken_for_one_long_list(read, monkeypatch):
    monkeypatch.setattr(json_documents, "LARGEST_RECORD", 20_000)
    values = [{"posts": [TWEET] * 2}, TWEET] * 200
    data = "".join(json.dumps(value, indent=1) for value in values)
    assert read({"a.json": data}) == [(TIME, TEXT)] * 600


@pytest.mark.parametrize("wrap", [lines, lambda *records: json.dumps(records)])
def test_a_stray_byte_in_json_costs_one_character(read, wrap):
    data = wrap(TWEET, TWEET).encode().replace(b"sick", b"sick\xff", 1)
    assert read({"a.json": data}) == [(TIME, f"{TEXT}\ufffd"), (TIME, TEXT)]
    assert "not UTF-8" in read.said[0]


def test_a_workbook_gives_the_rows_of_each_sheet_that_has_messages(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "d/m/yy"}) as workbook:
        workbook.add_worksheet("Cover").write_row(0, 0, ["Report", "for Ann"])
        workbook.add_worksheet("Empty")
        for name in ("March", "More", "Hidden"):
            sheet = workbook.add_worksheet(name)
            sheet.write(1, 1, "Mentions")
            sheet.write_row(3, 1, ["Id", "Seen", "Snippet"])
            sheet.write_row(4, 1, [7, datetime(2024, 3, 13, 9), TEXT])
        sheet.hide()
    assert read({}) == [(TIME, TEXT)] * 2
    assert read.messages["id"].to_list() == ["7", "7"]
    assert "'Cover'" in read.said[-1]


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2024-03-13-note-09.txt", "2024-03-13T00:00"),
        ("talk_20240313_0930.txt", "2024-03-13T09:30"),
        ("2024/03/13/a.md", "2024-03-13T00:00"),
        ("13.03.2024.txt", "2024-03-13T00:00"),
        ("March 13, 2024.txt", "2024-03-13T00:00"),
        ("fic_1850_7721.txt", "1850-01-01T00:00"),
        ("call-2024Q2.txt", "2024-04-01T00:00"),
    ],
)
def test_a_text_file_is_dated_by_its_name(read, name, time):
    assert read({name: TEXT.encode("utf-16"), "README.txt": OTHER}) == [(f"{time}:00Z", TEXT)]
    assert "README.txt" in read.said[0]


def test_every_use_in_a_long_document_counts(read):
    read({"1850.txt": "Mr. Lee was sick, so sick. Tea helped.\n\n" + "sick and tired " * 200})
    uses = Matcher(["sick", "tea"]).find(read.messages)
    assert uses["word"].value_counts(sort=True).rows() == [("sick", 202), ("tea", 1)]
    assert uses["id", "start"].head(2).rows() == [("1850.txt#1", 12), ("1850.txt#1", 21)]
