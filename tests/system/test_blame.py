"""What is not the node's fault costs no other result, is no finding, and drains nothing."""

import os
from pathlib import Path

import pytest
from harness import (
    BUILD,
    BWSURVEY,
    SIM,
    SRUN,
    TINY,
    bws,
    bws_json,
    call,
    hosts,
    make_topology,
    measurements,
    messages,
    mpirun_hosts,
)

pytestmark = pytest.mark.usefixtures("high_priority")

HOSTS = ["n1", "n2", "n3", "n4"]
PROBES = 3  # of a tiny survey, on each domain


@pytest.fixture(scope="module")
def one_domain(tmp_path_factory):
    return make_topology(tmp_path_factory.mktemp("one") / "one.xml", "[numa(memory=8GB)] pu:2")


@pytest.fixture
def survey(one_domain):
    """Runs a survey with a fault of tests/preload/faults.c, or of the simulated devices."""

    def run(*flags, fault="", on="n2", ranks=HOSTS, code=0, output="s.h5", **env):
        env = {"SIM_TOPOLOGY": one_domain, "FAULT": fault, "FAULT_HOST": on, **env}
        preload = [f"LD_PRELOAD={BUILD}/tests/preload/libfaults.so"]
        preload += ["ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0", SIM]
        command = mpirun_hosts(ranks, *preload, "run", *TINY, "-o", output, *flags, program="env")
        return call(*command, env=env, code=code, timeout=100)

    return run


def measured(path="s.h5"):
    rows = [row for row in measurements(path) if row["status"] == "ok" and row["attempt"] == 1]
    return [sum(row["host"] == host for row in rows) for host in HOSTS]


def verdicts_without_blame(path="s.h5"):
    assert bws("check", path, "--format", "drain", code=(0, 3)).stdout == ""
    return {host["host"]: host for host in bws_json("check", path, code=(0, 3))["hosts"]}


def assert_only_n2_is_unjudged(because):
    verdicts = verdicts_without_blame()
    assert [host["verdict"] for host in verdicts.values()] == ["ok", "unjudged", "ok", "ok"]
    assert because in verdicts["n2"]["findings"][0]["detail"]


@pytest.mark.parametrize("closed", ["2>&-", ">&-", "<&- >&- 2>&-"])
@pytest.mark.hardware
def test_closed_descriptors_change_nothing(closed):
    call("sh", "-c", f'exec "$@" {closed}', "-", BWSURVEY, "run", *TINY, "-o", "s.h5")
    assert {row["status"] for row in measurements("s.h5")} == {"ok"}
    verdicts_without_blame()
    assert os.listdir() == ["s.h5"]


def test_a_closed_output_is_still_an_error_where_it_is_the_result(real_survey):
    done = call("sh", "-c", 'exec "$@" >&-', "-", BWSURVEY, "export", real_survey, code=3)
    assert "standard output" in done.stderr


@pytest.mark.parametrize("on", ["n2", "*"])
def test_a_journal_that_stalls_is_given_up(survey, on):
    done = survey("--deadline", "20s", fault="stall_journal", on=on)
    assert "cannot write a journal" in done.stderr and "did not answer" in done.stderr
    assert measured() == [PROBES] * 4
    assert {host["verdict"] for host in verdicts_without_blame().values()} == {"ok"}
    assert os.listdir() == ["s.h5"]


@pytest.mark.root
@pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="there is no FUSE")
def test_a_journal_folder_on_a_file_system_that_hangs():
    """A FUSE mount that nobody serves blocks every call in the kernel, as a lost server does."""
    os.mkdir("hung")
    options = "fd=7,rootmode=40000,user_id=0,group_id=0"
    script = f'exec 7<>/dev/fuse && mount -i -t fuse -o {options} none hung && exec "$@"'
    flags = ["--journal", "hung/journals", "--deadline", "16s", "-o", "s.h5"]
    # The leak checker stops every thread at exit, and would wait for the blocked one for ever.
    unchecked = {"ASAN_OPTIONS": "detect_leaks=0"}
    done = call(
        "unshare", "--mount", "sh", "-c", script, "-", SIM, "run", *TINY, *flags, env=unchecked
    )
    assert "no journal" in done.stderr
    assert {row["status"] for row in measurements("s.h5")} == {"ok"}


def test_an_output_that_stalls_is_saved_elsewhere(survey):
    os.mkdir("out")
    done = survey("--deadline", "8s", fault="stall_output", on="n1", output="out/s.h5")
    (rescued,) = Path().glob("*.h5")
    assert rescued.name in done.stderr and measured(rescued) == [PROBES] * 4


