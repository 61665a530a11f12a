"""A result at a glance, for a terminal or a notebook."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from reportgen.result.findings import Finding, GateOutcome, Story
from reportgen.wording import count


def headline(title: str, rows: int, findings: Sequence[Finding]) -> str:
    statuses = Counter(finding.status for finding in findings)
    counts = [f"{statuses[status]} {status}" for status in ("flagged", "inconclusive", "clear")]
    if statuses["error"]:
        counts.append(count(statuses["error"], "failed check"))
    applied = len(findings) > statuses["not_applicable"]
    return f"{title}: {count(rows, 'row')}; {', '.join(counts) if applied else 'no check applied'}."


def inline_html(
    first_line: str, stories: Sequence[Story], not_tested: Sequence[str], gate: GateOutcome | None
) -> str:
    parts = [f"<p><b>{escape(first_line)}</b></p>"]
    if gate:
        parts.append(f"<p>The gate {'passed' if gate.passed else 'failed'}.</p>")
    told = (f"<li><b>{escape(s.headline)}</b> ({s.severity})<br>{escape(s.text)}</li>" for s in stories)
    parts.append(f"<ol>{''.join(told)}</ol>")
    if not_tested:
        parts.append(
            f"<p>Not tested:</p><ul>{''.join(f'<li>{escape(text)}</li>' for text in not_tested)}</ul>"
        )
    # The classes keep a notebook from typesetting what stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
