"""Lines of YAML with comments, which a YAML library cannot write."""

import json
import re
from typing import Any

from reportgen.data.labels import label_text, tidy

_COMMENT_COLUMN = 36
_PLAIN_YAML = re.compile(r"[^\W\d][\w./-]*( [\w./-]+)*|0|[1-9]\d*")
_YAML_WORDS = ("yes", "no", "true", "false", "on", "off", "null", "y", "n")


def yaml_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(yaml_value, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{yaml_value(key)}: {yaml_value(item)}" for key, item in value.items()) + "}"
    text = label_text(value)
    is_plain = isinstance(value, float) or (_PLAIN_YAML.fullmatch(text) and text.lower() not in _YAML_WORDS)
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())


def line(key: str, value: Any = None, comment: str = "") -> str:
    return commented(f"{key}:" + ("" if value is None else f" {yaml_value(value)}"), comment)


def commented(entry: str, comment: str) -> str:
    return f"{entry:<{_COMMENT_COLUMN}} # {tidy(comment)}" if comment else entry


def nested(key: str, value: Any = None, comment: str = "") -> str:
    return line(f"  {key}", value, comment)
