"""The one-file HTML report."""

from bwsurvey.report.page import render

__all__ = ["render"]
