"""What the package raises."""


class InputError(ValueError):
    """A file cannot be used. The message names it and the cause."""


class NotMeasuredError(LookupError):
    """The survey does not hold what a plot would show."""
