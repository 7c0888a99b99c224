"""Sick nodes, with real processes and signals, under mpirun and under srun. These are a few
real runs of each fault; tests/virtual has the many ways that faults can combine."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

import h5py
import pytest
from harness import (
    IS_OPEN_MPI,
    MPIRUN,
    ROOT,
    SIM,
    SRUN,
    TINY,
    bws,
    bws_json,
    call,
    hosts,
    launched_environment,
    measurements,
    messages,
    mpirun_hosts,
)

pytestmark = pytest.mark.usefixtures("high_priority")

HOSTS = ["n1", "n2", "n3"]
LONG = ["--size", "1MiB,2MiB,3MiB,4MiB,5MiB", "--access", "copy,read,write,triad"]


def wait_for(condition, what, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.05)


class Job:
    """A survey of three simulated hosts of two domains each. Its processes carry a mark."""

    def __init__(self, slurm, topology):
        self.slurm, self.topology, self.mark = slurm, topology, uuid.uuid4().hex

    def start(self, *flags, faults="", pace=0.02, ranks_a_host=1):
        env = {"SIM_TOPOLOGY": self.topology, "SIM_FAULTS": faults, "SIM_PACE": pace}
        env["TEST_MARK"] = self.mark
        arguments = ["run", "-o", "s.h5", *flags]
        if self.slurm:
            layout = [f"-N{len(HOSTS)}", f"-n{len(HOSTS) * ranks_a_host}", "--exclusive"]
            self.process = self.slurm.start(*SRUN, *layout, SIM, *arguments, env=env)
        else:
            self.process = launch(mpirun_hosts(sorted(HOSTS * ranks_a_host), *arguments), env)
        return self

    def processes(self):
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.mark.encode() in (entry / "environ").read_bytes():
                    found.append(int(entry.name))
        return found

    def ranks_and_workers(self):
        return [pid for pid in self.processes() if Path(f"/proc/{pid}/exe").resolve() == SIM]

    def wait_for_results(self):
        def every_host_has_some():
            journals = list(Path("s.h5.journals").glob("*"))
            return len(journals) == len(HOSTS) and all(
                j.read_bytes().count(b"sim-r1") >= 8 for j in journals
            )

        wait_for(every_host_has_some, "results in the journals")

    def finish(self):
        self.stdout, self.stderr = self.process.communicate(timeout=90)
        assert "Sanitizer" not in self.stderr and "runtime error" not in self.stderr, self.stderr
        wait_for(lambda: not self.processes(), "the job's processes to end", 20)
        return self.process.returncode


def launch(command, env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(command, env=launched_environment(**env), text=True, **pipes)


@pytest.fixture(params=["mpirun", pytest.param("srun", marks=pytest.mark.slurm)])
def job(request, two_domains):
    started = Job(
        request.getfixturevalue("slurm") if request.param == "srun" else None, two_domains
    )
    yield started
    for pid in started.processes():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def only_under(launcher):
    """For a fault in which the launcher plays no part, or that test_blame.py has for the other."""
    marks = [pytest.mark.slurm] if launcher == "srun" else []
    return pytest.mark.parametrize("job", [pytest.param(launcher, marks=marks)], indirect=True)


def journal_has_results():
    return any(b"sim-r1" in journal.read_bytes() for journal in Path().glob("*/*.journal"))


def troubled(path="s.h5"):
    return {
        (r["host"], r["device"], r["status"]) for r in measurements(path) if r["status"] != "ok"
    }


def measured(path="s.h5"):
    rows = [r for r in measurements(path) if r["status"] == "ok" and r["attempt"] == 1]
    return {host: sum(row["host"] == host for row in rows) for host in HOSTS}


def is_complete(path="s.h5"):
    with h5py.File(path) as survey:
        return bool(survey.attrs["complete"])


@only_under("mpirun")
def test_a_crashed_worker_costs_only_its_device(job):
    faults = "n1:numa0:crash:11:1,n2:numa1:crash:7:1,n3:numa1:crash:9:1"
    assert job.start(*TINY, faults=faults).finish() == 0, job.stderr
    failed = {(r["host"], r["device"]): r["reason"] for r in measurements("s.h5") if r["reason"]}
    assert list(failed) == [("n1", "numa0"), ("n2", "numa1"), ("n3", "numa1")]
    assert all(
        s in r for s, r in zip(["SIGSEGV", "SIGBUS", "SIGKILL"], failed.values(), strict=True)
    )
    assert {status for _, _, status in troubled()} == {"failed"}
    assert measured() == dict.fromkeys(HOSTS, 4)
    assert os.listdir() == ["s.h5"]


@only_under("mpirun")
def test_a_hung_worker_costs_only_its_device(job):
    assert job.start(*TINY, "--deadline", "20s", faults="n2:numa0:hang").finish() == 0, job.stderr
    assert troubled() == {("n2", "numa0", "timeout")}
    assert measured() == {"n1": 6, "n2": 3, "n3": 6}


@pytest.mark.plain_build
def test_slowness_alone_is_never_a_timeout(two_domains):
    """One pass lasts longer than a silent worker would be given."""
    env = {"SIM_TOPOLOGY": two_domains, "SIM_PACE": 1, "SIM_FAULTS": "*:numa1:slow:0.0001"}
    call(SIM, "run", "--access", "read", "--deadline", "4s", "-o", "s.h5", env=env, code=(0, 3))
    assert {row["status"] for row in measurements("s.h5")} <= {"ok", "skipped"}
    assert "deadline" in measurements("s.h5")[1]["reason"]


def test_a_frozen_rank_is_named_and_the_others_are_measured(job):
    job.start(*TINY, "--deadline", "7s", faults="n2:numa0:rank:19:1").finish()
    assert {name: host["status"] for name, host in hosts("s.h5").items()} == {
        "n1": "ok",
        "n2": "missing",
        "n3": "ok",
    }
    assert measured()["n1"] == measured()["n3"] == 6
    assert not is_complete() and "n2" in job.stdout


@only_under("mpirun")
def test_a_frozen_rank_that_does_not_lead_its_host(job):
    job.start(*TINY, "--deadline", "20s", faults="n3:numa1:rank:19:1", ranks_a_host=2).finish()
    assert Path("s.h5").exists(), job.stderr
    assert troubled() == {("n3", "numa1", "timeout")}
    assert [name for name, host in hosts("s.h5").items() if host["status"] == "missing"] == ["n3"]


@pytest.mark.plain_build
@only_under("srun")
def test_a_frozen_root_leaves_whole_journals(job):
    job.start(*TINY, "--deadline", "8s", faults="n1:numa0:rank:19:1").finish()
    assert "bwsurvey merge" in job.stderr
    bws("merge", "-o", "m.h5", "s.h5.journals")
    assert measured("m.h5")["n2"] == measured("m.h5")["n3"] == 6
    # A launcher may wake a stopped rank to end it, and the root then writes its file after all.
    assert any(measured(path)["n1"] >= 2 for path in Path().glob("?.h5"))


@pytest.mark.parametrize("victim", ["n1", "n2"])
def test_a_killed_rank_loses_no_finished_measurement(job, victim):
    # Under srun the others wait for the deadline. mpirun ends them at once.
    deadline = "8s" if job.slurm else "60s"
    job.start(*TINY, "--deadline", deadline, faults=f"{victim}:numa0:rank:9:2").finish()
    if not Path("s.h5").exists():
        bws("merge", "-o", "s.h5", "s.h5.journals")
    assert all(count >= 4 for count in measured().values()) and measured()[victim] == 4
    assert not is_complete() and hosts("s.h5")[victim]["status"] != "ok"


def test_a_killed_job_is_merged_from_its_journals(job):
    job.start(*LONG, pace=0.3).wait_for_results()
    for pid in job.ranks_and_workers():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    job.finish()
    assert not Path("s.h5").exists()
    bws("merge", "-o", "s.h5", "s.h5.journals")
    assert all(8 <= count < 40 for count in measured().values()) and not is_complete()


def test_sigterm_gives_a_partial_file(job):
    job.start(*LONG, pace=0.3).wait_for_results()
    if job.slurm:
        job.slurm.call("scancel", "--user=root")
    for pid in [] if job.slurm else job.ranks_and_workers():
        os.kill(pid, signal.SIGTERM)
    job.finish()
    assert all(8 <= count < 40 for count in measured().values()) and not is_complete()
    assert {host["status"] for host in hosts("s.h5").values()} == {"stopped"}
    assert {status for _, _, status in troubled()} == {"skipped"}


def test_ctrl_c_with_no_launcher():
    process = launch([SIM, "run", *LONG, "-o", "s.h5"], {"SIM_PACE": 0.3})
    wait_for(journal_has_results, "results")
    process.send_signal(signal.SIGINT)
    stdout, _ = process.communicate(timeout=60)
    assert process.returncode == 0 and "INCOMPLETE" in stdout and "SIGINT" in stdout
    assert os.listdir() == ["s.h5"]


def test_a_worker_dies_with_the_process_that_started_it(two_domains):
    process = launch(
        [SIM, "run", *LONG, "-o", "s.h5"], {"SIM_PACE": 0.3, "SIM_TOPOLOGY": two_domains}
    )
    wait_for(journal_has_results, "results")
    spawner = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0]
    os.kill(int(spawner), signal.SIGKILL)
    process.communicate(timeout=60)
    last = measurements("s.h5")[-1]
    assert last["status"] == "failed" and "SIGKILL" in last["reason"]


@pytest.mark.root
@pytest.mark.skipif(not IS_OPEN_MPI, reason="UCX will not join two machines over loopback")
def test_two_machines_under_one_name_are_refused():
    Path("id").write_text("another\n")
    script = Path("elsewhere").resolve()
    pretend = f'mount --bind id /proc/sys/kernel/random/boot_id && exec {SIM} "$@"'
    script.write_text(f"#!/bin/sh\nexec unshare --mount sh -c '{pretend}' - \"$@\"\n")
    script.chmod(0o755)
    command = mpirun_hosts("aa", "run")
    command[-2] = script
    assert "different machines" in call(*command, code=2).stderr


def stuck_on(host):
    script = Path("stuck").resolve()
    name = "${SLURMD_NODENAME:-$BWSURVEY_HOST}"
    script.write_text(f'#!/bin/sh\n[ "{name}" = {host} ] && exec sleep 600\nexec {SIM} "$@"\n')
    script.chmod(0o755)
    return script


def test_a_host_that_never_reaches_mpi_init_gives_a_message(job):
    arguments, env = ["run", "--deadline", "2s"], {"TEST_MARK": job.mark}
    if job.slurm:
        job.process = job.slurm.start(*SRUN, "-N3", "-K", stuck_on("n2"), *arguments, env=env)
    else:
        job.process = launch(mpirun_hosts(HOSTS, *arguments, program=stuck_on("n2")), env)
    assert job.finish() != 0
    (message,) = messages(job.stderr)
    assert "MPI_Init" in message and "no-mpi.sbatch" in message


def test_the_fallback_without_mpi_names_that_host(slurm):
    env = {"BWSURVEY": stuck_on("n2"), "OUTPUT": "s.h5", "PATIENCE": 3}
    slurm.call("sbatch", "--wait", "-N3", ROOT / "slurm/no-mpi.sbatch", *TINY, env=env)
    assert [host["status"] for host in hosts("s.h5").values()] == ["ok", "missing", "ok"]
    assert measured()["n1"] == measured()["n3"] > 0


def test_an_expected_host_that_is_absent_is_missing():
    call(*mpirun_hosts(["n1", "n3"], "run", *TINY, "--expect-hosts", "n[1-3]", "-o", "s.h5"))
    assert [host["status"] for host in hosts("s.h5").values()] == ["ok", "missing", "ok"]
    verdicts = {
        host["host"]: host["verdict"] for host in bws_json("check", "s.h5", code=1)["hosts"]
    }
    assert verdicts["n2"] == "missing" and not is_complete()


def test_an_allocated_host_that_is_absent_is_missing(slurm):
    slurm.call("salloc", "-N3", *SRUN, "-N2", "-n2", SIM, "run", *TINY, "-o", "s.h5")
    assert [host["status"] for host in hosts("s.h5").values()] == ["ok", "ok", "missing"]


def test_hosts_that_go_by_other_names_than_slurms_accuse_nobody():
    call(*mpirun_hosts("ab", "run", *TINY, "-o", "s.h5"), env={"SLURM_JOB_NODELIST": "n[1-2]"})
    assert list(hosts("s.h5")) == ["a", "b"]


def test_when_the_folder_vanishes_the_survey_is_saved_elsewhere():
    os.mkdir("out")
    process = launch([SIM, "run", *TINY, "-o", "out/s.h5"], {"SIM_PACE": 1})
    wait_for(lambda: list(Path("out").glob("*/*.journal")), "the journal")
    shutil.rmtree("out")
    _, stderr = process.communicate(timeout=60)
    (rescued,) = Path().glob("*.h5")
    assert process.returncode == 0 and str(rescued.resolve()) in stderr
    assert {row["status"] for row in measurements(rescued)} == {"ok"}


@pytest.mark.root
def test_a_full_disk_harms_no_older_file():
    os.mkdir("small")
    script = (
        'mount -t tmpfs -o size=32k none small && echo old >small/s.h5 && "$@"; cp -r small left'
    )
    done = call(
        "unshare",
        "--mount",
        "sh",
        "-c",
        script,
        "-",
        SIM,
        "run",
        *TINY,
        "--force",
        "-o",
        "small/s.h5",
    )
    (rescued,) = Path().glob("*.h5")
    assert "No space left" in done.stderr and rescued.name in done.stderr and measurements(rescued)
    assert Path("left/s.h5").read_text() == "old\n"
    assert sorted(os.listdir("left")) == ["s.h5", "s.h5.journals"]


def test_when_nothing_can_be_written_the_results_are_printed():
    def no_large_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = call(
        SIM, "run", *TINY, "--journal", "none", "-o", "s.h5", code=3, preexec_fn=no_large_files
    )
    assert "standard output" in done.stderr and not os.listdir()
    assert done.stdout.startswith("host,device") and done.stdout.count(",ok,") >= 3


def test_ranks_whose_flags_differ_are_refused_by_name():
    command = mpirun_hosts(HOSTS, "run", "--size", "1MiB")
    done = call(*command[:-1], "2MiB", code=2)
    assert "differ in their flags" in done.stderr
    assert "on n[1-2]: run --size 1MiB" in done.stderr and "on n3: run --size 2MiB" in done.stderr
    assert not os.listdir()


@pytest.mark.plain_build
def test_ranks_whose_versions_differ_are_refused_by_name():
    version = bws("--version").stdout.split()[1].encode() + b"\0"
    other = Path("other").resolve()
    other.write_bytes(SIM.read_bytes().replace(version, b"9" + version[1:]))
    other.chmod(0o755)
    done = call(
        *mpirun_hosts(["n1"], "run"),
        ":",
        *mpirun_hosts(["n2"], "run", program=other)[len(MPIRUN) :],
        code=2,
    )
    assert "differ in their version" in done.stderr and "on n2: 9." in done.stderr


@pytest.mark.plain_build
def test_five_surveys_in_a_row_all_end_with_a_whole_file(two_domains):
    for _ in range(5):
        command = mpirun_hosts("aab", "run", *TINY, "--access", "copy", "--force", "-o", "s.h5")
        call(*command, env={"SIM_TOPOLOGY": two_domains})
        assert [row["status"] for row in measurements("s.h5")] == ["ok"] * 4
        assert is_complete() and os.listdir() == ["s.h5"]
