"""How a candidate differs from the audited model."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.result.refits import CandidateKind
from reportgen.wording import listing

SIMPLER = ("", "simpler", "much simpler")


@dataclass(frozen=True)
class Change:
    dropped: frozenset[str] = frozenset()
    simpler: int = 0  # a place in SIMPLER
    monotone: bool = False
    reweighed: tuple[tuple[str, float], ...] = ()  # groupings, each with the power of its weights

    def joined(self, other: "Change") -> "Change":
        return Change(
            self.dropped | other.dropped,
            max(self.simpler, other.simpler),
            self.monotone or other.monotone,
            tuple(sorted((dict(self.reweighed) | dict(other.reweighed)).items())),
        )

    def name(self, label_of: Callable[[str], str] = str) -> str:
        weights = [f"by {label_of(name)} at strength {power:g}" for name, power in self.reweighed]
        parts = [f"reweighed {listing(weights)}"] if weights else []
        parts += [SIMPLER[self.simpler], "monotone" * self.monotone]
        if self.dropped:
            parts.append(f"without {listing([label_of(name) for name in sorted(self.dropped)])}")
        return ", ".join(filter(None, parts)) or "refitted as it is"

    @property
    def kinds(self) -> list[CandidateKind]:
        present: dict[CandidateKind, object] = {
            "reweigh": self.reweighed,
            "simpler": self.simpler,
            "monotone": self.monotone,
            "drop": self.dropped,
        }
        return [kind for kind, part in present.items() if part] or ["unchanged"]
