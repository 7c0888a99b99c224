"""A survey whose tables and arrays span many chunks."""

import h5py
import numpy as np
import pytest
from harness import BUILD, bws, call


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "s.h5"
    call(BUILD / "bench/bench-scale", 1000, path, "retests")
    return path


@pytest.fixture(scope="module")
def file(path):
    with h5py.File(path) as file:
        assert len(file["measurements/row"]) > 200_000
        yield file


def test_each_row_has_its_own_samples(file):
    rows, samples = file["measurements"], file["samples"]
    owner = samples["measurement"][:]
    assert np.array_equal(owner, np.repeat(rows["row"][:], rows["samples"][:]))
    assert np.array_equal(samples["row"][:], np.arange(len(owner)))
    for column in ("duration_ns", "bytes"):
        assert np.array_equal(np.bincount(owner, samples[column][:]), rows[column][:])


def test_the_rows_are_in_order(file):
    keys = ("attempt", "working_set_bytes", "access", "device", "host")
    order = np.lexsort([file["measurements"][key][:] for key in keys])
    assert np.array_equal(order, np.arange(len(order)))


def test_the_array_has_the_first_attempts_and_nothing_else(file):
    rows = file["measurements"]
    first = rows["attempt"][:] == 1
    size = np.searchsorted(file["working_set"][:], rows["working_set_bytes"][:])
    place = tuple(rows[key][:][first] for key in ("host", "device", "access"))
    wanted = np.full(file["bandwidth"].shape, np.nan)
    wanted[(*place, size[first])] = rows["bandwidth_bytes_per_s"][:][first]
    assert np.array_equal(file["bandwidth"][:], wanted, equal_nan=True)


def test_check_names_the_slow_host(path):
    assert bws("check", path, "--format", "hostfile", code=1).stdout == "cn0000000\n"
