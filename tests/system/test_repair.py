"""A drained node's way back into service: check --format resume, and slurm/retest.sh."""

from pathlib import Path

import pytest
from batch_jobs import ONE_PROBE, SCRIPTS, submit, wait_for, write_script
from fleets import import_rows, row
from harness import SIM, bws, call, make_topology, mpirun_hosts
from slurm_cluster import NODES, SEARCH_PATH

ENV = {"BWSURVEY": SIM, "SIM_PACE": 0.001, "OUTPUT": "out", "XDG_STATE_HOME": "state"}
OUR_REASON = "bwsurvey: slow: numa0 copy at 70.0 GB/s"


@pytest.fixture
def slurm(slurm):
    yield slurm
    undo = """scancel --user=root
    for name in $(scontrol -o show reservation | grep -o '^ReservationName=[^ ]*'); do
        scontrol delete $name
    done
    for node in $(sinfo -hN -t drain,down -o %N); do
        scontrol update NodeName=$node State=RESUME
    done
    scontrol update 'NodeName=n[1-4]' Comment="""
    slurm.call("bash", "-c", undo)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    """Of the quick profile, and with n2 slow."""
    folder = tmp_path_factory.mktemp("baseline")
    for node in NODES:
        env = ENV | {"BWSURVEY_HOST": node, "SIM_FAULTS": "n2:*:slow:0.7"}
        call(SIM, "run", "--profile", "quick", "-o", folder / f"{node}.h5", env=env)
    bws("merge", "-o", folder / "all", folder)
    return folder / "all"


def drain(slurm, nodes, reason=OUR_REASON, state="DRAIN"):
    slurm.call("scontrol", "update", f"NodeName={nodes}", f"State={state}", f"Reason={reason}")


def reasons(slurm):
    listing = slurm.call("sinfo", "-hN", "-t", "drain", "-o", "%N %E").stdout
    return dict(line.split(" ", 1) for line in listing.splitlines())


def has_reservation(slurm):
    return "bwsurvey-retest" in slurm.call("scontrol", "show", "reservation").stdout


def retest(slurm, *arguments, code, **env):
    return slurm.call(SCRIPTS / "retest.sh", *arguments, env=ENV | env, code=code)


def test_resume_lines_are_for_ok_hosts_with_plain_names():
    rows = [row("cn1", 100), row("cn2", 70), row("all", 100), row("a;b", 100), row("cn3", 100)]
    survey = import_rows([*rows, row("alone", 100, model="new")])
    done = bws("check", survey, "--format", "resume", code=1)
    commands = [line for line in done.stdout.splitlines() if not line.startswith("# ")]
    assert [line.split()[-4:-2] for line in commands] == [
        [f"NodeName={host}", "State=RESUME"] for host in ("cn1", "cn3")
    ]
    assert "not resuming 2 hosts" in done.stderr and "'a;b' is left out" in done.stderr


def test_resume_lines_leave_other_drains_alone(slurm):
    drain(slurm, "n1")
    lines = bws("check", import_rows([row(node, 100) for node in NODES]), "--format", "resume")
    drain(slurm, "n2", "fan broken, was Reason=bwsurvey: slow")
    drain(slurm, "n3", "bwsurveyor is testing")
    assert not slurm.call("sh", "-c", lines.stdout, code=None).stderr
    assert list(reasons(slurm)) == ["n2", "n3"]


