"""The limits and settings of MPI libraries, under which a survey must finish or say why not."""

from pathlib import Path

import pytest
import sysfs_trees
from harness import BUILD, IS_OPEN_MPI, SIM, TINY, bws_json, call, hosts, messages, mpirun_hosts

open_mpi = pytest.mark.skipif(not IS_OPEN_MPI, reason="these settings are Open MPI's")


def survey_with(fault, on="*", names="ab", code=0, **env):
    """A survey under a fault of tests/preload/faults.c. Returns its messages."""
    preload = [f"LD_PRELOAD={BUILD}/tests/preload/libfaults.so"]
    preload += ["ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0", SIM]
    command = mpirun_hosts(names, *preload, "run", *TINY, "-o", "s.h5", program="env")
    return messages(call(*command, env={"FAULT": fault, "FAULT_HOST": on, **env}, code=code).stderr)


def is_complete():
    return bws_json("show", "s.h5")["complete"]


def test_the_root_posts_few_receives():
    survey_with("small_queue", names="abcd")
    assert is_complete()


def test_it_starts_under_the_settings_of_a_cray():
    survey_with("cray", MPICH_OFI_NIC_POLICY="NUMA", FI_CXI_RX_MATCH_MODE="hardware")
    assert is_complete()


@pytest.mark.parametrize(("on", "rank"), [("*", 0), ("b", 1)])
def test_an_mpi_that_cannot_probe_is_named_once(on, rank):
    (said,) = survey_with("no_probe", on, code=3)
    assert f"MPI_Improbe failed on rank {rank}: " in said and "--no-mpi" in said


def test_a_probe_that_fails_later_is_named_and_loses_nothing():
    said = survey_with("bad_probe", "a")
    assert sum("MPI_Improbe failed on rank 0" in line for line in said) == 1
    assert is_complete()


@open_mpi
@pytest.mark.parametrize(
    ("pml", "mtl", "is_cause"), [("^ucx", "^ofi", True), ("ob1", "", True), ("^cm", "^ofi", False)]
)
def test_settings_that_keep_open_mpi_from_rdma_are_named(pml, mtl, is_cause):
    sysfs_trees.infiniband(Path("root"), "mlx5_0", "0000:3b:00.0")
    env = {"SIM_SYSFS": "root", "OMPI_MCA_pml": pml, "OMPI_MCA_mtl": mtl}
    flags = ["--access", "copy", "--network", "-o", "s.h5"]
    said = call(*mpirun_hosts("ab", "run", *flags), env=env).stderr
    assert "fallen back to TCP" in said
    assert (f"turn off UCX and libfabric (pml={pml}, " in said) == is_cause


@open_mpi
@pytest.mark.alone
@pytest.mark.plain_build
def test_twelve_hosts_survey_their_network_over_libfabric_with_a_small_queue():
    env = {"OMPI_MCA_pml": "cm", "OMPI_MCA_mtl": "ofi", "OMPI_MCA_btl": "self"}
    env |= dict.fromkeys(["FI_PROVIDER", "OMPI_MCA_mtl_ofi_provider_include"], "tcp;ofi_rxm")
    env |= {"FI_TCP_IFACE": "lo", "FI_OFI_RXM_RX_SIZE": 256, "SIM_NETWORK": "real"}
    names = [f"n{i}" for i in range(1, 13)]
    call(*mpirun_hosts(names, "run", *TINY, "--network", "-o", "s.h5"), env=env)
    assert is_complete() and list(hosts("s.h5")) == names
    pairs = bws_json("export", "--table", "pairs", "s.h5")["pairs"]
    assert {pair["status"] for pair in pairs} == {"ok"} and len(pairs) >= len(names)
