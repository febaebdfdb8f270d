"""What to do after a report."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scorecard.advice.culprits import is_about_items
from scorecard.common import shell
from scorecard.common.cells import Cell
from scorecard.common.errors import count
from scorecard.common.placeholders import Placeholder
from scorecard.config.writing import directions, flow, selector
from scorecard.gate.acceptance import Loss
from scorecard.gate.verdicts import PastBound, Source, Verdict
from scorecard.items.evidence import Lowered
from scorecard.pairing.baseline import FromEntry, FromFile
from scorecard.pairing.comparing import Unpaired
from scorecard.pairing.obstacles import Mismatch
from scorecard.reports import View, commands
from scorecard.reports.model import CheckReport, JudgedFigure, RebaseReport
from scorecard.reports.noise import is_doubtful
from scorecard.reports.phrases import needing_attention, of_each_kind
from scorecard.reports.remedies import Remedy, remedies


class Step(NamedTuple):
    advice: str = ""
    command: Sequence[str] = ()  # its lines


def to_the_items(report: CheckReport, view: View) -> Step:
    """How to list the items behind a block, where there are any."""
    judgements = report.decision.judgements.values()
    cannot_follow = report.unpaired is Unpaired.NO_IDS or (report.unpaired and report.baseline)
    if (
        cannot_follow
        or isinstance(report, RebaseReport)
        or not any(map(is_about_items, judgements))
    ):
        return Step()
    if view.arguments.in_memory:
        return Step("To list the items, call `scorecard.explain` with the same arguments.")
    return Step("To list the items:", commands.comparing("explain", view))


def next_step(report: CheckReport, view: View) -> Step:
    if isinstance(report, RebaseReport):
        return _after_rebase(report, view)
    if report.passed:
        return _after_pass(report, view) if isinstance(report.baseline, FromEntry) else Step()

    return (None if report.overruled else _by_remedies(report, view)) or _for_a_block(report, view)


def _by_remedies(report: CheckReport, view: View) -> Step | None:
    found, others = remedies(report)
    if not found:
        return None
    advice = " ".join(each.advice for each in found)
    rules = [rule for each in found for rule in each.rules]
    if not isinstance(report.baseline, FromEntry):
        advice += " Mend the rest." * bool(others) + " Put this under thresholds:" * bool(rules)
        return Step(advice, [f"# - {flow(rule)}" for rule in rules])
    is_unsigned = any(each.signs_rules for each in found)
    if any(each.needs_a_run for each in found) and not is_unsigned:
        return Step(advice + " Other figures block too." * bool(others))
    if report.standing and report.standing.behind:
        advice += " Merge the base first."

    def reason(own: list[Remedy], is_whole: bool) -> str:
        given = [each.reason for each in own if each.reason]
        return "; ".join(given) if is_whole and len(given) == len(own) else Placeholder.INTENDED

    if rules or is_unsigned:  # what else blocks may well pass under them
        signing = [each for each in found if each.rules or each.signs_rules]
        why = reason(signing, is_whole=is_unsigned or not report.rules_differ)
        lead = "To add and sign the rule" if rules else "To sign the rules"
        return Step(
            f"{advice} {lead}, and then check again:", commands.sign_rules(view, rules, why)
        )
    if others:
        advice += " Other figures block too."
    why = reason(found, is_whole=not others)
    advice += (
        " If all of it is intended, say why:"
        if why == Placeholder.INTENDED
        else " To sign this run:"
    )
    return Step(advice, commands.rebase(report, view, commands.losses_of(report), why))


def _for_a_block(report: CheckReport, view: View) -> Step:
    def rebase(accepted: Sequence[Loss], reason: str) -> list[str]:
        return commands.rebase(report, view, accepted, reason)

    blocking = [row for row in needing_attention(report) if row.finding.blocks]
    every_loss = commands.losses_of(report)
    losses = [loss for loss in every_loss if report.decision.cells[loss.cell].blocks]
    lost_cells = {loss.cell for loss in losses}
    unread = [row.cell for row in blocking if row.scores.unread and row.cell not in lost_cells]
    at_fault = [each for row in blocking for each in row.figures if each.finding.blocks]
    if report.baseline is None:
        return (
            _for_unread(unread)
            if unread
            else Step("Mend what is listed above, or set limits that fit.")
        )
    if report.overruled:
        advice = "Mend what is listed above. Or, if the config's change is intended, sign it:"
        return Step(advice, rebase(every_loss, Placeholder.INTENDED))
    if report.decision.compared and not blocking:
        advice = "Choose metrics that fit these columns; `scorecard init` proposes some."
        if isinstance(report.baseline, FromFile):
            return Step(advice)
        return Step(
            f"{advice} If they do fit, sign a better run:", rebase(every_loss, Placeholder.MOVED)
        )
    undirected = report.reading.undirected
    if at_fault and all(
        f.metric in undirected and f.finding.verdict == Verdict.REGRESSED for f in at_fault
    ):
        return _for_directions(report, [each.metric for each in at_fault], every_loss, view)
    if _only_bounds(at_fault) and isinstance(report.baseline, FromEntry):
        advice = (
            "A min_value or max_value holds whatever a rebase accepts. Mend the model. Or change that "
            "limit in the config, and sign the change:"
        )
        return Step(advice, commands.sign_rules(view, [], Placeholder.INTENDED))
    if _only_doubts(at_fault):
        return _sign_reruns(report, view)
    if isinstance(report.baseline, FromFile):
        usual = "Mend what is listed above, or set limits that fit."
        return _for_unread(unread) if unread and not losses else Step(usual)
    if not blocking:
        advice = (
            "Check the cells' names and limits. To make this run the baseline, give your reason:"
        )
        return Step(advice, rebase(every_loss, Placeholder.INTENDED))
    if losses and all(each.finding.reason is Mismatch.EARLIER_METHOD for each in at_fault):
        advice = "Score the baseline anew. With the predictions of the baseline's own model, run:"
        return Step(advice, rebase(every_loss, "Score the baseline by the current methods"))
    if losses:
        merge = " merge the base and" if report.standing and report.standing.behind else ""
        advice = f"Mend the model. Or, if the loss is intended,{merge} sign it with your reason:"
        return Step(advice, rebase(every_loss, Placeholder.INTENDED))
    if unread:
        advice, rule = _for_unread(unread)
        command = rebase(every_loss, "Gate or ignore the rows that no metric read")
        return Step(f"{advice.removesuffix(':')}, and sign it:", [*rule, *command])
    if any(
        row.scores.evidence.lowered == Lowered.UNSIGNED or row.finding.source == Source.BASE
        for row in blocking
    ):
        advice = "Give these cells what they lack. Or, if the config's change is intended, sign it:"
        return Step(advice, rebase(every_loss, Placeholder.INTENDED))
    return Step("Give these cells what they lack, or change their rules and rebase.")


def _only_bounds(at_fault: list[JudgedFigure]) -> bool:
    findings = [f for each in at_fault for f in (each.finding, *each.judgement.others) if f.blocks]
    return bool(findings) and all(isinstance(each.reason, PastBound) for each in findings)


def _only_doubts(at_fault: list[JudgedFigure]) -> bool:
    """Whether all that blocks could be noise, which nobody has measured."""
    return bool(at_fault) and all(
        is_doubtful(each)
        and not each.judgement.others
        and each.change
        and not each.change.reruns
        and not each.change.of_samples
        for each in at_fault
    )


def _sign_reruns(report: CheckReport, view: View) -> Step:
    runs = [f"RUN{number}" for number in range(1, 5)]
    advice = "Noise could explain every drop above. To measure it, evaluate the baseline's model four times"
    if isinstance(report.baseline, FromFile):
        parts = [shell.join(["scorecard", "check", *view.arguments.runs, *view.arguments.reading])]
        parts += [f"--against {run}" for run in runs]
        return Step(f"{advice}, and give each run:", shell.lines(parts, view.width - 2))
    of_reruns = view._replace(arguments=view.arguments._replace(runs=tuple(runs)))
    command = commands.rebase(report, of_reruns, [], "Measure the noise")
    otherwise = "If that model always answers alike, the loss is real, and --accept CELL signs it"
    return Step(f"{advice} and sign those runs. ({otherwise}.)", command)


def _for_directions(report: CheckReport, names: list[str], losses: list[Loss], view: View) -> Step:
    advice = (
        f"Say which way is better under scores in {report.reading.config}, as one of these does"
    )
    shown = list(dict.fromkeys(names))[: commands.MOST_NAMED]
    lines = [f"# {directions(shown, better)}" for better in ("higher", "lower")]
    if isinstance(report.baseline, FromFile):
        return Step(f"{advice}:", lines)
    command = commands.rebase(report, view, losses, Placeholder.INTENDED)
    return Step(
        f"{advice}. If the move is a gain, or is intended, then sign it:", [*lines, *command]
    )


def _for_unread(cells: list[Cell]) -> Step:
    advice = (
        "Add a metric for the rows that none reads. Or, to ignore them, add a rule like this one "
        "under thresholds:"
    )
    return Step(advice, [f"# - {flow(selector(cells[0]) | {'optional': True})}"])


def _after_rebase(report: RebaseReport, view: View) -> Step:
    rebase = report.rebase
    if rebase.refused:
        losses = [*rebase.refused, *rebase.accepted]
        advice = "Mend what is listed above. If all of it is intended, accept it:"
        return Step(advice, commands.rebase(report, view, losses, rebase.reason))
    if not report.written:
        return Step("Run it again without --dry-run to sign it.")
    advice = "Commit the ledger with the config."
    if rebase.still_blocking:
        advice += f" `check` will still block on {of_each_kind(rebase.still_blocking)}."
    lines = [shell.join(["git", "add", report.written.ledger])]
    if left := report.written.public_item_files:
        items = Path(report.written.ledger, "items").as_posix()
        advice += (
            f" The data is private now, but the ledger still holds {count(left, 'item file')} of earlier "
            "entries, from which labels can be recovered. The second command removes them. They stay in "
            "git's history and in every clone until that is rewritten, as `git filter-repo "
            "--invert-paths --path` does."
        )
        lines.append(shell.join(["git", "rm", "-r", "--force", "--quiet", items]))
    return Step(advice, lines)


def _after_pass(report: CheckReport, view: View) -> Step:
    new = sum(any(f.finding.verdict == Verdict.NEW for f in row.figures) for row in report.cells)
    improved = len(report.decision.improved)
    shifted = commands.losses_of(report)
    if report.decision.partial or not (new or improved or shifted):
        return Step()
    if shifted:
        advice = "A rebase needs the change of the test set accepted. If the model did not cause it, say why:"
        return Step(advice, commands.rebase(report, view, shifted, Placeholder.INTENDED))
    if new:
        advice = f"{count(new, 'cell')} not in the baseline, wholly or in part. To gate all:"
        return Step(advice, commands.rebase(report, view, [], "new cells"))
    advice = f"{count(improved, 'cell')} clearly improved. To keep the gain, give your reason:"
    return Step(advice, commands.rebase(report, view, [], Placeholder.IMPROVED))
