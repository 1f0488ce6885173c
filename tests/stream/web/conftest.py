import pytest

from tests.browsing import browser
from tests.servers import DEADLINE
from tests.states import new_store
from wordtide.stream.store.views import Views
from wordtide.stream.web.report import write_report
from wordtide.stream.web.server import serve_state

__all__ = ["browser"]


@pytest.fixture
def store(tmp_path):
    with new_store(tmp_path / "state") as store:
        store.adopt(store.meta("fixed"), settings={"watch": ["crane"], "retention": "30d"})
        yield store


@pytest.fixture
def server(store):
    server = serve_state("127.0.0.1:0", Views(store))
    yield server
    server.stop()


@pytest.fixture(params=["report", "live"])
def visit(request, browser, store, server, tmp_path):
    """Open the overview, or follow its link to a word. No page may log an error or fetch more.

    A test may also ask for "editing", which is the live site by the link with the token.
    """
    faults, home = [], f"http://127.0.0.1:{server.port}/"

    def note(sent):
        if not (sent.is_navigation_request() or sent.url.startswith(home)):
            faults.append(sent.url)

    def visit(word=None, **options):
        url = server.editing_link if request.param == "editing" else home
        if request.param == "report":
            write_report(Views(store), tmp_path / "report.html")
            url = (tmp_path / "report.html").as_uri()
        page = browser.new_page(**options)
        request.addfinalizer(page.close)
        page.set_default_timeout(DEADLINE * 1000)
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("request", note)
        page.goto(url)
        if word:
            page.locator(".words").get_by_role("link", name=word, exact=True).click()
            page.wait_for_selector(".word:visible")
            page.wait_for_load_state()
        return page

    yield visit
    assert not faults
