"""Launchers other than a plain srun, and where the variables of two of them meet."""

import os
import shlex
from pathlib import Path

import pytest
from harness import (
    IS_OPEN_MPI,
    MPIRUN,
    SIM,
    SRUN,
    TINY,
    bws_json,
    call,
    hosts,
    messages,
    mpirun_hosts,
)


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


def test_a_command_typed_in_an_srun_shell_surveys_that_host():
    shell = {"SLURM_STEP_ID": 0, "SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 4, "PMIX_RANK": 0}
    shell |= {"SLURM_PTY_PORT": 4000, "SLURM_TASK_PID": os.getpid(), "SLURMD_NODENAME": "n1"}
    call(SIM, "run", *TINY, "-o", "s.h5", env=shell, start_new_session=True)
    assert list(hosts("s.h5")) == ["n1"]


def test_a_real_srun_shell_of_several_tasks(slurm):
    typed = shlex.join([str(SIM), "run", *TINY, "-o", "s.h5"])
    Path("keys").write_text(f"{typed}\nexit\n")
    terminal = "script --quiet --return --command 'srun -n2 --pty bash --norc' /dev/null <keys"
    slurm.call("sh", "-c", terminal)
    assert list(hosts("s.h5")) == ["n1"]


def test_an_srun_started_from_such_a_shell_is_still_one_job(slurm):
    wrapper = ["sh", "-c", '"$@"; true', "-", SIM, "run", *TINY, "-o", "s.h5"]
    slurm.call(*SRUN, "-N2", *wrapper, env={"SLURM_PTY_PORT": 4000})
    assert list(hosts("s.h5")) == ["n1", "n2"]


# Each has one task of two, and no second one is started. A task that took itself to be alone
# would write the file.
@pytest.mark.parametrize(
    "env",
    [
        {"PALS_RANKID": 0, "PALS_LOCAL_SIZE": 2},
        {"PALS_RANKID": 0, "FLUX_TASK_RANK": 0, "FLUX_JOB_SIZE": 2},
        {"FLUX_TASK_RANK": 0, "FLUX_JOB_SIZE": 2},
    ],
    ids=["pals", "flux with pals", "flux"],
)
def test_a_task_of_another_launcher_does_not_take_itself_to_be_alone(env):
    done = call(
        SIM, "run", *TINY, "-o", "s.h5", env=env | {"ASAN_OPTIONS": "detect_leaks=0"}, code=2
    )
    assert "2 tasks were started" in done.stderr and not os.listdir()


def test_flux_inside_a_slurm_job_goes_by_its_own_variables():
    outer = {"SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 8, "SLURMD_NODENAME": "n1"}
    flux = {"FLUX_TASK_RANK": 0, "FLUX_JOB_SIZE": 1, "FLUX_JOB_ID": "f2Xq", "SLURM_JOB_ID": 7}
    call(SIM, "run", *TINY, "-o", "s.h5", env=outer | flux)
    assert list(hosts("s.h5")) == [HERE]
    assert bws_json("show", "s.h5")["runs"][0]["job_id"] == "f2Xq"


def test_a_pbs_node_file_gives_the_expected_hosts():
    Path("nodes").write_text("n1.hpc.example.org\nn1.hpc.example.org\nn2.hpc.example.org\nn3\n\n")
    # Only the ranks get these: MPICH's mpirun would try to start them on the file's hosts.
    pbs = [f"PBS_NODEFILE={Path('nodes').resolve()}", "PBS_JOBID=12.pbs"]
    call(*mpirun_hosts(["n1", "n3"], *pbs, SIM, "run", *TINY, "-o", "s.h5", program="env"))
    assert [host["status"] for host in hosts("s.h5").values()] == ["ok", "missing", "ok"]
    assert bws_json("show", "s.h5")["runs"][0]["job_id"] == "12.pbs"
