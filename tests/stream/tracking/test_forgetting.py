"""With the real sense model, whose vocabulary and keywords hold words of the messages."""

import pytest

from tests.engines import Rig
from tests.streams import WORD, planted_stream
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.discoveries import Facts, discovery_table
from wordtide.stream.store.facts import Evidence
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.forgetting import forget

NAME = "zebulon"


@pytest.fixture
def rig(tmp_path, resources):
    rig = Rig(tmp_path / "state", resources, embeddings=False)  # one sense, so plain keywords
    yield rig
    rig.stop()


def stream():
    messages = planted_stream(4, None, uses=20, others=0)
    for message in messages[::2]:
        message["text"] = message["text"].replace(" crane", " Zebulon crane")
        message["author"] = "Mx Private"
    return messages


def forget_the_author(rig):
    with Store(rig.location) as store:
        forget(store, [], ["Mx Private"])


def is_stored(rig):
    return any(NAME.encode() in path.read_bytes().lower() for path in rig.location.iterdir())


def keywords(rig):
    return {word for sense in rig.views.history(WORD).senses for word in sense.keywords}


def test_a_name_that_only_forgotten_messages_held_goes_and_does_not_come_back(rig):
    messages = stream()
    rig.play(messages[:60])
    before = keywords(rig)
    assert NAME in before
    forget_the_author(rig)
    assert not is_stored(rig)
    assert len(keywords(rig) & before) > len(before) / 2
    rig.play(messages[61::2])
    assert keywords(rig) and not is_stored(rig)


@pytest.mark.parametrize("committed", [0, 60])
def test_a_name_goes_from_a_refit_that_was_not_yet_committed(rig, committed):
    messages = stream()
    rig.engine.begin(rig.number(messages[0]))
    if committed:
        rig.play(messages[:committed])
    rig.engine.observe(rig.uses(messages[61::2] if committed else messages))
    rig.close_through(rig.number(messages[-1]))
    forget_the_author(rig)
    rig.commit()
    assert keywords(rig) and not is_stored(rig)


def test_a_word_that_another_stored_message_holds_stays(rig):
    messages = stream()
    rig.play(messages[:60])
    with Store(rig.location) as store:
        forget(store, [messages[0]["id"]], [])
    assert NAME in keywords(rig)


def test_a_name_goes_from_events_and_substitutes(rigs):
    rig, messages = rigs(), planted_stream(3, 2)
    messages[0].update(text="the crane of keyword2", id="old-secret")
    rig.play(messages)
    with rig.store.database.writing() as connection:
        connection.execute(schema.senses.update().values(substitutes=["hoist", "keyword2"]))
    assert rig.views.events()[0].keywords == ["keyword2"]
    forget(rig.store, ["old-secret"], [])
    assert "keyword2" not in str(rig.results())
    assert rig.views.history(WORD).senses[0].substitutes == ["hoist"]


def test_a_discovered_word_loses_the_name_and_goes_with_its_last_example(rigs):
    rig, changes = rigs(), Changes()
    evidence = Evidence([(1, 0), (1, 1)], [], None, [NAME, "storm"], None, None, {})
    facts = Facts("name", [], ["sandy"], 1, 1, True, 1.0, None, None, evidence)
    changes.put(schema.discoveries, "sandy", facts=facts)
    for place, text in enumerate(["sandy storm Zebulon", "sandy storm"]):
        use = {"id": str(place), "time": 0, "text": text, "start": 0, "end": 5}
        changes.put(schema.samples, "sandy", 1, place, place=place, **use)
    with rig.store.database.writing() as connection:
        changes.write(connection)
    forget(rig.store, ["0"], [])
    assert discovery_table(rig.store)["word", "keywords"].rows() == [("sandy", "storm")]
    forget(rig.store, ["1"], [])
    assert discovery_table(rig.store).is_empty()
