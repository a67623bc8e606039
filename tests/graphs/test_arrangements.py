import numpy as np
import pytest

from exactpgm.check.limits import verify_limits
from exactpgm.errors import CheckError
from exactpgm.graphs.arrangements import Limits, arrangement_of, pieces_within
from exactpgm.models.equivalence import equivalent
from tests.engines.block_problems import LONG_COMPLEX, arrangements, gaussian_table
from tests.support.tables import scored

NO_LIMITS = Limits(5, 5, 5)


def test_every_class_has_an_arrangement_and_one_score():
    """The reduction holds for all 11,519 classes of five nodes."""
    every = arrangements(5)
    graphs = np.flatnonzero(every.within(NO_LIMITS, ()))
    classes = every.space.class_of[graphs]
    assert len(set(classes)) == 11_519
    source = scored(gaussian_table(LONG_COMPLEX, 200, np.random.default_rng(0)), "bic")
    scores, of_class = every.scores(source, graphs), np.zeros(11_519)
    of_class[classes] = scores
    assert abs(scores - of_class[classes]).max() < 1e-7


@pytest.mark.parametrize("seed", range(24))
def test_a_graph_fits_the_limits_exactly_if_its_lines_can_be_directed_to(seed):
    """The search's way to decide it and the checker's both agree with trying every direction."""
    rng, every = np.random.default_rng(seed), arrangements(5)
    parents = int(rng.integers(1, 5))
    limits = Limits(int(rng.integers(1, 6)), parents, int(rng.integers(0, parents + 1)))
    discrete = np.flatnonzero(rng.random(5) < 0.4).tolist() if seed % 3 == 0 else []
    fitting, class_of = every.within(limits, discrete), every.space.class_of
    restrictions = dict(zip(("max_block", "max_parents", "max_block_parents"), limits, strict=True))
    with_lines = np.flatnonzero(every.space.symmetric.sum(axis=(0, 1)) >= 2 * (1 + seed % 5))
    for number in rng.choice(with_lines, 60):
        graph = every.space.graph(number, "abcde")
        others = every.arrows[fitting & (class_of == class_of[number])]
        expected = (every.arrows[number] & ~others == 0).any()
        pieces = pieces_within(graph, limits, set(discrete), set(discrete))
        assert (pieces is not None) == expected
        if pieces:
            arrangement = arrangement_of("abcde", pieces)
            assert equivalent(arrangement, graph, "lwf")
            assert set(graph.directed) <= set(arrangement.directed)
            verify_limits(graph, restrictions)
        elif not discrete:
            with pytest.raises(CheckError, match="limits on blocks"):
                verify_limits(graph, restrictions)
