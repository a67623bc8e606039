"""Under a limit on work, the search for networks takes the same course on any threads."""

from dataclasses import replace

import numpy as np
import pytest

from exactpgm import _network
from exactpgm.budget import Budget
from exactpgm.engines.native.listed_networks import search_rows
from exactpgm.engines.problem import ScoreProblem
from exactpgm.knowledge.constraints import AtMost
from exactpgm.scores.listing.parent_sets import list_parent_sets
from tests.statements.samples import table_of
from tests.support.tables import scored

pytestmark = [pytest.mark.compiled, pytest.mark.threaded]


@pytest.mark.parametrize(
    ("method", "size"), [("automatic", 38), ("branch_and_cut", 16), ("subsets", 26)]
)
def test_counted_work_ends_at_the_same_step(method, size):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 5)) @ rng.normal(size=(5, size)) + rng.normal(size=(200, size))
    source = scored(table_of({f"v{v}": column for v, column in enumerate(values.T)}), "bic")
    rules = ScoreProblem("dag", (AtMost(2, "parents"),), source).rules
    listed = list_parent_sets(source, rules, Budget())

    def course(budget):
        own = search_rows(listed, rules, budget, method=_network.Method[method])
        return own.networks, own.proved, own.bound, own.work, own.nodes, own.subsets

    for work in (3e7, 2e8):
        one, three = (course(replace(Budget(work=work), threads=count)) for count in (1, 3))
        assert one == three
