"""Whether each column is continuous or discrete. docs/reference/inputs.md lists the rules."""

from collections.abc import Mapping

from exactpgm.budget import Budget
from exactpgm.data.groups import group_codes
from exactpgm.data.messages import listed
from exactpgm.data.profiles import FEW_VALUES, Profile
from exactpgm.data.roles import holds_labels
from exactpgm.data.sentinels import sentinels
from exactpgm.data.table import Kind

_ROWS_A_CODE = 10


def all_kinds(
    given: Mapping[Profile, Kind | None], independent_rows: bool, notes: list[str], budget: Budget
) -> dict[Profile, Kind]:
    """Few numbers are levels and many are measurements, unless the table as a whole says not."""
    profiles = list(given)
    numeric = [
        profile
        for profile, kind in given.items()
        if not (kind or profile.cells.words or profile.distinct <= 2 or holds_labels(profile))
    ]
    few = [profile for profile in numeric if profile.few(profile.distinct)]
    many = [profile for profile in numeric if not profile.few(profile.distinct)]
    continuous = set(many)
    if few and len(numeric) > len(few[0].cells.numbers) and 4 * len(many) >= len(numeric):
        continuous.update(few)
        notes.append(
            f"The table looks like wide measurements, so {_names(few)} will be continuous too, "
            "despite few values; --discrete overrides this."
        )
    elif many and "continuous" not in given.values() and _are_codes(profiles, many):
        continuous.clear()
        notes.append(
            f"The whole table looks like category codes, so {_names(many)} will be discrete too, "
            "despite many values; --continuous overrides this."
        )
    elif amounts := [profile for profile in few if not _may_be_codes(profile)]:
        notes.append(
            f"Few different numbers occur in {_names(amounts)}, so they are read as categories; "
            "--continuous reads them as amounts."
        )
    if independent_rows and (
        codes := group_codes([p for p in many if p in continuous], profiles, budget)
    ):
        continuous.difference_update(codes)
        notes.append(
            f"The numbers in {_names(codes)} matter to other columns, but their order does not, so "
            "they are read as the codes of groups; --continuous reads them as amounts."
        )
    return {
        profile: kind or ("continuous" if profile in continuous else "discrete")
        for profile, kind in given.items()
    }


def _names(profiles: list[Profile]) -> str:
    return listed([profile.cells.name for profile in profiles])


def _may_be_codes(profile: Profile) -> bool:
    return profile.whole and bool(profile.values[-1] <= FEW_VALUES or sentinels(profile))


def _are_codes(profiles: list[Profile], many: list[Profile]) -> bool:
    """Whether the table is all category codes, counted from one base, some with many levels."""
    base = many[0].values[0]
    if base not in (0, 1) or not all(profile.whole for profile in profiles):
        return False
    alike = [p for p in set(profiles).difference(many) if p.values[0] == base]
    # Yes-or-no columns stand beside counts as often as beside codes.
    graded = sum(profile.distinct > 2 for profile in alike)
    return (3 * len(alike) >= 2 * len(profiles) and graded >= len(many)) and all(
        profile.values[0] == base
        and 4 * profile.distinct >= 3 * (profile.values[-1] - base + 1)
        and _ROWS_A_CODE * profile.distinct <= profile.filled
        for profile in many
    )
