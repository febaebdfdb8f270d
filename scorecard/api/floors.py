"""A config that has only floors and ceilings needs no baseline."""

from scorecard.common.errors import InputError
from scorecard.config import combined
from scorecard.config.rules import Rules
from scorecard.config.settings import Config
from scorecard.scoring.scored import Scored

_OF_A_CHANGE = {"max_drop", "max_relative_drop", "hard_drop", "prove", "paired"}
_OF_A_CHANGE |= {"significance", "min_z", "min_lost"}


def are_all(config: Config) -> bool:
    rules = [
        *config.settings.get("thresholds", ()),
        *(each.settings for each in combined.all_of(config)),
    ]
    keys = {key for rule in rules for key in rule}
    return bool(keys & {"min_value", "max_value"}) and not keys & _OF_A_CHANGE


def refuse_idle(scored: Scored) -> None:
    """Raises InputError if no figure could ever be past its bound, as with a floor of 0."""
    rules = Rules(scored.config, "thresholds")
    for (cell, name), figure in scored.grid.figures():
        if cell.combined:
            if combined.in_the_grid(scored.config)[cell].limits:
                return
            continue
        limits = rules.limits(cell, name)
        if figure.definition is None:
            return  # a declared cell is empty, which the gate tells of
        lowest, highest = scored.metrics[figure.definition].formula.bounds
        has_floor = limits.min_value is not None and limits.min_value > lowest
        if has_floor or (limits.max_value is not None and limits.max_value < highest):
            return
    raise InputError(
        f"With no baseline, only the min_value and max_value of {scored.config.name} are checked, and no "
        "figure could ever be past those. Tighten them, or record a baseline with `scorecard rebase`."
    )
