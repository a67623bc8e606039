import numpy as np
import pytest
from pgmpy.readwrite import BIFReader, BIFWriter

import exactpgm
from exactpgm.api.outputs import fitted_network
from exactpgm.budget import Budget
from exactpgm.data.table import Column, Table
from exactpgm.errors import InputError, LimitReached
from tests.support.small_tables import discrete_collider_table


def test_pgmpy_reads_the_fitted_network(tmp_path):
    """pgmpy finds the graph and the table's own frequencies, and we read the BIF that it writes."""
    frame = discrete_collider_table().assign(fixed="same")
    result, path = exactpgm.learn(frame, model="dag", objective="weight"), tmp_path / "net.bif"
    assert result.graph.parents["c"] == {"a", "b"}
    result.save(path)
    network = BIFReader(str(path)).get_model()
    assert network.check_model() and exactpgm.from_pgmpy(network) == result.graph
    shares = frame.groupby(["a", "b"])["c"].value_counts(normalize=True)
    for (a, b, c), share in shares.items():
        assert network.get_cpds("c").get_value(a=a, b=b, c=c) == pytest.approx(share)
    path.write_text(str(BIFWriter(network)))
    assert exactpgm.read_graph(path) == (result.graph, "dag")


def test_limits_hold_for_the_tables():
    """A table of 3 ** 30 rows is refused before any fit, and a spent budget stops a small one."""
    levels, rng = ("low", "mid", "top"), np.random.default_rng(0)
    names = [f"v{number}" for number in range(31)]
    table = Table(tuple(Column(v, "discrete", rng.integers(3, size=50), levels) for v in names), 50)
    with pytest.raises(LimitReached, match="fewer parents"):
        fitted_network(exactpgm.Graph(names, [(v, "v0") for v in names[1:]]), table, Budget())
    with pytest.raises(LimitReached, match="interrupted"):
        fitted_network(exactpgm.Graph(names), table, Budget(interrupted=True))


def test_levels_that_cannot_be_quoted(tmp_path):
    """A level that would break the syntax is refused with its column."""
    frame = discrete_collider_table().replace("top", "(3, 4]")
    with pytest.raises(InputError, match=r"column 'c'.*'\(3, 4\]'"):
        exactpgm.learn(frame, model="dag", objective="weight").save(tmp_path / "net.bif")
