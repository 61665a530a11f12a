import pytest

from reportgen.sweep.fast import paths


@pytest.fixture
def eager(monkeypatch):
    """Takes each fast path even on tables too small for it to pay."""
    monkeypatch.setattr(paths.FastPath, "fewest_queries", 0)
    monkeypatch.setattr(paths.OnePass, "fewest_queries", 0)
    monkeypatch.setattr(paths.OnePass, "pays", paths.FastPath.pays)
