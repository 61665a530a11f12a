"""An audit, from its spec to its result."""

from contextlib import suppress
from typing import Any

from reportgen.audit.branding import read_logo, require_templates
from reportgen.audit.provenance import command_line, creation_time, provenance
from reportgen.audit.suppression import suppressed
from reportgen.checks import examine
from reportgen.checks.evidence import load_custom_checks
from reportgen.effects.describe import Description, describe
from reportgen.effects.measure import measure_all
from reportgen.effects.open_sweep import open_sweep
from reportgen.effects.plan import plan_problems
from reportgen.errors import InputError
from reportgen.intake.open_subject import open_subject
from reportgen.progress import Progress, silent
from reportgen.result.audit import AuditResult
from reportgen.review.dispositions import with_dispositions
from reportgen.review.gate import with_gate
from reportgen.spec import Spec
from reportgen.spec.loading import SpecSource, as_spec, load_spec
from reportgen.spec.origin import Origin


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
        open_subject(_on_cores(stated, jobs), model, data, progress) as subject,
        open_sweep(subject) as sweep,
    ):
        if problems := plan_problems(subject):
            raise InputError(*problems)
        measured = measure_all(subject, sweep, progress) if sweep else {}
        description = describe(subject, sweep, measured, progress) if sweep else Description()
        examination = examine(subject, sweep, measured, progress)

    result = AuditResult(
        title=stated.title,
        model=subject.inputs.model,
        data=subject.inputs.data,
        decision=subject.decision,
        stories=examination.stories,
        findings=examination.findings,
        checks=examination.checks,
        not_tested=examination.not_tested + description.not_tested,
        attributes=examination.attributes,
        groups=examination.groups,
        gaps=examination.gaps,
        rule=examination.rule,
        overview=description.overview,
        effects=description.effects,
        pairs=description.pairs,
        provenance=provenance(
            stated, subject, created, command_line(stated, model, data), sweep.method if sweep else None
        ),
        spec=subject.spec.model_copy(update={"execution": stated.execution}),
        logo=logo,
    )
    return with_gate(with_dispositions(suppressed(result, subject)))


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
