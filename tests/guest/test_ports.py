"""The ports' rounds on real RDMA ports: soft-RoCE, on links that tc shapes."""

import guest
import pytest
from harness import BWSURVEY, bws_json
from soft_roce import BYTES_PER_S, HOSTS, OVER_UCX, RAILS, SoftRoce

# The four hosts share one emulated CPU, so their memory is measured as briefly as can be.
BRIEF = ["--access", "read", "--size", "64KiB"]


@pytest.fixture(scope="module")
def soft_roce(bed):
    bed.stop()
    machine = guest.Guest(bed.scratch, "v2", counts_instructions=True)
    try:
        yield SoftRoce(machine)
    finally:
        machine.stop()


@pytest.fixture
def fabric(soft_roce):
    soft_roce.mend()
    return soft_roce


def survey(fabric, *wrapper, **options):
    return fabric.launch(*wrapper, BWSURVEY, "run", "--network", *BRIEF, "-o", "s.h5", **options)


def table(name):
    return bws_json("export", "--table", name, "s.h5")[name]


def port_findings():
    """The host, the cause and the detail of each finding about a port."""
    return [
        (host["host"], finding["cause"], finding["detail"])
        for host in bws_json("check", "s.h5", code=None)["hosts"]
        for finding in host["findings"]
        if finding["verdict"] != "unjudged"
        and ("port" in finding["cause"] or (finding["device"] or "").startswith("port"))
    ]


def test_one_rank_a_host_fills_every_port(fabric):
    done = survey(fabric, env=OVER_UCX)
    names = {(row["host"], row["name"]): row["port"] for row in table("devices") if row["port"]}
    assert names == {(host, f"port{k}"): f"{host}r{k}:1" for host in HOSTS for k in RAILS}
    rows = [row for row in table("measurements") if (row["host"], row["device"]) in names]
    assert len(rows) == 2 * len(names)
    for row in rows:
        assert 0.9 < row["bandwidth_bytes_per_s"] / BYTES_PER_S < 1.02, row
        assert row["latency_ns"] > 0
    assert not port_findings()
    # UCX takes two ports at most.
    assert "MPI is not using all that the RDMA ports carry" in done.stderr


@pytest.mark.parametrize(
    "bad", [["n1"] * 4, ["n2", "n3", "n4", "n2"]], ids=["at the root", "elsewhere"]
)
def test_each_bad_port_is_named_and_no_other(fabric, bad):
    down, slow, lossy, dead = (f"{host}r{rail}" for rail, host in enumerate(bad))
    fabric.take_down(down)
    fabric.shape(slow, 0.5)
    fabric.lose(lossy, one_in=100)
    fabric.lose(dead, one_in=1)
    survey(fabric)
    findings = port_findings()
    expected = {down: "port_down", slow: "network_link", lossy: "network_link", dead: "timeout"}
    for port, cause in expected.items():
        assert any(f[:2] == (port[:2], cause) and f"{port}:1" in f[2] for f in findings), findings
    for host, _, detail in findings:
        assert any(port[:2] == host and f"{port}:1" in detail for port in expected), findings


def test_a_port_that_cannot_be_opened_has_the_cause_and_costs_nothing_else(fabric):
    obstacles = """case $(hostname) in
        n1) exec prlimit --memlock=65536 setpriv --bounding-set=-ipc_lock "$@" ;;
        n2) mount --bind -o nodev /dev/infiniband /dev/infiniband ;;
        n3) mount --bind /dev/null /usr/lib/x86_64-linux-gnu/libibverbs.so.1 ;;
        esac
        exec "$@"
    """
    survey(fabric, "sh", "-ec", obstacles, "sh")
    expected = {
        "n1": ("skipped", "ulimit -l"),
        "n2": ("skipped", "Permission denied"),
        "n3": ("excluded", "it needs libibverbs"),
        "n4": ("excluded", "it reaches its like on no other host"),
    }
    ports = [row for row in table("devices") if row["port"]]
    assert len(ports) == 16
    for row in ports:
        status, reason = expected[row["host"]]
        assert row["status"] == status and reason in row["reason"], row
    assert [row["status"] for row in table("measurements") if row["device"] == "net0"] == ["ok"] * 8
