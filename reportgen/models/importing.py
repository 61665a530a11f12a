"""Functions that a spec names as `file.py:name` or `package.module:name`."""

import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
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
    file = _source_file(spec, reference)
    if file and not file.is_file():
        fix = "Paths are relative to the spec's folder."
        raise InputError(replace(spec.problem(keys, f"There is no file {str(file)!r}.", fix), init_fix=""))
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


def _source_file(spec: Spec, reference: str) -> Path | None:
    """The file that a `file.py:name` reference points to."""
    home = reference.rpartition(":")[0].strip()
    return spec.resolve(home) if home.lower().endswith(".py") else None


def module_file(spec: Spec, reference: str) -> Path | None:
    """The file behind either form of reference, found without running it."""
    if file := _source_file(spec, reference):
        return file if file.is_file() else None
    try:
        with importable_from(spec.resolve(".")):
            found = importlib.util.find_spec(reference.rpartition(":")[0].strip())
    except Exception:
        return None  # importing it will say why
    return Path(found.origin) if found and found.origin and found.has_location else None


@contextmanager
def importable_from(folder: Path) -> Iterator[None]:
    """Let users' code import the modules beside it, and forget them afterwards.

    Forgotten modules are read afresh next time, and cloudpickle sends their functions by value.
    """
    folder, before, no_bytecode = folder.absolute(), set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    sys.dont_write_bytecode = True  # it would hide an edit of the same length within the same second
    try:
        yield
    finally:
        sys.dont_write_bytecode = no_bytecode
        new = set(sys.modules) - before
        beside = {name for name in new if "." not in name and _lies_in(folder, sys.modules[name])}
        sys.path.remove(str(folder))
        for name in new:
            if name.partition(".")[0] in beside:
                del sys.modules[name]


def _lies_in(folder: Path, module: ModuleType) -> bool:
    spec = getattr(module, "__spec__", None)
    places = (spec.submodule_search_locations or [spec.origin]) if spec else []
    return any(place and Path(place).parent == folder for place in places)


def _import_module(name: str, folder: Path) -> ModuleType:
    with importable_from(folder):
        return importlib.import_module(name)


def _run_file(file: Path) -> ModuleType:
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
