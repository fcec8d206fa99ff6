"""Which options an item has, and when two spellings are the same option."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

UNSEEN = ["(other)", "(another)"]  # stand for options that nobody chose, since K is never 1
PLAIN = {0x2212: "-"} | {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width
DRESSED = re.compile(r"(-?\d+)\.0+|\(?([a-z])[.)]")  # 2.0, b) or (b)
TRUE_FALSE = {"t", "f", "true", "false"}
MAX_OPTIONS = 1_000  # of one item
MAX_TABLE = 5_000_000  # items times the most options of any item


def spelling(label: object) -> str:
    """The form in which labels are compared: no case or stray spaces; 2.0 is 2, and (b) is b."""
    text = " ".join(str(label).split()).casefold()
    text = text if text.isascii() else text.translate(PLAIN)
    return found[1] or found[2] if (found := DRESSED.fullmatch(text)) else text


def ticks(label: str, commas: bool = False) -> tuple[str, ...]:
    """The options ticked in an answer such as "C;A", "A, C" or "AC", in a fixed order."""
    if re.fullmatch(r"[A-J]+|[A-Za-z]([,;| ] ?[A-Za-z])+", label):
        return tuple(sorted(re.findall("[a-z]", label.casefold())))
    return tuple(sorted(map(spelling, re.split("[;|,]" if commas else "[;|]", label))))


def find(label: object, labels: Iterable[str]) -> str | None:
    """The one of ``labels`` that ``label`` spells, if any. An exact match comes first."""
    labels = list(labels)
    if str(label) in labels:
        return str(label)
    same = [known for known in labels if spelling(known) == spelling(label)]
    same = same or [known for known in labels if ticks(known) == ticks(str(label))]
    if not same and {spelling(label), *map(spelling, set(labels) - {*UNSEEN})} <= TRUE_FALSE:
        same = [known for known in labels if spelling(known)[0] == spelling(label)[0]]
    return same[0] if same else None


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    """Sort labels: numbers by value, then texts."""

    def rank(label: str) -> tuple[float, str]:
        return (float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else np.inf, label)

    return tuple(sorted(labels, key=rank))


def at_least_two(options: Iterable[str]) -> tuple[str, ...]:
    """Fill up with stand-ins, so that a unanimous item is likely and not certain."""
    real = [option for option in options if option not in UNSEEN]
    return (*real, *UNSEEN[: max(0, 2 - len(real))])


def infer_options(
    item: np.ndarray, label: np.ndarray, n_items: int, labels: list[str]
) -> list[tuple[str, ...]]:
    """Each item's options, from the distinct (item, label) pairs that were seen.

    Items that are linked by common labels form a group, which may have an alphabet. An item whose
    answers mostly lie in that alphabet has all of it. Every item also keeps its own answers.
    """
    check_size(n_items, int(np.bincount(item).max()))
    seen: list[set[str]] = [set() for _ in range(n_items)]
    for j, code in zip(item.tolist(), label.tolist(), strict=True):
        seen[j].add(labels[code])
    kinds = Counter(map(frozenset, seen))  # items with the same answers are handled once
    options = {}
    for group in _linked(list(kinds)):
        alphabet = _alphabet({own: kinds[own] for own in group})
        for own in group:
            options[own] = own | alphabet if 2 * len(own & alphabet) >= len(own) else own
            check_size(n_items, len(options[own]))
    ordered = {own: at_least_two(in_order(own)) for own in set(options.values())}
    return [ordered[options[frozenset(own)]] for own in seen]


def check_size(n_items: int, n_options: int) -> None:
    """Refuse so many options that the tables of items by options would not fit in memory."""
    if n_options > (limit := min(MAX_OPTIONS, MAX_TABLE // max(n_items, 1))):
        raise ValueError(
            f"An item has {n_options:,} different answers; with {n_items:,} items the limit is "
            f"{limit:,}. Check that the answers are choices, and not ids or free text."
        )


def _linked(kinds: list[frozenset[str]]) -> list[list[frozenset[str]]]:
    """Group the sets of answers that share labels, directly or through others."""
    true_false = [{"T", "F"}, {"T"}, {"t", "f"}, {"t"}]
    if not any("F" in own and own - {"T", "F"} for own in kinds) and {"T", "F"} in kinds:
        true_false.append({"F"})
    node: dict[object, int] = defaultdict(count(len(kinds)).__next__)
    links = []
    for n, own in enumerate(kinds):
        names: list[object] = [True, False] if own in true_false else list(own)
        if len(names) == 1 and len(only := min(own)) == 1:  # all chose D: link it to C too
            names.append(chr(ord(only) + (1 if only in "Aa01" else -1)))
        links += [(n, node[name]) for name in names]
    size = len(kinds) + len(node)
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(size, size))
    groups = defaultdict(list)
    for own, group in zip(kinds, connected_components(graph, directed=False)[1], strict=False):
        groups[group].append(own)
    return list(groups.values())


def _alphabet(group: dict[frozenset[str], int]) -> frozenset[str]:
    """The options that a group shares, given how many items have each set of answers."""
    uses = Counter(label for own, n in group.items() for label in [*own] * n)
    if len(uses) <= 2:
        return frozenset(uses)
    rare = max(uses.values()) / 10
    usual = [label for label in uses if uses[label] > rare]  # not a stray typo
    run = max(_runs(usual), key=lambda run: sum(uses[label] for label in run), default=[])
    if sum(uses[label] for label in run) > 0.6 * uses.total():
        alphabet = run
        if run[0] in ("A", "a") or (run[0] in ("0", "1") and len(run) <= 5):
            return frozenset(run)
    else:
        alphabet = [label for label in usual if uses[label] > 1]
    # Otherwise the overlap may be chance, as when two sums both offer 12.
    covered = sum(uses[label] for label in alphabet)
    often = covered >= len(alphabet) * min(max(sum(group.values()) / 3, 2), 10)
    return frozenset(alphabet if often and covered >= 0.75 * uses.total() else [])


def _runs(labels: list[str]) -> list[list[str]]:
    """The runs of letters or whole numbers among ``labels``. A run may skip one at a time."""
    place = {x: int(x) for x in labels if re.fullmatch(r"-?\d{1,4}", x)}
    place |= {x: 100_000 + ord(x) for x in labels if len(x) == 1 and x.isalpha()}
    runs: list[list[str]] = []
    for label in sorted(place, key=lambda x: (place[x], x)):
        if not runs or place[label] - place[runs[-1][-1]] > 2:
            runs.append([])
        runs[-1].append(label)
    return runs
