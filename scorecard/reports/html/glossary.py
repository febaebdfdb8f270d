"""What the page says of a verdict or an evidence level, where one appears."""

from scorecard.gate.verdicts import Verdict

VERDICTS = {
    Verdict.REGRESSED: "The figure is worse than its limit allows.",
    Verdict.NO_EVIDENCE: "There is nothing, or too little, to measure. That is never a pass.",
    Verdict.INCOMPARABLE: "The items or the way of scoring them changed, so the two runs cannot be compared.",
    Verdict.UNPROVEN: "A rule asks for proof, and the data cannot show that the change is inside its limit.",
    Verdict.INCONCLUSIVE: "The figure is past its limit, but noise could explain that, so it does not block.",
    Verdict.NEW: "The baseline does not have this figure, so there is nothing to compare it with yet.",
    Verdict.PASS: "The figure is inside every limit.",
}
LEVELS = {
    "L0": "synthetic data, or data whose origin is not declared",
    "L1": "a replay of captured real data",
    "L2": "a controlled study",
    "L3": "a held-out split of real data",
    "L4": "a field pilot on several sites",
    "L5": "production",
}
