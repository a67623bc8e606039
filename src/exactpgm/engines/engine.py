"""What an engine is: the problems that it solves, and the options that it takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from exactpgm.models.model import ModelName

# The names in the registry, spelt out for editors and type checkers.
EngineName = Literal["native", "clingo", "toulbar2", "pc", "lcd", "ckes"]
SEARCH_OPTIONS = ("top", "all_optimal", "start", "scheduler", "resume")


@dataclass(frozen=True, kw_only=True)
class Engine:
    """The two tables give, for each model, a module of this package with a function `solve`.

    `options` are those that not every engine takes. With `emit`, the module has that function too.
    """

    name: EngineName
    over_statements: Mapping[str, str] = field(default_factory=dict)
    over_scores: Mapping[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    is_exact: bool = True
    default_model: ModelName = "lwf"

    def modules(self, over_statements: bool) -> Mapping[str, str]:
        return self.over_statements if over_statements else self.over_scores

    def why_refuses(self, model: ModelName, over_statements: bool) -> str | None:
        models = self.modules(over_statements)
        if model in models:
            return None
        if not models:
            return f"{self.name} works over {'scores' if over_statements else 'statements'}"
        evidence = "over statements" if over_statements else "by a score"
        return f"{evidence}, {self.name} searches only --model {' or '.join(models)}"
