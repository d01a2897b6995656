"""Reads pairs from xlsx workbooks."""

import io
import zipfile
from collections.abc import Iterator
from itertools import islice

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.readers.columns import (
    SAMPLE_ROWS,
    Cells,
    cell_blocks,
    find_header,
    read_table,
)
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError, unknown


def read_spreadsheet(
    source: Source, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    sheets = _sheets(source, entry.sheet)
    samples = {name: list(islice(_rows(sheet), SAMPLE_ROWS)) for name, sheet in sheets.items()}
    filled = [name for name in sheets if samples[name]]
    names = [name for name in filled if find_header(samples[name], languages)] or filled
    if len(names) > 1:
        raise InputError(
            f"{source} may hold pairs in the sheets {names}. Give an entry for each, with `sheet`."
        )
    if not names:
        return iter([])
    rows = cell_blocks(_rows(sheets[names[0]]))
    return read_table(str(source), samples[names[0]], rows, entry, languages)


def _sheets(source: Source, wanted: str | None) -> dict[str, CalamineSheet]:
    with source.open() as stream:
        content = io.BytesIO(stream.read())
    try:
        with zipfile.ZipFile(content) as zipped:
            source.check_unpacked_size(sum(info.file_size for info in zipped.infolist()))
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        if wanted is not None and wanted not in workbook.sheet_names:
            raise InputError(f"{source}: {unknown('sheet', wanted, workbook.sheet_names)}")
        return {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
            if wanted in (None, name)
        }
    except (zipfile.BadZipFile, CalamineError) as error:
        raise InputError(f"{source} is not an xlsx workbook: {error}") from error


def _rows(sheet: CalamineSheet) -> Iterator[Cells]:
    """The rows that are not empty."""
    if sheet.start is None:
        return
    for line, values in enumerate(sheet.iter_rows(), 1):
        cells = [value if isinstance(value, str) else _as_shown(value) for value in values]
        if "".join(cells).strip():
            yield line, cells


def _as_shown(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
