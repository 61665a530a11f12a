"""Simulated populations and closed-form models, each drawn at random from a seed."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

LEVELS = {"sex": ["Male", "Female"], "race": ["White", "Black", "Asian", "Other"]}
QUANTITIES = ["age", "income", "debt", "history", "tenure"]
AGE_BANDS = {"under 40": (0, 40), "40 to 61": (40, 62), "62 and over": (62, 200)}
# Each turns a latent merit near zero into an output.
LINKS = {
    "logistic": expit,
    "steep logistic": lambda merit: expit(2.5 * merit),
    "log-log": lambda merit: -np.expm1(-np.exp(merit / 1.5 - 0.5)),
    "rare event": lambda merit: expit(merit - 3.6),
    "probit": lambda merit: ndtr(merit / 1.7),
    "linear probability": lambda merit: np.clip(0.5 + merit / 10, 0, 1),
    "credit score": lambda merit: 650 + 40 * merit,
    "regression": lambda merit: 25 + 4 * merit,
    "skewed regression": lambda merit: np.exp(3 + merit / 3),
}
SHAPES = [lambda z: z, np.tanh, lambda z: np.floor(2 * z) / 2, lambda z: np.maximum(z, -0.5)]


def standard(rows, name):
    """A quantity, scaled to a mean near 0 and a spread near 1."""
    if name == "income":
        return (np.log(rows["income"]) - 10.8) / 0.5
    center, spread = {"age": (45, 14), "debt": (0.3, 0.14), "history": (0, 1)}[name]
    return (rows[name] - center) / spread


@dataclass(frozen=True)
class World:
    link: str
    favorable: str
    slopes: tuple[float, ...]  # of income, debt and history, and of income times debt
    shapes: tuple[int, ...]
    female_share: float
    black_share: float
    zips: int
    whole_ages: bool
    weighted: bool
    named_references: bool
    favored_share: float
    attribute_inputs: bool = False
    history_gap: float = 0  # how far women's `history` lies below men's
    income_gaps: tuple[float, float] = (0, 0)  # how far income rises with age, and falls for Black people
    segregation: float = 0
    zips_as_numbers: bool = False  # in no order, and not declared categorical
    origins: int = 0  # the groups, of very uneven size, of one more attribute
    harm: Callable = lambda rows: 0  # taken off the merit
    mislabeled: float = 0  # how much of women's true outcome the model misses
    most_history: float | None = None  # up to where people can raise `history`, if they can at all
    options: dict = field(default_factory=dict)  # for the attribute `age`

    @classmethod
    def draw(cls, rng, links=tuple(LINKS)):
        return cls(
            link=str(rng.choice(links)),
            favorable=str(rng.choice(["high", "low"])),
            slopes=(*rng.uniform(0.4, 1.1, 3), rng.choice([0, 0.25])),
            shapes=tuple(rng.integers(len(SHAPES), size=3)),
            female_share=rng.uniform(0.3, 0.55),
            black_share=rng.uniform(0.12, 0.3),
            zips=int(rng.choice([6, 21, 81, 240])),
            whole_ages=bool(rng.random() < 0.7),
            weighted=bool(rng.random() < 0.2),
            named_references=bool(rng.random() < 0.6),
            favored_share=rng.uniform(0.35, 0.75),
            attribute_inputs=bool(rng.random() < 0.4),
        )

    @property
    def sign(self):
        return 1 if self.favorable == "high" else -1

    @property
    def kind(self):
        return (
            "regression" if "regression" in self.link else "score" if "score" in self.link else "probability"
        )

    @property
    def levels(self):
        numbers = 10_001 + 7 * np.random.default_rng(self.zips).permutation(self.zips)
        return LEVELS | {"zip": [int(number) if self.zips_as_numbers else f"Z{number}" for number in numbers]}

    def people(self, count, rng):
        """Columns as arrays, with levels as codes."""
        age = 18 + 70 * rng.beta(2, 3.2, count)
        sex = (rng.random(count) < self.female_share).astype(int)
        race = rng.choice(4, count, p=[0.92 - self.black_share, self.black_share, 0.075, 0.005])
        segregated = (race == 1) & (rng.random(count) < self.segregation)
        income = self.income_gaps[0] * np.tanh((age - 45) / 14) - self.income_gaps[1] * (race == 1)
        sizes = 1 / np.arange(1, max(self.origins, 1) + 1) ** 1.3
        return {
            "age": np.floor(age) if self.whole_ages else age,
            "income": rng.lognormal(10.8 + income / 2, 0.5),
            "debt": rng.beta(3, 7, count),
            "history": rng.normal(size=count) - self.history_gap * (sex - self.female_share),
            "tenure": (age - 18) * rng.uniform(0.4, 1, count),
            "zip": rng.integers(np.where(segregated, self.zips // 3, self.zips)),
            "sex": sex,
            "race": race,
            "origin": rng.choice(len(sizes), count, p=sizes / sizes.sum()),
        }

    def merit(self, rows):
        parts = [
            SHAPES[k](standard(rows, name)) for k, name in zip(self.shapes, QUANTITIES[1:4], strict=True)
        ]
        return np.dot(
            self.slopes, [parts[0], -parts[1], parts[2], np.tanh(parts[0]) * np.tanh(parts[1])]
        ) - self.harm(rows)

    def output(self, rows):
        return LINKS[self.link](self.sign * self.merit(rows))

    def expected_outcome(self, rows):
        """The chance of the positive class, or a regression's mean."""
        expected = expit(self.sign * self.merit(rows)) if self.kind == "score" else self.output(rows)
        missed = self.mislabeled * rows["sex"]
        if self.kind == "regression":
            return expected + self.sign * missed * expected.std()
        return expected + np.minimum(missed, 1) * (expected.mean() - expected)

    def predict(self, frame):
        levels = self.levels
        return self.output(
            {
                name: pd.Index(levels[name]).get_indexer(frame[name])
                if name in levels
                else frame[name].to_numpy()
                for name in frame
            }
        )

    def table(self, count, rng):
        rows = self.people(count, rng)
        expected = self.expected_outcome(rows)
        noisy = expected + rng.normal(0, expected.std(), count)
        rows["outcome"] = noisy if self.kind == "regression" else (rng.random(count) < expected).astype(int)
        rows["weight"] = rng.lognormal(0, 0.5, count)
        return pd.DataFrame(
            rows
            | {name: np.array(levels)[rows[name]] for name, levels in self.levels.items()}
            | {"origin": [f"O{code}" for code in rows["origin"]]}
        )

    def threshold(self, outputs):
        share = 1 - self.favored_share if self.favorable == "high" else self.favored_share
        return float(np.quantile(outputs, share))

    def spec(self, threshold, seed):
        model = {"task": "regression"}
        if self.kind != "regression":
            model = {"output": self.kind, "positive_class": 1}
        named = {
            name: {"reference": levels[0]} if self.named_references else {} for name, levels in LEVELS.items()
        }
        if self.origins:
            named["origin"] = {}
        inputs = [*QUANTITIES, "zip", *(LEVELS if self.attribute_inputs else ())]
        direction = "decreasing" if self.favorable == "high" else "increasing"
        return {
            "model": model | {"inputs": inputs},
            "data": {"target": "outcome"} | ({"weight": "weight"} if self.weighted else {}),
            "outcome": {"favorable": self.favorable, "threshold": threshold},
            "features": {name: {"expect_output": direction} if name == "debt" else {} for name in inputs},
            "sensitive_attributes": named | {"age": {"bands": [40, 62], **self.options}},
            "intersections": [["sex", "race"]],
            "effects": {"auto_pairs": 0, "interaction_features": 0},
            "execution": {"jobs": 1},
            "seed": seed,
        } | self.explanations()

    def explanations(self):
        if self.most_history is None:
            return {}
        changeable = {"history": {"only": "up", "max": self.most_history}}
        return {"explanations": {"changeable": changeable, "background_rows": 10}}


def members(rows, attribute, group):
    """Which rows are in a group, as a result names it."""
    if " × " in attribute:
        parts = zip(attribute.split(" × "), group.split(" × "), strict=True)
        return np.all([members(rows, *part) for part in parts], axis=0)
    if attribute == "origin":
        return rows["origin"] == int(group[1:])
    if attribute == "age":
        return (rows["age"] >= AGE_BANDS[group][0]) & (rows["age"] < AGE_BANDS[group][1])
    return rows[attribute] == LEVELS[attribute].index(group)