@pytest.mark.parametrize("fault", ["no_fork", "no_worker"])
def test_a_host_that_cannot_fork(survey, fault):
    assert "on n2: cannot start a worker process" in survey(fault=fault).stderr
    assert measured() == [PROBES, 0, PROBES, PROBES]
    assert_only_n2_is_unjudged("cannot start a worker process")


def test_a_root_that_cannot_fork_still_writes_the_others(survey):
    survey(fault="no_fork", on="n1")
    assert measured() == [0, PROBES, PROBES, PROBES]


def test_a_host_that_lacks_a_core_of_cpus(survey):
    for name in HOSTS:
        make_topology(f"{name}.xml", f"[numa(memory=8GB)] pu:{1 if name == 'n2' else 2}")
    done = survey("--cpus", "0-1", SIM_TOPOLOGY=f"{Path.cwd()}/%h.xml")
    assert "on n2: --cpus names CPU 1" in done.stderr
    assert measured() == [PROBES, 0, PROBES, PROBES]
    assert_only_n2_is_unjudged("--cpus names CPU 1")


def test_a_host_whose_topology_cannot_be_read(survey, one_domain):
    for name in ("n1", "n3", "n4"):
        os.symlink(one_domain, f"{name}.xml")
    survey(SIM_TOPOLOGY=f"{Path.cwd()}/%h.xml")
    assert_only_n2_is_unjudged("n2.xml")


def test_rows_that_do_not_decode(survey):
    survey(fault="bad_rows")
    assert measured() == [PROBES, 0, PROBES, PROBES]
    assert_only_n2_is_unjudged("could not be read")


@pytest.mark.parametrize(("number", "name"), [(11, "SIGSEGV"), (6, "SIGABRT"), (9, "SIGKILL")])
def test_a_worker_that_crashes_or_is_killed(survey, number, name):
    survey(SIM_FAULTS=f"n2:numa0:crash:{number}:1")
    assert_only_n2_is_unjudged(name)


def test_a_memory_error_is_the_nodes_fault(survey):
    survey(SIM_FAULTS="n2:numa0:crash:7:1")
    assert "NodeName=n2 State=DRAIN" in bws("check", "s.h5", "--format", "drain", code=1).stdout


def test_a_rank_that_crashes_says_so(slurm, two_domains):
    """Under srun the root outlives the other ranks."""
    env = {"SIM_TOPOLOGY": two_domains, "SIM_FAULTS": "n2:numa0:rank:11:1"}
    env["ASAN_OPTIONS"] = "detect_leaks=0:handle_segv=0"
    launch = [*SRUN, "-N3", "--exclusive", "--wait=0", "--kill-on-bad-exit=0"]
    slurm.call(*launch, SIM, "run", *TINY, "-o", "s.h5", env=env, code=None)
    assert "crashed in rank 1, with SIGSEGV" in hosts("s.h5")["n2"]["reason"]
    assert verdicts_without_blame()["n2"]["verdict"] == "unjudged"
    assert measured()[0] == measured()[2] == 2 * PROBES


def test_the_deadline_holds_when_the_root_freezes_while_writing(survey):
    os.mkdir("out")
    done = survey("--deadline", "5s", fault="freeze_output", on="n1", output="out/s.h5", code=None)
    assert "rank 0 on n1, did not answer" in done.stderr
    bws("merge", "-o", "s.h5", "out/s.h5.journals")
    assert measured() == [PROBES] * 4


@pytest.mark.parametrize(("fault", "rank"), [("freeze_member", 2), ("freeze_leader", 1)])
def test_a_frozen_rank_that_cost_no_result_is_named(survey, fault, rank):
    done = survey("--deadline", "12s", fault=fault, ranks=sorted([*HOSTS, "n2"]), code=None)
    assert f"rank {rank} on n2 stopped answering" in done.stderr
    assert measured() == [PROBES] * 4
    assert {host["verdict"] for host in verdicts_without_blame().values()} == {"ok"}


SECOND_TASK = {"SLURM_STEP_ID": 0, "SLURM_PROCID": 1, "SLURM_STEP_NUM_TASKS": 2}


@pytest.mark.parametrize(
    "command",
    [
        ["import", "-o", "s.h5", "absent.csv"],
        ["merge", "-o", "absent/s.h5", "x"],
        ["accept", "s.h5", "--rules", "absent.csv"],
        ["classify", "absent.trace"],
        ["plan", "--topology", "absent.xml"],
    ],
    ids=lambda command: command[0],
)
def test_a_refusal_of_one_task_is_printed_by_that_task(command):
    (message,) = messages(bws(*command, env=SECOND_TASK, code=2).stderr)
    assert "absent" in message


@pytest.mark.parametrize("command", [["nonsense"], ["check", "--fast"], ["run", "--size", "0"]])
def test_a_bad_command_line_is_left_to_the_first_task(command):
    assert not bws(*command, env=SECOND_TASK, code=2).stderr
