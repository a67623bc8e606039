import csv
from itertools import permutations

import clingo
import pytest

from exactpgm.engines.clingo.program import RULE_SETS, encoding

ORIGINAL = RULE_SETS["original"]


def answer_sets(parts, size, model="lwf", rules="", options=()):
    """How many answer sets the parts have, when any pair may be joined."""
    pairs = list(permutations(range(size), 2))
    kinds = ["may_arc"] if model == "dag" else ["may_arc", "may_edge"]
    facts = [f'model("{model}"). node(0..{size - 1}).', *(f"{k}{p}." for k in kinds for p in pairs)]
    control = clingo.Control(["0", *options])
    control.add("\n".join([encoding(["chain_graphs", *parts]), *facts, rules]))
    control.ground()
    control.solve()
    return int(control.statistics["summary"]["models"]["enumerated"])


@pytest.fixture(scope="module")
def counts(shared):
    with (shared / "reference" / "counts.csv").open() as stream:
        return {int(row["n"]): row for row in csv.DictReader(stream)}


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_one_answer_set_for_each_graph_and_each_class(counts, size):
    """The space holds each chain graph once, and --largest keeps one of each class."""
    assert answer_sets([], size) == int(counts[size]["chain_graphs"])
    assert answer_sets(["complexes", "largest"], size) == int(counts[size]["lwf_classes"])


@pytest.mark.parametrize("model", ["lwf", "dag", "amp", "mvr"])
def test_features_tell_the_classes_apart(counts, model):
    """Projected on their features, the graphs on five nodes are as many as their classes."""
    parts = ["marked_routes", "triplexes"] if model in ("amp", "mvr") else ["complexes"]
    found = answer_sets(parts, 5, model, options=["--project"])
    assert found == int(counts[5][f"{model}_classes"])


@pytest.mark.parametrize(
    "parts",
    [RULE_SETS["refined"], (*ORIGINAL, "rules_redundant"), RULE_SETS["redundant"]],
    ids=["proposition 1", "proposition 2", "both"],
)
def test_rule_sets_derive_the_same_sets(parts):
    """In no chain graph on four nodes does U or V differ from what rules 0-9 give.

    By symmetry, one conditioning set of each size is enough. Wrong rules are caught.
    """
    renamed = encoding(parts).replace("derived_dep", "other_dep")
    for name in "UVWZ":
        renamed = renamed.replace(f"in{name}(", f"other{name}(")
    differ = "".join(
        f"differ :- {one}{name}(X,A,C), not {other}{name}(X,A,C)."
        for name in "UV"
        for one, other in permutations(["in", "other"])
    )
    rules = f"set(0..3). in(C,X) :- set(C), node(X), X < C. {renamed} {differ} :- not differ."
    assert answer_sets(ORIGINAL, 4, rules=rules) == 0
    assert answer_sets(ORIGINAL, 3, rules=rules.replace("arc(Y,X)", "arc(X,Y)")) > 0
