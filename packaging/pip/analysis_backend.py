"""Makes `pip install` of the repository's root build the package in analysis/."""

import os

from setuptools.build_meta import *  # noqa: F403

os.chdir("analysis")
