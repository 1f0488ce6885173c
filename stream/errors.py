"""Errors that a user can put right."""


class WordtideError(Exception):
    """Its message names the cause and the fix, so it is shown without a traceback."""


class InputError(WordtideError):
    """A file or record cannot be read."""


class SettingsError(WordtideError):
    """A setting is invalid, or conflicts with stored state."""


class StateError(WordtideError):
    """Stored state is missing, locked or from a later release."""


class DamagedModelError(StateError):
    """One stored model cannot be read. The rest of the state can."""

    def __init__(self) -> None:
        super().__init__("the word's model is damaged: restore a backup, or run wordtide reset")
