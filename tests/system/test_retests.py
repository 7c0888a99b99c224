"""What `run` does about the hosts that it suspects."""

import subprocess
import sys
from pathlib import Path

import h5py
import pytest
from batch_jobs import write_script
from fleets import import_rows
from harness import SIM, bws, bws_json, call, make_topology, measurements, messages, mpirun_hosts

HOSTS = ["cn1", "cn2", "cn3", "cn4", "cn5"]


@pytest.fixture
def survey(two_domains):
    def run(faults, *options):
        command = mpirun_hosts(HOSTS, "run", "-o", "s.h5", *(options or ["--profile", "quick"]))
        env = {"SIM_FAULTS": faults, "SIM_TOPOLOGY": two_domains, "SIM_PACE": 0.005}
        return call(*command, env=env).stdout

    return run


def attempts():
    """The same for every device, since all hosts repeat a slot together."""
    found = {}
    for row in measurements("s.h5"):
        found.setdefault((row["access"], row["host"], row["device"]), []).append(row["attempt"])
    return {(access, *each) for (access, _, _), each in found.items()}


def stored(column):
    with h5py.File("s.h5") as file:
        return list(file["verdicts"][column].asstr())


def test_a_healthy_fleet_is_measured_once(survey):
    assert "5 hosts: 5 ok" in survey("")
    assert attempts() == {("copy", 1), ("read", 1), ("write", 1)}


def test_a_dip_is_retested_by_every_host_and_noted_as_transient(survey):
    assert "transient cn3" in survey("cn3:numa1:dip:0.6:1")
    assert attempts() == {("copy", 1), ("read", 1, 2, 3), ("write", 1)}
    assert stored("verdict") == ["ok"] * 5
    assert "transient dip to 60.0 GB/s" in stored("detail")[2]


def test_run_prints_and_stores_each_verdict_on_one_screen(survey):
    faults = "cn1:numa0:corrupt,cn2:numa1:slow:0.7,cn3:*:slow:0.5,cn3:*:busy:1.5,cn4:numa0:crash:7"
    text = survey(faults, "--profile", "standard")
    assert "5 hosts: 1 corrupt, 1 missing, 1 slow, 1 unjudged, 1 ok" in text
    assert "cn2: numa1 copy at 70.0 GB/s, 30% below its cohort's 100.0" in text
    assert len(text.splitlines()) <= 40
    assert stored("verdict") == ["corrupt", "slow", "unjudged", "missing", "ok"]
    assert stored("cause") == ["corrupt_data", "unknown", "busy", "failed", ""]
    checked = bws_json("check", "s.h5", code=1)["hosts"]
    assert [host["verdict"] for host in checked] == stored("verdict")


def test_a_host_with_a_lost_core_is_held_to_its_peers():
    for host in HOSTS:
        cores = 3 if host == "cn2" else 4
        make_topology(f"{host}.xml", f"pack:1 [numa(memory=64GB)] l3:1(size=8MB) core:{cores} pu:1")
    env = {"SIM_FAULTS": "cn2:*:slow:0.8", "SIM_TOPOLOGY": "%h.xml"}
    call(*mpirun_hosts(HOSTS, "run", "--access", "read", "-o", "s.h5"), env=env)
    assert (stored("verdict")[1], stored("cause")[1]) == ("slow", "fewer_cores")


def test_an_expected_host_that_never_came_is_absent():
    options = ["--access", "read", "--expect-hosts", "cn[1-2]", "-o", "s.h5", "--format", "json"]
    done = call(SIM, "run", *options, env={"BWSURVEY_HOST": "cn1"})
    assert stored("cause") == ["small_cohort", "absent"] and '"absent"' in done.stdout


def alone(*options, faults="", output="s.h5", **checks):
    env = {"BWSURVEY_HOST": "cn1", "SIM_FAULTS": faults}
    return call(SIM, "run", "--profile", "quick", "-o", output, *options, env=env, **checks)


