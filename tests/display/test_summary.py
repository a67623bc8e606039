import numpy as np
import pytest

import exactpgm
from tests.support.small_tables import collider_table


@pytest.mark.parametrize("knowledge", [{"require": "a->c"}, {"tier": ["a", "c"]}])
def test_directions_from_the_knowledge(knowledge):
    """The data get no credit for a direction that the user gave, and keep it for the others."""
    summary = " ".join(
        str(exactpgm.learn(collider_table(), objective="weight", **knowledge)).split()
    )
    assert "a -> c direction given by the knowledge" in summary
    assert "b -> c direction determined" in summary


def test_arrows_that_cannot_be_fitted():
    """An amount that does not vary in one group can be no child of it, and the result says so."""
    rng = np.random.default_rng(0)
    smokes = np.arange(60) % 2
    table = {"smokes": smokes, "dose": smokes * rng.gamma(4, 3, 60), "age": rng.normal(size=60)}
    result = exactpgm.learn(table, model="dag", objective="bic")
    assert result.restrictions["unfit_arrows"] == ["smokes -> dose"]
    assert "smokes -> dose" in " ".join(str(result).split())
    table["dose"][0] = 1
    assert "unfit_arrows" not in exactpgm.learn(table, model="dag", objective="bic").restrictions
