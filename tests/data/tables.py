"""Reading a file the way an audit does, with a function that takes any columns."""

import numpy as np

from reportgen import AuditResult, run_audit
from reportgen.errors import InputError
from tests.intake.applicants import load, refusal


def constant(frame):
    return np.full(len(frame), 0.5)


def read(file, features=None, **options):
    return load(constant, file, data=options, features=features)


def refused(file, **options):
    return refusal(constant, file, data=options)


def written(folder, content, name="data.csv"):
    file = folder / name
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def assert_result_or_clear_error(spec, model=None, data=None):
    try:
        result = run_audit(spec, model, data, jobs=1)
    except InputError as error:
        assert all(problem.cause and problem.where for problem in error.problems)
        assert "what its extension says" not in str(error)  # which would hide a fault of the reader
    else:
        assert result.data.rows_used == result.data.rows_read - sum(e.rows for e in result.data.left_out)
        failures = [finding.summary for finding in result.findings if finding.status == "error"]
        assert not failures, failures
        assert AuditResult.model_validate_json(result.to_json()).to_json() == result.to_json()
