"""A seeded stream with one change worth discovering, amid others that are not."""

import random
from datetime import timedelta

from tests.streams import START, planted_stream, sentence

ONSET, SLICES = 6, 9


def noisy_stream(seed=0, onset=ONSET):
    """ "crane" gains a sense. A column, a spammer and a bot begin on the same day."""
    rng, messages = (
        random.Random(seed),
        planted_stream(SLICES, onset, uses=30, share=0.5, seed=seed),
    )

    def add(day, kind, text, author=None):
        time = (START + timedelta(days=day + rng.random())).isoformat()
        author = author or f"author-{rng.randrange(1000):03}"
        messages.append(
            {"id": f"{kind}-{len(messages)}", "time": time, "text": text, "author": author}
        )

    for day in range(SLICES):
        for _ in range(12):
            filler = [sentence("other", rng) for _ in range(4)]
            add(day, "other", f"{filler[0]} The garden {filler[1]}")
            add(day, "other", f"{filler[2]} Some coffee {filler[3]}")
        for _ in range(20 if onset is not None and day >= onset else 0):
            filler = [sentence("other", rng) for _ in range(4)]
            add(day, "column", f"Garden Diary: {filler[0]}")
            add(
                day,
                "spam",
                f"{rng.random()} get rich with coffee tokens from our shop now {filler[1]}",
            )
            add(day, "bot", f"{filler[2]} {rng.choice('QWERTY')} zorblat {filler[3]}", "bot")
    return sorted(messages, key=lambda message: message["time"])
