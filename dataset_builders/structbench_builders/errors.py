"""The error for anything that the user can put right."""


class InputError(Exception):
    """Its message names the file, the place and the remedy. The command prints it without a traceback."""
