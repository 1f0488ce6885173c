"""A made-up event, for trying a webhook."""

from wordtide.stream.records import Interval, wall_clock
from wordtide.stream.store.views import Event, Example

WORD = "test"


def specimen() -> Event:
    now = wall_clock()
    new = _example("This is a test alert from wordtide. No word has changed.", now)
    return Event(
        id=f"test-{now}",
        type="new_sense",
        word=WORD,
        slice=0,
        time=now,
        detected=now,
        sense=2,
        sense_name=None,
        muted=False,
        keywords=["alert", "webhook"],
        substitutes=["trial", "sample"],
        kind="meaning",
        before=Interval(0.0, 0.0, 0.02),
        now=Interval(0.25, 0.2, 0.3),
        examples=[new],
        old_examples=[_example("She passed her driving test.", now)],
        first_use=new,
        details={"test": True},
    )


def _example(text: str, time: int) -> Example:
    return Example("test", time, text, text.index(WORD), text.index(WORD) + len(WORD), 0.0)
