"""Every plot of the report, as a function that returns a matplotlib Figure.

Each raises NotMeasuredError where the survey does not hold what it would show. Those that take
`hardware` draw one of `hardware_kinds(survey)`: by default the commonest that has the data.
"""

from bwsurvey.plots.cohorts import distributions, faults
from bwsurvey.plots.costs import accesses, l2_windows, patterns, sync_scopes, thread_scaling
from bwsurvey.plots.history import trend
from bwsurvey.plots.host_map import heat_map
from bwsurvey.plots.matrices import gpu_links, numa_matrix
from bwsurvey.plots.network import pair_matrix
from bwsurvey.plots.skew import start_skew
from bwsurvey.plots.soak import soak
from bwsurvey.plots.sweeps import latency, loaded_latency, working_sets
from bwsurvey.views import hardware_kinds

__all__ = [
    "accesses",
    "distributions",
    "faults",
    "gpu_links",
    "hardware_kinds",
    "heat_map",
    "l2_windows",
    "latency",
    "loaded_latency",
    "numa_matrix",
    "pair_matrix",
    "patterns",
    "soak",
    "start_skew",
    "sync_scopes",
    "thread_scaling",
    "trend",
    "working_sets",
]
