"""Rules on the network and on a soak."""

from pathlib import Path

from harness import SIM, bws, bws_json, call, mpirun_hosts
from test_accept import GB, failures, refusal, row, rules, survey

ONE_PROBE = ["--profile", "acceptance", "--access", "triad", "--no-retest"]
SENDS = "write+memory=remote"


def run(*options, hosts=("cn1", "cn2", "cn3", "cn4"), path="survey.h5", **env):
    command = mpirun_hosts(hosts, "run", *ONE_PROBE, *options, "-o", path)
    call(*command, env={"SIM_PACE": 0.001, **env})


def test_a_slow_link_fails_its_own_rule_and_no_other(two_domains):
    run("--network", SIM_NETWORK="2:sends:0.5", SIM_TOPOLOGY=two_domains)
    path = rules(
        f"sends,host,net*,{SENDS},median,9 GB/s,",
        "receives,device,,read+memory=remote,median,9 GB/s,",
        "links,host,net,,count,1,1",
        "devices,host,,,count,2,2",
        "memory,device,,triad,median,1 GB/s,",
    )
    assert failures(path) == {"sends": ["cn3"]}
    result = bws_json("accept", "survey.h5", "--rules", path, code=1)
    assert result["rules"][0]["figure"] == 5 * GB
    assert set(result["run_rules"].values()) == {"held"}

    run("--network", hosts=["cn3", "cn4"], path="again.h5", SIM_TOPOLOGY=two_domains)
    assert failures(path, "--repaired", "again.h5") == {}


def test_worst_is_the_worst_transfer_and_the_cluster_s_figure_is_the_bisection():
    lines = [
        f"cn{n},cn{n ^ step},{4 if (n, step) == (1, 2) else 10}e9,{step}\n"
        for step in (1, 2)
        for n in range(4)
    ]
    Path("pairs.csv").write_text("host,peer_host,bandwidth_bytes_per_s,round\n" + "".join(lines))
    bws("import", "-o", "survey.h5", "pairs.csv")
    path = rules(
        f"usual,host,,{SENDS},median,9 GB/s,",
        f"sends,host,,{SENDS},worst,9 GB/s,",
        "receives,device,,read+memory=remote,worst,9 GB/s,",
        f"across,cluster,,{SENDS},median,13 GB/s,",
    )
    assert failures(path) == {"sends": ["cn1"], "receives": ["cn3"]}
    result = bws_json("accept", "survey.h5", "--rules", path, code=1)
    assert [rule["figure"] / GB for rule in result["rules"]] == [10, 4, 4, 14]

    Path("pairs.csv").write_text(
        "host,peer_host,bandwidth_bytes_per_s,round\n" + "".join(lines[:4])
    )
    bws("import", "--force", "-o", "survey.h5", "pairs.csv")
    assert "has no bisection" in bws("accept", "survey.h5", "--rules", path, code=2).stderr


def test_a_soak_must_last_as_long_as_the_contract_says():
    call(SIM, "run", *ONE_PROBE, "--soak", "1s", "-o", "survey.h5", env={"SIM_PACE": 0.001})
    lines = [f"{time},host,,copy+soak,worst,1 GB/s,,{time}" for time in ("1s", "10m")]
    path = rules(*lines, columns=",soak_time")
    result = bws_json("accept", "survey.h5", "--rules", path, code=1)
    short, long = result["rules"]
    assert short["passed"] and long["failures"][0]["reason"] == "it soaked for 1 s, not 600 s"
    assert result["run_rules"]["repeats"] == "held"
    dry_run = ["accept", "--dry-run", "--rules", path, "--", "--soak"]
    assert "give --soak 600s" in bws(*dry_run, "599s", code=2).stderr
    assert "in a soak of 600 s or more" in bws(*dry_run, "10m").stdout


def test_a_soak_time_that_cannot_be_checked_is_refused():
    survey(row("a", "numa0", GB, access="copy+soak"))
    for access, time, message in [
        ("copy+soak", "10m", "does not say how long a numa0 soaked"),
        ("copy+soak", "10", "needs a unit"),
        ("triad", "10m", "only with the access copy+soak"),
    ]:
        path = rules(f"r,host,,{access},median,1 GB/s,,{time}", columns=",soak_time")
        assert message in refusal(path)
