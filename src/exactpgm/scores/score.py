"""What a score is: the data that it suits, and how it is put on them."""

from dataclasses import dataclass, replace
from importlib import import_module

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Kind, Table, interventions_of
from exactpgm.errors import InputError
from exactpgm.scores.options import EvidenceOptions
from exactpgm.scores.priors import prior_for
from exactpgm.scores.table_score import TableScore


@dataclass(frozen=True)
class Score:
    """`module`, in this package, has `build(name, data, prior, options, budget) -> TableScore`.

    It may have `build_pairwise` too, which then serves undirected graphs.
    """

    name: str
    meaning: str
    module: str
    # The options of the evidence that bear on it.
    options: tuple[str, ...] = ("edge_cost", "transform")
    # The one kind of column that it takes, if it does not take any.
    kind: Kind | None = None
    prior: str = "uniform"
    uses_gaps: bool = False
    fewest_rows: int = 2
    # Whether it scores chain graphs that no DAG matches.
    has_blocks: bool = False
    # Whether equivalent graphs have one score.
    ties_classes: bool = True

    def on(
        self, data: Data, options: EvidenceOptions, budget: Budget, undirected: bool = False
    ) -> TableScore:
        """Raises InputError for data that the score does not suit."""
        self._require_suited(data)
        prior = prior_for(self.prior, len(data.names), options.edge_cost)
        module = import_module(f"exactpgm.scores.{self.module}")
        build = module.build
        if undirected:
            # There is no arrow that a line could be chosen over, so a block costs nothing.
            prior, build = replace(prior, block=0), getattr(module, "build_pairwise", build)
        source: TableScore = build(self.name, data, prior, options, budget)
        if not interventions_of(data):
            return source
        from exactpgm.scores.interventions import without_set_rows

        return without_set_rows(source, self._fewest_rows(data), budget)

    def _fewest_rows(self, data: Data) -> int:
        is_discrete = isinstance(data, Table) and all(column.levels for column in data.columns)
        return max(self.fewest_rows, 2 if is_discrete else 3)

    def _require_suited(self, data: Data) -> None:
        columns = data.columns if isinstance(data, Table) else ()
        kinds = [column.kind for column in columns] or ["continuous"] * len(data.names)
        for name, kind in zip(data.names, kinds, strict=True):
            if self.kind not in (None, kind):
                raise InputError(
                    f"{self.name} needs {self.kind} columns, and {name!r} is {kind}; use "
                    f"--objective posterior or bic, or --{self.kind} for a column that was misread"
                )
        if kinds and data.rows < (fewest := self._fewest_rows(data)):
            raise InputError(f"too few rows: {self.name} needs {fewest}, and there are {data.rows}")
        for column in () if self.uses_gaps else columns:
            if column.missing.any():
                raise InputError(
                    f"{self.name} needs complete rows, and {column.name!r} has gaps; use "
                    "--objective posterior, or --missing rows"
                )
