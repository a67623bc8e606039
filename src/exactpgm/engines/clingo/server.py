"""clingo's side of the child process. Each event is printed as a JSON list on its own line."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import clingo

# An option that changed one of these would change which answer sets there are, or the proof.
_RESERVED = (
    "solve.opt_mode",
    "solve.opt_stop",
    "solve.enum_mode",
    "solve.models",
    "solve.project",
    "asp.supp_models",
)
_MOST_THREADS = 64


def _say(*event: Any) -> None:
    sys.stdout.write(json.dumps(event) + "\n")
    sys.stdout.flush()


def _name(node: clingo.Symbol) -> str:
    return node.string if node.type == clingo.SymbolType.String else str(node)


def _setting(control: clingo.Control, key: str) -> Any:
    group, name = key.split(".")
    return getattr(getattr(control.configuration, group), name, None)


class _Objective(clingo.Observer):
    """Keeps the terms of each priority, because clingo cuts the costs it reports to 32 bits."""

    def __init__(self) -> None:
        self.terms: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def minimize(self, priority: int, literals: Sequence[tuple[int, int]]) -> None:
        self.terms[priority] += literals


def _total(terms: list[tuple[int, int]], model: clingo.Model) -> int:
    return sum(weight for literal, weight in terms if model.is_true(literal))


class Server:
    def start(self, options: list[str], threads: int, seed: int) -> None:
        if not any(re.match("-t|--par", option) for option in options):
            options = [*options, f"--parallel-mode={min(threads, _MOST_THREADS)}"]
        if seed and not any(option.startswith("--seed") for option in options):
            options = [*options, f"--seed={seed % 2**31}"]
        self.errors: list[str] = []
        try:
            self.control = clingo.Control(options, logger=self._log)
        except RuntimeError as error:
            raise ValueError(f"--clingo-option: {error}") from None
        defaults = clingo.Control()
        for key in _RESERVED:
            if _setting(self.control, key) != _setting(defaults, key):
                raise ValueError(f"--clingo-option must not change {key}: the proof rests on it")
        self.steps = 0
        self.objective = _Objective()
        self.control.register_observer(self.objective)

    def add(self, text: str) -> None:
        """Ground more rules."""
        part = f"step{self.steps}" if self.steps else "base"
        self.steps += 1
        try:
            self.control.add(part, [], text)
            self.control.ground([(part, [])])
        except RuntimeError as error:
            raise ValueError(self.errors[0] if self.errors else error) from None

    def solve(self, mode: str, only: list[list[str]] | None) -> None:
        """Optimise ("opt") or list classes ("enum"), within the costs that follow a comma.

        `only`, if given, fixes the graph: it holds [predicate, a, b] for each true atom.
        """
        atoms = self.control.symbolic_atoms
        edges = [
            (atom.literal, [kind, *map(_name, atom.symbol.arguments)])
            for kind in ("arc", "edge")
            for atom in atoms.by_signature(kind, 2)
            if atom.literal
        ]
        costs = [
            (atom.literal, atom.symbol.arguments[0].number)
            for atom in atoms.by_signature("cost", 2)
            if atom.literal
        ]

        def report(model: clingo.Model) -> None:
            levels = [_total(self.objective.terms[level], model) for level in model.priority]
            present = [edge for literal, edge in edges if model.is_true(literal)]
            _say("model", levels, _total(costs, model), present)

        settings: Any = self.control.configuration.solve
        settings.opt_mode, settings.models = mode, 0
        settings.project = "project" if mode.startswith("enum") else "no"
        fixed = [] if only is None else [lit if e in only else -lit for lit, e in edges]
        try:
            result = self.control.solve(
                fixed, on_model=report, on_unsat=lambda lower: _say("bound", list(lower))
            )
        except RuntimeError as error:
            raise ValueError(error) from None
        counts = self.control.statistics["solving"]["solvers"]
        _say("end", result.exhausted, {key: int(counts[key]) for key in ("choices", "conflicts")})

    def _log(self, code: clingo.MessageCode, message: str) -> None:
        if code == clingo.MessageCode.RuntimeError:
            self.errors.append(message)
