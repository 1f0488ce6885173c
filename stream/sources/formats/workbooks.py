"""Reads Excel and OpenDocument workbooks: every visible sheet that has a text and a time."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from wordtide.stream.sources.faults import FormatError
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.fields.columns import as_string
from wordtide.stream.sources.formats.batches import Batch
from wordtide.stream.sources.formats.rows import ROWS_ABOVE_HEADER, find_header, row_batches


def workbook_batches(data: bytes, choice: FieldChoice) -> Iterator[Batch]:
    try:
        yield from _sheets(CalamineWorkbook.from_filelike(io.BytesIO(data)), choice)
    except PasswordError:
        raise FormatError("this workbook has a password; save it without one") from None
    except CalamineError as error:
        problem = f"this is no workbook that can be read ({error}); if it is an archive, unpack it"
        raise FormatError(problem) from None


def _sheets(workbook: CalamineWorkbook, choice: FieldChoice) -> Iterator[Batch]:
    names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    others: dict[str, Batch] = {}
    last = None
    for name in names:
        batches = _sheet(workbook, name, choice, [f"read the sheet {name!r}"] * (len(names) > 1))
        if not (header := next(batches, None)):
            continue
        if header.choice.has_text(header.fields) and header.choice.has_time(header.fields):
            yield (last := header)
            yield from batches
        else:
            others[name] = header
    if last and others:
        note = f"left out the sheets with no text or no time: {', '.join(map(repr, others))}"
        yield replace(last, notes=[note])
    elif others:
        yield max(others.values(), key=lambda header: len(header.fields))  # to be refused


def _sheet(
    workbook: CalamineWorkbook, name: str, choice: FieldChoice, notes: list[str]
) -> Iterator[Batch]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    if not sheet.height:
        return
    rows = ([as_string(cell) or "" for cell in row] for row in sheet.iter_rows())
    filled = ((place, row) for place, row in enumerate(rows, 1) if any(map(str.strip, row)))
    if head := list(islice(filled, ROWS_ABOVE_HEADER)):
        above, header = find_header([row for _, row in head], choice)
        yield from row_batches(header, chain(head[above:], filled), choice, notes)
