import numpy as np
import pytest

import exactpgm
from exactpgm.api import resources
from exactpgm.data.limits import MAX_VARIABLES
from exactpgm.errors import InputError
from exactpgm.options import Options


@pytest.mark.parametrize(
    ("membership", "folder", "name"),
    [("0::/job/step", "", "memory.max"), ("4:memory:/job/step", "memory", "memory.limit_in_bytes")],
)
def test_the_least_limit_of_the_groups_around_the_process_holds(
    tmp_path, monkeypatch, membership, folder, name
):
    (tmp_path / folder / "job/step").mkdir(parents=True)
    (tmp_path / folder / "job/step" / name).write_text("max\n")
    (tmp_path / folder / "job" / name).write_text("1000\n")
    (tmp_path / "cgroup").write_text(f"3:cpu:/other\n{membership}\n")
    monkeypatch.setattr(resources, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(resources, "_GROUPS", tmp_path)
    with resources.budget_for(Options()) as budget:
        assert budget.memory == 0


def test_too_many_variables_are_refused_and_some_can_be_dropped():
    values = np.random.default_rng(0).normal(size=(30, MAX_VARIABLES + 1))
    table = {f"v{place}": column for place, column in enumerate(values.T)}
    with pytest.raises(InputError, match=r"5,001 variables, and the limit is 5,000 with.*drop"):
        exactpgm.learn(table, objective="bic")
    with pytest.raises(InputError, match=r"limit is 5,000 except for learn"):
        exactpgm.probabilities(table)
    assert exactpgm.learn(table, drop=list(table)[2:]).graph.nodes == ("v0", "v1")
