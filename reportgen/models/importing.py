"""Functions that a spec names as `file.py:name` or `package.module:name`."""

import hashlib
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from reportgen.errors import InputError, suggest
from reportgen.spec import Spec
from reportgen.spec.origin import KeyPath


def import_object(spec: Spec, keys: KeyPath, reference: str) -> Any:
    """`keys` is the place in the spec that errors point to."""
    home, _, name = (part.strip() for part in reference.rpartition(":"))
    if not home or not all(part.isidentifier() for part in name.split(".")):
        fix = "Write `file.py:name` or `package.module:name`."
        raise InputError(spec.problem(keys, f"{reference!r} does not name a function.", fix))
    file = source_file(spec, reference)
    if file and not file.is_file():
        fix = "Paths are relative to the spec's folder."
        raise InputError(spec.problem(keys, f"There is no file {str(file)!r}.", fix))
    try:
        module = _run_file(file) if file else _import_module(home, spec.resolve("."))
    except (Exception, SystemExit) as error:
        cause = f"Importing {home} failed ({type(error).__name__}: {error})."
        fix = "Check that it imports in this Python environment; --debug shows the traceback."
        raise InputError(spec.problem(keys, cause, fix)) from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError as error:
        public = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise InputError(spec.problem(keys, f"{home} has no {name!r}.", suggest(name, public))) from error


def source_file(spec: Spec, reference: str) -> Path | None:
    """The file that a `file.py:name` reference points to."""
    home = reference.rpartition(":")[0].strip()
    return spec.resolve(home) if home.lower().endswith(".py") else None


@contextmanager
def importable_from(folder: Path) -> Iterator[None]:
    """Let users' code import the modules beside it, and forget them afterwards.

    Forgotten modules are read afresh next time, and cloudpickle sends their functions by value.
    """
    folder, before = folder.absolute(), set(sys.modules)
    added = str(folder) not in sys.path
    if added:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        if added:
            beside = [name for name in set(sys.modules) - before if _lies_in(folder, name)]
            sys.path.remove(str(folder))
            for name in beside:
                del sys.modules[name]


def _lies_in(folder: Path, module_name: str) -> bool:
    top = module_name.partition(".")[0]
    file = getattr(sys.modules[module_name], "__file__", None)
    return isinstance(file, str) and (
        Path(file) == folder / f"{top}.py" or Path(file).is_relative_to(folder / top)
    )


def _import_module(name: str, folder: Path) -> ModuleType:
    with importable_from(folder):
        return importlib.import_module(name)


def _run_file(file: Path) -> ModuleType:
    # Compiled from source: cached bytecode misses an edit of the same length within the same second.
    source = file.read_bytes()
    digest = hashlib.sha256(bytes(file.absolute()) + source).hexdigest()[:12]
    module = ModuleType(f"{file.stem.replace('.', '_')}_{digest}")
    module.__file__ = str(file.absolute())
    sys.modules[module.__name__] = module  # dataclasses look their module up while it runs
    try:
        with importable_from(file.parent):
            exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
    finally:
        sys.modules.pop(module.__name__, None)
    return module
