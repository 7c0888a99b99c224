"""acceptance.sbatch and stream.sbatch, on the tests' Slurm."""

import csv
import json
from pathlib import Path

from batch_jobs import SCRIPTS, exit_code_of_job, write_script
from harness import BWSURVEY, SIM, measurements
from test_accept import rules

# Prints as STREAM does. $FAULTS holds NODE=RATE or NODE=crash; --device N makes the node NODE.N.
BENCHMARK = """
rate=200000.0
for fault in $FAULTS; do [[ $fault != $SLURMD_NODENAME${2:+.$2}=* ]] || rate=${fault#*=}; done
[[ $rate != crash ]] || { echo "Illegal instruction"; exit 132; }
echo 'STREAM version $Revision: 5.10 $'
echo "This system uses 8 bytes per array element."
echo "Array size = 268435456 (elements), Offset = 0 (elements)"
echo "Function    Best Rate MB/s  Avg time     Min time     Max time"
echo "Triad:          $rate     0.002100     0.002000     0.002200"
"""


def failing(name):
    with open(f"{name}.failures.csv") as file:
        return [(row["host"], row["device"], row["figure"]) for row in csv.DictReader(file)]


def stream_job(slurm, name, *options, **env):
    job = [*options, "-o", "log", SCRIPTS / "stream.sbatch", "rules.csv"]
    env |= {"BWSURVEY": BWSURVEY, "OUTPUT": f"{name}.h5"}
    return exit_code_of_job(slurm, *job, write_script("my stream", BENCHMARK), env=env)


def test_rules_that_the_survey_cannot_meet_stop_the_job_before_it_measures(slurm):
    job = ["-o", "log", SCRIPTS / "acceptance.sbatch", rules("r,host,cpu,triad,median,1 GB/s,")]
    env = {"BWSURVEY": SIM, "OUTPUT": "s.h5", "SIM_LOG": "passes"}
    assert exit_code_of_job(slurm, *job, "--access", "copy", env=env) == 2
    assert "would not measure triad" in Path("log").read_text()
    Path("s.json").write_text("an earlier result")
    assert exit_code_of_job(slurm, *job, env=env) == 2
    assert Path("s.json").read_text() == "an earlier result"
    assert not Path("passes").exists() and not Path("s.h5").exists()


def test_the_acceptance_job_makes_no_retests(slurm):
    """Three like hosts, of which one is a suspect that any other survey would retest."""
    job = ["-N3", SCRIPTS / "acceptance.sbatch", rules("r,device,numa0,copy,median,90 GB/s,")]
    env = {"BWSURVEY": SIM, "OUTPUT": "s.h5", "SIM_PACE": 0.002, "SIM_FAULTS": "n2:*:slow:0.5"}
    assert exit_code_of_job(slurm, *job, "--access", "copy", env=env) == 1
    assert {row["attempt"] for row in measurements("s.h5")} == {1}
    assert [host for host, _, _ in failing("s")] == ["n2"]


def test_the_sites_own_stream_fails_and_passes_after_repair(slurm):
    rules("triad,host,numa*,triad+plain,best,90% of 210 GB/s,")
    assert stream_job(slurm, "first", "-N3", FAULTS="n2=150000.0 n3=crash") == 1
    assert failing("first") == [("n3", "", ""), ("n2", "", "150000000000"), ("n3", "numa0", "")]
    assert "Illegal instruction" in Path("first.logs/numa0/n3.out").read_text()
    assert "OMP_PROC_BIND=spread" in Path("first.txt").read_text()

    again = [slurm, "again", "-w", "n2,n4"]
    for misspelt in ("n9=n4", "n3=n9"):
        assert stream_job(*again, EARLIER="first.h5", REPLACE=misspelt) == 2
        assert "REPLACE: n9 is" in Path("log").read_text() and not Path("again.logs").exists()
    assert stream_job(*again, EARLIER="first.h5", REPLACE="n3=n4") == 0
    (repair,) = json.loads(Path("again.json").read_text())["repairs"]
    assert {host["host"]: host["replaces"] for host in repair["hosts"]} == {"n2": "n2", "n4": "n3"}
    assert not repair["before"]["passed"] and failing("again") == []


def test_a_binary_that_runs_nowhere_blames_no_node(slurm):
    rules("triad,host,numa*,triad+plain,best,1 GB/s,")
    assert stream_job(slurm, "s", "-w", "n[1-2]", FAULTS="n1=crash n2=crash") == 3
    assert "no node gave a result" in Path("log").read_text()
    assert not Path("s.h5").exists()


def test_babelstream_runs_on_each_gpu(slurm):
    """This Slurm has no GPUs, so the variable that it would set is given."""
    rules("triad,device,gpu*,triad,best,190 GB/s,")
    env = {"DEVICES": "gpu", "SLURM_GPUS_ON_NODE": 3, "FAULTS": "n1.0=crash n1.2=100000.0"}
    assert stream_job(slurm, "s", "-w", "n1", **env) == 1
    assert failing("s")[1:] == [("n1", "gpu0", ""), ("n1", "gpu2", "100000000000")]
