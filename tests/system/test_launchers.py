"""Where the variables of two launchers meet: mpirun inside a Slurm job."""

import os
import shlex
from pathlib import Path

import pytest
from harness import IS_OPEN_MPI, MPIRUN, SIM, TINY, bws_json, call, hosts, messages


def test_mpirun_in_a_batch_job_tells_the_nodes_apart(slurm):
    """srun starts mpirun's daemons, here with PMIx as at many sites, and the ranks inherit that."""
    script = shlex.join([MPIRUN[0], str(SIM), "run", *TINY, "-o", "s.h5"])
    layout = ["-N3", "--exclusive", "--ntasks-per-node=2"]
    slurm.call("sbatch", "--wait", *layout, "--wrap", script, env={"SLURM_MPI_TYPE": "pmix"})
    found = {name: (host["status"], host["ranks"]) for name, host in hosts("s.h5").items()}
    assert found == dict.fromkeys(["n1", "n2", "n3"], ("ok", 2))
    assert all(d["cores_owned"] == d["cores_total"] for d in bws_json("show", "s.h5")["devices"])


# As MPICH's mpirun sets them for a rank on n3, from a batch script on n1.
HYDRA = {"MPI_LOCALNRANKS": 1, "PMI_RANK": 1, "PMI_SIZE": 2, "SLURMD_NODENAME": "n1"}
PROXY = {"SLURM_STEP_ID": 0, "SLURM_STEP_NODELIST": "n[2-3]", "SLURM_NODEID": 1, "PMIX_RANK": 0}
HERE = os.uname().nodename.split(".")[0]


@pytest.mark.parametrize(
    ("env", "name"),
    [
        (HYDRA | PROXY, "n3"),
        (HYDRA | PROXY | {"BWSURVEY_HOST": "mine"}, "mine"),
        (HYDRA | PROXY | {"SLURM_NODEID": 2}, HERE),
        (HYDRA, HERE),
        (HYDRA | {"MPI_LOCALNRANKS": 2}, "n1"),
        (PROXY | {"SLURMD_NODENAME": "n1"}, "n1"),
    ],
)
def test_a_node_name_that_hydra_copied_is_not_believed(env, name):
    call(SIM, "run", *TINY, "--no-mpi", "-o", "%h.h5", env=env)
    assert list(hosts(f"{name}.h5")) == [name]


def test_hydras_rank_decides_who_speaks_and_not_its_proxys():
    assert not messages(call(SIM, "run", "--no-mpi", "--fast", env=HYDRA | PROXY, code=2).stderr)


@pytest.mark.skipif(IS_OPEN_MPI, reason="only Hydra has this option")
def test_hydra_with_a_pmi_port_runs_one_survey():
    call(*MPIRUN, "-pmi-port", "-np", 2, SIM, "run", *TINY)
    (survey,) = Path().iterdir()
    assert hosts(survey)[HERE]["ranks"] == 2
