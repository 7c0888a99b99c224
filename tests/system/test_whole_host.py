"""One simulated fleet with a fault of each kind that costs no bandwidth, through every output."""

import pytest
import sysfs_trees as trees
from harness import ROOT, SIM, bws, bws_json, call, make_topology, mpirun_hosts
from test_show_host import GPU

HOSTS = [f"cn{number}" for number in range(1, 11)]
FAULTS = [
    "cn1:numa0:latency:1.5",
    "cn2:gpu0:clock:1005",
    "cn3:gpu0:nvlink-errors:2",
    "cn4:numa0:port-errors:3",
    "cn6:numa0:sag:0.6",
    "cn7:numa0:latency:1.5",  # in a virtual machine
    "cn8:gpu0:heatdip:1:2",
]
# The cause, the quantity and the part that each host is accused of.
FINDINGS = {
    "cn1": ("memory_latency", "memory_latency", ""),
    "cn2": ("gpu_clock", "clock_mhz", ""),
    "cn3": ("link_errors", "nvlink_error_growth", ""),
    "cn4": ("link_errors", "port_error_growth", "mlx5_0:1"),
    "cn5": ("port_down", "working_rdma_ports", ""),
    "cn6": ("fades", "soak_worst_stretch", ""),
}


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    for host in HOSTS:
        state = "1: DOWN" if host == "cn5" else "4: ACTIVE"
        card = trees.infiniband(folder / host, "mlx5_0", "0000:3b:00.0", state)
        trees.put(card, "infiniband/mlx5_0/ports/1/counters", symbol_error=0)
    trees.put(folder / "cn7", "proc", cpuinfo="flags\t\t: fpu hypervisor")
    topology = make_topology(folder / "gpu.xml", "pack:1 [numa(memory=64GB)] core:1 pu:1")
    before, _, after = topology.read_text().rpartition("</object>")
    topology.write_text(f"{before}{GPU}</object>{after}")
    env = {"SIM_SYSFS": folder / "%h", "SIM_FAULTS": ",".join(FAULTS), "SIM_PACE": 0.001}
    options = ["--access", "copy,read,read+chase", "--soak", "5m", "-o", folder / "s.h5"]
    call(*mpirun_hosts(HOSTS, "run", *options), env=env | {"SIM_TOPOLOGY": topology})
    return folder / "s.h5"


def test_each_fault_is_named_and_nobody_else(survey):
    hosts = {host["host"]: host for host in bws_json("check", survey, code=1)["hosts"]}
    found = {
        name: [(finding["cause"], finding["quantity"]) for finding in host["findings"]]
        for name, host in hosts.items()
        if host["verdict"] != "ok"
    }
    assert found == {name: [finding[:2]] for name, finding in FINDINGS.items()}
    assert "numa0 latency: 150 ns, against 100 ns" in hosts["cn7"]["note"]
    assert "brief thermal slowdown: 1" in hosts["cn8"]["note"]
    assert bws("pick", survey, "--need", 4).stdout.strip() == "cn[7-10]"


def test_a_high_latency_is_retested(survey):
    rows = bws_json("export", survey)["measurements"]
    retested = {(row["access"], row["attempt"]) for row in rows if row["attempt"] > 1}
    assert retested == {("read+chase", 2), ("read+chase", 3)}


@pytest.mark.parametrize("host", FINDINGS)
def test_each_fault_reaches_every_output(survey, host):
    cause, quantity, part = FINDINGS[host]
    table = bws_json("export", survey, "--table", "observations")["observations"]
    page = bws_json("show", survey, "--host", host)["observations"]
    for rows in ([row for row in table if row["host"] == host], page):
        assert (quantity, part) in {
            (row["quantity"], row["part"] or "") for row in rows if row["low"]
        }
    metrics = bws("check", survey, "--format", "prometheus", code=1).stdout.splitlines()
    series = [line for line in metrics if f'host="{host}"' in line and f'"{quantity}"' in line]
    assert any(line.startswith("bwsurvey_observed_low") and line.endswith(" 1") for line in series)
    drains = bws("check", survey, "--format", "drain", "--max-drain", "100%", code=1).stdout
    (command,) = [line for line in drains.splitlines() if f"NodeName={host} " in line]
    assert f"[{cause}" in command


def test_a_latency_is_shown_in_each_outputs_unit(survey):
    metrics = bws("check", survey, "--format", "prometheus", code=1).stdout
    labels = 'host="cn1",device="numa0",part="",quantity="memory_latency",access="read+chase"'
    value = metrics.split(f"bwsurvey_observed{{{labels}}} ")[1].split()[0]
    assert float(value) == pytest.approx(150e-9)
    page = " ".join(bws("show", survey, "--host", "cn1").stdout.split())
    assert "numa0 memory_latency read+chase 150 ns 100 ns 130 ns" in page


@pytest.mark.parametrize("is_virtual", [False, True])
def test_errors_in_the_network_rounds_count_and_a_virtual_machine_may_lag(is_virtual):
    names = HOSTS[:8]
    for host in names:
        card = trees.infiniband(host, "mlx5_0", "0000:3b:00.0")
        trees.put(card, "infiniband/mlx5_0/ports/1/counters", symbol_error=0)
    trees.put("cn3", "proc", cpuinfo="flags\t\t: fpu" + " hypervisor" * is_virtual)
    faults = "1:errors:5,2:latency:1.6"
    env = {"SIM_SYSFS": "%h", "SIM_NETWORK": faults, "SIM_PACE": 0.001}
    call(*mpirun_hosts(names, "run", "--access", "read", "--network", "-o", "s.h5"), env=env)
    hosts = bws_json("check", "s.h5", code=1)["hosts"]
    causes = {
        (host["host"], finding["cause"])
        for host in hosts
        for finding in host["findings"]
        if finding["verdict"] != "unjudged"
    }
    assert causes == {("cn2", "link_errors"), *[("cn3", "network_latency")] * (not is_virtual)}


@pytest.mark.parametrize(
    ("baseline", "host", "machine", "options"),
    [
        ("faults-0.1.0", "n1", "[numa(memory=8GB)] core:2", ["--size", "1MiB"]),
        ("soak-0.2.0", "cn1", "[numa(memory=64GB)] l3:1(size=32MB) core:4", []),
    ],
)
def test_a_released_baseline_lacks_all_this_and_passes_a_sound_host(
    baseline, host, machine, options
):
    card = trees.infiniband("root", "mlx5_7", "0000:3b:00.0")
    trees.put(card, "infiniband/mlx5_7/ports/1/counters", symbol_error=0)
    topology = make_topology("host.xml", f"pack:1 {machine} pu:1")
    env = {"SIM_TOPOLOGY": topology, "SIM_SYSFS": "root", "SIM_PACE": 0.001, "BWSURVEY_HOST": host}
    call(SIM, "run", "--access", "read,read+chase", *options, "-o", "s.h5", env=env)
    (judged,) = bws_json("check", "s.h5", "--baseline", ROOT / f"tests/data/{baseline}.h5")["hosts"]
    assert judged["verdict"] == "ok"