def test_a_slow_node_stays_drained_until_it_is_repaired(slurm, baseline):
    slurm.call("sh", "-c", bws("check", baseline, "--format", "drain", code=1).stdout)
    drain(slurm, "n3", "fan broken")
    before = reasons(slurm)
    assert list(before) == ["n2", "n3"]
    other = ["ReservationName=other", "StartTime=now", "Duration=60", "Users=root", "Nodes=n2"]
    slurm.call("scontrol", "create", "reservation", *other)
    submit(slurm, "--reservation=other", "--wrap", "touch started", env={})

    done = retest(slurm, "n[2-4]", baseline, code=1, SIM_FAULTS="n2:*:slow:0.7", OUTPUT="faulty")
    assert not done.stdout and "n2 is not resumed: it is still faulty" in done.stderr
    assert "n3 is not resumed: it is out of service for another reason: fan" in done.stderr
    assert "n4 is not resumed: it is not drained" in done.stderr
    assert reasons(slurm) == before and not Path("started").exists()

    slurm.call("bash", "-c", "scancel --user=root && scontrol delete ReservationName=other")
    submit(slurm, "-w", "n2", "--wrap", "touch started", env={})
    drain(slurm, "n2", before["n2"], state="DOWN")  # as after a reboot
    done = retest(slurm, "n2.hpc.example.edu", baseline, code=0)
    assert "n2 passed; run the printed commands" in done.stderr
    assert reasons(slurm) == before and not has_reservation(slurm)
    assert not Path("started").exists()
    slurm.call("sh", "-c", done.stdout)
    assert list(reasons(slurm)) == ["n3"]
    wait_for(Path("started").exists)


def test_an_ok_retest_alone_does_not_resume(slurm):
    """n1 has no peers, n2 is drained anew meanwhile, and n3 is new and lacks memory."""
    for name, gigabytes in [("n3", 48), *((name, 64) for name in ("n1", "n2", "p1", "p2", "p3"))]:
        make_topology(f"{name}.xml", f"pack:1 [numa(memory={gigabytes}GB)] l3:1(size=32MB) pu:1")
    env = ENV | {"SIM_TOPOLOGY": "%h.xml"}
    for peer in ("p1", "p2", "p3"):
        command = [SIM, "run", "--profile", "quick", "-o", f"{peer}.h5"]
        call(*command, env=env | {"BWSURVEY_HOST": peer})
    bws("merge", "-o", "peers.h5", "p1.h5", "p2.h5", "p3.h5")
    drain(slurm, "n1", "bwsurvey: any words [socket_link:numa0/read+memory=numa1]")
    drain(slurm, "n[2-3]")
    anew = (
        "[[ $1$SLURMD_NODENAME != runn2 ]] || scontrol update NodeName=n2 State=DRAIN Reason=leak"
    )
    env["BWSURVEY"] = write_script("program", f'{anew}\nexec {SIM} "$@"')
    done = retest(slurm, "n[1-3]", "peers.h5", code=1, **env)
    assert "n1 is not resumed: its retest needs 2 idle nodes" in done.stderr
    assert "n3 is not resumed: it is still faulty beside the baseline's hosts" in done.stderr
    assert "n3 passed" not in done.stderr and "3] passed" not in done.stderr
    slurm.call("sh", "-c", done.stdout, code=None)
    assert list(reasons(slurm)) == ["n1", "n2", "n3"] and reasons(slurm)["n2"] == "leak"


def test_a_node_with_two_faults_returns_after_both_repairs_with_no_flag_typed(slurm):
    env = ENV | {"SIM_NETWORK": "1:sends:0.5", "SIM_FAULTS": "n2:*:slow:0.7"}
    survey = ["run", *ONE_PROBE, "--network", "-o", "s.h5"]
    call(*mpirun_hosts([*NODES, "n5", "n6"], *survey), env=env)
    old_drain = bws("check", "s.h5", "--format", "drain", code=1).stdout
    slurm.call("sh", "-ec", old_drain)
    assert "[unknown:numa0/copy]" in reasons(slurm)["n2"] and ":net0/" in reasons(slurm)["n2"]

    # The memory is mended. A survey that leaves the network out finds nothing, and resumes nothing.
    call(SIM, "run", *ONE_PROBE, "-o", "own.h5", env=ENV | {"BWSURVEY_HOST": "n2"})
    lines = bws("check", "own.h5", "--baseline", "s.h5", "--format", "resume").stdout
    done = retest(slurm, "n2", "s.h5", code=1, SIM_NETWORK="1:sends:0.5")
    assert "n2 is not resumed: it is still faulty; the cause is network_link" in done.stderr
    assert not lines and not done.stdout and list(reasons(slurm)) == ["n2"]

    slurm.call("sh", "-ec", retest(slurm, "n2", "s.h5", code=0, OUTPUT="second").stdout)
    slurm.wait_until_idle()
    slurm.call("sh", "-c", old_drain)
    nightly = [SCRIPTS / "partition.sh", "test", *ONE_PROBE, "--network"]
    slurm.call(*nightly, env=ENV | {"OUTPUT": "night.h5", "BASELINE": "s.h5"})
    assert not bws("check", "night.h5", "--format", "drain").stdout and not reasons(slurm)


