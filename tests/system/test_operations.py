"""The scripts of slurm/ that survey many nodes."""

import json
import os
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from batch_jobs import (
    ONE_PROBE,
    RULES,
    SCRIPTS,
    exit_code_of_job,
    wait_for,
    write_reframe_settings,
    write_script,
)
from fleets import verdicts
from harness import SIM, bws_json, call, measurements
from slurm_cluster import SEARCH_PATH

REFRAME = Path(sys.executable).with_name("reframe")


def test_a_partition_is_surveyed_without_the_node_that_is_drained(slurm):
    env = {"BWSURVEY": SIM, "OUTPUT": "s.h5"}
    slurm.call("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=test")
    try:
        done = slurm.call(SCRIPTS / "partition.sh", "test", *ONE_PROBE, env=env)
    finally:
        slurm.call("scontrol", "update", "NodeName=n3", "State=RESUME")
    assert "could not get n3 (drained)" in done.stderr and "1 missing, 3 ok" in done.stdout
    assert verdicts("s.h5") == {"n1": "ok", "n2": "ok", "n3": "missing", "n4": "ok"}
    assert "exists" in slurm.call(SCRIPTS / "partition.sh", "test", env=env, code=2).stderr
    assert "'nowhere'" in slurm.call(SCRIPTS / "partition.sh", "nowhere", code=3).stderr


def test_the_scripts_take_the_sites_settings_and_the_environment_wins():
    Path("site.conf").write_text("BASELINE='a b.h5'\nTOLERANCE=7%\nMPI=pmi2\nOUTPUT=x\n")
    shows = 'source "$0" && set_judging "$@" && echo "${judging[*]}|$MPI|$OUTPUT"'
    script = ["bash", "-c", shows, SCRIPTS / "bwsurvey-common.sh"]
    env = {"BWSURVEY": SIM, "BWSURVEY_CONF": "site.conf", "MPI": ""}
    assert call(*script, env=env).stdout == "--baseline a b.h5 --tolerance 7%||\n"
    done = call(*script, "--tolerance=9%", env=env | {"BASELINE": "", "HOST_GROUPS": "g"})
    assert done.stdout == "--groups g --tolerance 9%||\n"
    Path("site.conf").write_text("TOLERANCE = 7%\n")
    assert "cannot read the settings in site.conf" in call(*script, env=env, code=2).stderr


@pytest.mark.parametrize("name", ["partition.sh", "retest.sh", "rolling.sh"])
def test_a_script_that_lacks_the_program_says_so_before_it_asks_slurm(name):
    done = call(SCRIPTS / name, "a", "b", env={"BWSURVEY": "build/bwsurvey"}, code=2)
    assert done.stderr.count("\n") == 1 and "set BWSURVEY to its full path" in done.stderr


def test_a_rolling_survey_sets_a_damaged_file_aside_and_takes_a_baseline():
    Path("kept/nodes").mkdir(parents=True)
    call(SIM, "run", *ONE_PROBE, "-o", "old.h5")
    slow = {"BWSURVEY_HOST": "n1", "SIM_FAULTS": "*:*:slow:0.7"}
    call(SIM, "run", *ONE_PROBE, "-o", "kept/nodes/n1.h5", env=slow)
    Path("kept/nodes/n2.h5").write_bytes(Path("old.h5").read_bytes()[:1000])
    write_script("bin/sinfo", "echo 'n1 allocated (null)'")
    env = {"BWSURVEY": SIM, "BASELINE": "old.h5", "PATH": f"bin:{SEARCH_PATH}"}
    done = call(SCRIPTS / "rolling.sh", "test", "kept", env=env)
    assert "set aside" in done.stderr and Path("kept/nodes/n2.h5.damaged").exists()
    assert "1 slow" in done.stdout


