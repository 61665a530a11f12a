"""Reading a file the way an audit does, with a function that takes any columns."""

import numpy as np

from tests.intake.applicants import load, refusal


def _constant(frame):
    return np.full(len(frame), 0.5)


def read(file, features=None, **options):
    return load(_constant, file, data=options, features=features)


def refused(file, **options):
    return refusal(_constant, file, data=options)


def written(folder, content, name="data.csv"):
    file = folder / name
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file
