"""Helpers for tests that read the pages in Chromium."""

from pathlib import Path

import pytest

from tests.monitoring import tool
from tests.servers import DEADLINE
from wordtide.stream.store.changes import Changes


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = tool("chromium", "chromium-browser")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, timeout=DEADLINE * 1000)


def texts(page, selector):
    return [" ".join(t.split()) for t in page.locator(f"{selector}:visible").all_inner_texts()]


def press(within, name):
    """Press a button that leads to another page, and wait for that."""
    button = within.get_by_role("button", name=name, exact=True)
    with button.page.expect_event("load"):
        button.click()


def choose(page, form, **values):
    """Set filters. A report applies them at once, and the live site at its button."""
    form = page.locator(f"{form}:visible")
    for name, value in values.items():
        field = form.locator(f"[name={name}]")
        (field.fill if name in ("since", "until") else field.select_option)(value)
    if page.url.startswith("http") and form.evaluate("form => form.checkValidity()"):
        press(form, "Show")


def download(control):
    """The file's name and text."""
    with control.page.expect_download() as started:
        control.click()
    return started.value.suggested_filename, Path(started.value.path()).read_text("utf-8")


def put(store, table, *key, **values):
    changes = Changes()
    changes.put(table, *key, **values)
    with store.database.writing() as connection:
        changes.write(connection)
