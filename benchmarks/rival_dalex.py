"""Prints the seconds that dalex takes for the curves of ice.py. It needs pandas 2, so it runs apart."""

import pickle
import sys
import time
import warnings
from pathlib import Path

import adult
import dalex
from threadpoolctl import threadpool_limits

model = pickle.loads(Path(sys.argv[1]).read_bytes())
table = adult.rows()[adult.FEATURES].head(int(sys.argv[2]))
explainer = dalex.Explainer(model, table, precalculate=False, verbose=False)
grids = {name: list(points) for name, points in adult.grids(table).items()}
with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
    start = time.perf_counter()
    profiles = explainer.predict_profile(table, variable_splits=grids, verbose=False)
    print(time.perf_counter() - start)
assert len(profiles.result) == len(table) * sum(map(len, grids.values()))
