"""Read bwsurvey's files as xarray and pandas. Figures are in `bwsurvey.plots`."""

from bwsurvey.errors import InputError, NotMeasuredError
from bwsurvey.survey import Survey, open

__all__ = ["InputError", "NotMeasuredError", "Survey", "open"]
