"""No edit of a header makes `verify` say something false."""

import pandas as pd
import pytest

import exactpgm
from exactpgm import InputError
from exactpgm.api.certifying import RECORDED
from exactpgm.models.registry import MODELS
from exactpgm.models.validity import why_invalid
from exactpgm.options import STATEMENT_OBJECTIVES
from exactpgm.scores.registry import SCORES
from tests.certificates.editing import steps_of, written

KINDS = {
    "scores": ("scores.jkl", {}),
    "facts": ("facts.lp", {}),
    "dag": ("table.csv", {"model": "dag", "objective": "bic"}),
    "lwf": ("table.csv", {"model": "lwf", "objective": "bic"}),
    "statements": ("table.csv", {"objective": "weight"}),
}
OBJECTIVES = (*STATEMENT_OBJECTIVES, *SCORES)
NONSENSE = (None, True, 1.0, -1, 10**400, "", "x", [], [[]], {}, {"x": 1})
OTHER_VALUES = {
    "format": (),
    "version": (0, 2),
    "release": ("0.0.1",),
    "kind": ("network", "statements"),
    "claim": ("optimal", "bound"),
    "variables": (list("dcba"), list("4321"), list("abc"), list("abcde"), list("aabc")),
    "input": ("file", "included"),
    "options": ({"model": "dag"}, {"objective": "bic"}),
    "model": tuple(MODELS),
    "objective": OBJECTIVES,
    "max_block": (0, 1, 2, 4),
    "max_block_parents": (0, 1, 4),
}
OTHER_OPTIONS = {
    "model": tuple(MODELS),
    "objective": OBJECTIVES,
    **dict.fromkeys(("drop", "continuous", "ordinal", "weights", "interventions"), ("a",)),
    **dict.fromkeys(("time", "subject", "sheet", "discrete"), ("a",)),
    **dict.fromkeys(("lags", "max_given", "seed", "edge_cost"), (0, 1)),
    **dict.fromkeys(("ess", "penalty", "rows"), (2,)),
    **dict.fromkeys(("alpha", "prior"), (0.5,)),
    **dict.fromkeys(("covariance", "statements", "independent_rows"), (True,)),
    **dict.fromkeys(("cluster", "sampling_weights"), ("a",)),
    "survival": ("a,b",),
    "distinct_rows": (True,),
    "composition": ("a,b,c,d",),
    "trend": ("none",),
    "factors": (0, 1, "auto"),
    "totals": ("skip", "keep"),
    "missing": ("rows", "model", "testwise"),
    "na": ("a=0.5",),
    "encoding": ("cp1252",),
    "decimal": ("point", "comma"),
    "header": ("names", "none"),
    "transform": ("ranks", "none"),
    "test": ("fisher-z",),
}


@pytest.fixture(scope="module", params=KINDS)
def certificate(request, complex_table, tmp_path_factory):
    """An input and the steps of its certificate. No DAG matches the table."""
    folder, (name, options) = tmp_path_factory.mktemp("headers"), KINDS[request.param]
    pd.read_csv(complex_table, nrows=800).round(1).to_csv(folder / "table.csv", index=False)
    (folder / "scores.jkl").write_text(
        "4\na 1\n0 0\nb 2\n-5 0\n-1 1 a\nc 2\n-5 0\n-2 1 b\nd 2\n-5 0\n-3 1 c\n"
    )
    (folder / "facts.lp").write_text(
        "node(1..4). dep(1,2,0,5). dep(2,3,0,5). indep(1,3,0,4). dep(1,3,2,3). indep(1,2,0,1)."
    )
    result = exactpgm.learn(folder / name, certificate=folder / "proof.jsonl", **options)
    assert result.graph.undirected or request.param != "lwf"
    return folder / name, steps_of(folder / "proof.jsonl")


def verified(certificate, header):
    """None if the certificate is rejected with this header. Otherwise what it claims is tested."""
    source, (_, *steps) = certificate
    try:
        proof = exactpgm.verify(source, written(source.with_name("edited.jsonl"), [header, *steps]))
    except InputError:
        return None
    assert why_invalid(proof.graph, proof.model) is None
    assert ("optimum" in str(proof)) == proof.optimal == proof.to_dict()["optimal"]
    options = {"model": proof.model, **header.get("options", {})}
    assert options["model"] == header.get("model", proof.model) == proof.model
    for name in options.keys() - {"model", "objective"}:
        assert f"{name}={options[name]!r}" in str(proof)
    if proof.objective != "score":
        options["objective"] = proof.objective
    if not proof.mismatch:
        assert exactpgm.score(source, proof.graph, **options).value == pytest.approx(proof.value)
    if proof.optimal:
        limits = {"max_block": 1} if "equivalent to a DAG" in str(proof) else {}
        assert exactpgm.learn(source, **options, **limits).value == pytest.approx(proof.value)
    return proof


def test_every_field_and_option_has_its_edits(certificate):
    assert certificate[1][0].keys() <= OTHER_VALUES.keys() and OTHER_OPTIONS.keys() == RECORDED


@pytest.mark.parametrize("field", OTHER_VALUES)
def test_a_field_is_checked_or_printed(certificate, field):
    header = certificate[1][0]
    assert verified(certificate, header).optimal_in_list
    for value in (*OTHER_VALUES[field], *NONSENSE):
        proof = verified(certificate, header | {field: value})
        is_harmless = field in ("release", "max_block", "max_block_parents")
        if field not in header or (value in NONSENSE and not is_harmless):
            assert proof is None
    shorter = {name: value for name, value in header.items() if name != field}
    assert bool(verified(certificate, shorter)) == (field == "release" or field not in header)


@pytest.mark.parametrize("release", [exactpgm.__version__, "0.0.1"])
def test_an_option_is_checked_or_printed(certificate, release):
    header = certificate[1][0] | {"release": release}
    for name, values in OTHER_OPTIONS.items():
        for value in (*values, 10**400, {"x": 1}):
            edited = header | {"options": header.get("options", {}) | {name: value}}
            proof = verified(certificate, edited)
            assert not proof or not proof.mismatch or release != exactpgm.__version__


def test_a_proof_over_scores_is_for_no_other_model(certificate):
    """Only a DAG's proof holds for another, as that over the chain graphs with no block."""
    header = certificate[1][0]
    for model in MODELS:
        edited = header | {"options": header.get("options", {}) | {"model": model}}
        stated = header.get("options", {}).get("model")
        is_true = model == stated or (stated, model) == ("dag", "lwf")
        assert bool(verified(certificate, edited)) == is_true
