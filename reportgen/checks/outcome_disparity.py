"""Does a group get the favorable decision less often?"""

from functools import partial

from reportgen.checks.case import SET_IN_SPEC, Case, Check, rate_text
from reportgen.checks.panels import Contrast
from reportgen.checks.tables import shortfall
from reportgen.checks.verdicts import Limit, Pending, Trial, Verdict, decide
from reportgen.result.findings import Finding
from reportgen.spec.checks import OutcomeDisparitySettings
from reportgen.wording import count, number

ID = "outcome_disparity"
_FOUR_FIFTHS = "Default: the four-fifths convention for screening (29 CFR 1607.4(D), written for employment)"


def run(case: Case) -> list[Finding]:
    settings = case.spec.checks.outcome_disparity
    is_default = settings.min_ratio == OutcomeDisparitySettings().min_ratio
    source = settings.source or (_FOUR_FIFTHS if is_default else SET_IN_SPEC)
    limit = Limit(settings.min_ratio, "ratio", number(settings.min_ratio, 6), source)
    pending: Pending = []
    for panel in case.panels:
        pending += panel.reference_findings(ID)
        for contrast in panel.contrasts():
            own, other = (cells.selection_rate for cells in contrast.cells)
            trial = Trial(
                own.ratio_to(other), limit, own.p_against(other), contrast.comparisons, contrast.doubt
            )
            pending.append((trial, partial(_finding, case, contrast)))
    return decide(pending)


def _finding(case: Case, contrast: Contrast, verdict: Verdict) -> Finding:
    own, other = contrast.cells
    ratio, rule = verdict.trial.estimate.value, case.subject.decision
    gets = (
        "gets the favorable decision"
        if rule.basis != "median"
        else "scores on the favorable side of the median"
    )
    statement = (
        f"{contrast.who} {gets} {rate_text(own.selection_rate.value)} of the time, against "
        f"{rate_text(other.selection_rate.value)} for {contrast.whom}"
    )
    if ratio is None:
        statement += "; there is no ratio to a rate of zero"
    else:
        statement += f": a ratio of {_ratio_text(ratio, verdict.trial.limit.value)}"
    missing = round(shortfall(own, other))
    details = [
        f"At the rate of {contrast.whom}, {count(missing, 'more person', 'more people')} would be favored."
    ]
    next_step = (
        "Ask what in the scoring causes the gap, whether it is needed, and whether a cutoff nearby narrows "
        "it."
    )
    if case.available_sweep:
        next_step = (
            "See which inputs the gap comes from, and ask whether a model without them would do as well."
        )
    return verdict.finding(
        statement,
        **contrast.subject(ID),
        measure="impact ratio",
        people_affected=missing,
        details=details if missing else [],
        next_step=next_step,
    )


def _ratio_text(ratio: float, threshold: float) -> str:
    """With enough digits not to read as the threshold itself."""
    digits = next((d for d in range(2, 7) if round(ratio, d) != threshold), 2)
    return f"{ratio:.{digits}f}"


CHECK = Check(ID, "Unequal outcomes", "Does a group get the favorable decision less often?", run, True)
