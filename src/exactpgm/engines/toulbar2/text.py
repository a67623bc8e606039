"""A network in toulbar2's two file formats. The optimum is minus the best score."""

import json
from collections.abc import Iterable
from decimal import Decimal

from exactpgm.engines.toulbar2.network import Network

_MOST_COST = 10**17


def as_cfn(network: Network, offset: int, decimals: int) -> str:
    """Costs are `offset` more than the network's in all, and have `decimals` places."""

    def spelled(cost: int) -> str:
        return f"{Decimal(cost).scaleb(-decimals):f}"

    def scope(variables: Iterable[int]) -> str:
        return f'"scope": {json.dumps([network.names[variable] for variable in variables])}'

    # Releases of toulbar2 up to 1.1 do not read "inf".
    forbidden = network.top + max(offset, 0)
    functions = [f'"scope": [], "costs": [{spelled(offset)}]']
    for table in network.tables:
        network.budget.check()
        costs = network.costs(table)
        spellings = {
            cost: spelled(cost if cost < network.top else forbidden) for cost in set(costs)
        }
        listed = ", ".join(map(spellings.__getitem__, costs))
        functions.append(f'{scope(table.scope)}, "costs": [{listed}]')
    problem = json.dumps({"name": "minus_score", "mustbe": f"<{spelled(offset + network.top)}"})
    variables = json.dumps(dict(zip(network.names, network.sizes, strict=True)))
    body = ",\n".join(f'"f{number}": {{{text}}}' for number, text in enumerate(functions))
    return f'{{"problem": {problem},\n"variables": {variables},\n"functions": {{\n{body}\n}}}}\n'


def as_wcsp(network: Network, offset: int, decimals: int) -> str:
    """Costs here are whole and not negative, so the problem's name says how to read them."""
    constant = offset if 0 <= offset < _MOST_COST else 0
    top = network.top + constant
    name = f"minus_score_times_1e{decimals}" + (f"_plus_{-offset}" if constant != offset else "")
    count = 1 + len(network.tables)
    lines = [
        _words([name, len(network.sizes), max(network.sizes), count, top]),
        _words(network.sizes),
        f"0 {constant} 0",
    ]
    for scope, entries in network.tables:
        network.budget.check()
        listed = ~entries if entries.dtype == bool else entries > 0
        tuples = list(zip(*(axis.tolist() for axis in listed.nonzero()), strict=True))
        costs = [top] * len(tuples) if entries.dtype == bool else entries[listed].tolist()
        lines.append(_words([len(scope), *scope, 0, len(tuples)]))
        lines += (_words([*values, cost]) for values, cost in zip(tuples, costs, strict=True))
    return "\n".join(lines) + "\n"


def _words(items: Iterable[object]) -> str:
    return " ".join(map(str, items))
