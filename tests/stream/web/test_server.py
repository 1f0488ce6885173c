import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest

from tests.monitoring import get
from tests.servers import DEADLINE
from tests.states import new_store, write_words
from wordtide.stream.errors import SettingsError, StateError
from wordtide.stream.outputs.exposition import Exposition
from wordtide.stream.outputs.metrics import ServiceMetrics
from wordtide.stream.store.curation import name_sense
from wordtide.stream.store.views import Views
from wordtide.stream.web.server import serve, serve_state


@pytest.fixture
def views(tmp_path):
    with new_store(tmp_path) as store:
        write_words(store, ["crane"], sample=20)
        yield Views(store)


@pytest.fixture
def site(views):
    server = serve_state("127.0.0.1:0", views, "https://words.example.org/tide")
    yield f"http://127.0.0.1:{server.port}"
    server.stop()


def test_a_router_serves_health_and_metrics_but_no_pages_until_it_stops():
    health = SimpleNamespace(live=lambda: None, ready=lambda: "waiting for the source")
    server = serve("127.0.0.1:0", None, Exposition(None, ServiceMetrics()), health)
    url = f"http://127.0.0.1:{server.port}"
    replies = [get(url + path) for path in ("/healthz", "/readyz", "/metrics", "/")]
    server.stop()
    assert [reply.status_code for reply in replies] == [200, 503, 200, 404]
    assert replies[1].text == "waiting for the source\n"
    assert "wordtide_build_info" in replies[2].text
    with pytest.raises(httpx2.ConnectError):
        get(url)


@pytest.mark.parametrize("address", ["9464", ":9464", "127.0.0.1:port", "127.0.0.1:99999", "[::1"])
def test_a_malformed_address_names_the_option(views, address):
    with pytest.raises(SettingsError, match="--listen"):
        serve_state(address, views)


def test_an_address_in_use_names_the_option(views, site):
    with pytest.raises(SettingsError, match=r"in use.*--listen"):
        serve_state(site.removeprefix("http://"), views)


def test_pages_show_a_change_at_once(views, site):
    name_sense(views.store.database, "crane", 2, "the machine")
    reply = get(site)
    assert "the machine" in reply.text
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert httpx2.post(site, trust_env=False).status_code == 405


def test_the_concordance_pages_through_every_use_and_keeps_its_filter(site):
    first = get(f"{site}/word?w=crane&sense=1").text
    older = re.search(r'href="([^"]+)">Older', first)[1].replace("&amp;", "&")
    second = get(f"{site}/{older}").text
    assert [page.count('data-sense="1"') for page in (first, second)] == [100, 40]
    assert ">Older" not in second


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("", 404),
        ("w=heron", 404),
        ("w=%00%ff", 404),
        ("w=crane&sense=two", 400),
        ("w=crane&page=0", 400),
        (f"w=crane&page={'9' * 5000}", 400),
        ("w=crane&since=yesterday", 400),
        ("w=crane&since=0000", 400),
        ("w=crane&since=0001-01-01T00:00%2B02:00", 400),
        ("w=crane&until=9999-12-31T23:59:59", 200),
        ("w=crane&since=2024-02-01&until=2024-01-31", 400),
        ("w=crane&since=0001-01-01&until=9999-12-31&page=999999999&sense=99", 200),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_query_gets_a_page_that_leads_back(site, query, status):
    reply = get(f"{site}/word?{query}")
    assert (reply.status_code, "To the overview" in reply.text) == (status, status != 200)


def test_on_loopback_pages_answer_only_to_local_names_and_the_public_one(site):
    def status(host, path="/"):
        return get(site + path, headers={"Host": host}).status_code

    assert [status(host) for host in ("localhost:1", "[::1]:1", "words.example.org")] == [200] * 3
    assert status("other.example.org") == 421
    assert status("other.example.org", "/metrics") == 200


def test_an_unreadable_store_is_reported_without_its_details(views, site, monkeypatch):
    def fail(*_):
        raise StateError("db.internal refused")

    monkeypatch.setattr(views.store.database, "_connection", fail)
    replies = [get(site + path) for path in ("/", "/readyz", "/healthz", "/metrics")]
    assert [reply.status_code for reply in replies] == [503, 503, 200, 200]
    assert "wordtide_state_up 0.0" in replies[3].text
    assert not any("db.internal" in reply.text for reply in replies)


def test_the_command_serves_state_that_another_process_owns_and_stops_cleanly(views, tmp_path):
    program = Path(sys.executable).with_name("wordtide")
    command = [program, "serve", "--state", tmp_path, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            page = get(process.stdout.readline().split()[1]).text
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(DEADLINE) == 0
    assert "marsh, wings, nest" in page
