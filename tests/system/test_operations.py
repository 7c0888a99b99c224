"""The scripts of slurm/ that survey many nodes."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from batch_jobs import exit_code_of_job
from fleets import verdicts
from harness import ROOT, SIM, bws_json

SCRIPTS = ROOT / "slurm"
REFRAME = Path(sys.executable).with_name("reframe")
ONE_PROBE = ["--profile", "quick", "--access", "copy"]


def test_a_partition_is_surveyed_without_the_node_that_is_drained(slurm):
    env = {"BWSURVEY": SIM, "OUTPUT": "s.h5"}
    slurm.call("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=test")
    try:
        done = slurm.call(SCRIPTS / "partition.sh", "test", *ONE_PROBE, env=env, code=1)
    finally:
        slurm.call("scontrol", "update", "NodeName=n3", "State=RESUME")
    assert "could not get n3 (drained)" in done.stderr and "1 missing, 3 ok" in done.stdout
    assert verdicts("s.h5") == {"n1": "ok", "n2": "ok", "n3": "missing", "n4": "ok"}
    assert "exists" in slurm.call(SCRIPTS / "partition.sh", "test", env=env, code=2).stderr
    assert "'nowhere'" in slurm.call(SCRIPTS / "partition.sh", "nowhere", code=3).stderr


def test_a_rolling_survey_takes_each_node_as_it_falls_idle_and_retests(slurm):
    # n1 is slow once and n2 always. Each survey leaves its node's name in `surveys`.
    Path("program").write_text(f"""#!/bin/bash
[[ $1 != run ]] || echo $SLURMD_NODENAME >> surveys
export SIM_FAULTS=n2:*:slow:0.7
[[ $(grep -c n1 surveys) != 1 ]] || SIM_FAULTS+=,n1:*:slow:0.5
exec {SIM} "$@"
""")
    Path("program").chmod(0o755)
    command = [SCRIPTS / "rolling.sh", "test", "kept", *ONE_PROBE]
    env = {"BWSURVEY": Path("program").resolve(), "SLURM_JOB_ID": 999999}  # as under scrontab
    holder = slurm.start("srun", "-w", "n1", "bash", "-c", "echo; exec sleep 60")
    holder.stdout.readline()
    slurm.call(*command, env=env)
    assert verdicts("kept/survey.h5") == {"n2": "slow", "n3": "ok", "n4": "ok"}
    slurm.call("scancel", "--user=root")
    holder.communicate()
    slurm.wait_until_idle()
    slurm.call(*command, env=env)
    assert verdicts("kept/survey.h5") == {"n1": "ok", "n2": "slow", "n3": "ok", "n4": "ok"}
    assert Path("surveys").read_text().split() == ["n2", "n3", "n4", "n2", "n2", "n1", "n1"]
    assert not list(Path("kept").glob("next*"))


def test_the_acceptance_job_exits_as_accept_does(slurm):
    header = "name,per,devices,access,statistic,at_least,at_most\n"
    Path("rules.csv").write_text(f"{header}triad,device,numa*,triad,median,90 GB/s,\n")
    job = ["-N2", SCRIPTS / "acceptance.sbatch", "rules.csv"]
    env = {"BWSURVEY": SIM, "SIM_PACE": 0.002}
    assert exit_code_of_job(slurm, *job, env={**env, "OUTPUT": "good.h5"}) == 0
    assert json.loads(Path("good.json").read_text())["passed"]
    assert bws_json("show", "good.h5")["runs"][0]["profile"] == "acceptance"
    env["SIM_FAULTS"] = "n2:*:slow:0.8"
    assert exit_code_of_job(slurm, *job, env={**env, "OUTPUT": "bad.h5"}) == 1
    assert json.loads(Path("bad.json").read_text())["rules"][0]["failed_hosts"] == ["n2"]
    assert "n2" in Path("bad.txt").read_text()


@pytest.mark.skipif(not REFRAME.exists(), reason="ReFrame is not installed")
@pytest.mark.parametrize(("faults", "code"), [("", 0), ("n2:*:slow:0.7", 1)])
def test_reframe(slurm, faults, code):
    partition = {"name": "test", "scheduler": "squeue", "launcher": "srun"}
    partition |= {"environs": ["builtin"], "access": ["--partition=test"]}
    system = {"name": "here", "hostnames": [".*"], "partitions": [partition]}
    Path("site_settings.py").write_text(f"site_configuration = {dict(systems=[system])}")
    command = [REFRAME, "-C", "site_settings.py", "-c", SCRIPTS / "reframe_check.py", "--run"]
    options = ["--system=here", "-S", f"bwsurvey={SIM}", "--nocolor"]
    env = {"SIM_FAULTS": faults, "HOME": os.getcwd(), "PYTHONDONTWRITEBYTECODE": 1}
    done = slurm.call(*command, *options, env=env, code=code)
    assert re.search("n2 is slow" if faults else r"copy: (100\.0|99\.99)\d* GB/s", done.stdout)
    (survey,) = Path("stage" if faults else "output").glob("**/survey.h5")
    assert list(verdicts(survey)) == ["n1", "n2", "n3", "n4"]
