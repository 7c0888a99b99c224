"""slurm/node-check.sh, as Slurm's hooks and LBNL NHC call it."""

import os
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from batch_jobs import ONE_PROBE, SCRIPTS, wait_for, write_script
from fleets import fleet, import_rows, not_ok, row
from harness import SIM, bws, call, hosts, mpirun_hosts

NODES = ["n1", "n2", "n3", "n4"]


def syslog():
    return Path("syslog").read_text()


@pytest.fixture
def hook(slurm):
    """Makes a script that sets what a site would edit, since hooks pass on no environment."""
    call(SIM, "run", "--profile", "quick", "-o", "old.h5", env={"BWSURVEY_HOST": "n1"})
    Path("syslog").touch()
    logger = write_script("bin/logger", f'echo "$*" >>{Path.cwd()}/syslog')

    def make(**settings):
        usual = {"BWSURVEY": SIM, "BASELINE": Path("old.h5").resolve(), "LOCK_FOLDER": Path.cwd()}
        usual |= {
            "SLURM_CONF": slurm.home / "slurm.conf",
            "PATIENCE": 60,
            "SLURM_BIN": logger.parent,
        }
        words = [shlex.quote(f"{name}={value}") for name, value in (usual | settings).items()]
        script, ran = SCRIPTS / "node-check.sh", Path.cwd() / "ran"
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
    with configured(slurm, f"Epilog={hook(SIM_FAULTS='n2:numa0:slow:0.7')}\n"):
        # A node reads the file a moment after the controller, so its first job may have no epilog.
        for _ in range(10):
            if nodes := unchecked("n1", "n2"):
                slurm.call("srun", f"-N{len(nodes)}", "-w", ",".join(nodes), "true")
                wait_for(lambda: not slurm.call("squeue", "-h").stdout)
    assert not unchecked("n1", "n2")
    assert (slurm.states()["n1"], slurm.states()["n2"]) == ("idle", "drain")
    reason = slurm.call("sinfo", "-hn", "n2", "-o", "%E").stdout
    assert reason.startswith("bwsurvey: slow: numa0 copy at 70.0 GB/s, 30% below")
    assert reason.endswith(" [unknown:numa0/copy]\n")
    assert "daemon.err -- bwsurvey: slow: numa0" in syslog()


def test_the_health_check_drains_only_the_slow_node(slurm, hook):
    script = hook(SIM_FAULTS="n3:*:slow:0.7")
    with configured(slurm, f"HealthCheckProgram={script}\nHealthCheckInterval=1\n"):
        wait_for(lambda: not unchecked(*NODES) and slurm.states()["n3"] == "drain")
    script.unlink()
    for node in NODES:
        slurm.call("flock", f"bwsurvey-{node}.lock", "true")
    assert slurm.states() == {"n1": "idle", "n2": "idle", "n3": "drain", "n4": "idle"}


def test_it_drains_no_more_than_the_cap_even_where_all_nodes_are_checked_at_once(slurm, hook):
    script = hook(SIM_FAULTS="*:*:slow:0.85", MAX_DRAIN="50%")
    for each in [slurm.start("env", "-i", f"SLURMD_NODENAME={node}", script) for node in NODES]:
        each.communicate()
    assert list(slurm.states().values()).count("drain") <= 2
    for node in NODES:
        slurm.call("env", "-i", f"SLURMD_NODENAME={node}", script)
    assert list(slurm.states().values()).count("drain") == 2
    assert "is not drained: bwsurvey: refusing to drain more" in syslog()


def test_a_memory_error_and_a_device_that_hangs_twice_are_findings(slurm, hook, two_domains):
    env = {"SIM_TOPOLOGY": two_domains}
    call(SIM, "run", *ONE_PROBE, "--force", "-o", "old.h5", env=env | {"BWSURVEY_HOST": "n1"})
    check(slurm, hook(SIM_FAULTS="*:numa0:crash:7", **env))
    # A short deadline makes for a short wait, whatever time the script allows.
    shortened = 'for word; do [[ $word == 60 ]] && word=8; all+=("$word"); done'
    program = write_script("program", f'{shortened}\nexec {SIM} "${{all[@]}}"')
    check(slurm, hook(SIM_FAULTS="*:numa1:hang", BWSURVEY=program, **env))
    reason = slurm.call("sinfo", "-hn", "n1", "-o", "%E").stdout
    assert reason.endswith(" [timeout:numa1/copy] [failed:numa0/copy]\n"), syslog()


def test_for_nhc_it_only_reports(slurm, hook):
    done = check(slurm, hook(SIM_FAULTS="*:*:corrupt"), "--nhc", code=1)
    assert done.stdout.startswith("bwsurvey: corrupt: numa0")
    assert slurm.states()["n1"] == "idle"
    healthy = check(slurm, hook(), "--nhc")
    assert (healthy.stdout, healthy.stderr) == ("", "")


