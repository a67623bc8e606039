"""The plain words for models, objectives and restrictions."""

from collections.abc import Sequence
from typing import Any

from exactpgm.scores.registry import SCORES

_OBJECTIVES = {
    "weight": "total weight of the (in)dependences that the graph contradicts; lower is better",
    "indep": "number of independences missed, with every dependence kept; lower is better",
    "edge": "number of edges, with every dependence kept; lower is better",
    "score": "sum of the listed local scores; higher is better",
}
WIDTH = 100
_MOST_LISTED, _MOST_NAMED = 5, 30
_RESTRICTIONS = {
    "unfit_arrows": "none of these arrows, whose head does not vary within some level of its tail "
    "(--objective posterior allows them): {}",
    "max_parents": "no node has more than {} parents",
    "max_neighbours": "no node has more than {} neighbours",
    "max_features": "with so few rows, no variable and its neighbours have more than {} features "
    "together (a column has one, or one for each unordered level but the first)",
    "no_continuous_to_discrete": "no arrow goes from a continuous to a discrete variable",
    "max_block": "blocks of at most {} nodes (max_block)",
    "max_block_parents": "blocks with at most {} parents",
    "blocks_of_one_kind": "no block mixes columns that have full tables with others",
    "only_fitted_blocks": "blocks that are singular, or whose fit does not converge, are left out",
    "only_dags": "as the table has curves, no line stands in for an arrow that the knowledge bars",
    "no_curves": "no curves, as time or memory did not suffice to choose them, or as the knowledge "
    "requires a line (--)",
    "filled_values": "the table as completed: missing values ({:,}) are filled in from a "
    "fitted network, which assumes that they are missing at random",
    "cut_off": "the values piled at one end are cut off at a limit, and are drawn from behind it, "
    "in: {}",
    "effective_rows": "for their clusters or weights, the rows count as {:,} independent ones",
    "hidden_factors": "every column is taken given the hidden factors, as they were estimated ({})",
    "listed_parent_sets": "only the parent sets that the file lists",
    "max_given": "only conditioning sets of up to {} variables count",
}


def describe_objective(objective: str) -> str:
    if objective in SCORES:
        return f"{objective}: the {SCORES[objective].meaning}; higher is better"
    return f"{objective}: the {_OBJECTIVES[objective]}"


def describe_restriction(name: str, value: Any) -> str:
    if name == "max_block" and value == 1:
        return "only graphs that are equivalent to a DAG (max_block 1)"
    if isinstance(value, list):
        more = [f"and {len(value) - _MOST_LISTED:,} more"] * (len(value) > _MOST_LISTED)
        value = "; ".join([*map(_shortened, value[:_MOST_LISTED]), *more])
    if name in _RESTRICTIONS:
        return _RESTRICTIONS[name].format(value)
    words = name.replace("_", " ")
    return words if value is True else f"{words}: {value}"


def _shortened(text: str) -> str:
    return text if len(text) <= 4 * WIDTH else text[: 3 * WIDTH] + " ..."


def correlation(strength: float | None, sign: int) -> str:
    return "" if strength is None else f"{('', '+', '-')[sign]}{strength:.2f}"


def gained(gain: float | None) -> str:
    return "" if gain is None else f"{gain:z,.1f}"


def some(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    """A list of names for a terminal, cut short if it is long."""
    if len(names) > most:
        return f"{', '.join(map(shown, names[: most // 4]))} and {len(names) - most // 4:,} more"
    return ", ".join(map(shown, names))


def number(value: float) -> str:
    """A cost or a score, with no more decimals than it has, and at most six."""
    return f"{value:.6f}".rstrip("0").rstrip(".")


def shown(name: str) -> str:
    """A variable's name for a terminal: quoted if it could pass for an edge or a control code."""
    is_plain = (
        name.isprintable()
        and name == name.strip()
        and not any(m in name for m in ("->", "--", ","))
    )
    return name if is_plain else repr(name)
