"""`Responses`, and the rule that gives each item its options."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dare_teach.options import find, infer_options
from dare_teach.responses import Responses

TABLE = pd.DataFrame({"Q1": ["A", "B", "A"], "Q2": ["C", None, "B"]}, index=["Ann", "Bo", "Cy"])
ABCD = ["ABCD", "ABC", "BCD", "ABD", "ACD"] * 3


def options(*seen):
    """The options of items on which these answers were seen."""
    item = np.repeat(range(len(seen)), [len(own) for own in seen])
    label, labels = pd.factorize(np.array([x for own in seen for x in own], object))
    return infer_options(item, label, len(seen), list(labels))


def test_items_share_an_alphabet():
    assert set(options(*ABCD, "B")) == {tuple("ABCD")}
    assert set(options("12", "24", "3", "13")) == {tuple("1234")}
    pets = [["cat", "dog"], ["dog", "owl"], ["cat"], ["owl", "cat"]] * 3
    assert set(options(*pets)) == {("cat", "dog", "owl")}


def test_a_tiny_class_shares_its_letters():
    assert set(options("A", "C", "B", "D", "A")) == {tuple("ABCD")}
    assert set(options("AB", "BC", "D")) == {tuple("ABCD")}


def test_true_false_items_stand_apart_from_lettered_ones():
    found = options("ABCDEF", "ABF", "CDE", "TF", "T", "YN")
    assert found == [tuple("ABCDEF")] * 3 + [("F", "T"), ("F", "T"), ("N", "Y")]
    assert options("ABCDE", "TF", "F")[2] == ("F", "T")


@pytest.mark.parametrize("stray", ["X", "E", "AB", "9"])
def test_a_stray_answer_stays_in_its_item(stray):
    *others, odd = options(*ABCD, ["A", stray])
    assert (set(others), set(odd)) == ({tuple("ABCD")}, {*"ABCD", stray})


def test_answers_that_overlap_by_chance_are_not_an_alphabet():
    sums = [("3", "4", "12"), ("7", "12", "15"), ("2", "7", "9"), ("4", "8", "16")]
    assert options(*sums) == sums
    texts = [("All", f"x{n}", f"y{n}") for n in range(6)]
    texts += [("All", "None", f"x{n}", f"y{n}") for n in range(6, 12)]
    assert options(*texts) == texts
    assert options("1234", "123", "234", "124", "134", ["1", "12", "144"])[-1] == ("1", "12", "144")


def test_an_item_never_has_one_option():
    assert options(["Paris"], []) == [("Paris", "(other)"), ("(other)", "(another)")]


@given(st.lists(st.sets(st.sampled_from([*"ABCFT0129", "cat", "12"]), min_size=1), min_size=1))
def test_options_hold_the_answers_and_ignore_the_order_of_items(seen):
    found = options(*map(sorted, seen))
    assert all(
        own <= set(x) and len(set(x)) == len(x) > 1 for own, x in zip(seen, found, strict=True)
    )
    assert options(*map(sorted, seen[::-1])) == found[::-1]


def test_find():
    assert [find(x, ["Aa", "AA", "2", "A;C"]) for x in ["AA", 2.0, "c, a", "02"]] == [
        "AA",
        "2",
        "A;C",
        None,
    ]
    assert (find("t", ["False", "True"]), find("True", ["A", "C", "G", "T"])) == ("True", None)


def test_wide_and_long_agree():
    responses = Responses.from_wide(TABLE)
    assert responses.counts().tolist() == [[2, 1, 0], [0, 1, 1]]
    assert responses.to_wide().fillna("").to_dict() == TABLE.fillna("").to_dict()
    assert Responses.from_long(responses.to_frame()).to_frame().equals(responses.to_frame())


def test_stated_options():
    assert Responses.from_wide(TABLE, {"Q2": "CBE"}).options == [tuple("ABC"), tuple("CBE")]
    with pytest.raises(ValueError, match="'C'.*not among"):
        Responses.from_wide(TABLE, "AB")


def test_keys():
    responses = Responses.from_wide(TABLE)
    assert responses.with_key({"q2": "c"}).key_codes().tolist() == [-1, 2]
    unchosen = responses.with_key(pd.Series({"Q1": "E", "Q2": None}))
    assert (unchosen.key, unchosen.options[0]) == ({"Q1": "E"}, tuple("ABCE"))
    with pytest.raises(ValueError, match="'Q9'"):
        responses.with_key({"Q9": "A"})
    with pytest.raises(ValueError, match="same way"):
        Responses.from_wide(TABLE.assign(Q3="A")).with_key({"Q1": 1, "Q2": 2, "Q3": 1})


def test_select_keeps_the_options():
    responses = Responses.from_wide(TABLE)
    chosen = responses.select(["Cy", "Bo"])
    assert chosen.to_wide().fillna("").to_numpy().tolist() == [["A", "B"], ["B", ""]]
    assert chosen.options == responses.options


def test_repeats_are_refused():
    with pytest.raises(ValueError, match="'Ann' appears twice"):
        Responses.from_wide(TABLE.rename({"Bo": "Ann"}))
    with pytest.raises(ValueError, match="'Ann' answers 'Q1' twice"):
        Responses.from_long(pd.DataFrame({"person": "Ann", "item": "Q1", "answer": ["A", "B"]}))
