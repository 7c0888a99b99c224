"""The scripts of slurm/, under a Slurm that confines cores, memory and devices."""

import sys
from pathlib import Path

import pytest
from batch_jobs import ONE_PROBE, RULES, SCRIPTS, write_reframe_settings, write_script
from confined_slurm import PARTITION
from documented import examples
from fleets import import_rows, row
from harness import SLURM_MPI, bws_json, call, hosts

MIXED = (2, 0, 4)  # GPUs on each node
ALL_GPUS = ["n1: 0 1", "n2:", "n3: 0 1 2 3"]
NODE_CHECK = SCRIPTS / "node-check.sh"
RESERVED = "CoreSpecCount=1 MemSpecLimit=500"


def surveyor():
    """Settings for a program that notes which GPUs each survey could open."""
    note = f"[[ $1 != run ]] || open-gpus >>{Path.cwd()}/gpus-$SLURMD_NODENAME"
    program = write_script("program", f'{note}\nexec bwsurvey-sim "$@"')
    return {"BWSURVEY": program, "OUTPUT": "s.h5", "SIM_PACE": 0.002}


def gpus_seen():
    return sorted(
        {line for file in Path().glob("gpus-*") for line in file.read_text().splitlines()}
    )


def check_whole_nodes(survey, expected_gpus):
    assert gpus_seen() == expected_gpus
    owned = {(d["host"], d["name"]): d["cores_owned"] for d in bws_json("show", survey)["devices"]}
    nodes = [line.split(":")[0] for line in expected_gpus]
    assert [owned[node, name] for node in nodes for name in ("numa0", "numa1")] == [2, 2] * len(
        nodes
    )
    assert {host["status"] for host in hosts(survey).values()} == {"ok"}


@pytest.mark.parametrize(
    ("options", "script", "expected_gpus"),
    [
        (["-w", "n[1-2]"], ["no-mpi.sbatch", *ONE_PROBE], ALL_GPUS[:2]),
        (["-w", "n[2-3]"], ["acceptance.sbatch", "rules.csv", "--size=1GiB"], ALL_GPUS[1:]),
        (["-w", "n3", "--gres=gpu:1", "-c2"], ["survey.sbatch", *ONE_PROBE], ALL_GPUS[2:]),
    ],
    ids=["no-mpi", "acceptance", "survey"],
)
def test_a_batch_script_gets_every_core_and_gpu(cluster, options, script, expected_gpus):
    slurm = cluster(gpus=MIXED)
    Path("rules.csv").write_text(RULES)
    code, log = slurm.sbatch(*options, SCRIPTS / script[0], *script[1:], env=surveyor())
    assert code == 0, log
    check_whole_nodes("s.h5", expected_gpus)


def test_babelstream_runs_once_on_every_gpu(cluster):
    Path("rules.csv").write_text(RULES.replace("numa*", "gpu*"))
    table = "function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg"
    note = f"open-gpus >>{Path.cwd()}/gpus-$SLURMD_NODENAME"
    program = write_script("babel", f"{note}\necho {table}\necho Triad,100,33554432,8,1e6,1,1,1")
    job = ["-w", "n1,n3", SCRIPTS / "stream.sbatch", "rules.csv", program]
    code, log = cluster(gpus=MIXED).sbatch(*job, env=surveyor() | {"DEVICES": "gpu"})
    assert code == 0, log
    assert gpus_seen() == ALL_GPUS[::2]
    assert [d["host"] for d in bws_json("show", "s.h5")["devices"]] == ["n1"] * 2 + ["n3"] * 4


def test_a_mixed_partition_is_one_survey_of_every_core_and_gpu(cluster):
    cluster(gpus=MIXED).call(SCRIPTS / "partition.sh", PARTITION, *ONE_PROBE, env=surveyor())
    check_whole_nodes("s.h5", ALL_GPUS)
    assert len(bws_json("show", "s.h5")["runs"]) == 1


def test_a_rolling_survey_gets_every_core_and_gpu(cluster):
    command = [SCRIPTS / "rolling.sh", PARTITION, "kept", *ONE_PROBE]
    cluster(gpus=MIXED).call(*command, env=surveyor())
    check_whole_nodes("kept/survey.h5", ALL_GPUS)


def test_preflight_surveys_whole_nodes_and_leaves_the_program_its_layout(cluster):
    layout = ["-w", "n3", "--ntasks-per-node=2", "--gpus-per-task=1", "-c2"]
    job = [SCRIPTS / "preflight.sbatch", 1, "--output=program.out", "open-gpus"]
    code, log = cluster(gpus=MIXED).sbatch(*layout, *job, env=surveyor())
    assert code == 0, log
    check_whole_nodes("s.h5", ALL_GPUS[2:])
    assert sorted(Path("program.out").read_text().splitlines()) == ["n3: 0", "n3: 1"]


