"""The cases of vectors/target.json, written from target.md. Importing a module adds its own."""

from ..case import document
from . import classify, parse, sfw, tenants, verdicts

__all__ = ["classify", "document", "parse", "sfw", "tenants", "verdicts"]
