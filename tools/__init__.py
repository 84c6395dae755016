"""Generators of the reference pages and the interface snapshot. They are no part of the built collection."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
