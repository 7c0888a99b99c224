"""import of memory figures and pairs into one survey."""

import itertools
from pathlib import Path

import pytest
from fleets import not_ok, verdicts
from harness import bws

HOSTS = [f"cn{n}" for n in range(1, 7)]
SOUND = dict.fromkeys(HOSTS, 100)


def take(memory, result=lambda *_: "1e10,ok", domain="", options=()):
    """`result` gives a pair's bandwidth and status."""
    Path("memory.csv").write_text(
        "host,device,access,working_set_bytes,bandwidth_bytes_per_s\n"
        + "".join(f"{host},numa0,copy,1 GiB,{speed} GB/s\n" for host, speed in memory.items())
    )
    pairs = itertools.permutations(HOSTS, 2)
    Path("pairs.csv").write_text(
        "host,peer_host,bandwidth_bytes_per_s,status\n"
        + "".join(f"{x}{domain},{y}{domain},{result(x, y)}\n" for x, y in pairs)
    )
    bws("import", "--force", "-o", "s.h5", *options, "memory.csv", "pairs.csv")
    return "s.h5"


def accept(path, code):
    Path("rules.csv").write_text(
        "name,per,devices,access,statistic,at_least\n"
        "memory,host,numa*,copy,median,50 GB/s\n"
        "network,host,net*,write+memory=remote,median,5 GB/s\n"
    )
    bws("accept", path, "--rules", "rules.csv", code=code)


def test_a_host_is_the_same_with_and_without_its_domain():
    path = take(SOUND | {"cn2": 60}, domain=".site")
    assert verdicts(path) == dict.fromkeys(HOSTS, "ok") | {"cn2": "slow"}
    accept(path, 0)


def test_pairs_do_not_make_up_for_a_missing_figure():
    path = take(dict.fromkeys(HOSTS[:-1], 100), options=["--hosts", "cn[1-6]"])
    assert not_ok(path) == {"cn6": "missing"}
    accept(path, 1)


@pytest.mark.parametrize(
    ("ends", "result", "doubted"),
    [
        ({"cn2", "cn3"}, ",corrupt", ["cn2", "cn3"]),
        ({"cn2"}, ",corrupt", ["cn2"]),
        ({"cn2"}, ",", ["cn2"]),
    ],
)
def test_damaged_or_unknown_transfers_are_not_ok(ends, result, doubted):
    path = take(SOUND, lambda x, y: result if ends <= {x, y} else "1e10,ok")
    assert not_ok(path) == dict.fromkeys(doubted, "unjudged")
    accept(path, 1)
