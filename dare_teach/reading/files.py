"""From a text file, a workbook or a DataFrame to rows of text."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd

from dare_teach.reading.settings import Account, ReadError, Settings, flag, some

type Source = str | PathLike[str] | pd.DataFrame
type Rows = Iterable[Sequence[str]]

MAX_BYTES = 1_000_000_000
MAX_CELLS = 40_000_000


def read_rows(source: Source, settings: Settings, account: Account) -> Rows:
    """The rows, one at a time."""
    if isinstance(source, pd.DataFrame):
        yield from _frame_rows(source)
        return
    path = Path(source).expanduser()
    try:
        check_limit(path.stat().st_size, MAX_BYTES, "bytes")
        data = path.read_bytes()
        if data.startswith(b"PK\x03\x04"):  # a zip file, as every workbook is
            archive = ZipFile(io.BytesIO(data))
            check_limit(sum(part.file_size for part in archive.filelist), MAX_BYTES, "bytes")
            if len(archive.filelist) != 1:
                yield from _sheet_rows(data, settings, account)
                return
            data = archive.read(archive.filelist[0])  # Google Forms zips its CSV file
        yield from _text_rows(data, settings)
    except OSError as error:
        raise ReadError(f"Cannot open {path}: {error.strerror or error}.") from error
    except csv.Error as error:
        raise ReadError(
            f"{path} has a quotation mark out of place, or the wrong separator ({error}). "
            f"Save it again from a spreadsheet, or use {flag('separator', 'tab')}."
        ) from error
    except (BadZipFile, KeyError, SyntaxError, RuntimeError) as error:
        raise ReadError(f"{path} is not text or an xlsx workbook. Save it as CSV.") from error
    except (UnicodeError, LookupError) as error:
        raise ReadError(
            f"{path} is not {settings.encoding or 'UTF-8'} text. Save it as CSV UTF-8 or xlsx, "
            f"or name its encoding: Excel's are {flag('encoding', 'cp1252', 'utf-16')}."
        ) from error


def check_limit(size: int, limit: int = MAX_CELLS, unit: str = "cells") -> None:
    """Refuse a table that would not fit in memory."""
    if size > limit:
        raise ReadError(f"The table has over {limit:,} {unit}, the limit. Grade it in parts.")


def _frame_rows(frame: pd.DataFrame) -> Rows:
    check_limit(frame.size)
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    yield [re.sub(r"^Unnamed: \d+$", "", str(name)) for name in frame.columns]
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[frame.isna().to_numpy(bool)] = ""
    yield from zip(*(map(str, column) for column in cells.T), strict=True)


def _sheet_rows(data: bytes, settings: Settings, account: Account) -> Rows:
    quiet = warnings.catch_warnings(action="ignore", category=UserWarning)  # about styles
    with quiet, pd.ExcelFile(io.BytesIO(data), engine="openpyxl") as file:
        sheets, sizes = {sheet.title: sheet for sheet in file.book.worksheets}, {}
        widths = {name: sheet.max_column or 0 for name, sheet in sheets.items()}
        for name, sheet in sheets.items():
            sheet.reset_dimensions()  # some programs write a wrong size
            cells = (value for row in sheet.values for value in row)
            filled = sum(value is not None for value in islice(cells, 5_000))
            sizes[name] = filled * (sheet.sheet_state == "visible")
        large = [name for name in sheets if sizes[name] >= max(sizes.values()) / 4]
        chosen = [settings.sheet] if settings.sheet else large
        if len(chosen) != 1 or chosen[0] not in sheets:
            raise ReadError(
                f"The workbook has the sheets {some(sheets)}. Choose one with "
                f"{flag('sheet', large[0])}, or save it as a file of its own."
            )
        if not settings.sheet and sum(map(bool, sizes.values())) > 1:
            account.notes.append(f"Read {chosen[0]!r}, by far the fullest of {some(sheets)}.")
        width = widths[chosen[0]]  # a workbook leaves out the empty cells that end a row
        for row in sheets[chosen[0]].values:
            width = max(width, len(row))
            yield ["" if x is None else str(x) for x in row] + [""] * (width - len(row))


def _text_rows(data: bytes, settings: Settings) -> Rows:
    def rows(separator: str, strict: bool = False) -> Iterator[list[str]]:
        text = io.TextIOWrapper(io.BytesIO(data), settings.encoding or "utf-8-sig", newline="")
        return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)

    def fit(separator: str) -> int:
        """How many separators lie in the first rows of the commonest length."""
        lengths = Counter(map(len, islice(filter(None, rows(separator)), 50)))
        return max([(n, n * (length - 1)) for length, n in lengths.items()], default=(0, 0))[1]

    csv.field_size_limit(MAX_BYTES)  # a crowd task may hold a whole web page
    separator = settings.separator or max(" ,\t;|", key=lambda x: 0.5 if x == " " else fit(x))
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
    if len(separator) > 1 or separator in '"\r\n':
        raise ReadError(f"The separator {separator!r} must be one character, tab or space.")
    check_limit(data.count(separator.encode()) + data.count(b"\n"))
    return rows(separator, strict=True)
