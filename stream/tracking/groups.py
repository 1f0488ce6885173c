"""Counts a word's uses and their polarity by the group that each message belongs to."""

from collections.abc import Sequence
from copy import deepcopy

import polars as pl

from wordtide.models.arrays import Floats
from wordtide.stream.records import BACKGROUND, Use
from wordtide.stream.sources.fields.choice import KEPT
from wordtide.stream.store import schema
from wordtide.stream.store.facts import LONGEST_NAME, MILLION, NO_GROUP, OTHER_GROUPS, GroupTally
from wordtide.stream.tracking.workspace import Workspace

MOST_IN_A_SLICE = 50  # the first to appear, which a large group is all but sure to be among
LONGEST_FIELD = 2000


def with_group_and_fields(uses: pl.DataFrame) -> pl.DataFrame:
    """Pack the user's own columns into the two that every use has."""
    names = [name for name in uses.columns if name.startswith(KEPT)]
    kept = [pl.col(name).str.head(LONGEST_FIELD).alias(name.removeprefix(KEPT)) for name in names]
    nothing, is_watched = pl.lit(None, pl.String), pl.col("word") != BACKGROUND
    fields = pl.when(is_watched).then(pl.struct(kept).struct.json_encode()) if kept else nothing
    group = pl.col("group").str.head(LONGEST_NAME) if "group" in uses else nothing
    return uses.with_columns(group=group, fields=fields)


class GroupCounter:
    def __init__(self, word: str, workspace: Workspace) -> None:
        self._word, self._workspace = word, workspace

    def add(self, uses: pl.DataFrame, scores: Floats) -> None:
        score = pl.Series(scores, nan_to_null=True)
        sums = (
            uses.select("slice", pl.col("group").fill_null(NO_GROUP))
            .with_columns(total=_millionths(score), squares=_millionths(score * score))
            .group_by("slice", "group", maintain_order=True)
            .agg(pl.len(), pl.count("total").alias("scored"), pl.sum("total", "squares"))
        )
        for (number,), some in sums.partition_by("slice", as_dict=True).items():
            tallies = self._tallies(number)
            for name, *added in some.drop("slice").iter_rows():
                _tally(tallies, name).add(GroupTally(*added))

    def place(self, number: int, sample: Sequence[Use]) -> None:
        """Note which sampled uses are whose, so that shares by group outlast the sample's text."""
        tallies = self._tallies(number) if sample else {}
        for place, use in enumerate(sample):
            _tally(tallies, use.group or NO_GROUP).places.append(place)

    def _tallies(self, number: int) -> dict[str, GroupTally]:
        """The very ones that the next commit will write."""
        workspace, key = self._workspace, (schema.slices, self._word, number)
        tallies: dict[str, GroupTally] | None = workspace.changes.pending(*key).get("groups")
        if tallies is None:  # a commit under way may be writing the earlier ones
            tallies = deepcopy(workspace.row(*key).get("groups") or {})
            workspace.changes.put(*key, groups=tallies)
        return tallies


def _tally(tallies: dict[str, GroupTally], name: str) -> GroupTally:
    has_room = name in tallies or len(tallies) < MOST_IN_A_SLICE
    return tallies.setdefault(name if has_room else OTHER_GROUPS, GroupTally())


def _millionths(values: pl.Series) -> pl.Series:
    return (values * MILLION).round().cast(pl.Int64)
