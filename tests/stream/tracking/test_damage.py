import pytest
from click.testing import CliRunner

from tests.streams import WORD, planted_stream
from wordtide.stream.api import explain
from wordtide.stream.cli.main import main
from wordtide.stream.errors import StateError
from wordtide.stream.store import schema
from wordtide.stream.store.changes import pack

WORDS = [WORD, "stork"]
STREAMS = (planted_stream(4, 2, word=word, seed=seed) for seed, word in enumerate(WORDS))
MESSAGES = sorted((message for one in STREAMS for message in one), key=lambda m: m["time"])
DAY = 120


def damaged(rigs, part, arrays=b"junk"):
    rig = rigs(watch=WORDS)
    rig.play(MESSAGES[:DAY])
    with rig.store.database.writing() as connection:
        connection.execute(
            schema.parts.update().filter_by(word="stork", part=part).values(arrays=arrays)
        )
    rig.restart()
    return rig


@pytest.mark.parametrize("arrays", [b"junk", b"", pack({})[:-3]], ids=["junk", "empty", "cut"])
@pytest.mark.parametrize("part", ["polarity", "senses"])
def test_a_word_with_a_damaged_model_is_set_aside_and_the_others_go_on(rigs, part, arrays):
    rig = damaged(rigs, part, arrays)
    rig.play(MESSAGES[DAY:])
    crane, stork = rig.views.overview()
    assert crane.set_aside is None and "damaged" in stork.set_aside
    assert (stork.uses, stork.closed) == (crane.uses, crane.closed)
    assert len(rig.views.events(WORD)) == 1
    assert rig.store.rows(schema.parts, word="stork", part=part)[0].arrays == arrays
    with pytest.raises(StateError, match="wordtide reset"):
        explain(rig.location, "stork", "a stork")


@pytest.mark.parametrize("part", ["polarity", "senses"])
def test_reset_starts_a_damaged_model_afresh_beside_a_running_engine(rigs, part):
    rig = damaged(rigs, part)
    rig.play(MESSAGES[DAY : 2 * DAY])
    refused, done = (
        CliRunner().invoke(main, ["reset", word, "--state", str(rig.location)]) for word in WORDS
    )
    assert "nothing to reset" in refused.output and refused.exit_code == 1
    assert done.exit_code == 0
    rig.play(MESSAGES[2 * DAY :])
    history = rig.views.history("stork")
    assert history.summary.set_aside is None
    assert history.slices[-1].shares and history.slices[-1].polarity
