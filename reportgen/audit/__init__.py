"""An audit, from its spec to its result."""

from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen.audit.branding import read_logo, require_templates
from reportgen.audit.coverage import with_coverage
from reportgen.audit.provenance import command_line, creation_time, provenance
from reportgen.audit.suppression import suppressed
from reportgen.checks.custom import load_custom_checks
from reportgen.checks.run import run_checks
from reportgen.effects.compute import EffectResults, compute_effects
from reportgen.effects.grids import plan_problems
from reportgen.effects.measure import measure_all
from reportgen.errors import InputError
from reportgen.explanations.recourse import recourse_of
from reportgen.explanations.summary import explanation_problems, summarize
from reportgen.intake.decision import median_problems
from reportgen.intake.opening import open_scored_data
from reportgen.intake.sources import absolute_if_path
from reportgen.progress import Progress, silent
from reportgen.refit.run import RefitPlan, run_refits
from reportgen.result.audit import AuditResult
from reportgen.result.minor_features import features_to_thin, thinned
from reportgen.result.refits import ModelFiles
from reportgen.review.dispositions import with_dispositions
from reportgen.review.gate import with_gate
from reportgen.review.stories import tell_stories
from reportgen.spec import Spec
from reportgen.spec.loading import SpecSource, as_spec, load_spec
from reportgen.spec.origin import Origin
from reportgen.spec.private_paths import without_folders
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
    # A model's own code may change the current folder, which must move neither the data nor the report.
    with chdir(Path.cwd()):
        model, data = absolute_if_path(model), absolute_if_path(data)
        return _audit(_stated_spec(spec, model, data), model, data, jobs, progress)


def _audit(stated: Spec, model: Any, data: Any, jobs: int | None, progress: Progress) -> AuditResult:
    # Read and checked first, so that a slip in a path does not cost a whole run.
    created, logo = creation_time(stated), read_logo(stated)
    require_templates(stated)
    load_custom_checks(stated)

    with (
        open_scored_data(_with_jobs(stated, jobs), model, data, progress) as scored,
        open_sweep(scored) as sweep,
    ):
        problems = median_problems(scored.spec, scored.decision, scored.tally.score_range)
        if problems := problems + plan_problems(scored) + explanation_problems(scored):
            raise InputError(*problems)
        refit_plan = RefitPlan.of(scored)
        measured = measure_all(scored, sweep, progress) if sweep else {}
        effects = compute_effects(scored, sweep, measured, progress) if sweep else EffectResults()
        recourse = recourse_of(scored, sweep, progress)
        checked = run_checks(scored, sweep, measured, progress, recourse)
        explained = summarize(scored, recourse, progress)
        refitted, findings, files = run_refits(scored, refit_plan, measured, checked, effects, progress)

    command = command_line(stated, model, data)
    result = AuditResult(
        title=stated.title,
        model=scored.model,
        data=scored.scoring.data,
        decision=scored.decision,
        provenance=provenance(stated, scored, created, command, sweep.method if sweep else None),
        spec=without_folders(scored.spec.model_copy(update={"execution": stated.execution})),
        logo=logo,
        **_result_fields(replace(checked, findings=findings), effects, explained, refitted),
    )
    result = suppressed(with_coverage(result), scored)
    result = result.model_copy(update={"stories": tell_stories(result)})
    result = thinned(result, features_to_thin(result))
    result = with_dispositions(result)
    result = with_gate(result)
    result._model_files = ModelFiles(files)
    return result


def _result_fields(*stages: Any) -> dict[str, Any]:
    """Each stage returns a dataclass whose fields are named as in `AuditResult`.

    Lists that several stages give, such as `not_tested`, are joined in this order.
    """
    fields: dict[str, Any] = {}
    for stage in stages:
        for name, value in vars(stage).items():
            fields[name] = fields[name] + value if name in fields else value
    return fields


def _stated_spec(source: SpecSource, model: Any, data: Any) -> Spec:
    spec = as_spec(source, [name for name, given in (("model", model), ("data", data)) if given is not None])
    return _without_stale_origin(spec) if spec is source else spec


def _without_stale_origin(spec: Spec) -> Spec:
    """A spec that was changed after loading must not be recorded under the file's name and hash."""
    with suppress(InputError):
        if spec.origin.file is None or load_spec(spec.resolve(spec.origin.file.name)) == spec:
            return spec
    changed = spec.model_copy()
    changed._origin = Origin(folder=spec.origin.folder)
    return changed


def _with_jobs(spec: Spec, jobs: int | None) -> Spec:
    if jobs is None:
        return spec
    return spec.model_copy(update={"execution": spec.execution.model_copy(update={"jobs": max(jobs, 1)})})