@pytest.mark.quick
def test_a_lone_host_is_retested_by_its_baseline_and_the_file_keeps_the_default_verdict():
    alone(output="old.h5")
    done = alone("--baseline", "old.h5", faults="*:*:slow:0.7:2")
    assert "1 slow" in done.stdout and "below its baseline's" in " ".join(done.stdout.split())
    assert attempts() == {("copy", 1), ("read", 1), ("write", 1, 2, 3)}
    assert (stored("verdict"), stored("cause")) == (["unjudged"], ["small_cohort"])

    done = alone("--baseline", "old.h5", "--tolerance", "40%", "--force", faults="*:*:slow:0.7")
    assert "1 ok" in done.stdout and attempts() == {("copy", 1), ("read", 1), ("write", 1)}


def test_hosts_that_are_slower_on_purpose_are_no_suspects(survey):
    Path("groups.csv").write_text("hosts,group\ncn5,low power\n")
    assert "slow" not in survey("cn5:*:slow:0.7", "--access", "read", "--groups", "groups.csv")
    assert attempts() == {("read", 1)} and stored("verdict")[4] == "slow"


@pytest.mark.quick
def test_retest_all_repeats_only_the_probes_that_decide():
    alone("--access", "read,write+streaming", "--retest-all")
    assert attempts() == {("read", 1, 2, 3), ("write+streaming", 1)}
    alone("--access", "read", "--retest-all", "--no-retest", "--force")
    assert attempts() == {("read", 1)}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--baseline", "none.h5"),
        ("--baseline", __file__),
        ("--groups", "no.csv"),
        ("--tolerance", "5"),
    ],
)
def test_a_bad_reference_is_refused_before_anything_is_measured(option, value):
    done = call(SIM, "run", option, value, "-o", "s.h5", env={"SIM_LOG": "passes"}, code=2)
    (message,) = messages(done.stderr)
    assert value in message and not [*Path().glob("s.h5*"), *Path().glob("passes")]


def test_only_the_root_reads_the_baseline():
    Path("root").mkdir()
    alone(output="root/old.h5")
    program = write_script("program", f'[[ $BWSURVEY_HOST != cn1 ]] || cd root\nexec {SIM} "$@"')
    options = ["run", "--access", "read", "--baseline", "old.h5", "-o", "s.h5"]
    assert "2 ok" in call(*mpirun_hosts(HOSTS[:2], *options, program=program)).stdout


HOG = """
source, target = bytearray(64 << 20), bytearray(64 << 20)
print(flush=True)
while True:
    target[:] = source
"""


@pytest.mark.hardware
@pytest.mark.plain_build
@pytest.mark.alone
def test_a_real_memory_hog_makes_the_host_busy_and_not_slow():
    hogs = [subprocess.Popen([sys.executable, "-c", HOG], stdout=subprocess.PIPE) for _ in range(2)]
    try:
        for hog in hogs:
            hog.stdout.readline()
        bws("run", "--profile", "quick", "--access", "read", "--devices", "cpu", "-o", "s.h5")
    finally:
        for hog in hogs:
            hog.kill()
            hog.communicate()
    (host,) = bws_json("check", "s.h5", code=3)["hosts"]
    assert "busy" in [finding["cause"] for finding in host["findings"]]

    # Beside three idle hosts that are twice as fast, only the recorded load saves it.
    busy = max(measurements("s.h5"), key=lambda row: row["other_load_cores"])
    idle = {**busy, "other_load_cores": 0}
    faster = {**idle, "bandwidth_bytes_per_s": 2 * busy["bandwidth_bytes_per_s"]}
    peers = [{**faster, "host": f"peer{i}"} for i in range(3)]
    assert "1 unjudged, 3 ok" in bws("check", import_rows([busy, *peers])).stdout
    assert "1 slow, 3 ok" in bws("check", import_rows([idle, *peers]), code=1).stdout
