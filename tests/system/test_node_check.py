"""slurm/node-check.sh, as Slurm's hooks and LBNL NHC call it."""

import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest
from batch_jobs import wait_for
from fleets import not_ok
from harness import ROOT, SIM, call

NODES = ["n1", "n2", "n3", "n4"]


def write_script(path, text):
    Path(path).write_text(f"#!/bin/bash\n{text}\n")
    Path(path).chmod(0o755)
    return Path(path).resolve()


@pytest.fixture
def hook(slurm):
    """Makes a script that sets what a site would edit, since hooks pass on no environment."""
    call(SIM, "run", "--profile", "quick", "-o", "old.h5", env={"BWSURVEY_HOST": "n1"})

    def make(**settings):
        usual = {"BWSURVEY": SIM, "BASELINE": Path("old.h5").resolve(), "LOCK_FOLDER": Path.cwd()}
        usual |= {"SLURM_CONF": slurm.home / "slurm.conf", "PATIENCE": 60}
        words = [shlex.quote(f"{name}={value}") for name, value in (usual | settings).items()]
        script, ran = ROOT / "slurm/node-check.sh", Path.cwd() / "ran"
        return write_script(
            "hook",
            f'export {" ".join(words)}\n{script} "$@"\ncode=$?\n'
            f"echo $SLURMD_NODENAME >> {ran}\nexit $code",
        )

    yield make
    for node in NODES:
        slurm.call("scontrol", "update", f"NodeName={node}", "State=RESUME", code=None)


def check(slurm, script, *arguments, code=0):
    return slurm.call("env", "-i", "SLURMD_NODENAME=n1", script, *arguments, code=code)


@contextmanager
def configured(slurm, lines):
    path = slurm.home / "slurm.conf"
    before = path.read_text()
    path.write_text(before + lines)
    Path("ran").touch()
    try:
        slurm.call("scontrol", "reconfigure")
        yield
    finally:
        path.write_text(before)
        slurm.call("scontrol", "reconfigure")


def unchecked(*nodes):
    return set(nodes) - set(Path("ran").read_text().split())


def test_the_epilog_drains_a_slow_node_and_spares_a_healthy_one(slurm, hook):
    with configured(slurm, f"Epilog={hook(SIM_FAULTS='n2:*:slow:0.7')}\n"):
        # A node reads the file a moment after the controller, so its first job may have no epilog.
        for _ in range(10):
            if nodes := unchecked("n1", "n2"):
                slurm.call("srun", f"-N{len(nodes)}", "-w", ",".join(nodes), "true")
                wait_for(lambda: not slurm.call("squeue", "-h").stdout)
    assert not unchecked("n1", "n2")
    assert (slurm.states()["n1"], slurm.states()["n2"]) == ("idle", "drain")
    reason = slurm.call("sinfo", "-hn", "n2", "-o", "%E").stdout
    assert reason.startswith("bwsurvey: slow n2: numa0 copy at 70.0 GB/s, 30% below")


def test_the_health_check_drains_only_the_slow_node(slurm, hook):
    script = hook(SIM_FAULTS="n3:*:slow:0.7")
    with configured(slurm, f"HealthCheckProgram={script}\nHealthCheckInterval=1\n"):
        wait_for(lambda: not unchecked(*NODES) and slurm.states()["n3"] == "drain")
    script.unlink()
    for node in NODES:
        slurm.call("flock", f"bwsurvey-{node}.lock", "true")
    assert slurm.states() == {"n1": "idle", "n2": "idle", "n3": "drain", "n4": "idle"}


def test_for_nhc_it_only_reports(slurm, hook):
    done = check(slurm, hook(SIM_FAULTS="*:*:corrupt"), "--nhc", code=1)
    assert done.stdout.startswith("bwsurvey: corrupt n1")
    assert slurm.states()["n1"] == "idle"
    healthy = check(slurm, hook(), "--nhc")
    assert (healthy.stdout, healthy.stderr) == ("", "")


def test_an_operators_reason_is_kept(slurm, hook):
    slurm.call("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=new fans")
    assert "slow" in check(slurm, hook(SIM_FAULTS="*:*:slow:0.7")).stdout
    assert slurm.call("sinfo", "-hn", "n1", "-o", "%E").stdout == "new fans\n"


def test_a_dip_is_retested(slurm, hook):
    once = f'[[ -e dipped ]] || export SIM_FAULTS="*:*:slow:0.5"\n: >dipped\nexec {SIM} "$@"'
    keeps = f'[[ $1 != check ]] || cp "$2" .\n{once}'
    assert check(slurm, hook(BWSURVEY=write_script("dips", keeps)), "--nhc").stdout == ""
    assert not_ok("1.h5", "--baseline", "old.h5") == {"n1": "slow"}
    assert not_ok("2.h5", "--baseline", "old.h5") == {}


def test_a_node_with_a_job_is_not_even_measured(slurm, hook):
    slurm.call("sbatch", "-w", "n1", "--wrap", "sleep 60")
    wait_for(lambda: slurm.states()["n1"] != "idle")
    script = hook(SIM_FAULTS="*:*:slow:0.7", SIM_LOG=Path.cwd() / "passes")
    assert "it has a job" in check(slurm, script, "--nhc").stderr
    assert not Path("passes").exists()


def test_a_check_that_cannot_run_fails_no_node(slurm, hook):
    for settings in [
        {"BWSURVEY": "/no/such/program"},
        {"BASELINE": "/no/such/file"},
        {"BASELINE": __file__},
        {"TOLERANCE": "ten"},
        {"LOCK_FOLDER": "/no/such/folder"},
        {"SIM_FAULTS": "*:*:crash:4"},
        {"SIM_FAULTS": "*:*:slow:0.5,*:*:busy:1"},
        {"SIM_FAULTS": "*:*:hang", "PATIENCE": 1},
    ]:
        done = check(slurm, hook(**{"SIM_FAULTS": "*:*:slow:0.7", **settings}), "--nhc")
        assert "was not checked" in done.stderr and not done.stdout, settings
