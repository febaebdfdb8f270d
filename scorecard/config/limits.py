"""What the threshold rules ask of one figure."""

from typing import NamedTuple

_TOLERANCE = 1e-9


def is_past(amount: float, limit: float) -> bool:
    """Exactly at the limit passes, even where floats put it a hair over."""
    return amount > limit + _TOLERANCE * abs(limit)


class Setting(NamedTuple):
    key: str
    value: float | str | list[str]
    place: str  # the file and line, or the entry, that set it


class Limits(NamedTuple):
    """Its fields are the keys of a threshold rule, which `schema.LIMITS` describes."""

    max_drop: float | None = None
    max_relative_drop: float | None = None
    hard_drop: float | None = None
    min_value: float | None = None
    max_value: float | None = None
    min_items: int = 1
    min_evidence: str = "L0"
    max_missing: float = 0.0
    max_error_rate: float | None = None
    paired: bool = True
    optional: bool = False
    warn: bool = False
    min_lost: int | None = None
    min_z: float | None = None
    significance: float | None = None
    prove: bool = False
    owner: str | list[str] | None = None
    settings: tuple[Setting, ...] = ()  # those of the above that a rule gives

    @property
    def guarded(self) -> bool:
        return any(guard is not None for guard in (self.min_lost, self.min_z, self.significance))

    def guarded_by_default(self, rate: float, cause: str) -> Limits:
        """With `significance`, unless a rule sets a guard or turns that one off."""
        if self.guarded or any(each.key == "significance" for each in self.settings):
            return self
        setting = Setting("significance", rate, cause)
        return self._replace(significance=rate, settings=(*self.settings, setting))

    @property
    def bounded(self) -> bool:
        return self.min_value is not None or self.max_value is not None

    @property
    def drop_places(self) -> tuple[str, ...]:
        """Where the allowed drop is set."""
        keys = ("max_drop", "max_relative_drop")
        return tuple(sorted({each.place for each in self.settings if each.key in keys}))

    def allowed_drop(self, baseline: float) -> float:
        drops = [] if self.max_drop is None else [self.max_drop]
        if self.max_relative_drop is not None:
            drops.append(self.max_relative_drop * abs(baseline))
        return min(drops, default=0.0)
