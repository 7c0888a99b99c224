"""The full profile: its remote-memory schedule, and how `show` draws it."""

import itertools
import re
from pathlib import Path

import pytest
from fleets import import_rows, row
from harness import (
    GIB,
    KIB,
    MIB,
    SHARED,
    bws,
    bws_json,
    call,
    make_topology,
    measurements,
    mpirun_hosts,
    needs_shared,
)

CORES = "l3:1(size=32MiB) l2:4(size=1MiB) l1d:1(size=32KiB) core:1 pu:1"
FOUR_DOMAINS = f"pack:2 group:2 [numa(memory=64GB)] {CORES}"


def check_remote_schedule(topology, *flags):
    """Every ordered pair of domains, each alone in its turn."""
    plan = bws_json("plan", "--topology", topology, "--profile", "full", *flags)
    domains = [device for device in plan["devices"] if device["kind"] == "numa"]
    for access in ["read", "read+chase"]:
        turns = {
            (device["name"], probe["access"].split("=")[1]): (device["wave"], probe["turn"])
            for device in domains
            for probe in device["probes"]
            if probe["access"].startswith(access + "+memory=")
        }
        assert set(turns) == set(itertools.permutations([d["name"] for d in domains], 2))
        assert len(set(turns.values())) == len(turns)
    return len(domains)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("description", "domains"),
    [
        (f"pack:1 [numa(memory=64GB)] {CORES}", 1),
        (f"pack:2 group:8 [numa(memory=64GB)] {CORES}", 16),
        (f"pack:2 [numa(memory=64GB)] [numa(memory=16GB)] {CORES}", 4),
    ],
)
def test_pairs_of_domains_take_turns(description, domains, ranks):
    topology = make_topology("machine.xml", description)
    assert check_remote_schedule(topology, "--ranks", ranks) == domains


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("topologies/*.xml")), ids=lambda p: p.stem)
def test_pairs_take_turns_on_real_machines(path):
    assert check_remote_schedule(path) >= 1


@pytest.mark.parametrize("ranks", [1, 2])
def test_nothing_else_runs_during_a_remote_probe(ranks):
    topology = make_topology("machine.xml", FOUR_DOMAINS)
    env = {"SIM_TOPOLOGY": topology, "SIM_LOG": "log", "SIM_PACE": 0.01}
    accesses = ",".join(f"read+memory=numa{i}" for i in range(4))
    arguments = ["run", "--profile", "quick", "--access", accesses, "-o", "remote.h5"]
    call(*mpirun_hosts(["cn1"] * ranks, *arguments), env=env)
    lines = [line.split() for line in Path("log").read_text().splitlines()]
    passes = sorted((int(start), int(end), device) for _, device, start, end in lines)
    assert all(a[1] <= b[0] for a, b in itertools.pairwise(passes))
    assert len(list(itertools.groupby(device for *_, device in passes))) == 16
    assert [m["status"] for m in measurements("remote.h5")] == ["ok"] * 16


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """Four domains, of which numa2 runs at half the speed."""
    folder = tmp_path_factory.mktemp("full")
    topology = make_topology(folder / "machine.xml", FOUR_DOMAINS)
    faults = "*:numa2:slow:0.5,*:numa2:latency:2"
    env = {"SIM_TOPOLOGY": topology, "SIM_FAULTS": faults, "SIM_PACE": 0.001}
    # Alone, the run would keep to the CPUs of this machine's affinity mask.
    call(*mpirun_hosts(["cn1"], "run", "--profile", "full", "-o", folder / "full.h5"), env=env)
    return folder / "full.h5"


def section(text, title):
    """The words of each line under a title."""
    part = next(part for part in text.split("\n\n") if part.startswith(title))
    return [line.split() for line in part.splitlines()[1:]]


def test_the_full_profile_measures_every_part(full):
    rows = [m for m in measurements(full) if m["attempt"] == 1]
    assert {m["status"] for m in rows} == {"ok"}
    own = [m for m in rows if m["device"] == "numa0"]
    for access in ["read", "write", "copy", "read+chase"]:
        levels = {m["level"] for m in own if m["access"] == access}
        assert levels >= {"L1", "L2", "L3", "memory"}
    patterns = {"read+stride=64", "write+random", "copy+offset=4", "triad+threads=2"}
    assert {m["access"] for m in own} >= patterns
    assert all((m["latency_ns"] is not None) == ("+chase" in m["access"]) for m in rows)
    remote = [m["slot"] for m in rows if "+memory=" in m["access"]]
    assert len(remote) == 24 and all([m["slot"] for m in rows].count(s) == 1 for s in remote)


