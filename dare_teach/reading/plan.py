"""The plan: every decision about how to read a table, made before any answer is read."""

from dataclasses import dataclass, field

from dare_teach.reading.settings import a_few, in_full
from dare_teach.responses import Options

PLAIN_LAYOUTS = ["wide", "long", "transposed"]


@dataclass(frozen=True)
class Question:
    """A column of answers, and the columns that go with it. An empty heading means "none"."""

    name: str  # the item's name, or what is added to the name in the column `item`
    answer: str
    item: str = ""  # the column that names the item, if that differs from row to row
    key: str = ""  # the column of right answers
    earned: str = ""  # the column of points earned
    worth: str = ""  # the column of points possible,
    points: float | None = None  # or the number itself
    blanks: frozenset[str] = frozenset()  # what stands for no answer, besides an empty cell


@dataclass(frozen=True)
class Plan:
    """How to read a table. Columns go by their headings, and rows by their numbers in the file."""

    layout: str
    questions: tuple[Question, ...]
    long: bool = False  # a row holds one person's answer to one item, and not a whole sheet
    ids: tuple[str, ...] = ()  # the columns that identify a person,
    names: tuple[str, ...] = ()  # and those that name one
    roster: tuple[str, ...] = ()  # all the columns that describe a person
    version: str = ""  # the column of each person's version of the test
    attempt: str = ""  # the column that puts attempts in order
    total: str = ""  # the column of the file's own totals
    key_rows: tuple[int, ...] = ()
    points_rows: tuple[int, ...] = ()
    blanks: tuple[str, ...] | None = None  # an export's own markers, if it has a fixed set
    exact: bool = False  # the file's points tell close spellings apart, so none are merged
    marks: bool = False  # the cells hold points, and not choices
    pools: bool = False  # questions may be drawn at random, and the file says who had which
    keep: str | None = None
    options: Options | None = None
    rows_aside: dict[int, str] = field(default_factory=dict)  # each with the reason
    columns_aside: dict[str, str] = field(default_factory=dict)
    items_aside: tuple[str, ...] = ()  # items that have no column of their own
    notes: tuple[str, ...] = ()

    @property
    def key_source(self) -> str:
        """Where in the table the key is, as a phrase. Empty if it has none."""
        if self.marks:
            return "the marks"
        if self.key_rows:
            return "the KEY row"
        if columns := [question.key for question in self.questions if question.key]:
            return f"the {'columns such as' if columns[1:] else 'column'} {columns[0]!r}"
        return "the points in the file" if any(q.earned for q in self.questions) else ""

    def __str__(self) -> str:
        blanks = sorted({text for question in self.questions for text in question.blanks})
        item_columns = dict.fromkeys(q.item for q in self.questions if q.item)
        parts = {
            "layout": self.layout,
            "people": in_full(self.ids or self.names) or "numbered by row",
            "items": a_few(item_columns) or "one for each column of answers",
            "marks" if self.marks else "answers": a_few(q.answer for q in self.questions),
            "key": self.key_source or "none",
            "versions": repr(self.version) if self.version else "one",
            "blanks": in_full(["", *blanks]),
        }
        return "\n".join(f"{name}: {value}" for name, value in parts.items())
