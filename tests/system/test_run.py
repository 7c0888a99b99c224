"""`run` on this machine's real memory."""

import os
import resource
import subprocess
from pathlib import Path

import h5py
import pytest
from harness import (
    BWSURVEY,
    GIB,
    MIB,
    MPIRUN,
    RANK_VARIABLE,
    SIM,
    TINY,
    bws,
    bws_json,
    call,
    environment,
    hosts,
    make_topology,
    measurements,
    messages,
    mpirun_hosts,
)


def planned_here():
    return bws_json("plan", "--devices", "cpu")["devices"]


@pytest.mark.parametrize("ranks", [0, 1, 2, 4])
@pytest.mark.hardware
def test_every_domain_is_measured_once_with_all_its_cores(ranks):
    launcher = [*MPIRUN, "-np", ranks] if ranks else []
    flags = ["--access", "copy", "--size", "1MiB", "--devices", "cpu", "-o", "s.h5"]
    done = call(*launcher, BWSURVEY, "run", *flags)
    host = os.uname().nodename.split(".")[0]
    assert [(r["host"], r["device"], r["threads"], r["status"]) for r in measurements("s.h5")] == [
        (host, device["name"], len(device["cpus"]), "ok") for device in planned_here()
    ]
    assert hosts("s.h5")[host]["ranks"] == max(ranks, 1)
    assert done.stdout.count("GB/s (10^9 bytes)") == 1
    assert "left" in done.stderr and "\r" not in done.stderr
    assert os.listdir() == ["s.h5"]


@pytest.mark.hardware
def test_a_restricted_cpuset_gives_one_thread_there():
    cpu = max(os.sched_getaffinity(0))
    call("taskset", "-c", cpu, BWSURVEY, "run", *TINY, "--devices", "cpu", "-o", "s.h5")
    assert {row["threads"] for row in measurements("s.h5")} == {1}
    used = [d["cpus"] for d in bws_json("show", "s.h5")["devices"] if d["status"] == "ok"]
    assert used == [str(cpu)]


@pytest.mark.plain_build
@pytest.mark.alone
@pytest.mark.hardware
def test_sizes_past_32_bits():
    flags = ["--profile", "quick", "--size", "5GiB", "--access", "read", "--devices", "numa0"]
    if bws("plan", *flags, code=(0, 2)).returncode:
        pytest.skip("this machine cannot spare 5 GiB")
    bws("run", *flags, "-o", "s.h5")
    (row,) = measurements("s.h5")
    assert row["status"] == "ok" and row["working_set_bytes"] == 5 * GIB
    assert row["bytes"] > 0 and row["bytes"] % (5 * GIB) == 0