def test_an_operators_reason_is_kept(slurm, hook):
    slurm.call("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=new fans")
    assert "slow" in check(slurm, hook(SIM_FAULTS="*:*:slow:0.7")).stdout
    assert slurm.call("sinfo", "-hn", "n1", "-o", "%E").stdout == "new fans\n"


# The share of its speed that each node has in its three attempts, and whether that makes it slow.
ATTEMPTS = {
    "n1": ((0.7, 1, 1), False),
    "n2": ((0.7, 0.7, 1), True),
    "n3": ((0.7, 1, 0.7), True),
    "n4": ((0.7, 0.7, 0.7), True),
}


def test_run_the_rolling_survey_and_the_node_check_have_one_retest_rule(slurm, hook):
    faults = ",".join(
        f"{node}:*:dip:{share}:{attempt}"
        for node, (shares, _) in ATTEMPTS.items()
        for attempt, share in enumerate(shares)
    )
    slow = {node: "slow" for node, (_, is_slow) in ATTEMPTS.items() if is_slow}
    peers = [f"peer{i}" for i in range(8)]
    Path("kept/nodes").mkdir(parents=True)
    for peer in peers:
        call(SIM, "run", *ONE_PROBE, "-o", f"kept/nodes/{peer}.h5", env={"BWSURVEY_HOST": peer})

    env = {"SIM_FAULTS": faults, "BWSURVEY": SIM}
    call(*mpirun_hosts([*NODES, *peers], "run", *ONE_PROBE, "-o", "together.h5"), env=env)
    assert not_ok("together.h5") == slow

    slurm.call(SCRIPTS / "rolling.sh", "test", "kept", *ONE_PROBE, env=env)
    assert not_ok("kept/survey.h5") == slow

    slurm.wait_until_idle()
    script = hook(SIM_FAULTS=faults, MAX_DRAIN="100%")
    for node in NODES:
        assert not slurm.call("env", "-i", f"SLURMD_NODENAME={node}", script).stderr
    assert [node for node, state in slurm.states().items() if state == "drain"] == list(slow)


def test_a_sound_node_costs_one_start_of_the_program(slurm, hook):
    logs = write_script("logs", f'echo "$1" >>calls\nexec {SIM} "$@"')
    assert not check(slurm, hook(BWSURVEY=logs)).stderr
    assert Path("calls").read_text() == "run\n"


def test_a_node_with_a_job_is_not_even_measured(slurm, hook):
    slurm.call("sbatch", "-w", "n1", "--wrap", "sleep 60")
    wait_for(lambda: slurm.states()["n1"] != "idle")
    script = hook(SIM_FAULTS="*:*:slow:0.7", SIM_LOG=Path.cwd() / "passes")
    assert "it has a job" in check(slurm, script, "--nhc").stderr
    assert not Path("passes").exists()


def test_a_check_that_cannot_run_fails_no_node_and_is_logged(slurm, hook):
    Path("bad.conf").write_text("TOLERANCE = 50%\nDEVICES=cpu\n")
    for settings in [
        {"BWSURVEY": "/no/such/program"},
        {"BASELINE": "/no/such/file"},
        {"BASELINE": __file__},
        {"TOLERANCE": "ten"},
        {"PATIENCE": "soon"},
        {"SLURM_CONF": Path("bad.conf").resolve()},
        {"NODE_CHECK_CONF": "/no/such/file"},
        {"NODE_CHECK_CONF": Path("bad.conf").resolve()},
        {"LOCK_FOLDER": "/no/such/folder"},
        {"SIM_FAULTS": "*:*:crash:4"},
        {"SIM_FAULTS": "*:*:slow:0.5,*:*:busy:1"},
        {"SIM_FAULTS": "*:*:hang", "PATIENCE": 1},
    ]:
        done = check(slurm, hook(**{"SIM_FAULTS": "*:*:slow:0.7", **settings}), "--nhc")
        assert "was not checked" in done.stderr and not done.stdout, settings
        cause = done.stderr.rpartition("node-check: ")[2]
        assert syslog().endswith(f"daemon.warning -- {cause}"), settings


def test_a_check_that_runs_out_of_time_says_what_to_set(slurm, hook):
    check(slurm, hook(SIM_FAULTS="*:*:hang", PATIENCE=0.5))
    assert "PATIENCE" in syslog() and "DEVICES=cpu" in syslog()


def test_a_drain_that_fails_is_logged(slurm, hook):
    write_script("bin/scontrol", f'[[ $1 != update ]] && exec {shutil.which("scontrol")} "$@"')
    check(slurm, hook(SIM_FAULTS="*:*:slow:0.7"))
    assert "Slurm did not drain it" in syslog()


