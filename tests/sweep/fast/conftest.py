import pytest

from reportgen.sweep.fast import paths


@pytest.fixture
def eager(monkeypatch):
    """Takes each fast path even on tables too small for it to pay."""
    monkeypatch.setattr(paths.Path, "fewest_cells", 0)
    monkeypatch.setattr(paths.OnePass, "fewest_cells", 0)
    monkeypatch.setattr(paths.OnePass, "pays", paths.Path.pays)
