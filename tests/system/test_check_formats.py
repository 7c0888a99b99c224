"""check's output for other programs: scontrol commands and Prometheus metrics."""

import os
import shlex
import shutil
import socket
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest
from fleets import fleet, import_rows, row, verdicts
from harness import SIM, bws, call

AWKWARD = ["a;rm -rf x", "=1+1", 'say "hi"', "it's", "two\nlines", "back\\slash", "cn1,cn2", "all"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def awkward_fleet():
    healthy = [row(f"cn{i}", 100) for i in range(1, 41)]
    return import_rows([*healthy, *(row(name, 50) for name in AWKWARD)])


def drain(survey, *options, code=1):
    return bws("check", survey, "--format", "drain", *options, code=code)


def test_drain_prints_one_command_for_each_finding():
    assert drain(fleet(5), code=0).stdout == ""
    assert shlex.split(drain(fleet(5, cn2=70)).stdout)[-5:-2] == [
        *["NodeName=cn2", "State=DRAIN"],
        "Reason=bwsurvey: slow: numa0 copy at 70.0 GB/s, 30% below its cohort's 100.0: "
        "the cause is unknown [unknown:numa0/copy]${kept%%|*}",
    ]


def test_drain_refuses_an_incident_of_more_than_its_share():
    assert len(drain(fleet(60, cn1=70, cn2=70, cn3=70)).stdout.splitlines()) == 3
    survey = fleet(59, cn1=70, cn2=70, cn3=70)
    refused = drain(survey, code=2)
    assert not refused.stdout and "3 of 59" in refused.stderr and "--max-drain" in refused.stderr
    assert len(drain(survey, "--max-drain", "6%").stdout.splitlines()) == 3


def test_absent_and_unjudged_hosts_are_never_drained():
    options = ["--access", "read", "--expect-hosts", "cn[1-2]", "-o", "s.h5"]
    call(SIM, "run", *options, env={"BWSURVEY_HOST": "cn1"})
    bws("merge", "-o", "merged.h5", "--expect-hosts", "cn[1-3]", "s.h5")
    assert verdicts("merged.h5") == {"cn1": "unjudged", "cn2": "missing", "cn3": "missing"}
    done = drain("merged.h5", "--strict", "--max-drain", "100%")
    assert done.stdout == "" and "2 hosts that the survey never reached" in done.stderr


def test_the_commands_really_drain_and_the_reason_stays_text(slurm):
    reason = "it's $(touch x) `touch x`\n; touch x"
    rows = [row(f"n{i}", None if i == 2 else 100, reason=reason * (i == 2)) for i in range(1, 5)]
    try:
        slurm.call("bash", "-ec", drain(import_rows(rows)).stdout)
        assert slurm.states() == {"n1": "idle", "n2": "drain", "n3": "idle", "n4": "idle"}
        assert "it's $(touch x) `touch x`" in slurm.call("sinfo", "-hn", "n2", "-o", "%E").stdout
    finally:
        slurm.call("scontrol", "update", "NodeName=n2", "State=RESUME", "Comment=", code=None)
    assert not Path("x").exists()


def test_awkward_host_names_stay_text():
    survey = awkward_fleet()
    assert {name for name, verdict in verdicts(survey).items() if verdict == "slow"} == {*AWKWARD}
    comments = drain(survey, "--max-drain", "100%").stdout.splitlines()
    assert len(comments) == len(AWKWARD) and all(line.startswith("# ") for line in comments)
    for listing in ("hostlist", "hostfile"):
        done = bws("check", survey, "--format", listing, code=1)
        assert done.stdout == "all\n" and "'a;rm -rf x' is left out" in done.stderr
    assert "\nlines" not in bws("check", survey, code=1).stdout
    sound = import_rows([row(name, 100) for name in ["a;rm -rf x", "cn1,cn2", "cn3", "cn4"]])
    assert bws("pick", sound, "--need", 2).stdout == "cn[3-4]\n"
    bws("pick", sound, "--need", 3, code=1)


def test_metrics_are_in_base_units_and_unknown_ones_are_left_out():
    text = bws("check", fleet(5, cn2=70, cn5=None), "--format", "prometheus", code=1).stdout
    samples = [line.split(" ") for line in text.splitlines() if not line.startswith("#")]
    values = {name.removeprefix("bwsurvey_"): float(value) for name, value in samples}
    probe = '{host="cn2",device="numa0",access="copy"}'
    assert values[f"bandwidth_bytes_per_second{probe}"] == 70e9
    assert values[f"expected_bytes_per_second{probe}"] == 100e9
    assert values['host_verdict{host="cn2",verdict="slow",cause="unknown"}'] == 1
    assert (values['hosts{verdict="ok"}'], values['hosts{verdict="odd"}']) == (3, 0)
    assert values['detectable_loss_ratio{host="cn1"}'] == 0.05
    assert len([name for name in values if "cn5" in name]) == 1


def test_the_metrics_file_is_replaced_whole():
    Path("m.prom").write_text("old")
    with Path("m.prom").open() as reader:
        assert bws("check", fleet(3), "--format", "prometheus", "-o", "m.prom").stdout == ""
        assert reader.read() == "old"
    assert Path("m.prom").read_text() == bws("check", "fleet.h5", "--format", "prometheus").stdout
    assert sorted(os.listdir()) == ["fleet.csv", "fleet.h5", "m.prom"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "prometheus", "-o", "./fleet.h5"], "would replace a survey"),
        (["--format", "prometheus", "-o", "no/folder.prom"], "cannot write"),
        (["-o", "m.prom"], "is for --format prometheus"),
        (["--max-drain", "5%"], "is for --format drain"),
        (["--format", "drain", "--max-drain", "5"], "such as 5%"),
        (["--format", "drain", "--max-drain", "101%"], "over 100%"),
    ],
)
def test_bad_options_are_refused(options, cause):
    assert cause in bws("check", fleet(3), *options, code=2).stderr
    bws("check", "fleet.h5")


@needs("promtool")
def test_promtool_finds_nothing(real_survey):
    for survey in (awkward_fleet(), real_survey):
        text = bws("check", survey, "--format", "prometheus", code=(1, 3)).stdout
        call("promtool", "check", "metrics", input=text)


def scrape(port):
    for _ in range(300):
        connection = HTTPConnection("127.0.0.1", port, timeout=30)
        try:
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()
        except ConnectionRefusedError:
            time.sleep(0.1)
        finally:
            connection.close()
    raise AssertionError("node_exporter did not start")


@needs("prometheus-node-exporter")
def test_node_exporter_serves_the_file():
    bws("check", awkward_fleet(), "--format", "prometheus", "-o", "m.prom", code=1)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--collector.disable-defaults", "--collector.textfile"]
    options += ["--collector.textfile.directory=.", f"--web.listen-address=127.0.0.1:{port}"]
    with subprocess.Popen(["prometheus-node-exporter", *options]) as exporter:
        try:
            text = scrape(port)
        finally:
            exporter.kill()
    assert "node_textfile_scrape_error 0" in text
    for label in (r"two\nlines", r"say \"hi\"", r"back\\slash", "a;rm -rf x"):
        assert f'bwsurvey_host_verdict{{cause="unknown",host="{label}",verdict="slow"}} 1' in text
