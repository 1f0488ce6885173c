"""The rows that a spreadsheet has around its data: units under the header, totals at the foot."""

import polars as pl

from wordtide.stream.sources.values.times import RELATIVE_TIME

SUMMARY_ROW = "summary_row"

_TOTAL = (
    r"(?i)^\W*(?:(?:grand |sub-?)?tota(?:ls?|ux|le|al)|sum(?:me|ma|mary)?|gesamt\w*|count|average"
    r"|mean|итого|всего|合計|合计|総計|总计)(?:\W+\w+){0,3}\W*$"
)
_UNIT = (
    r"(?i)^\s*[(\[{].*[)\]}]\s*$"
    r"|^\D*(?:date|time|\b(?:utc|gmt|y{2,4}|iso.?8601|epoch|unix|seconds|ms|years?)\b)\D*$"
)
_ROWS_OF_UNITS = 2  # Qualtrics has the questions and then their ids


def is_margin(starts_table: bool) -> pl.Expr:
    """For rows whose time cannot be read."""
    time, text = pl.col("time").fill_null(""), pl.col("text")
    wordless = (
        ~text.str.contains(r"\p{L}")
        | text.str.contains(r"^[\d.,]+ \w+$")
        | text.str.contains(_TOTAL)
    )
    is_total = wordless & ~time.str.contains(r"\d") | time.str.contains(_TOTAL) | (text == "")
    at_top = (pl.int_range(pl.len()) < _ROWS_OF_UNITS) & starts_table
    is_unit = time.str.contains(_UNIT) | (time == "") & text.str.contains(r"^[(\[].*[)\]]$")
    return is_total | at_top & is_unit & ~time.str.contains(RELATIVE_TIME)
