"""A drained node's way back into service: check --format resume, and slurm/retest.sh."""

import re
from pathlib import Path

import pytest
from batch_jobs import SCRIPTS, submit, wait_for, write_script
from fleets import import_rows, row
from harness import SIM, bws, call, make_topology, mpirun_hosts
from slurm_cluster import NODES, SEARCH_PATH

ENV = {"BWSURVEY": SIM, "SIM_PACE": 0.001, "OUTPUT": "out"}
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
    done"""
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
    assert [line.split(" && ")[1] for line in commands] == [
        f"scontrol update NodeName={host} State=RESUME" for host in ("cn1", "cn3")
    ]
    assert "not resuming 2 hosts" in done.stderr and "'a;b' is left out" in done.stderr


def test_resume_lines_leave_other_drains_alone(slurm):
    lines = bws("check", import_rows([row(node, 100) for node in NODES]), "--format", "resume")
    drain(slurm, "n1")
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
    assert reasons(slurm) == before and not has_reservation(slurm)
    assert not Path("started").exists()
    slurm.call("sh", "-c", done.stdout)
    assert list(reasons(slurm)) == ["n3"]
    wait_for(Path("started").exists)


def test_an_ok_retest_alone_does_not_resume(slurm):
    """n1's link is not measured, n2 is drained anew meanwhile, and n3 is new and lacks memory."""
    for name, gigabytes in [("n3", 48), *((name, 64) for name in ("n1", "n2", "p1", "p2", "p3"))]:
        make_topology(f"{name}.xml", f"pack:1 [numa(memory={gigabytes}GB)] l3:1(size=32MB) pu:1")
    env = ENV | {"SIM_TOPOLOGY": "%h.xml"}
    for peer in ("p1", "p2", "p3"):
        command = [SIM, "run", "--profile", "quick", "-o", f"{peer}.h5"]
        call(*command, env=env | {"BWSURVEY_HOST": peer})
    bws("merge", "-o", "peers.h5", "p1.h5", "p2.h5", "p3.h5")
    drain(slurm, "n1", "bwsurvey: any words [socket_link numa0 read+memory=numa1]")
    drain(slurm, "n[2-3]")
    anew = (
        "[[ $1$SLURMD_NODENAME != runn2 ]] || scontrol update NodeName=n2 State=DRAIN Reason=leak"
    )
    env["BWSURVEY"] = write_script("program", f'{anew}\nexec {SIM} "$@"')
    done = retest(slurm, "n[1-3]", "peers.h5", code=1, **env)
    assert "not measured and judged numa0 read+memory=numa1" in done.stderr
    assert "n3 is not resumed: it is still faulty beside the baseline's hosts" in done.stderr
    slurm.call("sh", "-c", done.stdout, code=None)
    assert list(reasons(slurm)) == ["n1", "n2", "n3"] and reasons(slurm)["n2"] == "leak"


def test_a_fade_a_slow_core_and_a_slow_link_each_need_their_own_probe(slurm):
    machine = "pack:1 [numa(memory=64GB)] l3:1(size=32MB) l2:2(size=1MB) core:1 pu:1"
    env = ENV | {"SIM_TOPOLOGY": make_topology("m.xml", machine)}
    faults = {"SIM_FAULTS": "n1:*:fade:0.8,n2:*:core:0.6", "SIM_NETWORK": "2:sends:0.5"}
    memory, soak = ["--access", "read", "--size", "default"], ["--soak", "5m"]
    caches = ["--access", "read", "--size", "default,L2"]
    survey = ["run", *caches, *soak, "--network", "-o", "s.h5"]
    call(*mpirun_hosts([*NODES, "n5", "n6"], *survey), env=env | faults)
    lines = bws("check", "s.h5", "--format", "drain", "--max-drain", "50%", code=1).stdout
    slurm.call("sh", "-ec", lines)

    done = retest(slurm, "n[1-3]", "s.h5", *memory, code=3, **env | faults)
    needs = re.findall(r"(n.) is not resumed: .* The retest needs .*(--[a-z]+)", done.stderr)
    assert needs == [("n1", "--soak"), ("n2", "--profile"), ("n3", "--network")], done.stderr

    done = retest(slurm, "n[1-2]", "s.h5", *caches, *soak, code=0, **env | {"OUTPUT": "second"})
    slurm.call("sh", "-ec", done.stdout)
    wait_for(lambda: slurm.states() == dict.fromkeys(NODES, "idle") | {"n3": "drain"})
    link = ["n3", "s.h5", *memory, "--network"]
    env |= {"PEERS": "n[1-2]", "OUTPUT": "third"}
    done = retest(slurm, *link, code=1, **env, SIM_NETWORK="2:sends:0.5")
    assert not done.stdout and "n3 is not resumed: it is still faulty" in done.stderr
    slurm.call("sh", "-ec", retest(slurm, *link, code=0, **env | {"OUTPUT": "last"}).stdout)
    assert not reasons(slurm)


def test_an_interrupted_retest_leaves_the_node_drained(slurm, baseline):
    # The signal comes while the node is resumed, and its job has not started.
    write_script("bin/salloc", "kill -TERM $PPID; exec sleep 60")
    drain(slurm, "n1")
    assert not retest(slurm, "n1", baseline, code=3, PATH=f"bin:{SEARCH_PATH}").stdout
    assert reasons(slurm) == {"n1": OUR_REASON} and not has_reservation(slurm)


def test_bad_input_touches_no_node(slurm, baseline):
    drain(slurm, "n1")
    Path("taken").mkdir()
    for arguments, env, code, cause in [
        (["n1"], {}, 2, "usage"),
        (["n1", "absent.h5"], {}, 2, "absent.h5"),
        (["n1", baseline], {"TOLERANCE": "wide"}, 2, "--tolerance"),
        (["n1", baseline], {"OUTPUT": "taken"}, 2, "does not exist yet"),
        (["n1", baseline, "--network"], {}, 2, "needs PEERS"),
        (["n1", baseline], {"PEERS": "n1"}, 3, "must be idle"),
        (["", baseline], {}, 2, "names no host"),
        (["n9", baseline], {}, 3, "Slurm does not know it"),
    ]:
        assert cause in retest(slurm, *arguments, code=code, **env).stderr
    assert reasons(slurm) == {"n1": OUR_REASON} and not Path("out").exists()