def test_installed_it_finds_its_program_and_takes_settings_from_a_file(slurm, hook):
    script = Path("usr/share/bwsurvey/slurm/node-check.sh").resolve()
    shutil.copytree(SCRIPTS, script.parent)
    write_script("usr/bin/bwsurvey", f'SIM_FAULTS="*:*:slow:0.7" exec {SIM} "$@"')
    link = Path("node-check.sh").resolve()
    link.symlink_to(script)
    Path("node-check.conf").write_text(
        f"# A comment\nBASELINE={Path.cwd()}/old.h5\nLOCK_FOLDER={Path.cwd()}\nPATIENCE=60\n"
        f"SLURM_CONF={slurm.home}/slurm.conf\nSLURM_BIN={Path.cwd()}/bin\n"
    )
    Path("site.conf").write_text("BASELINE=/not/this/one\nTOLERANCE=40%\n")
    site = check(slurm, "BWSURVEY_CONF=site.conf", link, "--nhc")
    assert (site.stdout, site.stderr) == ("", "")
    assert "slow: numa0" in check(slurm, link, "--nhc", code=1).stdout
    wider = check(slurm, "TOLERANCE=40%", link, "--nhc")
    assert (wider.stdout, wider.stderr) == ("", "")


def test_a_sound_idle_node_calls_neither_squeue_nor_sinfo(slurm, hook):
    write_script("bin/squeue", ": >squeue-was-called")
    write_script("bin/sinfo", ": >squeue-was-called")
    assert not check(slurm, hook()).stderr
    assert not Path("squeue-was-called").exists()


def test_a_node_with_a_suspended_job_is_not_measured(slurm, hook):
    job = slurm.call("sbatch", "--parsable", "-w", "n1", "--wrap", ": >began; sleep 60").stdout
    wait_for(Path("began").exists)
    slurm.call("scontrol", "suspend", job.strip())
    assert "it has a job" in check(slurm, hook(SIM_LOG=Path.cwd() / "passes")).stderr
    assert not Path("passes").exists()


@pytest.mark.two_cpus
def test_it_does_not_keep_to_the_cpu_of_its_caller(slurm, hook):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    assert (
        "slow: numa0"
        in check(slurm, *one_cpu, hook(SIM_FAULTS="*:*:slow:0.7"), "--nhc", code=1).stdout
    )


def write_fleet(others, share):
    """A baseline that lacks n1, but has one host like it at that share of its speed."""
    env = {"BWSURVEY_HOST": "peer", "SIM_FAULTS": f"*:*:slow:{share}"}
    call(SIM, "run", *ONE_PROBE, "--force", "-o", "peer.h5", env=env)
    bws("merge", "--force", "-o", "fleet.h5", "peer.h5", others)


def test_a_fleets_baseline_is_read_once_and_again_when_it_changes(slurm, hook):
    others = fleet(10000, "others.h5")
    write_fleet(others, 1)
    logs = write_script("logs", f'echo "$*" >>calls\nexec {SIM} "$@"')
    script = hook(BWSURVEY=logs, BASELINE=Path("fleet.h5").resolve(), SIM_FAULTS="*:*:slow:0.7")
    for _ in range(2):
        assert "its model's baseline" in check(slurm, script, "--nhc", code=1).stdout
    assert Path("calls").read_text().count("fleet.h5") == 1
    assert len(hosts("bwsurvey-n1.baseline.h5")) < 1000
    write_fleet(others, 0.7)
    done = check(slurm, script, "--nhc")
    assert (done.stdout, done.stderr) == ("", "")


def test_a_lack_of_huge_pages_drains_no_node(slurm, hook):
    baseline = import_rows([row("n1", 100, huge_page_share=1)], "pages.h5")
    import_rows([row("n1", 70, huge_page_share=0)], "fragmented.h5")
    # The simulator has no pages, so an imported survey stands in for its own.
    script = f"{SIM} check fragmented.h5 --baseline {baseline} --format actions\nexit 0"
    done = check(slurm, hook(BWSURVEY=write_script("fragmented", script)), "--nhc")
    assert done.stdout == "" and "huge pages" in done.stderr


def test_nodes_that_were_a_slower_group_are_drained_only_for_a_further_loss(slurm, hook):
    slower = {"SIM_FAULTS": "n[12]:*:slow:0.8"}
    names = ["n1", "n2", *(f"cn{i}" for i in range(10))]
    call(*mpirun_hosts(names, "run", *ONE_PROBE, "-o", "fleet.h5"), env=slower)
    Path("groups.csv").write_text("hosts,group\nn[1-2],low power\n")
    settings = slower | {"BASELINE": Path("fleet.h5").resolve()}
    for groups in ("", "groups.csv"):
        done = check(slurm, hook(**settings, HOST_GROUPS=groups), "--nhc")
        assert done.stdout == done.stderr == ""
    worse = hook(**settings | {"SIM_FAULTS": "*:*:slow:0.65"})
    assert "slow" in check(slurm, worse, "--nhc", code=1).stdout