def test_a_partition_of_9500_long_names_is_submitted_whole(slurm):
    names = [f"compute-node-{i:05}" for i in range(9500)]
    Path("nodes").write_text("".join(f"{name} idle\n" for name in names))
    write_script("bin/sinfo", "cat nodes")
    write_script("bin/sbatch", 'printf "%s\\n" "$@" >submitted')
    slurm.call(SCRIPTS / "partition.sh", "test", env={"PATH": f"bin:{SEARCH_PATH}"}, code=3)
    words = Path("submitted").read_text().replace("--nodelist=", "--nodelist\n").splitlines()
    for option in ("--nodelist", "--expect-hosts"):
        hosts = words[words.index(option) + 1]
        assert slurm.call("scontrol", "show", "hostnames", hosts).stdout.split() == names


@pytest.mark.parametrize(
    ("gres", "count"),
    [
        ("(null)", 0),
        ("gpu:4", 4),
        ("gpu:a100:2(S:0,1),gpu:t4:1(S:1),shard:a100:8(S:0)", 3),
        ("gpu:1g.5gb:7(IDX:0-6),gpu:2080:12(IDX:7,9-19)", 19),
        ("nic:2,gpumem:16,vgpu:3", 0),
    ],
)
def test_gpus_are_counted_in_what_slurm_prints(gres, count):
    script = ['source "$0" && count_gpus "$1"', SCRIPTS / "bwsurvey-common.sh", gres]
    assert call("bash", "-c", *script, env={"BWSURVEY": SIM}).stdout == f"{count}\n"


def test_a_rolling_survey_of_a_misspelt_partition_fails(slurm):
    Path("kept/nodes").mkdir(parents=True)
    call(SIM, "run", *ONE_PROBE, "-o", "kept/nodes/n1.h5")
    done = slurm.call(SCRIPTS / "rolling.sh", "tset", "kept", env={"BWSURVEY": SIM}, code=3)
    assert "'tset'" in done.stderr
    env = {"BWSURVEY": SIM, "KEEP_DAYS": "1y"}
    assert "KEEP_DAYS" in slurm.call(SCRIPTS / "rolling.sh", "test", "kept", env=env, code=2).stderr


def test_a_rolling_survey_that_fails_takes_no_leftover_for_its_result(slurm):
    Path("kept/nodes").mkdir(parents=True)
    for node, name in [("n1", "n1.new"), ("n2", "n2.h5"), ("n3", "n3.h5"), ("n4", "n4.h5")]:
        call(SIM, "run", *ONE_PROBE, "-o", f"kept/nodes/{name}", env={"BWSURVEY_HOST": node})
    command = [SCRIPTS / "rolling.sh", "test", "kept", "--profile", "misspelt"]
    assert "n1 was not surveyed" in slurm.call(*command, env={"BWSURVEY": SIM}, code=3).stderr
    assert list(verdicts("kept/survey.h5")) == ["n2", "n3", "n4"]


def test_a_rolling_survey_that_is_killed_keeps_its_work(slurm):
    # The call is killed when it first comes to n3.
    kills = "[[ $SLURMD_NODENAME != n3 ]] || ! mkdir killed || { kill -KILL $(<pid); exit 1; }"
    program = write_script("program", f'{kills}\nexec {SIM} "$@"')
    command = [SCRIPTS / "rolling.sh", "test", "kept", *ONE_PROBE]
    slurm.call(
        "bash",
        "-c",
        'echo $$ >pid; exec "$@"',
        "-",
        *command,
        env={"BWSURVEY": program},
        code=(-9, 137),
    )
    published = verdicts("kept/survey.h5")
    assert "n1" in published and "n3" not in published
    slurm.wait_until_idle()
    slurm.call(*command, env={"BWSURVEY": program})
    assert verdicts("kept/survey.h5") == dict.fromkeys(["n1", "n2", "n3", "n4"], "ok")
    kept = [row for day in Path("kept/history").iterdir() for row in measurements(day)]
    firsts = [row for row in kept if (row["device"], row["attempt"]) == ("numa0", 1)]
    assert sorted(row["host"] for row in firsts) == ["n1", "n2", "n3", "n4"]


