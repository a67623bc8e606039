"""How a search divides its time and work. No setting here bears on what a proof means.

Work is roughly in nanoseconds. It is counted without a clock, so a run that it ends has the same
result on any machine. A share is a fraction of the time and the work that are left.
"""

import math
from typing import NamedTuple

from exactpgm.budget import Budget

# More than any core does, and about what one does.
_MOST_WORK_A_SECOND, _WORK_A_SECOND = 4e9, 1e9


class Effort(NamedTuple):
    """The defaults are those of a run with no time limit, which ends by itself."""

    # Whether the user gave time to spend.
    is_timed: bool = False
    # For all the listings and proofs of a run.
    proof_work: float = 7e9

    # The work of one search over orders, and how many times that the last ones have together.
    order_work: float = 1.5e9
    order_work_a_column: float = 2e7
    last_searches: int = 1
    # Between these widths a last search over measurements is so quick that it has this many times
    # the work. On a dense table, as few as one fresh search in four ends at the best graph.
    columns_for_more_searches: tuple[int, int] = (16, 32)
    more_searches: int = 4
    # A search over orders leaves the rest to the proof that follows it.
    order_share: float = 0.5
    # Trials in a row that gain nothing, for each column: before a proof, and where there is none.
    patience: int = 8
    last_patience: int = 30
    # Up to this width a proof is quick, however many the rows.
    columns_for_one_descent: int = 12
    # Fresh searches that must end where the best one did.
    confirmations: int = 2
    # With more tabled columns, families are recombined between searches of this part of the work.
    columns_to_recombine: int = 64
    short_search: float = 0.25
    recombining_share: float = 1
    recombining_seconds: float = math.inf
    recombining_work: float = 1e9

    # A listing leaves the rest to the search over its list.
    listing_share: float = 0.7
    listing_memory: float = 0.5
    # Column generation: its share of the time and of the work. With a log-determinant cut it soon
    # sees whether it can finish, so it may also do this many times the proofs' work, for free.
    generating_share: float = 0.7
    generating_work_share: float = 0.6
    more_generating_multiple: float = 2.6
    # Under lwf, sets are generated at once if a listing would go through more subsets than this.
    subsets_to_list: float = 3e6
    # Up to this width the search over subsets proves any list. So all the sets that no subset beats
    # may be listed.
    columns_for_all_sets: int = 29
    # What generation has with weak bounds.
    work_to_lift_the_limit: float = 2e9
    # For a bound, after column generation has failed.
    bounding_share: float = 0.3
    # For the search that ignores the knowledge which can need a pruned set.
    relaxation_share: float = 0.5
    # The margin of pruning starts here and triples, and beyond the widest goes to what is needed.
    first_margin: float = 4.0
    widest_margin: float = 1000.0

    # Chain graphs: for the best DAG, for a round of the local search for blocks, and for listing
    # blocks where a narrower listing can follow. The search over such a list has the last.
    dag_share: float = 0.4
    window_share: float = 0.15
    wide_listing_share: float = 0.2
    wide_proof_share: float = 0.4
    # The rounds of the local search: the variables of a window, and a block's nodes and parents.
    windows: tuple[tuple[int, int, int], ...] = ((5, 3, 3), (7, 5, 3))
    # The most discrete and continuous columns that get no limit on blocks. Their blocks are all
    # listed about as soon as those in windows.
    columns_for_any_block: tuple[int, int] = (7, 9)
    # The nodes and parents of a block, and the most discrete and continuous columns that get them.
    block_ladder: tuple[tuple[int, int, int, int], ...] = (
        (4, 4, 7, 11),
        (3, 4, 8, 14),
        (3, 3, 13, 26),
        (2, 3, 30, 60),
        (2, 2, 200, 200),
    )
    # The sizes that are tried next, if those blocks are too many.
    smaller_blocks: tuple[int, ...] = (3, 2)
    # Under weakened knowledge a search leaves time to find a feasible member of its best class
    # and, until a feasible graph is known, time for the next search.
    class_share: float = 0.95
    first_class_share: float = 0.6

    # Ancestral graphs: the work of a local search, and its rounds in a row that gain nothing.
    climbing_work: float = 2e9
    climbing_work_a_column: float = 2e8
    climbing_rounds: int = 4
    # Of the work, for the proof of the DAG that it starts from.
    first_dag_share: float = 0.15
    # The nodes and parents of a block, and the most columns that get them.
    ancestral_ladder: tuple[tuple[int, int, int], ...] = (
        (5, 5, 5),
        (4, 4, 7),
        (3, 3, 22),
        (2, 3, 36),
        (2, 2, 64),
    )
    # A proof within the user's own limit on their blocks has so many times the work.
    stated_block_work: float = 20

    # Undirected graphs. Few proofs end between this share of the default work and all of it.
    undirected_local_work: float = 1.5e9
    undirected_work_share: float = 0.5

    # Statements: the work of a proof, the most variables for which one is likely, and the share of
    # that work which more variables get.
    statement_work: float = 6e10
    provable_statements: int = 16
    wide_statement_share: float = 0.1

    def for_statements(self, variables: int) -> float:
        is_wide = variables > self.provable_statements
        return self.statement_work * (self.wide_statement_share if is_wide else 1)

    def for_listing(self, budget: Budget) -> Budget:
        """A listing foresees its work, and so leaves the time to others if it cannot finish."""
        in_time = _MOST_WORK_A_SECOND * budget.threads * budget.seconds_left()
        work = self.listing_share * min(budget.work, in_time)
        return budget.share(self.listing_share, self.listing_memory, work=work)

    def generating_work(self, budget: Budget, usual: float, has_tight_bounds: bool) -> float:
        if self.is_timed:
            seconds = self.generating_share * budget.seconds_left()
            return max(usual, _WORK_A_SECOND * budget.threads * seconds)
        most = self.generating_work_share * budget.work
        return most if has_tight_bounds else min(usual, most)

    def more_generating_work(self) -> float:
        return 0 if self.is_timed else self.more_generating_multiple * self.proof_work


COUNTED = Effort()
# A resample gets a good graph, and a proof only if that is quick.
RESAMPLED = Effort(
    more_searches=0,
    columns_for_all_sets=0,
    more_generating_multiple=0,
    proof_work=2e8,
    order_work=3e8,
    order_work_a_column=1e7,
    confirmations=0,
    climbing_rounds=2,
)
# Time that is given goes mostly to the widest proof.
TIMED = Effort(
    is_timed=True,
    proof_work=math.inf,
    statement_work=math.inf,
    last_searches=20,
    recombining_share=0.3,
    recombining_seconds=10,
    recombining_work=math.inf,
    wide_listing_share=0.8,
    wide_proof_share=0.8,
    undirected_local_work=1.5e10,
)
