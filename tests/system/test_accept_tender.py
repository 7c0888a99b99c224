"""The clauses of a tender that are no bandwidth of memory, and a whole tender in one file."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import GIB, bws, bws_json, call, make_topology, mpirun_hosts
from test_accept import EXAMPLES, GB, failures, refusal, row, rules, survey
from test_show_host import GPU

HOSTS = ["cn1", "cn2", "cn3", "cn4"]
# The simulator's devices give 100 GB/s, and its links 80 Gb/s in 20 us.
BID = {"380 GB/s": "95 GB/s", "200 Gb/s": "80 Gb/s", "1.5 us": "25 us", "360 Gb/s": "155 Gb/s"}
BID["30m"] = "5m"


@pytest.mark.parametrize(
    ("fault", "want"),
    [
        ({}, {}),
        ({"memory": "480GiB"}, {"memory size": HOSTS}),
        ({"SIM_FAULTS": "cn1:numa0:slow:0.9"}, {"node triad": ["cn1"]}),
        ({"SIM_FAULTS": "cn2:gpu0:slow:0.9"}, {"GPU read": ["cn2"]}),
        ({"SIM_NETWORK": "2:sends:0.89", "bisection": "150 Gb/s"}, {"each link": ["cn3"]}),
        ({"SIM_NETWORK": "3:latency:10"}, {"latency": ["cn4"]}),
        ({"SIM_NETWORK": "0:sends:0.92,1:sends:0.92"}, {"bisection": []}),
        ({"SIM_FAULTS": "cn3:numa0:fade:0.85"}, {"no fade": ["cn3"]}),
    ],
)
def test_each_clause_of_a_whole_tender_fails_alone(fault, want):
    env = {name: value for name, value in fault.items() if name.isupper()}
    host = f"pack:1 [numa(memory={fault.get('memory', '503GiB')})] core:1 pu:1"
    before, _, after = make_topology(Path("host.xml"), host).read_text().rpartition("</object>")
    Path("host.xml").write_text(f"{before}{GPU}</object>{after}")
    options = ["--access", "triad+plain,read", "--no-retest", "--network", "--soak", "5m"]
    env |= {"SIM_TOPOLOGY": "host.xml", "SIM_PACE": 0.001}
    call(*mpirun_hosts(HOSTS, "run", *options, "-o", "survey.h5"), env=env)
    with h5py.File("survey.h5", "r+") as file:  # the simulator has no driver to give a GPU's peak
        is_gpu = file["devices/name"].asstr()[:] == "gpu0"
        del file["devices/peak_bytes_per_s"]
        file["devices/peak_bytes_per_s"] = np.where(is_gpu, 125.0 * GB, np.nan)
    text = (EXAMPLES / "whole-tender.csv").read_text()
    for written, bid in (BID | {"360 Gb/s": fault.get("bisection", BID["360 Gb/s"])}).items():
        text = text.replace(written, bid)
    Path("rules.csv").write_text(text)
    assert failures("rules.csv") == want


def test_the_whole_tender_passes_a_dry_run():
    options = ["--rules", EXAMPLES / "whole-tender.csv", "--", "--network", "--soak", "30m"]
    assert "latency per host, at most 1.5 us" in bws("accept", "--dry-run", *options).stdout


def test_a_dry_run_knows_that_only_ports_have_a_peak():
    bws("accept", "--dry-run", "--rules", EXAMPLES / "ports.csv", "--", "--network")
    path = rules("r,device,net,read+memory=remote,median,90% of peak,")
    done = bws("accept", "--dry-run", "--rules", path, "--", "--network", code=2)
    assert "only an RDMA port has a peak" in done.stderr


def results(path):
    return bws_json("accept", "survey.h5", "--rules", path, code=1)["rules"]


def test_bits_signs_and_a_port_s_peak():
    sends = {"access": "write+memory=remote", "peak_bytes_per_s": 25 * GB}
    survey(row("a", "port0", 20 * GB, **sends), row("b", "port0", 20 * GB - 1, **sends))
    limits = ["160 Gb/s", "160Gbit/s", "160 Gbps", "0.16 Tb/s", ">= 20 GB/s", "≥80% of peak"]
    path = rules(*(f"{each},device,port,write+memory=remote,median,{each}," for each in limits))
    assert failures(path) == {each: ["b"] for each in limits}
    assert results(path)[0]["text"]["limit"] == "160 Gb/s"


def test_bits_in_a_rule_about_memory_are_remarked_on():
    survey(row("a", "numa0", 40 * GB))
    (result,) = results(rules("r,host,,triad,median,380 Gb/s,"))
    assert result["remarks"] == ["its limit is in bits, and comes to 47.5 GB/s"]


def test_a_latency_is_the_lowest_with_any_partner():
    pairs = "a,b,9e9,1500\na,c,9e9,4000\nb,c,9e9,3000\nd,a,9e9,\n"
    Path("pairs.csv").write_text("host,peer_host,bandwidth_bytes_per_s,latency_ns\n" + pairs)
    bws("import", "-o", "survey.h5", "pairs.csv")
    path = rules("us,host,,,latency,,<= 1.5 µs", "ns,device,net,,latency,,1499 ns")
    assert failures(path) == {"us": ["c", "d"], "ns": ["a", "b", "c", "d"]}
    sheet = bws("accept", "survey.h5", "--rules", path, "--format", "csv", code=1).stdout
    assert 'c,,us,,latency,3000,1500,ns,-1,over the limit,"3 µs is 100% over the limit' in sheet


def test_a_host_s_latency_of_memory_is_that_of_its_slowest_domain():
    chase = {"access": "read+chase"}
    survey(*(row("a", f"numa{n}", GB, latency_ns=ns, **chase) for n, ns in enumerate([90, 130])))
    assert results(rules("r,host,cpu,read+chase,latency,,120 ns"))[0]["figure"] == 130


def test_sizes_of_memory():
    sizes = {"a": 512 * GIB, "b": 503 * GIB}
    survey(*(row(host, "numa0", GB, host_memory_bytes=size) for host, size in sizes.items()))
    path = rules(
        "all,host,numa*,,memory,512 GiB,",
        "most,host,,,memory,97% of 512 GiB,",
        "sum,cluster,,,memory,1015 GiB,1015 GiB",
    )
    assert failures(path) == {"all": ["b"]}
    result = results(path)[0]
    assert (result["unit"], result["text"]["figure"]) == ("bytes", "503 GiB")
    assert "a little below what is installed" in result["remarks"][0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("r,host,,,memory,512,", "has no unit"),
        ("r,host,,triad,memory,512 GB,", "takes no access"),
        ("r,host,,,memory,90% of baseline,", "only a rate"),
        ("r,host,,,memory,512 GB,", "does not give the size"),
        ("r,host,,,latency,,1.5", "is not a latency"),
        ("r,host,,,latency,1.5 us,", "goes in at_most"),
        ("r,host,,triad,latency,,1.5 us", "read+chase for memory"),
        ("r,host,,read+chase,latency,,1.5 us", "has no latency_ns"),
        ("r,host,,triad,median,90% of start,", "only with the access copy+soak"),
        ("r,host,,copy+soak,median,90% of start,", "its start is unknown"),
        ("r,host,,write+memory=remote,median,90% of peak,", "only an RDMA port has a peak"),
        ("r,cluster,,write+memory=remote,median,90% of peak,", "the bisection has no peak"),
        ("r,host,,triad,median,<= 380 GB/s,", "which means >="),
        ("r,host,,triad,median,> 380 GB/s,", "which means >="),
    ],
)
def test_what_cannot_be_decided_is_refused(line, message):
    rows = [row("a", "numa0", GB, access=access) for access in ("triad", "copy+soak", "read+chase")]
    survey(*rows, row("a", "net0", GB, access="write+memory=remote"))
    assert message in refusal(rules(line))
