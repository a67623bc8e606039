"""Certificates from tables, which include their scores."""

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm import InputError
from exactpgm.api import pipeline
from exactpgm.check.certificates import lists, networks
from exactpgm.engines.certificates import tables
from exactpgm.scores.listing.blocks import BlockLister
from tests.certificates.editing import places, steps_of, written
from tests.support.small_tables import collider_table, discrete_collider_table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "proof.jsonl"


def certified(table, path, **options):
    result = exactpgm.learn(table, certificate=path, **options)
    proof = exactpgm.verify(table, path)
    assert proof.optimal and proof.value == pytest.approx(result.value, abs=1e-5)
    assert exactpgm.equivalent(proof.graph.with_nodes(result.graph.nodes), result, result.model)
    return proof


@pytest.mark.parametrize("objective", ["posterior", "bic", "aic", "bdeu", "k2", "bge"])
def test_every_score_is_recomputed_for_every_parent_set(objective, path):
    table = discrete_collider_table() if objective in ("bdeu", "k2") else collider_table()
    proof = certified(table, path, model="dag", objective=objective, edge_cost=0.5)
    assert "permitted sets" in proof.verified[-1]
    assert networks.verify(str(path), None).optimal


@pytest.mark.parametrize("model", ["dag", "lwf"])
@pytest.mark.parametrize(
    "options",
    [{"max_parents": 1}, {"require": "e->a"}, {"tier": ["d", "a,b"]}, {"forbid": "a~c"}],
)
def test_knowledge_on_a_mixed_table_is_part_of_the_claim(model, options, path):
    table = collider_table().assign(e=lambda t: np.where(t.e > 0, "yes", "no"), same=1)
    assert len(certified(table, path, model=model, objective="bic", **options).restrictions) > 1


def test_a_chain_graph_with_a_block_is_certified(complex_table, path):
    proof = certified(complex_table, path)
    assert proof.graph.undirected == (("b", "c"),)
    assert any("listed blocks" in text for text in proof.verified)
    assert any("block left out" in text for text in proof.assumed)


def test_a_block_whose_score_is_only_a_bound_is_fitted(complex_table, path, monkeypatch):
    class Loose(BlockLister):
        def everywhere(self, *arguments):
            blocks = super().everywhere(*arguments, margin=1e4)
            blocks.scores[:] += 50
            blocks.exact[:] = False
            return blocks

    monkeypatch.setattr(tables, "BlockLister", Loose)
    certified(complex_table, path)


def test_a_wide_table_says_what_it_assumes(path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(300, 30))
    values[:, 1:] += values[:, :-1]
    table = pd.DataFrame(values).add_prefix("x")
    monkeypatch.setattr(lists, "_MOST_FAMILIES", 5000)
    proof = certified(table, path, model="dag", objective="bic", max_parents=2)
    assert "listed families" in proof.verified[-1] and "left out" in proof.assumed[0]
    monkeypatch.setattr(lists, "_MOST_FAMILIES", 10)
    assert "listed families" in exactpgm.verify(table, path).assumed[0]


def test_a_list_that_is_not_the_tables_is_rejected(path):
    table = collider_table()
    certified(table, path, model="dag", objective="bic")
    steps = steps_of(path)
    chosen = [steps[place][1:] for place in places(steps, "chosen")]
    others = [place for place in places(steps, "listed") if steps[place][1:3] not in chosen]
    place = next(place for place in others if steps[place][2])
    lowered = [*steps[place][:3], steps[place][3] - 0.01]
    for changed in ([], [lowered]):
        written(path, [*steps[:place], *changed, *steps[place + 1 :]])
        assert networks.verify(str(path), None).optimal
        with pytest.raises(InputError, match="the table gives"):
            exactpgm.verify(table, path)
    with pytest.raises(InputError, match="the table gives"):
        exactpgm.verify(table[:399], written(path, steps))
    with pytest.raises(InputError, match="other variables"):
        exactpgm.verify(table.drop(columns="e"), path)


def test_a_certificate_can_set_only_the_options_of_the_evidence(path):
    table = collider_table()
    certified(table, path, model="dag")
    header, *steps = steps_of(path)
    with pytest.raises(InputError, match="options are unknown"):
        exactpgm.verify(table, written(path, [header | {"options": {"emit": "x.lp"}}, *steps]))


@pytest.mark.parametrize(
    "options", [{"require": "a--b"}, {"forbid": "a->b"}, {"max_neighbours": 1}]
)
def test_knowledge_that_an_arrangement_does_not_show_is_refused(options, path):
    with pytest.raises(InputError, match="no verifier can follow"):
        exactpgm.learn(collider_table(), certificate=path, **options)


def test_a_default_run_that_gives_up_gets_a_narrower_certificate(path, monkeypatch):
    monkeypatch.setattr(pipeline, "DEFAULT_WORK", 0)
    values = np.random.default_rng(0).normal(size=(300, 10))
    values[:, 1:] += values[:, :-1]
    table = pd.DataFrame(values).add_prefix("x")
    result = exactpgm.learn(table, certificate=path)
    assert result.status == "limit" and any("covers no blocks" in note for note in result.notes)
    assert (
        "no blocks but those that the certificate lists"
        in exactpgm.verify(table, path).restrictions
    )
