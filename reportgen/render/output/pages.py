"""Fills in the templates."""

import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from reportgen.errors import InputError, Problem
from reportgen.render.characters import without_controls
from reportgen.render.document import Document
from reportgen.render.figures.theme import accent_color
from reportgen.render.filters import FILTERS
from reportgen.render.output.pictures import Pictures

_PACKAGE = Path(__file__).parents[2]
# A wheel holds the templates inside the package, and a checkout holds them beside it.
_BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def environment(templates: Path | None = None) -> jinja2.Environment:
    """A file in `templates` replaces the built-in one of its name, still there as `reportgen/NAME`."""
    return _new_environment(templates) if templates else _built_in_environment()


@cache
def _built_in_environment() -> jinja2.Environment:
    """Kept, since compiling the templates takes far longer than filling them in."""
    return _new_environment(None)


def _new_environment(templates: Path | None) -> jinja2.Environment:
    built_in = jinja2.FileSystemLoader(_BUILT_IN)
    own = [jinja2.FileSystemLoader(templates, encoding="utf-8-sig")] if templates else []
    env = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, built_in, jinja2.PrefixLoader({"reportgen": built_in})]),
        autoescape=lambda name: not (name or "").endswith(".txt.j2"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    env.filters.update(FILTERS)
    return env


class Pages:
    """One document's text, for each medium."""

    def __init__(self, document: Document, templates: Path | None, pictures: Pictures) -> None:
        self.document = document
        self.pictures = pictures
        self._templates = templates
        self._env = environment(templates)

    def for_screen(self) -> str:
        return self.fill(self.document.template, picture=self.pictures.token)

    def for_print(self, fit: Any, picture: Callable[..., str], cover_only: bool = False) -> str:
        return self.fill(self.document.template, paged=True, fit=fit, picture=picture, cover_only=cover_only)

    def fill(self, name: str, **variables: Any) -> str:
        document = self.document
        shared = {
            "document": document,
            "accent": accent_color(document.settings.color),
            "paged": False,
            "cover_only": False,
            "fit": document.first_page_fits[0],
        }
        try:
            text = self._env.get_template(name).render(shared | dict(document.context) | variables)
        except Exception as error:
            if problem := self._in_own_template(error):
                raise InputError(problem) from error
            raise
        return without_controls(text) + "\n"

    def _in_own_template(self, error: Exception) -> Problem | None:
        """Any failure under a user's templates is theirs to mend, so it gets a file and a line."""
        if self._templates is None:
            return None
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(self._templates)]
        where = f"{own[-1].filename}, line {own[-1].lineno}" if own else str(self._templates)
        if isinstance(error, RecursionError):
            fix = "To build on a built-in template, put `reportgen/` before its name."
            return Problem("The template extends or includes itself.", fix, where)
        if isinstance(error, jinja2.TemplateNotFound):
            return Problem(f"There is no template named {error.name!r}.", "Check the name.", where)
        return Problem(
            f"The template failed: {str(error).rstrip('.')}.", "Correct it and render again.", where
        )
