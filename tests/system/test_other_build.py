"""This build beside one on another MPI and HDF5. The stages conda and mpich name that one."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import BWSURVEY, IS_OPEN_MPI, MPIRUN, TINY, call, messages

OTHER = Path(os.environ.get("BWS_OTHER_BUILD", "")).resolve() / "bwsurvey"
pytestmark = pytest.mark.skipif(
    "BWS_OTHER_BUILD" not in os.environ, reason="the stages conda and mpich run this"
)


def datasets(path):
    with h5py.File(path) as survey:
        names = []
        survey.visit(names.append)
        return {n: survey[n][:] for n in names if isinstance(survey[n], h5py.Dataset)}


@pytest.mark.parametrize(("writer", "reader"), [(BWSURVEY, OTHER), (OTHER, BWSURVEY)])
@pytest.mark.hardware
def test_each_reads_all_that_the_other_wrote(writer, reader):
    call(writer, "run", *TINY, "--devices", "cpu", "--label", "rack=r1", "-o", "s.h5")
    assert call(reader, "export", "s.h5").stdout == call(writer, "export", "s.h5").stdout
    call(reader, "merge", "-o", "again.h5", "s.h5")
    np.testing.assert_equal(datasets("again.h5"), datasets("s.h5"))


@pytest.mark.skipif(IS_OPEN_MPI, reason="one Open MPI may well start another's program")
@pytest.mark.parametrize(
    ("launcher", "program"), [(MPIRUN, OTHER), (["mpirun", "--oversubscribe"], BWSURVEY)]
)
def test_the_mpirun_of_another_mpi_is_named_and_no_file_is_written(launcher, program):
    done = call(*launcher, "-np", 2, program, "run", *TINY, code=2)
    (message,) = messages(done.stderr)
    assert "the mpirun of the MPI" in message and not os.listdir()
