"""What the reports say of noise. It claims only what reruns have measured."""

from scorecard.common.errors import count
from scorecard.gate.verdicts import Collapsed, Excused, PastLimit, Verdict
from scorecard.reports.model import JudgedFigure
from scorecard.reports.phrases import limit
from scorecard.stats.family import USUAL_RATE

_OF_A_DROP = (Verdict.REGRESSED, Verdict.INCONCLUSIVE, Verdict.UNPROVEN)


def threshold(figure: JudgedFigure) -> str:
    return "; ".join(filter(None, [limit(figure), measured(figure)]))


def measured(figure: JudgedFigure) -> str:
    """The cell's own threshold, where the baseline's reruns have measured one."""
    change = figure.change
    if change and change.reruns and change.reruns.spread.steady and not change.of_samples:
        return "reruns never differed"
    return "" if figure.noise is None else f"noise may reach {float(f'{figure.noise:.2g}'):g}"


def is_doubtful(figure: JudgedFigure) -> bool:
    """Whether it is past its limit by no more than noise might take it."""
    judgement = figure.judgement
    is_past = isinstance(judgement.finding.reason, PastLimit | Excused)
    rate = judgement.limits.significance or USUAL_RATE
    return is_past and judgement.p_adjusted is not None and judgement.p_adjusted > rate


def kind_of_drop(figure: JudgedFigure) -> str:
    """For a change past its limit: `clear`, or `doubtful` if noise could explain it. Otherwise empty."""
    judgement, reason = figure.judgement, figure.finding.reason
    if not isinstance(reason, PastLimit | Excused | Collapsed):
        return ""
    change = figure.change
    is_steady = bool(
        change and change.reruns and change.reruns.spread.steady and not change.of_samples
    )
    if isinstance(reason, Collapsed) or (
        isinstance(reason, PastLimit) and (reason.on_shared_items or is_steady)
    ):
        return "clear"
    return (
        "doubtful"
        if isinstance(reason, Excused) or judgement.p_adjusted is None or is_doubtful(figure)
        else "clear"
    )


def could_explain(figure: JudgedFigure) -> str:
    """Whether noise could explain a drop, in plain words."""
    judgement, change = figure.judgement, figure.change
    if judgement.verdict not in _OF_A_DROP or change is None:
        return ""
    if isinstance(judgement.finding.reason, PastLimit) and judgement.finding.reason.on_shared_items:
        return ""
    if isinstance(judgement.finding.reason, Collapsed):
        return "A drop this large blocks even where the test cannot show that it is real."
    chance, reach = judgement.p_adjusted, _reach(figure)
    if change.delta * judgement.case.worse <= 0:
        return reach
    if change.of_samples and chance is not None:
        if chance <= (judgement.limits.significance or USUAL_RATE):
            return "Another sample of the same population seldom falls like this."
        return f"Drawing another sample could explain it. {reach}".strip()
    if change.reruns and change.reruns.spread.steady and not judgement.limits.guarded:
        return "The baseline's reruns never differed here, so they excuse nothing."
    if chance is None:
        return "There is too little to tell whether noise could explain it."
    is_clear = chance <= (judgement.limits.significance or USUAL_RATE)
    if change.reruns is None:
        if is_clear:
            return "Chance is an unlikely cause, but only reruns can show how much runs of one model differ."
        return f"This could be chance, if answers vary between runs. Reruns would show that. {reach}".strip()
    if is_clear and abs(change.delta) < (figure.noise or 0):
        return "Reruns of the baseline move the figure as far, but seldom by these items."
    if is_clear:
        return "Reruns of the baseline seldom fall like this, even in a grid of this size."
    share = f"{min(chance, 0.99):.0%} of unchanged runs would show as clear a drop in some cell"
    return f"Noise could explain it: {share}. {_more_runs(figure) or reach}".strip()


def _more_runs(figure: JudgedFigure) -> str:
    detectable = figure.judgement.detectable
    if detectable is None or detectable.more_runs is None:
        return ""
    old, new = detectable.more_runs
    wanted = [
        f"{count(runs, 'more run')} of {side}"
        for runs, side in ((new, "this model"), (old, "the baseline"))
        if runs
    ]
    return f"About {' and '.join(wanted)} would settle it."


def _reach(figure: JudgedFigure) -> str:
    detectable = figure.judgement.detectable
    if detectable is None or not detectable.is_blind:
        return ""
    reach = f"This cell can detect a drop of {detectable.drop:.2g}"
    if not detectable.more_items:
        return f"{reach}."
    return (
        f"{reach}; its limit needs about {float(f'{detectable.more_items:.2g}'):,.0f} more items."
    )
