import numpy as np
import pytest

from tests.engines import NEW, OLD
from tests.streams import WORD, planted_stream
from wordtide.stream.store import schema
from wordtide.stream.store.curation import merge_senses
from wordtide.stream.store.groups import MOST_GROUPS, read_groups
from wordtide.stream.store.period import Period
from wordtide.stream.tracking.groups import MOST_IN_A_SLICE


def by_forum(**options):
    """Only the builders use the new sense, and every tenth message has no forum."""
    messages = planted_stream(4, 2, **options)
    for place, message in enumerate(messages):
        is_builder = message["id"].startswith("new") or place % 2
        message["forum"] = None if place % 10 == 5 else "builders" if is_builder else "birders"
        message["url"] = f"https://example.org/{place}"
    return messages


def uses_in(messages, forum):
    return [m for m in messages if m["forum"] == forum and not m["id"].startswith("other")]


def test_uses_shares_and_polarity_are_split_by_group(rigs, location):
    rig, messages = rigs(location, group_field="forum", keep_field=["url"]), by_forum()
    rig.play(messages)
    groups = {group.name: group for group in read_groups(rig.views, WORD)}
    assert list(groups) == ["builders", "birders", "(none)"]
    cited = rig.views.citations(WORD)
    for name, forum in (("builders", "builders"), ("birders", "birders"), ("(none)", None)):
        own, group = uses_in(messages, forum), groups[name]
        new = np.mean([message["id"].startswith("new") for message in own])
        scores = cited.filter(cited["id"].is_in([message["id"] for message in own]))["polarity"]
        assert group.uses == len(own) == sum(one.uses for one in group.slices)
        assert group.shares[OLD].value == pytest.approx(1 - new, abs=0.02)
        assert group.polarity.value == pytest.approx(scores.mean(), abs=1e-5)
    assert NEW not in groups["birders"].shares
    assert dict(cited["id", "url"].rows()).items() <= {m["id"]: m["url"] for m in messages}.items()


def test_groups_keep_to_the_period_follow_merges_and_outlast_the_text(rigs):
    rig = rigs(group_field="forum")
    rig.play(by_forum())
    with rig.store.database.writing() as connection:
        connection.execute(schema.samples.delete())
    early, late = (Period.parse(*ends) for ends in ((None, "2024-01-02"), ("2024-01-03", None)))
    assert list(read_groups(rig.views.during(early), WORD)[0].shares) == [OLD]
    assert read_groups(rig.views.during(late), WORD)[0].shares[NEW].value > 0.5
    merge_senses(rig.store.database, WORD, keep=OLD, drop=NEW)
    assert read_groups(rig.views, WORD)[0].shares[OLD].value == pytest.approx(1)


def test_groups_are_capped_and_alike_in_any_batches_and_across_restarts(rigs):
    messages = by_forum(uses=150, others=0)
    for place, message in enumerate(messages):
        message["forum"] = "large" if place % 3 == 0 else f"small-{place}"
    whole, pieces = (rigs(group_field="forum", keep_field=["url"]) for _ in range(2))
    whole.play(messages)
    pieces.engine.begin(pieces.number(messages[0]))
    for uses in pieces.uses(messages).iter_slices(170):
        pieces.engine.observe(uses)
        pieces.commit()
        pieces.restart()
    pieces.close_through(pieces.number(messages[-1]))
    pieces.commit()
    assert pieces.results() == whole.results()
    groups = read_groups(whole.views, WORD)
    assert (len(groups), groups[-1].name) == (MOST_GROUPS + 1, "(other)")
    assert (groups[0].name, groups[0].uses, sum(g.uses for g in groups)) == ("large", 200, 600)
    stored = whole.store.rows(schema.slices, word=WORD)
    assert {len(row.groups) for row in stored} == {MOST_IN_A_SLICE + 1}


def test_without_a_group_field_there_are_no_groups(rigs):
    rig = rigs()
    rig.play(planted_stream(1))
    assert read_groups(rig.views, WORD) == []
