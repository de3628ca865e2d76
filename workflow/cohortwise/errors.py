"""The one error that users see as a message, with no traceback."""


class InputError(Exception):
    """Something that the user can mend. The message names the cause and the mend."""