@pytest.mark.hardware
def test_bytes_are_whole_lines_and_the_size_stays_as_asked():
    flags = ["--size", "1000003", "--access", "triad+streaming+threads=1", "--iterations", "33"]
    bws("run", "--profile", "quick", "--devices", "numa0", *flags, "-o", "s.h5")
    (row,) = measurements("s.h5")
    assert (row["working_set_bytes"], row["threads"]) == (1000003, 1)
    assert row["bytes"] % (1000003 // 3 // 64 * 64 * 3) == 0
    assert row["samples"] >= 33


@pytest.mark.hardware
def test_a_forced_kernel_is_recorded_and_what_it_lacks_is_skipped():
    flags = ["--kernel", "portable", "--access", "copy,copy+streaming,copy+sync=cube"]
    done = bws("run", *TINY, "--devices", "numa0", *flags, "-o", "s.h5")
    plain, streaming, gpu_only = measurements("s.h5")
    assert plain["kernel_id"].startswith("portable") and plain["status"] == "ok"
    assert (streaming["status"], streaming["bandwidth_bytes_per_s"]) == ("skipped", None)
    assert "no streaming stores" in streaming["reason"] and "only a GPU" in gpu_only["reason"]
    assert "skipped: 2 measurements" in done.stdout


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


@pytest.mark.plain_build
@pytest.mark.hardware
def test_ulimit_shrinks_the_default_and_refuses_a_chosen_size():
    limit = limited(resource.RLIMIT_AS, 400 * MIB)
    flags = ["--profile", "quick", "--access", "copy", "--devices", "numa0"]
    done = bws("run", *flags, "-o", "s.h5", **limit)
    assert "warning" in done.stderr and "ulimit -v" in done.stderr
    (row,) = measurements("s.h5")
    assert row["status"] == "ok" and row["working_set_bytes"] <= 256 * MIB
    done = bws("run", *flags, "--size", "1GiB", "-o", "t.h5", code=2, **limit)
    assert "ulimit -v" in done.stderr and not Path("t.h5").exists()


@pytest.mark.alone
@pytest.mark.plain_build  # the page faults of the sanitizer's allocator would count as CPU time
def test_waiting_ranks_sleep():
    """CPU time, not wall time: a rank that spun would use as much as the run lasts."""
    one_domain = make_topology("one.xml", "[numa(memory=64GB)] core:2 pu:1")
    timed = 'TIMEFORMAT="%U %S %R"; { time "$@" 2>/dev/null; } 2>time.$' + RANK_VARIABLE
    flags = ["--access", "copy,read,write,triad,scale,add,copy+streaming,add+streaming"]
    command = [*MPIRUN, "-np", 4, "bash", "-c", timed, "-", SIM, "run", *flags, "-o", "s.h5"]
    call(*command, env={"SIM_PACE": 1, "SIM_TOPOLOGY": one_domain})
    for rank in (1, 2, 3):
        user, system, wall = map(float, Path(f"time.{rank}").read_text().split())
        assert user + system < 0.1 * wall


BAD_INPUT = [
    (["--frobnicate"], "--frobnicate"),
    (["--profile", "fast"], "'fast'"),
    (["--size"], "needs a value"),
    (["--size", "1G"], "ambiguous"),
    (["--size", "64"], "too small"),
    (["--size", "900TiB"], "memory"),
    (["--access", "copy+fast"], "'+fast'"),
    (["--label", "rack"], "KEY=VALUE"),
    (["--label", "a=1", "--label", "a=2"], "twice"),
    (["--threads", "0"], "--threads"),
    (["--cpus", "8000"], "CPU 8000"),
    (["--devices", "disk0"], "'disk0'"),
    (["--kernel", "mmx"], "portable"),
    (["--peak", "400"], "no unit"),
    (["--deadline", "soon"], "'soon'"),
    (["--expect-hosts", "cn[1-9999999999]"], "more than"),
    (["--journal", "old.h5/j"], "--journal"),
    (["--format", "csv"], "text, json"),
    (["stray"], "'stray'"),
    (["-o", "old.h5"], "--force"),
    (["-o", "nowhere/s.h5"], "No such file"),
    (["-o", ".", "--force"], "not a file"),
    (["-o", "/dev/null", "--force"], "not a file"),
]


def check_refusal(launcher, flags, cause):
    Path("old.h5").write_text("precious")
    done = call(*launcher, BWSURVEY, "run", *flags, code=2)
    (message,) = messages(done.stderr)
    assert cause in message
    assert "left" not in done.stderr.replace(message, "") and not done.stdout
    assert os.listdir() == ["old.h5"] and Path("old.h5").read_text() == "precious"


@pytest.mark.parametrize(("flags", "cause"), BAD_INPUT, ids=[" ".join(f) for f, _ in BAD_INPUT])
def test_bad_input_is_refused_before_measuring(flags, cause):
    check_refusal([], flags, cause)


@pytest.mark.parametrize("case", [0, 5, 19])
def test_bad_input_is_reported_once_not_once_a_rank(case):
    check_refusal([*MPIRUN, "-np", 3], *BAD_INPUT[case])


def test_a_device_that_is_not_there_is_exit_3():
    assert "numa999" in bws("run", "--devices", "numa999", code=3).stderr
    assert not os.listdir()


def test_force_replaces_and_the_default_name_never_does():
    Path("s.h5").write_text("old")
    call(SIM, "run", *TINY, "-o", "s.h5", "--force")
    assert measurements("s.h5")
    call(SIM, "run", *TINY)
    call(SIM, "run", *TINY)
    assert len(list(Path().glob("bwsurvey-2*.h5"))) == 2


def test_help_and_version():
    assert bws("--version").stdout.startswith("bwsurvey 0.")
    assert "--expect-hosts" in bws("run", "--help").stdout
    assert "export" in bws("--help").stdout
    assert "'walk'" in bws("walk", code=2).stderr


def test_progress_rewrites_one_line_on_a_terminal():
    ours, theirs = os.openpty()
    subprocess.run([SIM, "run", *TINY], stderr=theirs, env=environment(), check=True)
    os.close(theirs)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    assert shown.count("left") == 3 and "\n" not in shown


@pytest.mark.alone
def test_sixteen_hosts_fit_one_screen_and_the_lowest_is_named(two_domains):
    names = [f"cn{n}" for n in range(16, 0, -1)]
    faults = {"SIM_TOPOLOGY": two_domains, "SIM_FAULTS": "cn7:numa1:slow:0.98"}
    done = call(*mpirun_hosts(names, "run", "-o", "s.h5"), env=faults)
    assert len(done.stdout.splitlines()) <= 24
    copy = next(line for line in done.stdout.splitlines() if line.startswith("copy "))
    assert copy.split()[-5:] == ["98.0", "100.0", "100.0", "cn7", "numa1"]
    assert list(hosts("s.h5")) == names[::-1]
    assert all(host["clock_uncertainty_ns"] is not None for host in hosts("s.h5").values())
    assert all(row["start_skew_ns"] is not None for row in measurements("s.h5"))


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_fast_device_keeps_running_until_its_host_is_done(two_domains, ranks):
    env = {"SIM_TOPOLOGY": two_domains, "SIM_FAULTS": "*:numa1:slow:0.05", "SIM_LOG": "log"}
    flags = ["--profile", "quick", "--access", "read", "--size", "1GiB", "-o", "s.h5"]
    call(*MPIRUN, "-np", ranks, SIM, "run", *flags, env={**env, "SIM_PACE": 1})
    runs = [line.split() for line in Path("log").read_text().splitlines()]
    slow_starts = sorted(int(start) for _, device, start, _ in runs if device == "numa1")
    fast_end = max(int(end) for _, device, _, end in runs if device == "numa0")
    fast, slow = measurements("s.h5")
    assert fast_end > slow_starts[slow["samples"]]  # the first is the warm-up
    assert fast["duration_ns"] < slow["duration_ns"] / 2
    assert [d["rank"] for d in bws_json("show", "s.h5")["devices"]] == [0, ranks - 1]


def test_hosts_with_different_waves_share_one_schedule():
    make_topology("a.xml", "[numa(memory=9GB)] core:2 pu:1")
    make_topology("b.xml", "[numa(memory=9GB)] [numa(memory=9GB)] core:2 pu:1")
    call(*mpirun_hosts("abb", "run", *TINY, "-o", "s.h5"), env={"SIM_TOPOLOGY": "%h.xml"})
    rows = [r for r in measurements("s.h5") if r["access"] == "copy" and r["status"] == "ok"]
    found = [(r["host"], r["device"], r["wave"], r["slot"]) for r in rows]
    assert found == [("a", "numa0", 0, 0), ("b", "numa0", 0, 0), ("b", "numa1", 1, 3)]


@pytest.mark.root
def test_a_host_whose_clock_is_an_hour_off_starts_with_the_others():
    shifted = ["unshare", "--time", "--monotonic", "3600", "--fork"]
    if call(*shifted, "true", code=None).returncode:
        pytest.skip("this kernel has no time namespaces")
    command = mpirun_hosts("ab", "run", *TINY, "-o", "s.h5")
    at = len(command) - command[::-1].index(str(SIM)) - 1
    call(*command[:at], *shifted, *command[at:])
    assert all(row["start_skew_ns"] < 600e9 for row in measurements("s.h5"))
    with h5py.File("s.h5") as survey:
        assert 0 < survey["samples/start_ns"][:].min() < survey["samples/start_ns"][:].max() < 600e9
