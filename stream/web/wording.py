"""Moved to outputs.wording."""

from wordtide.stream.outputs.wording import *  # noqa: F403