def test_a_retest_gets_every_core_and_gpu_of_a_drained_node(cluster):
    slurm, env = cluster(gpus=MIXED), surveyor() | {"OUTPUT": "out", "XDG_STATE_HOME": "state"}
    rows = [row(f"peer{n}", 100) for n in range(3)]
    slurm.call("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=bwsurvey: slow")
    # Such a baseline has nothing to judge the node by.
    done = slurm.call(SCRIPTS / "retest.sh", "n3", import_rows(rows), *ONE_PROBE, env=env, code=3)
    check_whole_nodes("out/n3.h5", ALL_GPUS[2:])
    assert not done.stdout and slurm.states()["n3"] == "drain"
    slurm.call("scontrol", "update", "NodeName=n3", "State=RESUME")


def test_reframe_gets_every_core_and_gpu(cluster):
    """ReFrame only writes the job here, which saves the emulator minutes of Python."""
    slurm, env = cluster(gpus=MIXED), surveyor()
    reframe = [Path(sys.executable).with_name("reframe"), *write_reframe_settings(PARTITION)]
    settings = ["-S", f"bwsurvey={env['BWSURVEY']}", "-S", "num_tasks=3", "-S", f"mpi={SLURM_MPI}"]
    call(*reframe, "--dry-run", *settings, env={"HOME": Path.cwd(), "PYTHONDONTWRITEBYTECODE": 1})
    (job,) = Path("stage").resolve().glob("**/rfm_job.sh")
    code, log = slurm.sbatch(f"--chdir={job.parent}", job, env=env)
    assert code == 0, log
    check_whole_nodes(job.parent / "survey.h5", ALL_GPUS)


def test_every_script_is_run_in_the_guest():
    launches = " ".join(line for example in examples() for line in example.launches)
    run_here = Path(__file__).read_text()
    scripts = {path.name for path in SCRIPTS.glob("*.s*") if path.read_text().startswith("#!")}
    assert not {name for name in scripts if f'"{name}"' not in run_here and name not in launches}


def set_up_node_check(slurm, faults):
    """Takes a baseline in a job on n1, and then writes the settings, without which nothing is
    checked. Gives a function that reads syslog."""
    syslog = Path("syslog").resolve()
    slurm.start("/busybox", "syslogd", "-n", "-O", syslog)
    slurm.wait_for(lambda: syslog.exists() and syslog.read_text(), "syslogd")
    job = ["srun", "-w", "n1", "--exclusive", "--mem=0"]
    slurm.call(*job, "bwsurvey-sim", "run", *ONE_PROBE, "-o", "old.h5")
    slurm.wait_until_idle()
    slurm.wait_for(lambda: "was not checked" in syslog.read_text(), "syslog")
    # numa1 has the reserved core. Slurm gives a health check only 60 s, even in an emulator.
    slurm.write(
        "/etc/bwsurvey/node-check.conf",
        f"BWSURVEY={surveyor()['BWSURVEY']}\nBASELINE={Path.cwd()}/old.h5\nDEVICES=numa1\n"
        f"PATIENCE=300\nSIM_PACE=0.002\nSIM_FAULTS='{faults}'\n",
    )
    return syslog.read_text


def wait_for_drain(slurm, node, syslog):
    # Syslog first, since asking Slurm over and over would slow the guest.
    slurm.wait_for(lambda: "bwsurvey-node-check: bwsurvey: slow: " in syslog(), "a finding")
    slurm.wait_for(lambda: slurm.states()[node] == "drain", "the drain")
    reason = slurm.call("sinfo", "-hn", node, "-o", "%E").stdout
    assert reason.startswith("bwsurvey: slow: numa1 copy at 70.0 GB/s")


def test_the_health_check_drains_a_slow_node_under_core_spec_count(cluster):
    hook = {"HealthCheckProgram": NODE_CHECK, "HealthCheckInterval": 20}
    slurm = cluster(gpus=(2,), node_options=RESERVED, settings=hook)
    wait_for_drain(slurm, "n1", set_up_node_check(slurm, "n1:numa1:slow:0.7"))
    assert gpus_seen() == ["n1: 0 1"]


def test_the_epilog_drains_only_the_slow_node_under_core_spec_count(cluster):
    """The baseline lacks n2."""
    hook = {"Epilog": NODE_CHECK}
    slurm = cluster(cgroup="v1", gpus=(0, 0), node_options=RESERVED, settings=hook)
    syslog = set_up_node_check(slurm, "n2:numa1:slow:0.7")
    before = syslog().count("was not checked")
    slurm.call("srun", "-N2", "true")
    wait_for_drain(slurm, "n2", syslog)
    slurm.wait_until_no_jobs()
    assert slurm.states()["n1"] == "idle" and gpus_seen() == ["n1:", "n2:"]
    assert syslog().count("was not checked") == before, syslog()