def test_a_fade_and_a_slow_core_are_each_retested_with_their_own_probe(slurm):
    machine = "pack:1 [numa(memory=64GB)] l3:1(size=32MB) l2:2(size=1MB) core:1 pu:1"
    env = ENV | {"SIM_TOPOLOGY": make_topology("m.xml", machine)}
    faults = {"SIM_FAULTS": "n1:*:fade:0.8,n2:*:core:0.6"}
    survey = ["run", "--access", "read", "--size=default,L2", "--soak", "5m", "-o", "s.h5"]
    call(*mpirun_hosts([*NODES, "n5", "n6"], *survey), env=env | faults)
    slurm.call("sh", "-ec", bws("check", "s.h5", "--format", "drain", code=1).stdout)

    done = retest(slurm, "n[1-2]", "s.h5", code=1, **env | faults)
    usual = "run --profile standard --access read --size default,L2"
    assert f"n1: {usual} --soak 300s\n" in done.stderr and f"n2: {usual}\n" in done.stderr
    assert not done.stdout and done.stderr.count("it is still faulty") == 2
    slurm.call("sh", "-ec", retest(slurm, "n[1-2]", "s.h5", code=0, **env | {"OUTPUT": "2"}).stdout)
    assert not reasons(slurm)


def test_an_interrupted_retest_leaves_the_node_drained(slurm, baseline):
    # The signal comes while the node is resumed, and its job has not started.
    write_script("bin/salloc", "kill -TERM $PPID; exec sleep 60")
    drain(slurm, "n1")
    assert not retest(slurm, "n1", baseline, code=3, PATH=f"bin:{SEARCH_PATH}").stdout
    assert reasons(slurm) == {"n1": OUR_REASON} and not has_reservation(slurm)


def test_the_next_retest_clears_up_after_one_that_was_killed(slurm, baseline):
    write_script("bin/salloc", "kill -KILL $PPID")
    drain(slurm, "n1")
    retest(slurm, "n1", baseline, code=(-9, 137), PATH=f"bin:{SEARCH_PATH}")
    assert not reasons(slurm) and has_reservation(slurm)
    assert "clearing up" in retest(slurm, "n2", baseline, code=3).stderr
    assert reasons(slurm) == {"n1": OUR_REASON} and not has_reservation(slurm)


def test_bad_input_touches_no_node(slurm, baseline):
    drain(slurm, "n1")
    Path("taken").mkdir()
    for arguments, env, code, cause in [
        (["n1"], {}, 2, "usage"),
        (["n1", "absent.h5"], {}, 2, "absent.h5"),
        (["n1", baseline], {"TOLERANCE": "wide"}, 2, "--tolerance"),
        (["n1", baseline], {"OUTPUT": "taken"}, 2, "does not exist yet"),
        (["n1", baseline], {"PEERS": "n1"}, 3, "must be idle"),
        (["", baseline], {}, 2, "names no host"),
        (["n9", baseline], {}, 3, "Slurm does not know it"),
    ]:
        assert cause in retest(slurm, *arguments, code=code, **env).stderr
    assert reasons(slurm) == {"n1": OUR_REASON} and not Path("out").exists()
