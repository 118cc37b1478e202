"""What locusnet raises and warns about."""


class InputError(ValueError):
    """The input cannot be used. The message names the file, row or column, and the cure."""


class DataWarning(UserWarning):
    """The analysis ran, but part of the input was set aside or looks wrong."""


class ConvergenceWarning(UserWarning):
    """An iterative method stopped before it had settled, so its result is rough."""
