"""The inputs of a statsmodels formula, from patsy or from formulaic."""

import ast
import re
from collections.abc import Collection
from typing import Any

from reportgen.models.model import NUMERIC, Expected, stored_levels


def formula_inputs(design: Any, columns: Collection[str]) -> dict[str, Expected]:
    """`columns` are those of the training data. Any other name is a function or a constant."""
    expected: dict[str, Expected] = {}
    for code, levels, is_numeric in _factors(design, columns):
        tree = ast.parse(re.sub(r"`([^`]*)`", r"Q('\1')", code.strip()), mode="eval").body
        for name in _variables(tree):
            if name in columns:
                expected.setdefault(name, Expected())
        if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "C":
            tree = tree.args[0]
        plain = _plain_variable(tree)
        if plain in expected and (levels or (is_numeric and expected[plain].kind is None)):
            expected[plain] = stored_levels(levels) if levels else NUMERIC
    return expected


def _factors(design: Any, columns: Collection[str]) -> list[tuple[str, Any, bool]]:
    """Each factor's code, its levels and whether it is numeric."""
    if hasattr(design, "factor_infos"):
        factors = dict.fromkeys(factor for term in design.terms for factor in term.factors)
        infos = [design.factor_infos[factor] for factor in factors]
        return [(info.factor.code, info.categories, info.type == "numerical") for info in infos]
    codes = dict.fromkeys(
        factor.expr for term in design.terms for factor in term.factors if factor.expr != "1"
    )
    levels = {code: design.encoder_state.get(code, (None, {}))[1].get("categories") for code in codes}
    return [(f"Q({code!r})" if code in columns else code, levels[code], not levels[code]) for code in codes]


def _plain_variable(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "Q":
        return str(ast.literal_eval(node.args[0]))
    return node.id if isinstance(node, ast.Name) else None


def _variables(node: ast.AST) -> list[str]:
    if name := _plain_variable(node):
        return [name]
    called = node.func if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None
    return [name for child in ast.iter_child_nodes(node) if child is not called for name in _variables(child)]
