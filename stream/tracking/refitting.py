"""A word's senses in the store: how they are loaded, and refitted at the close of a slice."""

from collections.abc import Mapping
from dataclasses import replace
from math import nan

from wordtide.models.arrays import State, nest, unnest
from wordtide.stream.errors import DamagedModelError
from wordtide.stream.records import Use, UseRef
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Row
from wordtide.stream.tracking.results import Results, WindowScores
from wordtide.stream.tracking.senses import SenseTracker
from wordtide.stream.tracking.track import stored_use
from wordtide.stream.tracking.workspace import Workspace


def close_word(close: Row, workspace: Workspace) -> None:
    """A damaged model sets the word aside. Its slices close without it, and each tries it again."""
    word, reason = close["word"], close["set_aside"]
    try:
        _refit(word, close["slice"], close["stream_size"], workspace)
    except DamagedModelError as error:
        reason = str(error)
    if reason:
        workspace.log.error("a word is set aside", word=word, reason=reason)
    workspace.changes.put(schema.words, word, set_aside=reason)


def stored_senses(word: str, workspace: Workspace) -> tuple[SenseTracker, WindowScores]:
    """As the last close left them, with the user's curation applied."""

    def stored_uses() -> dict[UseRef, Use]:
        rows = workspace.rows(schema.samples, word)
        return {(row["slice"], row.get("place", -1)): stored_use(row) for row in rows}

    def build(state: State) -> tuple[SenseTracker, WindowScores]:
        settings = workspace.settings
        tracker = SenseTracker(
            word,
            workspace.resources,
            window=settings.window,
            false_alerts=settings.false_alert_rate,
            seed=settings.seed,
            embeddings=settings.embeddings,
            state=unnest("tracker", state) or None,
            stored=stored_uses,
        )
        scores = unnest("scores", state) or unnest("ledger", state)  # its name in format 1
        return tracker, WindowScores(settings.window, scores)

    tracker, scores = workspace.load(word, "senses", build)
    tracked = {row["sense"]: row for row in workspace.rows(schema.senses, word) if row["tracked"]}
    for sense, row in tracked.items():
        if row["merged_into"] in tracked:
            tracker.merge(row["merged_into"], sense)
        elif row["name"] or row["muted"]:
            tracker.hold(sense)
    return tracker, scores


def senses_of(
    word: str, number: int, uses: Mapping[int, Use], workspace: Workspace
) -> dict[int, int | None]:
    """By rank, the senses that the last refit gives uses of a closed slice."""
    assigned = workspace.row(schema.fits, word, number).get("assigned", [])
    sampled = workspace.rows(schema.samples, word, number) if assigned else []
    senses = {row["rank"]: assigned[row["place"]] for row in sampled if row["rank"] in uses}
    if rest := {rank: use for rank, use in uses.items() if senses.get(rank) is None}:
        found = stored_senses(word, workspace)[0].classify_all(list(rest.values()))
        senses.update(zip(rest, found, strict=True))
    return senses


def sealed_sample(word: str, number: int, workspace: Workspace) -> list[Use]:
    """Each use is at its place. One that was forgotten gives way to a copy, which adds nothing."""
    rows = sorted(workspace.rows(schema.samples, word, number), key=lambda row: row["place"])
    sample: list[Use] = []
    for row in rows:
        use = stored_use(row)
        if missing := row["place"] - len(sample):
            sample += [replace(sample[-1] if sample else use, polarity=nan)] * missing
        sample.append(use)
    return sample


def _refit(word: str, number: int, stream_size: float, workspace: Workspace) -> None:
    tracker, scores = stored_senses(word, workspace)
    if scores.closed == number:  # format 1 could store a refit before its slice was sealed
        return
    sample, seeds = sealed_sample(word, number, workspace), workspace.rows(schema.seeds, word)
    seeded = {s["name"]: tracker.seed(s["examples"]) for s in seeds if s["sense"] is None}
    fit = tracker.close(number, sample, stream_size)
    scores.add(number, sample, fit)
    results = Results(word, number, workspace)
    for name, sense in seeded.items():
        if sense is not None:
            results.record_seed(name, sense)
    results.record_senses(fit, scores)
    state = nest("tracker", tracker.state()) | nest("scores", scores.state())
    workspace.changes.put_state(word, "senses", state)