def test_a_node_that_a_job_took_is_no_failure_of_a_rolling_survey(slurm):
    write_script("bin/sinfo", "printf 'n1 idle (null)\\\\nn2 idle (null)\\\\n'")
    write_script("bin/srun", 'PATH=${PATH#*:} exec srun "${@/#--immediate=*/--immediate=2}"')
    slurm.call("sbatch", "-w", "n1", "--wrap", "sleep 600")
    wait_for(lambda: slurm.states()["n1"] != "idle")
    Path("kept/nodes").mkdir(parents=True)
    call(SIM, "run", *ONE_PROBE, "-o", "kept/nodes/n2.h5", env={"BWSURVEY_HOST": "n2"})
    env = {"BWSURVEY": SIM, "PATH": f"bin:{SEARCH_PATH}"}
    done = slurm.call(SCRIPTS / "rolling.sh", "test", "kept", *ONE_PROBE, env=env)
    assert "n1 was not surveyed: it is no longer idle" in done.stderr


def test_a_rolling_survey_takes_each_node_as_it_falls_idle_and_retests(slurm):
    # n1 is slow once and n2 always. Each survey leaves its node's name in `surveys`.
    Path("program").write_text(f"""#!/bin/bash
[[ $1 != run ]] || echo $SLURMD_NODENAME >> surveys
export SIM_FAULTS=n2:*:slow:0.7,n1:*:dip:0.5
exec {SIM} "$@"
""")
    Path("program").chmod(0o755)
    command = [SCRIPTS / "rolling.sh", "test", "kept", *ONE_PROBE]
    env = {"BWSURVEY": Path("program").resolve(), "SLURM_JOB_ID": 999999}  # as under scrontab
    today = datetime.now(UTC).date()
    days = [f"{today - timedelta(age)}.h5" for age in (32, 29)]
    Path("kept/history").mkdir(parents=True)
    for name in [*days, "notes.h5"]:
        Path("kept/history", name).touch()
    env["KEEP_DAYS"] = 30
    holder = slurm.start("srun", "-w", "n1", "bash", "-c", "echo; exec sleep 60")
    holder.stdout.readline()
    slurm.call(*command, env=env)
    assert verdicts("kept/survey.h5") == {"n2": "slow", "n3": "ok", "n4": "ok"}
    slurm.call("scancel", "--user=root")
    holder.communicate()
    slurm.wait_until_idle()
    slurm.call(*command, env=env)
    assert verdicts("kept/survey.h5") == {"n1": "ok", "n2": "slow", "n3": "ok", "n4": "ok"}
    assert Path("surveys").read_text().split() == ["n2", "n3", "n4", "n1"]
    assert not list(Path("kept").glob("next*"))
    # The history has each survey once, with its three attempts.
    history = sorted(Path("kept/history").iterdir())
    assert [path.name for path in history if not path.stat().st_size] == [days[1], "notes.h5"]
    kept = [row for path in history[1:-1] for row in measurements(path) if row["device"] == "numa0"]
    speeds = sorted((row["host"], round(row["bandwidth_bytes_per_s"] / 1e9)) for row in kept)
    usual = [("n1", 100)] * 2 + [("n2", 70)] * 3 + [("n3", 100)] * 3 + [("n4", 100)] * 3
    assert speeds == [("n1", 50), *usual]


def test_the_acceptance_job_exits_as_accept_does(slurm):
    Path("rules.csv").write_text(RULES)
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
    command = [REFRAME, *write_reframe_settings("test"), "--run"]
    options = ["-S", f"bwsurvey={SIM}", "--nocolor"]
    env = {"SIM_FAULTS": faults, "HOME": os.getcwd(), "PYTHONDONTWRITEBYTECODE": 1}
    done = slurm.call(*command, *options, env=env, code=code)
    assert re.search("n2 is slow" if faults else r"copy: (100\.0|99\.99)\d* GB/s", done.stdout)
    (survey,) = Path("stage" if faults else "output").glob("**/survey.h5")
    assert list(verdicts(survey)) == ["n1", "n2", "n3", "n4"]
