"""The typed spec, and reading it from YAML."""

from reportgen.spec.loading import load_spec
from reportgen.spec.root import Spec

__all__ = ["Spec", "load_spec"]
