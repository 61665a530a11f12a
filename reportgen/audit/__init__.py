"""An audit, from its spec to its result."""

from contextlib import suppress
from typing import Any

from reportgen.audit.branding import read_logo, require_templates
from reportgen.audit.provenance import command_line, creation_time, provenance
from reportgen.audit.suppression import suppressed
from reportgen.checks.custom import load_custom_checks
from reportgen.checks.run import run_checks
from reportgen.effects.describe import Description, describe
from reportgen.effects.measure import measure_all
from reportgen.effects.plan import plan_problems
from reportgen.errors import InputError
from reportgen.intake.opening import open_scored_data
from reportgen.progress import Progress, silent
from reportgen.result.audit import AuditResult
from reportgen.review.dispositions import with_dispositions
from reportgen.review.gate import with_gate
from reportgen.spec import Spec
from reportgen.spec.loading import SpecSource, as_spec, load_spec
from reportgen.spec.origin import Origin
from reportgen.sweep.opening import open_sweep


def run_audit(
    spec: SpecSource,
    model: Any = None,
    data: Any = None,
    *,
    jobs: int | None = None,
    progress: Progress = silent,
) -> AuditResult:
    """Audit a model. `spec` is a path, a dict or a `Spec`.

    `model` (a fitted model, a function or a path) and `data` (a DataFrame or a path) replace what the spec
    names, and neither is changed. `jobs` replaces `execution.jobs`, and has no effect on the result.
    `progress` is called with a stage's name, the steps done and the steps in all.
    """
    stated = as_spec(spec, [name for name, given in (("model", model), ("data", data)) if given is not None])
    stated = _true_to_its_file(stated) if stated is spec else stated
    created, logo = creation_time(stated), read_logo(stated)
    require_templates(stated)
    load_custom_checks(stated)  # a slip in an import path should not cost a whole run

    with (
        open_scored_data(_on_cores(stated, jobs), model, data, progress) as scored,
        open_sweep(scored) as sweep,
    ):
        if problems := plan_problems(scored):
            raise InputError(*problems)
        measured = measure_all(scored, sweep, progress) if sweep else {}
        description = describe(scored, sweep, measured, progress) if sweep else Description()
        checked = run_checks(scored, sweep, measured, progress)

    result = AuditResult(
        title=stated.title,
        model=scored.model,
        data=scored.scoring.data,
        decision=scored.decision,
        stories=checked.stories,
        findings=checked.findings,
        checks=checked.checks,
        not_tested=checked.not_tested + description.not_tested,
        attributes=checked.attributes,
        groups=checked.groups,
        gaps=checked.gaps,
        rule=checked.rule,
        overview=description.overview,
        effects=description.effects,
        pairs=description.pairs,
        provenance=provenance(
            stated, scored, created, command_line(stated, model, data), sweep.method if sweep else None
        ),
        spec=scored.spec.model_copy(update={"execution": stated.execution}),
        logo=logo,
    )
    return with_gate(with_dispositions(suppressed(result, scored)))


def _true_to_its_file(spec: Spec) -> Spec:
    """A spec that was changed after loading must not be recorded under the file's name and hash."""
    with suppress(InputError):
        if spec.origin.file is None or load_spec(spec.resolve(spec.origin.file.name)) == spec:
            return spec
    changed = spec.model_copy()
    changed._origin = Origin(folder=spec.origin.folder)
    return changed


def _on_cores(spec: Spec, jobs: int | None) -> Spec:
    if jobs is None:
        return spec
    return spec.model_copy(update={"execution": spec.execution.model_copy(update={"jobs": max(jobs, 1)})})
