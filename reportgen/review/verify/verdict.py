"""What `verify` says: a line for each part of an archive, and a conclusion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.wording import count, listing

_MOST_EXAMPLES = 5


@dataclass(frozen=True)
class Criterion:
    """One line of the verdict, such as the data or the numbers. Only a `decisive` one can fail it."""

    name: str
    differences: Sequence[object] = ()
    notes: Sequence[str] = ()
    not_compared: Sequence[str] = ()
    """What this release or this machine cannot compare, and what can."""
    decisive: bool = True
    words: tuple[str, str] = ("same", "DIFFERENT")

    def lines(self) -> Iterator[str]:
        agrees, differs = self.words
        outcome = differs if self.differences else f"{agrees}, in part" if self.not_compared else agrees
        yield f"{self.name + ':':<12}{outcome}"
        yield from (f"    {one}" for one in self.differences[:_MOST_EXAMPLES])
        if more := len(self.differences[_MOST_EXAMPLES:]):
            yield f"    and {count(more, 'more difference')}"
        yield from (f"    {note}" for note in self.notes)
        yield from (f"    Not compared: {text}" for text in self.not_compared)


@dataclass(frozen=True)
class Verdict:
    criteria: Sequence[Criterion]

    @property
    def failed(self) -> list[str]:
        return [one.name for one in self.criteria if one.differences and one.decisive]

    @property
    def partial(self) -> list[str]:
        return [one.name for one in self.criteria if one.not_compared]

    def lines(self) -> Iterator[str]:
        for criterion in self.criteria:
            yield from criterion.lines()
        yield self.conclusion()

    def conclusion(self) -> str:
        if self.failed:
            return f"Not verified: the stored result differs in its {listing(self.failed)}."
        if self.partial:
            return f"Verified, but for what could not be compared in its {listing(self.partial)}."
        return "Verified: the inputs and the numbers match the stored result."
