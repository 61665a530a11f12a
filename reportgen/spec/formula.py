"""The formulas of `derived`: their words and their grammar. Python only parses them, and never runs one."""

import ast
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from reportgen.errors import suggest

MAX_FORMULA_LENGTH = 2_000
_MAX_DEPTH = 100
# The fewest and the most arguments of each function.
FUNCTIONS = {
    **dict.fromkeys(("log", "log1p", "log2", "log10", "exp", "sqrt", "abs", "floor", "ceil"), (1, 1)),
    "round": (1, 2),
    "min": (2, 2),
    "max": (2, 2),
    "clip": (3, 3),
    "where": (3, 3),
    "missing": (1, 1),
    "fill": (2, 2),
    "lookup": (1, 1),
}
_KEYWORDS = ("and", "or", "not", "in")
_SYNONYMS = {"^": "**", "&": " and ", "|": " or ", "true": "1", "false": "0"}
_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"""
    rf"|`(?P<quoted>[^`]+)`|(?P<name>{_NAME})(?P<call>\s*\()?|[&|^#]|\s+"
)
_OPERATORS = (
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.UnaryOp, ast.USub, ast.UAdd, ast.Not, ast.BoolOp, ast.And, ast.Or),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Name, ast.Load),
)
_HELP = (
    'Write it like `debt / income` or `sex == "Male"`, with backticks around a name that has spaces or '
    "punctuation. docs/derived.md lists the operators and functions."
)


@dataclass(frozen=True)
class Formula:
    text: str
    columns: tuple[str, ...]
    tree: ast.expr  # the name `_3` stands for `columns[3]`

    def column_of(self, name: ast.Name) -> str:
        return self.columns[int(name.id[1:])]

    @property
    def is_lookup(self) -> bool:
        return isinstance(self.tree, ast.Call) and function_of(self.tree) == "lookup"


def function_of(call: ast.Call) -> str:
    return call.func.id if isinstance(call.func, ast.Name) else ""


def written(column: str) -> str:
    """A column's name as a formula has it."""
    is_plain = re.fullmatch(_NAME, column) and column.lower() not in (*_KEYWORDS, *_SYNONYMS)
    return column if is_plain else f"`{column}`"


def parse_formula(text: str) -> Formula:
    """Raises ValueError, with a message for the user."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise ValueError(f"The formula is longer than the limit of {MAX_FORMULA_LENGTH:,} characters.")
    places: dict[str, int] = {}

    def as_python(token: re.Match[str]) -> str:
        word = (token["name"] or token[0]).lower()
        if column := _column_in(token):
            return f" _{places.setdefault(column, len(places))} "
        if token["call"] and word not in (*FUNCTIONS, *_KEYWORDS):
            fix = suggest(word, FUNCTIONS) or f"There are: {', '.join(FUNCTIONS)}."
            raise ValueError(f"There is no function {token['name']!r}. {fix}")
        if token["name"]:
            return f" {_SYNONYMS.get(word, word)}{token['call'] or ''} "
        # `#` would start a comment, and hide the rest.
        return " " if word.isspace() else "?" if word == "#" else _SYNONYMS.get(word, token[0])

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_TOKEN.sub(as_python, text).strip(), mode="eval").body
        _check(tree, 0)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"{text[:80]!r} cannot be read as a formula. {_HELP}") from None
    if not places:
        raise ValueError("The formula names no column. Write `false` if the column follows from no other.")
    return Formula(text, tuple(places), tree)


def renamed(text: str, name_of: Callable[[str], str]) -> str:
    """The formula with each column under another name."""
    return _TOKEN.sub(lambda token: written(name_of(old)) if (old := _column_in(token)) else token[0], text)


def _column_in(token: re.Match[str]) -> str | None:
    name = token["name"]
    is_column = name and not token["call"] and name.lower() not in (*_KEYWORDS, *_SYNONYMS)
    return name if is_column else token["quoted"]


def _check(node: ast.AST, depth: int) -> None:
    """Raises SyntaxError for whatever Python allows and a formula does not."""
    if depth > _MAX_DEPTH:
        raise ValueError(f"The formula nests more than {_MAX_DEPTH} operations.")
    parts = list(ast.iter_child_nodes(node))
    match node:
        case ast.Constant(value=str() | int() | float()):
            pass
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.List(items) | ast.Tuple(items)]):
            parts = [node.left, *items]
        case ast.Call(args=arguments, keywords=[]) if (name := function_of(node)) in FUNCTIONS:
            fewest, most = FUNCTIONS[name]
            if not fewest <= len(arguments) <= most:
                wanted = f"{fewest} or {most}" if fewest < most else most
                raise ValueError(f"`{name}` takes {wanted} argument{'s' * (most > 1)}, not {len(arguments)}.")
            if name == "lookup" and (depth or not isinstance(arguments[0], ast.Name)):
                raise ValueError("`lookup` must be the whole formula, and name one column: `lookup(region)`.")
        case _ if not isinstance(node, (ast.Compare, *_OPERATORS)):
            raise SyntaxError
    for part in parts:
        _check(part, depth + 1)


def _formula_or_false(value: Any) -> Any:
    if value is False or (isinstance(value, str) and value.strip().lower() == "false"):
        return False
    if not isinstance(value, str):
        raise ValueError("Give a formula, such as `debt / income`, or `false`.")
    return parse_formula(value.strip()).text


FormulaOrFalse = Annotated[str | Literal[False], BeforeValidator(_formula_or_false)]
