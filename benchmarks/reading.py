"""Time the reader and `Responses` on tables of many shapes, beside pandas's own bare reading.

Run it with `python benchmarks/reading.py`. The figures are CPU seconds.
"""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd

from dare_teach.reading import ReadError, read_responses
from dare_teach.responses import Responses

rng = np.random.default_rng(0)


def wide(people, items):
    cells = rng.choice(list("ABCD"), (people, items))
    return pd.DataFrame(cells, pd.RangeIndex(people, name="person"), dtype=object).add_prefix("Q")


def long(people, items):
    table = wide(people, items).rename_axis(columns="item").stack()
    return table.rename("answer").reset_index("item")


def seconds(function, *arguments):
    start = process_time()
    with suppress(ReadError):
        function(*arguments)
    return round(process_time() - start, 2)


def time_all(table, path):
    is_workbook = path.suffix == ".xlsx"
    (table.to_excel if is_workbook else table.to_csv)(path)
    responses = read_responses(table)
    assert len(responses.answer) in (table.size, len(table))
    return {
        "pandas": seconds(pd.read_excel if is_workbook else pd.read_csv, path),
        "file": seconds(read_responses, path),
        "DataFrame": seconds(read_responses, table),
        "to_frame": seconds(responses.to_frame),
        "to_wide": seconds(responses.to_wide),
        "from_long": seconds(Responses.from_long, responses.to_frame()),
        "from_wide": seconds(Responses.from_wide, responses.to_wide()),
        "with_key": seconds(responses.with_key, dict.fromkeys(responses.items, "A")),
        "select": seconds(responses.select, responses.people[::2]),
    }


if __name__ == "__main__":
    cases = [(wide, 30, 40, "csv"), (wide, 40_000, 75, "csv"), (wide, 250, 12_000, "csv")]
    cases += [(long, 40_000, 75, "csv"), (wide, 2_000, 50, "xlsx")]
    with TemporaryDirectory() as folder:
        times = {
            f"{make.__name__} {kind}, {people:,} × {items:,}": time_all(
                make(people, items), Path(folder, f"table.{kind}")
            )
            for make, people, items, kind in cases
        }
        print(pd.DataFrame(times).T.to_string())
        long(40_000, 75).assign(answer=range(3_000_000)).to_csv(path := Path(folder, "ids.csv"))
        print("Refusing 3 million different answers:", seconds(read_responses, path))
