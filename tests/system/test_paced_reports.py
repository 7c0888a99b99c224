"""The hosts' messages to the root, on a real MPI and with the windows of large and small jobs."""

import pytest
from harness import BUILD, MPIRUN, call


@pytest.mark.parametrize("window", ["2", "64"])
def test_a_root_that_does_not_listen_is_sent_one_window_and_loses_nothing(window):
    done = call(*MPIRUN, "-np", "3", BUILD / "tests/mpi/paced-reports", window)
    assert done.stdout == "80 messages, whole and in order\n"
