"""What `fit` prints."""

from collections.abc import Sequence
from itertools import groupby

from exactpgm.display.columns import aligned, figure
from exactpgm.display.wording import number, shown
from exactpgm.results.fits import Coefficient, Fitted

_MOST_LINES_A_NODE = 40
_LIMITS = {"censored": ", had no value been cut off", "truncated": ", were zeros possible"}
_FAMILIES = {
    "linear": "linear regression",
    "log-normal": "linear regression of its logarithm",
    "logit-normal": "linear regression of its log odds",
    "poisson": "Poisson regression of the logarithm of its mean",
    "negative binomial": "negative binomial regression of the logarithm of its mean",
    "hurdle": "logistic regression of whether it is off its pile",
    "logistic": "logistic regression; log odds against {first}",
    "multinomial": "multinomial regression; log odds against {first}",
    "ordinal": "ordinal regression; intercepts are log odds against {first}, and slopes are for "
    "each step up",
    "table": "table of probabilities",
    "log-linear": "log-linear model; log odds against {first}",
}


def summarise_fit(fitted: Fitted) -> str:
    size = f"{fitted.dimension:,} parameters and {fitted.data.rows:,} rows."
    if fitted.widened:
        lines = [f"{size} The hidden factors are estimates, so no likelihood is given."]
    elif fitted.log_likelihood is None or fitted.bic is None or fitted.aic is None:
        lines = [f"{size} A block has too many states for its likelihood to be summed."]
    else:
        lines = [
            f"Log-likelihood {number(fitted.log_likelihood)}, with {size}",
            f"BIC {number(fitted.bic)}, AIC {number(fitted.aic)}; higher is better.",
        ]
    if fitted.deviance is not None:
        p_value = "" if fitted.p_value is None else f", p-value {fitted.p_value:.4g}"
        lines.append(
            f"Deviance {number(fitted.deviance)} on {fitted.df:,} degrees of freedom{p_value}."
        )
    first_levels = {c.name: c.levels[0] for c in getattr(fitted.data, "columns", ()) if c.levels}
    for (node, _), own in groupby(fitted.coefficients, lambda each: each[:2]):
        lines += ["", *_of_node(node, list(own), first_levels.get(node, ""))]
    lines.append("")
    if any(" against " in each.term for each in fitted.coefficients):
        lines.append("A curved parent has its mean slope, and then its heights above the median's.")
    return "\n".join([*lines, "Errors take the graph as given. A slope shows no direction."])


def _of_node(node: str, coefficients: Sequence[Coefficient], first: str) -> list[str]:
    rows = [("", "", "", "estimate", "std. error")]
    for each in coefficients[:_MOST_LINES_A_NODE]:
        group = ", ".join(f"{shown(name)}={shown(level)}" for name, level in each.group)
        outcome = "" if each.outcome is None else shown(each.outcome)
        term = "" if each.family == "table" else shown(each.term)
        figures = figure(each.estimate, each.error), figure(each.error, each.error)
        rows.append((group, outcome, term, *figures))
    used = [column for column in zip(*rows, strict=True) if any(column)]
    lines = aligned(list(zip(*used, strict=True)), texts=len(used) - 2)
    if (more := len(coefficients) - _MOST_LINES_A_NODE) > 0:
        lines.append(f"  and {more:,} more, which the JSON result has")
    limit, _, rest = (kind := coefficients[0].family).partition(" ")
    family = _FAMILIES[rest] + _LIMITS[limit] if limit in _LIMITS else _FAMILIES[kind]
    family = family.format(first=shown(first))
    return [f"{shown(node)}: {family}", *lines]
