"""The spaces that are searched for each model. Each is imported only when it is used."""

from exactpgm.data.limits import is_wide
from exactpgm.data.table import Table
from exactpgm.engines.scores.space import Driver, Run, Space
from exactpgm.models.registry import model_named
from exactpgm.scores.local_scores import LocalScores


def ladder(run: Run, driver: Driver) -> list[Space]:
    """Each space holds those before it, so it starts from their best graph."""
    if isinstance(run.problem.source, LocalScores):
        from exactpgm.engines.scores.candidates.listed import ListedSets

        return [ListedSets(run)]
    if is_wide(len(run.problem.names)) and isinstance(run.problem.table.data, Table):
        from exactpgm.engines.scores.candidates.sparse import SparseCandidates

        return [SparseCandidates(run)]
    run = run._replace(budget=run.budget.share(work=run.request.effort.proof_work))
    if run.problem.model == "dag":
        from exactpgm.engines.scores.candidates.parent_sets import ParentSets

        return [ParentSets(run)]
    if run.problem.model == "undirected":
        from exactpgm.engines.scores.candidates.undirected import Lines

        return [Lines(run)]
    if "<->" in model_named(run.problem.model).edges:
        from exactpgm.engines.scores.candidates.ancestral_graphs import AncestralGraphs, BestDag

        dags = BestDag(run, driver)
        return [dags, AncestralGraphs(dags)] if dags.allows_blocks else [dags]
    from exactpgm.engines.scores.candidates.chain_graphs import Blocks, Families

    families = Families(run)
    return [families, Blocks(families)] if families.allows_blocks else [families]
