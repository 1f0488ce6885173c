"""Infinite SCAN, and the tests that tell a new sense from a new topic."""

from typing import Literal

Stage = Literal["candidate", "confirmed", "faded"]
DEFAULT_FALSE_ALERTS = 0.05  # expected for one word in 100 slices
