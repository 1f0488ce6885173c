"""The pages of a router and two workers over PostgreSQL, in Chromium."""

import os

from tests.browsing import choose, download, press, texts
from tests.servers import DEADLINE, wait_for
from tests.stream.daemon.outcomes import flags
from tests.stream.daemon.test_scale_out import SLOW_LEADER
from tests.streams import START, planted_stream
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views

WORDS = "crane", "heron"  # one for each shard


def test_each_worker_shows_every_word_and_a_change_made_through_the_other(
    kafka, postgres, daemons, browser, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(SLOW_LEADER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    streams = (planted_stream(6, None, word=word, seed=seed) for seed, word in enumerate(WORDS))
    messages = sorted((m for stream in streams for m in stream), key=lambda m: m["time"])
    topic, uses = kafka.topic(), kafka.topic(partitions=2)
    shared = [*kafka.flags(topic), "--uses-topic", uses, *flags(postgres, ",".join(WORDS))]
    first, second, _ = (
        daemons.start("--role", role, *shared, "--token", "shared-secret", "--no-embeddings")
        for role in ("worker", "worker", "router")
    )
    kafka.send(topic, messages)
    for word in WORDS:
        wait_for(lambda w=word: "Each sense" in second.get(f"/word?w={w}")[1], f"{word}'s senses")
    with Store(postgres) as store:
        views = Views(store)
        third = views.width.number(int(START.timestamp()) * 10**6) + 2
        wait_for(lambda: min(word.closed for word in views.overview()) >= third, "the third day")
    first.wait_until_ready()

    page = browser.new_page()
    page.set_default_timeout(DEADLINE * 1000)
    page.goto(f"http://{first.address}/?token=shared-secret")
    choose(page, ".filters", since="2024-01-02", until="2024-01-03")
    assert sorted(texts(page, ".words a")) == list(WORDS)
    assert texts(page, "[data-label=Uses]") == ["80", "80"]
    assert "Messages in each slice" in texts(page, ".stream h3")
    page.get_by_role("link", name="heron").first.click()
    sense = page.locator(".sense").first
    sense.get_by_text("Name, merge or mute").click()
    sense.locator("[name=name]").fill("the bird")
    press(sense, "Name")

    page.goto(page.url.replace(first.address, second.address))
    assert "the bird" in texts(page, ".sense h3")
    assert "the bird" in download(page.get_by_text("Citations as CSV"))[1]
    page.get_by_role("link", name="Alerts", exact=True).click()
    choose(page, ".filters", w="heron", verdict="none")
    assert texts(page, "h1") == ["Alerts"]
