"""SAGE: each input's Shapley share of the fall in loss from knowing no input to knowing them all.

The loss is that of permutation importance, a squared error. The squared error of a mean over the background
is the mean product of two different rows' errors, so a few background rows estimate it without bias.
"""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.sampling import generator
from reportgen.explanations.explained_data import ExplainedData
from reportgen.explanations.shapley.game import Game
from reportgen.explanations.shapley.permutations import gains_of, random_ranks, steps_of
from reportgen.result.explanations import SageImportance
from reportgen.stats import estimate, mean_with_margin

_PREDICTIONS = 200_000
_FEWEST_DRAWS, _MOST_DRAWS = 500, 8_000
_OTHERS = 6  # background rows in a draw
_TASK_STEPS = 2**15


def sage_importances(data: ExplainedData) -> list[SageImportance]:
    """Largest first. Empty without a target."""
    scored, game, count = data.scored, data.explainer.game, len(data.features)
    target, weights = scored.dataset.target, scored.dataset.weights
    if target is None or not len(known := np.flatnonzero(~np.isnan(target))):
        return []
    draws = _draws(count)
    sample, rng = scored.draw.plain(draws, known), generator(data.spec.seed, "sage")
    people = sample.rows.repeat(draws // len(sample.rows))
    ranks = random_ranks(rng, len(people), count)
    others = rng.choice(len(weights), (len(people), _OTHERS), p=weights / weights.sum())
    step = max(1, _TASK_STEPS // (_OTHERS * count))
    blocks = [slice(start, start + step) for start in range(0, len(people), step)]
    tasks = [(people[block], others[block], ranks[block]) for block in blocks]
    outputs = np.concatenate(list(scored.workers.map(_outputs, (game,), tasks)))
    if scored.model.output == "score":
        outputs = (outputs >= data.cutoffs[people, None, None]).astype(float)
    errors = outputs - target[people, None, None]
    losses = (errors.sum(axis=1) ** 2 - (errors**2).sum(axis=1)) / (_OTHERS * (_OTHERS - 1))
    by_row = gains_of(-losses, ranks).reshape(len(sample.rows), -1, count).mean(axis=1)
    means, margins = mean_with_margin(by_row, sample.weights)
    features = list(data.features.values())
    return [
        SageImportance(
            feature=features[i].name, label=features[i].label, estimate=estimate(means[i], margins[i])
        )
        for i in np.argsort(-means, kind="stable")
    ]


def sage_predictions(players: int) -> int:
    return _draws(players) * _OTHERS * (players - 1)


def _draws(players: int) -> int:
    return int(np.clip(_PREDICTIONS // (_OTHERS * players), _FEWEST_DRAWS, _MOST_DRAWS))


def _outputs(game: Game, task: tuple[Ints, Ints, Ints]) -> Floats:
    """Draws by background rows by steps."""
    people, others, ranks = task
    steps = steps_of(game, people.repeat(_OTHERS), others.ravel(), ranks.repeat(_OTHERS, axis=0))
    return steps.reshape(len(people), _OTHERS, -1)
