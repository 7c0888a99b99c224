"""What a Slurm job may use of a host, and the advice where that is too little."""

import json
import re
from pathlib import Path

import pytest
from fake_gpus import FAKE, machine
from harness import SIM, SLURM_MPI, TINY, bws, call, make_topology

LINE = f"srun -N 64 --mpi={SLURM_MPI} --exclusive --mem=0 bwsurvey run"


def in_job(job_cpus, step_cpus, topology):
    return {
        "SLURM_JOB_ID": 7,
        "SLURM_STEP_ID": 0,
        "SLURM_PROCID": 0,
        "SLURM_STEP_NUM_TASKS": 1,
        "SLURM_JOB_NODELIST": "cn[1-2]",
        "SLURMD_NODENAME": "cn2",
        "SLURM_JOB_CPUS_PER_NODE": f"1,{job_cpus}",
        "SLURM_CPUS_ON_NODE": step_cpus,
        "SIM_TOPOLOGY": topology,
    }


@pytest.fixture
def one_core_of_four():
    path = Path(make_topology("m.xml", "pack:1 [numa(memory=8GiB)] core:4 pu:1"))
    path.write_text(re.sub('allowed_cpuset="[^"]*"', 'allowed_cpuset="0x1"', path.read_text()))
    return path


def test_the_help_advises_a_line_with_no_task_count():
    assert f"\n  {LINE}\n" in bws("--help").stdout


def test_a_step_that_is_narrower_than_its_job_is_told_so(one_core_of_four):
    said = call(SIM, "plan", env=in_job(4, 1, one_core_of_four)).stderr
    assert "1 of the job's 4 CPUs" in said and LINE in said and "--whole" in said


def test_a_small_job_is_not_told_that_its_step_is_narrow(one_core_of_four):
    said = call(SIM, "plan", env=in_job(1, 1, one_core_of_four)).stderr
    assert "under half" in said and LINE in said and "step" not in said


def test_the_verdict_on_a_partly_owned_host_gives_the_line(one_core_of_four):
    call(SIM, "run", *TINY, "-o", "s.h5", env={"SIM_TOPOLOGY": one_core_of_four}, code=None)
    assert LINE in bws("check", "s.h5", "--format", "json", code=3).stdout


def test_a_whole_host_counted_in_cores_is_owned_whole():
    path = make_topology("m.xml", "pack:2 [numa(memory=8GiB)] core:1 pu:2(indexes=0,2,1,3)")
    env = in_job(2, 2, path) | {"SIM_AFFINITY": "0-1"}
    done = call(SIM, "plan", "--smt", "--format", "json", env=env)
    assert [device["cpus"] for device in json.loads(done.stdout)["devices"]] == [[0, 2], [1, 3]]


@pytest.mark.skipif(not FAKE.exists(), reason="the fake GPUs were not built")
def test_a_step_that_may_not_open_its_gpus_is_told_how_to_get_them():
    denied = {**machine(2, denied=(0, 1)), "FAKE_GPUS": 0}
    assert "--gres" not in call(FAKE, "plan", env=denied).stderr
    said = call(FAKE, "plan", env=denied | in_job(8192, 8192, "")).stderr
    assert LINE.replace("bwsurvey", "--gres=gpu:2 bwsurvey") in said
