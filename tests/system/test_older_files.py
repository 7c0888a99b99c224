"""What the Python package works out for a file of an earlier release is what the judge records."""

import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from fleets import import_rows, row
from harness import ROOT, bws

import bwsurvey

pytestmark = pytest.mark.plain_build
COMPARED = ["host", "run", "device", "access", "quantity", "value", "measurement", "counts"]


def without(path, *names):
    with h5py.File(shutil.copy(path, "older.h5"), "r+") as file:
        for name in names:
            del file[name]
    return bwsurvey.open("older.h5")


def bandwidths(survey):
    table = survey.observations.query("decides == 1 and quantity.str.endswith('bandwidth')")
    table = table.sort_values("measurement")[COMPARED].astype(object)
    return table.where(table.notna(), None).to_numpy().tolist()


def loaded_fleet(seed):
    """Packages of several sizes, some partly owned, with other work near the limit for busy.
    The last 20 hosts were surveyed twice."""
    draw = np.random.default_rng(seed)
    rows = [
        row(f"cn{host}", draw.uniform(90, 100), model=f"cpu{host // 14}", threads=8, attempt=n + 1)
        | {"other_load_cores": draw.uniform(0, 1) + host // 14 % 2 * 0.5, "run": run}
        for run, first in ((1, 0), (2, 38))
        for host in range(first, 58)
        for n in range(draw.integers(1, 5))
    ]
    with h5py.File(import_rows(rows, "imported.h5"), "r+") as file:
        file["devices/cores_total"][:] = cores = draw.choice([4, 16, 64, 200], 78)
        file["devices/cores_owned"][:] = cores // draw.choice([1, 1, 1, 2, 4], 78)
        file["devices/domains_per_package"][:] = draw.choice([-1, 1, 4], 78)
    bws("merge", "-o", "loaded.h5", "imported.h5")
    return "loaded.h5"


@pytest.mark.parametrize("seed", range(3))
def test_busy_devices_and_median_attempts_are_the_judges(seed):
    with bwsurvey.open(loaded_fleet(seed)) as new:
        assert 10 < new.observations.query("quantity == 'bandwidth'")["counts"].sum() < 70
        with without(new.path, "observations", "figures") as old:
            assert bandwidths(old) == bandwidths(new)
        with without(new.path, "observations") as old:
            assert bandwidths(old) == bandwidths(new)


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "tests/data").glob("*.h5")))
def test_a_released_file_reads_as_it_does_after_a_merge(name):
    bws("merge", "-o", "new.h5", ROOT / "tests/data" / name)
    with bwsurvey.open(ROOT / "tests/data" / name) as old, bwsurvey.open("new.h5") as new:
        assert bandwidths(old) == bandwidths(new) != []
        assert set(old.observations) == set(new.observations)
        assert len(old.quantities.merge(new.quantities)) == 2
        with without(new.path, "devices/cohort") as older:
            pd.testing.assert_series_equal(older.devices["cohort"], new.devices["cohort"])
        with without(new.path, "observations", "figures") as older:  # as for an earlier run
            assert bandwidths(older) == bandwidths(new)
