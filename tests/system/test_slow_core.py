"""One core that is slower than those like it."""

import os
import shutil

import h5py
import pytest
from harness import BUILD, bws, bws_json, call, make_topology, measurements, mpirun_hosts

HOSTS = ["cn1", "cn2", "cn3", "cn4", "cn5"]
PROBES = ["--access", "read,write", "--size", "default,L1,L2"]
MACHINE = "pack:1 [numa(memory=64GB)] l3:1(size=32MB) l2:4(size=1MB) l1d:1(size=32kB) core:1 pu:1"


def survey(faults, hosts=HOSTS):
    env = {"SIM_FAULTS": faults, "SIM_TOPOLOGY": make_topology("m.xml", MACHINE), "SIM_PACE": 0.002}
    call(*mpirun_hosts(hosts, "run", *PROBES, "-o", "s.h5"), env=env)
    return checked("s.h5")


def checked(*arguments):
    return bws_json("check", *arguments, code=(0, 1, 3))["hosts"]


def causes(hosts):
    return [f"{h['verdict']}:{h['findings'][0]['cause']}" if h["findings"] else "ok" for h in hosts]


def retests():
    return {(m["size_class"], m["access"]) for m in measurements("s.h5") if m["attempt"] > 1}


def test_a_slow_core_is_retested_and_named_and_lost_time_is_only_busy():
    hosts = survey("cn1:*:core:0.6,cn2:*:steal:0.12,cn2:*:slow:0.88,cn3:*:core:0.9")
    assert causes(hosts) == ["slow:slow_core", "unjudged:busy", "ok", "ok", "ok"]
    assert "numa0: CPU 3 ran 40% slower than like cores" in hosts[0]["findings"][0]["detail"]
    assert "took 12% of CPU 3" in hosts[1]["findings"][0]["detail"]
    assert len({probe for probe in retests() if probe[0] != "default"}) == 2
    threads = bws_json("show", "s.h5", "--host", "cn1")["threads"]
    assert len(threads) == 4 * (4 + 2 * 2)
    rates = {(t["cpu"], round(t["bandwidth_bytes_per_s"] / 1e9)) for t in threads}
    assert rates == {(0, 25), (1, 25), (2, 25), (3, 15)}
    assert causes(checked("s.h5", "--tolerance", "45%"))[0] == "ok"


def test_one_unlucky_probe_is_neither_retested_nor_named():
    assert causes(survey("cn1:*:coredip:0.3:3")) == ["ok"] * 5
    assert not retests()


def test_a_retest_clears_a_core_that_was_slow_for_a_while():
    hosts = survey(",".join(f"cn1:*:coredip:0.5:{task}" for task in range(6)))
    assert causes(hosts) == ["ok"] * 5 and not hosts[0]["note"]
    assert len(retests()) == 2


def test_a_lag_that_the_peers_share_is_the_design():
    hosts = survey("*:*:core:0.7,cn1:*:core:0.4")
    assert causes(hosts) == ["slow:slow_core"] + ["ok"] * 4


def test_a_busy_hosts_cores_are_not_judged():
    assert causes(survey("*:*:core:0.5,*:*:busy:1", ["cn1"])) == ["unjudged:busy"]


def test_without_its_retests_a_slow_core_is_only_noted():
    assert causes(survey("*:*:core:0.5", ["cn1"])) == ["slow:slow_core"]
    with h5py.File(shutil.copy("s.h5", "cut.h5"), "r+") as file:
        # The retests become probes of another size, each with one attempt.
        for table in (file["measurements"], file["threads"]):
            table["working_set_bytes"][:] += table["attempt"][:] - 1
            table["attempt"][:] = 1
    (host,) = checked("cut.h5")
    assert host["verdict"] == "unjudged" and host["note"].startswith("cpu3 speed")
    assert host["note"].endswith("it was not retested")


@pytest.mark.plain_build
@pytest.mark.alone
@pytest.mark.parametrize(("how", "allowed"), [("spin", {"slow_core", "busy"}), ("sleep", {"busy"})])
@pytest.mark.hardware
@pytest.mark.two_cpus
def test_a_real_core_whose_time_is_cut_is_named_or_busy(how, allowed):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    env = {"LD_PRELOAD": BUILD / "tests/preload/libcut_core.so", "CUT_CPU": cpus[1], "CUT_BY": how}
    options = ["--no-mpi", "--smt", "--devices", "cpu", "--cpus", f"{cpus[0]},{cpus[1]}"]
    bws("run", *options, "--access", "read,write", "--size", "L1", "-o", "s.h5", env=env)
    if all(m["slowest_thread_percent"] is None for m in measurements("s.h5")):
        pytest.skip("the two CPUs are not like cores of one domain")
    (host,) = checked("s.h5")
    found = {f["cause"]: f["detail"] for f in host["findings"] if f["cause"] != "partly_owned"}
    assert found and set(found) <= allowed
    assert "slow_core" not in found or f"CPU {cpus[1]} ran" in found["slow_core"]