def test_show_marks_the_caches_and_draws_the_matrix(full):
    text = bws("show", full).stdout
    sweep = [" ".join(words[:4]) for words in section(text, "Bandwidth by working set")]
    for mark, last_inside in [("L1", "128 KiB"), ("L2", "4 MiB"), ("L3", "32 MiB")]:
        assert sweep[sweep.index(f"{mark} holds {last_inside}") - 1].startswith(last_inside)
    matrix = section(text, "Bandwidth of read between")
    assert matrix[0][-4:] == ["numa0", "numa1", "numa2", "numa3"]
    assert (matrix[1], matrix[3]) == (["numa0"] + ["100.0"] * 4, ["numa2"] + ["50.0"] * 4)
    assert section(text, "Latency of read+chase between")[3] == ["numa2"] + ["200.0"] * 4
    threads = [words[-6] for words in section(text, "Thread scaling")[1:]]
    assert threads == ["1", "2", "4"] * 2
    assert max(len(line) for line in text.splitlines()[3:]) <= 100


def measured(host, gb_per_s, size=GIB, latency="", **more):
    return {**row(host, gb_per_s, **more), "working_set_bytes": size, "latency_ns": latency}


def test_the_sweep_is_the_median_host_to_scale():
    speeds = {32 * KIB: 180, 256 * KIB: 90, 2 * MIB: 40, 16 * MIB: 20, GIB: 10}
    rows = [
        measured(host, speed * share, size, access="read")
        for host, share in [("a", 0.5), ("b", 1), ("c", 3)]
        for size, speed in speeds.items()
    ]
    rows += [measured("a", 8 / ns, ns * MIB, ns, access="read+chase") for ns in (1, 3, 9, 27, 54)]
    rows += [measured("a", 2.5, access="read+random"), measured("z", 7, model="other")]
    text = bws("show", import_rows(rows)).stdout
    drawn = [(float(w[2]), len(w[3])) for w in section(text, "Bandwidth by working set")[1:]]
    assert drawn == [(180, 18), (90, 9), (40, 4), (20, 2), (10, 1)]
    drawn = [(float(w[-2]), len(w[-1])) for w in section(text, "Latency of read+chase")[1:]]
    assert drawn == [(1, 1), (3, 3), (9, 9), (27, 27), (54, 54)]
    assert section(text, "Patterns")[2][-2:] == ["2.50", "25.0%"]
    assert len(re.findall("^== ", text, re.MULTILINE)) == 1


def test_the_matrix_reads_from_row_to_column():
    rows = [
        measured("a", 100, device="numa2", access="read"),
        measured("a", 500, MIB, device="numa2", access="read"),
        measured("a", 30, device="numa2", access="read+memory=numa10"),
        measured("a", 20, device="numa10", access="read+memory=numa2"),
    ]
    matrix = section(bws("show", import_rows(rows)).stdout, "Bandwidth of read between")
    assert matrix[1:] == [["numa2", "100.0", "30.0"], ["numa10", "20.0", "-"]]


def test_each_thread_curve_ends_with_its_own_access_at_the_largest_size():
    speeds = {"copy+threads=1": 3, "copy+threads=2": 5, "copy": 8, "read+threads=1": 2}
    speeds |= {"copy+streaming+threads=1": 4, "read+stride=64": 1, "read+threads=10": 6, "read": 9}
    rows = [measured("a", speed, access=access) for access, speed in speeds.items()]
    rows += [measured("a", 500, MIB, access=access) for access in speeds]
    curves = section(bws("show", import_rows(rows)).stdout, "Thread scaling")[1:]
    assert [float(words[-2]) for words in curves] == [4, 3, 5, 8, 2, 6, 9]
    assert [words[0] for words in curves if words[0][0].isalpha()] == [
        "copy+streaming",
        "copy",
        "read",
    ]


def test_a_plain_survey_draws_nothing(real_survey):
    assert "== " not in bws("show", real_survey).stdout


def test_progress_says_that_the_ring_reads_from_another_device():
    topology = make_topology("machine.xml", f"pack:2 [numa(memory=64GB)] {CORES}")
    env = {"SIM_TOPOLOGY": topology, "SIM_PACE": 0.001}
    shown = call(*mpirun_hosts(["cn1"], "run", "-o", "s.h5"), env=env).stderr
    assert set(re.findall(r"\] (\S+), (.+), about", shown)) == {("read", "from another device")}
