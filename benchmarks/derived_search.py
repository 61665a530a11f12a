"""The search for undeclared relations on simulated tables: its time on 500 inputs, and its false alarms."""

import time

import numpy as np
import pandas as pd

from reportgen.derived.search.relations import find_derivations
from reportgen.spec.loading import as_spec

ROWS, INPUTS, SMALL_TABLES = 100_000, 500, 100


def unrelated(rows, columns, random):
    """Amounts, counts, flags from rare to common, and levels. All are correlated, and none is derived."""
    latent = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1)) / 2
    amounts, counts, flags, levels = np.array_split(latent, 4, axis=1)
    parts = {
        "amount": pd.DataFrame(np.exp(amounts + 6).round(2)),
        "count": pd.DataFrame(random.poisson(np.exp(counts / 2))),
        "flag": pd.DataFrame((flags > np.linspace(0, 3, flags.shape[1])).astype(int)),
        "kind": pd.DataFrame(np.digitize(levels, [-1, 0, 1])).astype(str).astype("category"),
    }
    return pd.concat([part.add_prefix(name) for name, part in parts.items()], axis=1)


def relations_in(table):
    found = find_derivations(as_spec({"model": {"inputs": list(table)}, "data": {}}), table, [], ())[1]
    return {*found.rules, *(guess.rule.column for guess in found.guesses)}


def main():
    random = np.random.default_rng(0)
    table = unrelated(ROWS, INPUTS - 20, random)
    for k in range(5):
        table[f"log{k}"] = np.log(table[f"amount{k}"]).round(4)
        table[f"band{k}"] = np.digitize(table[f"amount{k + 5}"], [200, 500, 1500])
        table[f"ratio{k}"] = (table[f"amount{k + 10}"] / table[f"amount{k + 15}"]).round(4)
        table[f"dummy{k}"] = (table[f"kind{k}"] == "1").astype(int)
    planted, started = set(table.columns[-20:]), time.process_time()
    found = relations_in(table)
    print(
        f"{ROWS:,} rows, {INPUTS} inputs: {time.process_time() - started:.1f} s of CPU; "
        f"{len(found & planted)} of {len(planted)} relations found, and {len(found - planted)} others"
    )
    for rows in (20, 50, 200, 1000):
        alarms = sum(bool(relations_in(unrelated(rows, 24, random))) for _ in range(SMALL_TABLES))
        print(f"{rows:,} rows, 24 inputs: a false relation in {alarms} of {SMALL_TABLES} tables")


if __name__ == "__main__":
    main()
