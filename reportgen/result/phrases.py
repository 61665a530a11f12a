"""How sentences name a group."""

from reportgen.result.findings import INTERSECTION_SIGN
from reportgen.wording import is_age

_BARE_ANSWERS = {"true", "false", "yes", "no", "y", "n"}


def group_phrase(attribute: str, label: str, group: str) -> str:
    """A group as the subject of a sentence: "the Black group", "the group aged under 40"."""
    parts = group.split(INTERSECTION_SIGN) if INTERSECTION_SIGN in attribute else [group]
    if any(part.casefold() in _BARE_ANSWERS or (part.isdigit() and len(parts) > 1) for part in parts):
        return f"the group with {label} “{group}”"
    if len(parts) == 1 and group.removeprefix("under ").lstrip("−-")[:1].isdigit():
        return f"the group aged {group}" if is_age(attribute) else f"the group with {label} {group}"
    return f"the {group} group"
