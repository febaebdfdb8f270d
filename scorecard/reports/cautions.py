"""What a reader must know before the findings. The words are not yet escaped."""

from scorecard.common.errors import count
from scorecard.config.rules import DatedRule
from scorecard.config.schema import OF_A_RULE, as_list
from scorecard.config.writing import flow
from scorecard.reports import left_out
from scorecard.reports.model import CheckReport, RebaseReport

SOON = 14  # days
_MOST_SHOWN = 5

UNHELD = (
    "The ledger was not held to a base, because this job names none. A branch could have "
    "cut it off or rebuilt it. Pass --base with the branch that this one merges into."
)
IDENTICAL = (
    "The predictions are identical to the baseline's. If the model has changed, check that "
    "the evaluation ran."
)
NO_BASELINE = (
    "There is no baseline, so only floors and ceilings are checked. A drop that stays inside "
    "them, and deleted items, go unseen."
)
FIXED = (UNHELD, IDENTICAL, NO_BASELINE)  # which hold no text of the user's


def cautions(report: CheckReport) -> list[str]:
    found = [UNHELD] if report.unheld else []
    if report.overruled:
        found.append(
            f"The run passes as {report.overruled} measures it, but no rebase has signed that. "
            f"This report measures it as {report.reading.config} does."
        )
    if not isinstance(report, RebaseReport):
        found += [IDENTICAL] * report.identical + [NO_BASELINE] * (report.baseline is None)
        found += left_out.shifts(report)
    return found + _exceptions(report)


def exception(dated: DatedRule) -> str:
    """The rule, why it is there and whose it is."""
    settings = {key: value for key, value in dated.rule.items() if key not in (*OF_A_RULE, "owner")}
    text = f"{flow(settings)} ({dated.place})"
    text += f", for: {dated.rule['reason'].rstrip('.')}" if "reason" in dated.rule else ""
    return text + (
        f". Owner: {', '.join(as_list(dated.rule['owner']))}" if "owner" in dated.rule else ""
    )


def _exceptions(report: CheckReport) -> list[str]:
    ended = {
        each.ended.place: each.ended for each in report.decision.judgements.values() if each.ended
    }
    found = [f"An exception ended on {each.until}: {exception(each)}." for each in ended.values()]
    for each in report.exceptions:
        if 0 <= (days := (each.until - report.day).days) <= SOON:
            when = f"in {count(days, 'day')}, on {each.until}" if days else "today"
            found.append(f"An exception ends {when}: {exception(each)}.")
    if len(found) > _MOST_SHOWN:
        return [*found[:_MOST_SHOWN], f"The JSON report has {len(found) - _MOST_SHOWN:,} more."]
    return found
