"""Folders of a table format, which keep Parquet files that are no longer part of the table."""

import json
from pathlib import Path
from urllib.parse import unquote

from reportgen.errors import InputError, Problem

_EXPORT = "Export the table's current rows to plain Parquet or CSV."


def current_files(folder: Path, files: list[Path]) -> list[Path]:
    """Those of `files` that the table holds today. `folder` may be one partition of the table."""
    root = folder.resolve()
    while "=" in root.name and not (root / "_delta_log").is_dir():
        root = root.parent
    if (root / ".hoodie").is_dir() or any(
        any(table.glob("metadata/*.metadata.json"))
        for table in (root, *[root.parent] * (root.name == "data"))
    ):
        cause = "This is a Hudi or Iceberg table, whose files may hold rows that were changed or deleted."
        raise InputError(Problem(cause, _EXPORT, str(folder)))
    if not (root / "_delta_log").is_dir():
        return files
    inside = folder.resolve()
    wanted = {folder / file.relative_to(inside) for file in _replay(root) if file.is_relative_to(inside)}
    if absent := wanted.difference(files):
        raise _unreadable(root, f"lists a file that is not here, {min(absent).name}")
    return sorted(wanted)


def _replay(root: Path) -> set[Path]:
    """The files that a Delta log has added and not removed."""
    commits = sorted((root / "_delta_log").glob("[0-9]" * 20 + ".json"))
    if not commits or int(commits[-1].stem) != len(commits) - 1:
        raise _unreadable(root, "no longer has its whole log")
    added: dict[str, dict] = {}
    settings: dict[str, str] = {}
    for commit in commits:
        actions = [json.loads(line) for line in commit.read_bytes().splitlines() if line.strip()]
        for removal in (action["remove"] for action in actions if "remove" in action):
            added.pop(unquote(removal["path"]), None)
        for action in actions:
            if "add" in action:
                added[unquote(action["add"]["path"])] = action["add"]
            elif "metaData" in action:
                settings = action["metaData"].get("configuration") or {}
    if any(file.get("deletionVector") for file in added.values()):
        raise _unreadable(root, "marks deleted rows with deletion vectors")
    if settings.get("delta.columnMapping.mode", "none") != "none":
        raise _unreadable(root, "stores its columns under other names")
    for name, file in added.items():
        if ":/" in name or any(f"{key}=" not in name for key in file.get("partitionValues") or ()):
            raise _unreadable(root, "keeps files outside the folders of their partitions")
    return {root / name for name in added}


def _unreadable(root: Path, reason: str) -> InputError:
    return InputError(
        Problem(f"This Delta table cannot be read rightly, since it {reason}.", _EXPORT, str(root))
    )
