"""The real exchange between eight hosts, over TCP on links that tc shapes."""

import os

import pytest
import shaped_network
from harness import SIM, bws, bws_json, measurements

pytestmark = [pytest.mark.alone, pytest.mark.root, pytest.mark.plain_build]

RATE = 12.5e6  # low, so that two cores can drive every link at once
SURVEY = ["env", "SIM_NETWORK=real", SIM, "run", "--access", "copy", "--network", "-o", "s.h5"]


@pytest.fixture
def network(tmp_path):
    if reason := shaped_network.why_not():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    made = shaped_network.ShapedNetwork(tmp_path, [4, 4])
    for name in made.names:
        made.shape_host(name, RATE, RATE)
    yield made
    made.close()


def finish(job):
    try:
        return "".join(job.communicate(timeout=120))
    finally:
        job.kill()


def findings():
    hosts = bws_json("check", "s.h5", code=None)["hosts"]
    assert len(hosts) == 8
    return {h["host"]: (h["verdict"], f["cause"]) for h in hosts for f in h["findings"][:1]}


def shares():
    rows = [row for row in measurements("s.h5") if row["device"] == "net0"]
    assert len(rows) == 16
    return {(r["host"], r["access"].split("+")[0]): r["bandwidth_bytes_per_s"] / RATE for r in rows}


def pairs():
    return bws_json("export", "--table", "pairs", "s.h5")["pairs"]


@pytest.mark.parametrize(("host", "access"), [("h1", "write"), ("h6", "read")])
def test_a_host_at_half_rate_in_one_direction_is_the_only_one_named(network, host, access):
    network.shape_host(host, *((RATE / 2, RATE) if access == "write" else (RATE, RATE / 2)))
    said = finish(network.start(*SURVEY))
    assert findings() == {host: ("slow", "network_link")}, said
    found = shares()
    assert 0.45 <= found.pop((host, access)) <= 0.55
    assert min(found.values()) >= 0.9 and max(found.values()) <= 1.1, found


def test_a_narrow_uplink_is_held_against_no_host(network):
    network.forget_switches()
    network.shape_uplink(2, RATE / 2)
    said = finish(network.start(*SURVEY))
    assert findings() == {}, said
    assert min(row["bandwidth_bytes_per_s"] for row in pairs()) < RATE / 2


def test_a_link_that_is_cut_in_mid_run_costs_only_its_own_pairs(network):
    job = network.start(*SURVEY)
    assert any(line.startswith("[3/") and "network" in line for line in job.stderr)
    network.cut("h7")
    assert "Wrote s.h5\n" in job.stdout
    network.mend("h7")  # the launcher waits for its own daemon there
    said = finish(job)
    memory = [row["status"] for row in measurements("s.h5") if row["device"] == "numa0"]
    assert memory == ["ok"] * 8
    assert sum(row["round"] <= 2 and row["status"] == "ok" for row in pairs()) == 16
    failed = [(row["host"], row["peer_host"]) for row in pairs() if row["status"] != "ok"]
    assert failed and all("h7" in ends for ends in failed)
    assert findings() == {"h7": ("missing", "timeout")}, said
    assert "INCOMPLETE" in bws("show", "s.h5").stdout
