"""`verify`: checks a certificate against its input, and says what is left to trust."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from exactpgm.api.certifying import RECORDED
from exactpgm.api.interface import public
from exactpgm.api.task import Task, read_evidence
from exactpgm.budget import Budget
from exactpgm.check.certificates import networks, statements
from exactpgm.check.certificates.networks import Candidate, require
from exactpgm.engines.certificates.statements import statement_rows
from exactpgm.engines.problem import StatementProblem
from exactpgm.errors import InputError
from exactpgm.graphs.arrangements import arrangement_of
from exactpgm.graphs.graph import Graph
from exactpgm.io.files import FilePath, extension
from exactpgm.io.sources import path_of, read_input
from exactpgm.models.registry import model_named
from exactpgm.options import Options
from exactpgm.scores.local_scores import LocalScores


@dataclass(frozen=True)
class Verification:
    """What a certificate proves: `graph` has `value`, and no graph is better than `bound`.

    That holds under the `restrictions`. `verified` names what else was checked against the input,
    and `assumed` what was not.
    """

    model: str
    optimal: bool
    value: float
    bound: float
    graph: Graph
    restrictions: tuple[str, ...]
    verified: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"graph": self.graph.to_dict()}

    def __str__(self) -> str:
        edges = ", ".join(" ".join(edge) for edge in self.graph.edges()) or "no edges"
        claim = f"the optimum is {self.value:.12g}"
        if not self.optimal:
            claim = f"the graph has {self.value:.12g}, and none is better than {self.bound:.12g}"
        return "\n".join(
            [
                f"Verified: {claim}.",
                f"Graph ({self.model}): {edges}",
                *(f"Restriction: {text}" for text in self.restrictions),
                *(f"Also verified: {text}" for text in self.verified),
                *(f"Assumed: {text}" for text in self.assumed),
            ]
        )


@public
def verify(source: Any, certificate: FilePath) -> Verification:
    """Check a certificate that `learn` wrote, with code that shares nothing with the search.

    Parameters
    ----------
    source : path, data frame or array
        The input of `learn`. The certificate has the options with which it was read.
    certificate : path
        The file that `learn` wrote.

    Raises
    ------
    InputError
        With the first step that fails, if the certificate does not prove its claim for this input.

    Examples
    --------
    >>> result = exactpgm.learn(frame, model="dag", certificate="proof.jsonl")
    >>> proof = exactpgm.verify(frame, "proof.jsonl")
    >>> proof.optimal, proof.graph == result.graph, proof.assumed
    (True, True, (...))
    """
    path = os.fspath(certificate)
    try:
        header = _header(path)
        check = _statements if header.get("kind") == "statements" else _network
        return check(source, path, header)
    except (networks.Rejected, statements.Rejected) as error:
        raise InputError(f"the certificate is rejected: {error}") from None


def _header(path: str) -> dict[str, Any]:
    reader = networks.Reader(path)
    try:
        reader.advance()
    except networks.Rejected as error:
        raise networks.Rejected(f"{path}, line 1: {error}") from None
    return reader.step if isinstance(reader.step, dict) else {}


def _task(source: Any, header: dict[str, Any]) -> Task:
    recorded = header.get("options")
    require(isinstance(recorded, dict) and set(recorded) <= RECORDED, "its options are unknown")
    options = Options(**header["options"])
    task = Task.of(read_evidence(source, options, Budget()), options)
    require(list(task.evidence.names) == header["variables"], "the input has other variables")
    return task


def _network(source: Any, path: str, header: dict[str, Any]) -> Verification:
    is_included = header.get("input") == "included"
    proved = networks.verify(path, None if is_included else lambda names: _listed(source, names))
    names, model = header["variables"], "dag"
    restrictions = list(_of_families(proved.restrictions, names))
    verified, assumed = list[str](), list[str]()
    if is_included:
        from exactpgm.check.certificates.lists import compare_with_table, piece_of

        task = _task(source, header)
        score = task.score(Budget())
        require(score, "it was made from a table and a score")
        assert score
        model, pieces = task.model, [piece_of(each, len(names)) for each in proved.chosen]
        verified, assumed = compare_with_table(proved, score)
        restrictions.insert(0, _options(header))
        if score.forms():
            assumed.append("the forms in which the columns enter the score, which were made again")
        nodes, parents = header.get("max_block"), header.get("max_block_parents")
        if model == "lwf" and nodes == 1:
            restrictions.append("no blocks but those that the certificate lists")
        elif model == "lwf":
            if nodes != len(names) or parents != len(names):
                restrictions.append(f"blocks have at most {nodes} nodes and {parents} parents")
            assumed.append("that each block left out is no better than listed ones that cover it")
        graph = arrangement_of(names, pieces)
    else:
        graph = Graph(names, [(names[u], names[c[0][0]]) for c in proved.chosen for u in c.parents])
    answer = model, proved.optimal, proved.value, proved.bound, graph
    return Verification(*answer, tuple(restrictions), tuple(verified), tuple(assumed))


def _listed(source: Any, names: Sequence[str]) -> list[Candidate]:
    path = path_of(source)
    if path and extension(path) in (".jkl", ".scores"):
        return networks.read_jkl(path, names)
    listed = read_input(source, Options(), Budget())
    require(isinstance(listed, LocalScores), "it was made from local scores")
    assert isinstance(listed, LocalScores)
    require(listed.names == tuple(names), "the input has other variables")
    return [
        Candidate((child,), tuple(listed.parent_indices(row)), float(listed.scores[row]))
        for child in range(len(names))
        for row in range(*listed.starts[child : child + 2])
    ]


def _of_families(restrictions: Sequence[list[Any]], names: Sequence[str]) -> Iterator[str]:
    stated = {(kind, child): value for kind, child, value in restrictions}
    limits = {stated.get(("limit", child)) for child in range(len(names))}
    is_uniform = len(limits) == 1 and None not in limits
    if is_uniform:
        yield f"at most {limits.pop()} parents"
    for (kind, child), value in stated.items():
        if kind != "limit":
            verb = "has" if kind == "require" else "has none of"
            yield f"{names[child]} {verb} the parents {', '.join(names[v] for v in value)}"
        elif not is_uniform:
            yield f"{names[child]} has at most {value} parents"


def _statements(source: Any, path: str, header: dict[str, Any]) -> Verification:
    is_included, facts = header.get("input") == "included", path_of(source) or ""
    require(is_included or extension(facts) == ".lp", "it was made from a .lp file")
    proved = statements.verify(
        path, None if is_included else lambda size: statements.read_facts(facts, size)
    )
    names, model, unit = header["variables"], header["model"], 1
    marks = {">": "->", "<": "<-", "-": model_named(model).symmetric, "|": "apart from"}

    def edges(words: Sequence[str]) -> list[tuple[str, str, str]]:
        return [(names[int(x)], marks[mark], names[int(y)]) for x, mark, y in map(list, words)]

    restrictions = [f"the objective is {header['objective']}"]
    verified, assumed = list[str](), list[str]()
    if is_included:
        task = _task(source, header)
        problem = task.optimisation(Budget())
        is_same = task.objective == header["objective"] and isinstance(problem, StatementProblem)
        require(is_same, "its options and its objective disagree")
        assert isinstance(problem, StatementProblem)
        rows = sorted(statement_rows(problem))
        require(rows == sorted(proved.statements), "the input gives other statements or weights")
        restrictions, unit = [_options(header)], 10**problem.statements.decimals
        verified.append(f"that exactpgm gets the same {len(rows):,} statements from the input")
        assumed += ["that exactpgm's tests and weights are right"] if task.data else []
    for kind, *values in proved.restrictions:
        if kind == "forbid":
            listed = ", ".join(" ".join(edge) for edge in edges(values[0].split()))
            restrictions.append(f"none of {listed}")
        elif kind == "given":
            restrictions.append(f"only statements given at most {values[0]} variables count")
        else:
            x, y, given, independent = values
            condition = ", ".join(name for v, name in enumerate(names) if given >> v & 1)
            claim = "independent" if independent else "dependent"
            restrictions.append(f"{names[x]} and {names[y]} are {claim} given {{{condition}}}")
    value, bound = (cost / unit if unit > 1 else cost for cost in (proved.value, proved.bound))
    answer = model, value == bound, value, bound, Graph.from_edges(names, edges(proved.edges))
    return Verification(*answer, tuple(restrictions), tuple(verified), tuple(assumed))


def _options(header: dict[str, Any]) -> str:
    return "the options are " + ", ".join(f"{k}={v!r}" for k, v in header["options"].items())
