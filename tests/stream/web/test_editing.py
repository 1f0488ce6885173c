"""Changes from the live pages, and who may make them."""

from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest

from tests.browsing import press, texts
from tests.states import write_words
from wordtide.stream.store import schema

editing = pytest.mark.parametrize("visit", ["editing"], indirect=True)


@pytest.fixture(autouse=True)
def crane(store):
    write_words(store, ["crane"])


@pytest.fixture
def post(server):
    """Names sense 1, with the right token unless told otherwise."""
    (token,) = parse_qs(urlsplit(server.editing_link).query)["token"]
    form = {"action": "name", "word": "crane", "sense": "1", "name": "bird", "token": token}
    with httpx2.Client(base_url=f"http://127.0.0.1:{server.port}", trust_env=False) as client:
        client.get(server.editing_link)  # for the cookie
        yield lambda headers=None, **more: client.post("/edit", data=form | more, headers=headers)


@editing
def test_an_alert_is_judged_in_place_and_the_share_of_right_ones_shows(visit):
    page = visit()
    assert "token" not in page.url
    press(page, "Wrong")
    assert texts(page, ".verdict") == ["marked wrong"]
    assert "gained a new" not in texts(page, ".sentence")[0]
    press(page, "Undo “wrong”")
    press(page, "Right")
    assert "Recent alerts 1 of 1 judged were right (100%)" in texts(page, "h2")


@editing
def test_senses_are_named_muted_merged_and_seeded_and_a_word_is_muted(visit):
    page = visit("crane")
    sense = page.locator("#sense-2")

    def edit(button, fill=lambda: None):
        sense.get_by_text("Name, merge or mute").click()
        fill()
        press(sense, button)

    edit("Name", lambda: sense.locator("[name=name]").fill("機械"))
    edit("Mute this sense")
    assert texts(page, "#sense-2 header") == ["2 機械 confirmed muted"]
    page.once("dialog", lambda dialog: dialog.accept())
    edit("Merge", lambda: sense.locator("select").select_option("1"))
    assert texts(page, ".sense header") == ["1 機械 confirmed muted"]
    assert "since merged into 1" in texts(page, ".alert summary")[0]

    page.fill("textarea", "She folded a paper crane.\n\nPaper cranes hung there.")
    page.fill(".seeds input[name=name]", "origami")
    press(page, "Seed")
    assert texts(page, ".seeds mark") == ["crane", "cranes"]
    press(page, "Remove")
    assert not texts(page, ".seeds mark")

    press(page, "Mute")
    assert "muted until 20" in texts(page, ".word > header")[0]
    press(page, "Unmute")
    assert "muted" not in texts(page, ".word > header")[0]


@pytest.mark.parametrize("visit", ["live"], indirect=True)
def test_a_reader_without_the_token_gets_no_form(visit):
    assert visit("crane").locator("[method=post], [name=token]").count() == 0


def test_a_change_needs_the_token_in_the_form_and_a_page_of_this_site(post, store):
    replies = post(token=""), post(token="é"), post({"Sec-Fetch-Site": "same-site"})
    assert [reply.status_code for reply in replies] == [403] * 3
    assert store.rows(schema.senses)[0].name is None
    assert post().status_code == 303
    assert store.rows(schema.senses)[0].name == "bird"


def test_a_change_leads_back_only_to_these_pages(post):
    assert post(back="./word?w=a+b#sense-1").headers["Location"] == "./word?w=a+b#sense-1"
    assert post(back="//example.org").headers["Location"] == "./"


@pytest.mark.parametrize(
    "form",
    [
        {"action": "drop"},
        {"action": "mute-word", "duration": "999999999w"},
        {"action": "merge"},
        {"sense": "9"},
        {"word": "cr\0ne"},
        {"name": "n" * 101},
        {"action": "judge", "id": b"crane".hex(), "verdict": "perhaps"},
        {"action": "seed", "sentences": "No such bird here."},
    ],
    ids=str,
)
def test_a_bad_change_gets_a_page_that_leads_back(post, form):
    reply = post(**form)
    assert (reply.status_code, "To the overview" in reply.text) == (400, True)
