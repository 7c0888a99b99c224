"""run --network on a scripted network: see tests/sim/network.c."""

import shutil
from pathlib import Path

import h5py
import pytest
from fleets import verdicts
from harness import SIM, TINY, bws, bws_json, call, measurements, messages, mpirun_hosts

SENDS, RECEIVES = "write+memory=remote", "read+memory=remote"
FIVE = ["a1", "a2", "a3", "a4", "a5"]
QUICK = ["run", "--access", "copy", "--network", "-o", "s.h5"]


def survey(names, script, *flags, code=0, **env):
    return call(*mpirun_hosts(names, *QUICK, *flags), env={"SIM_NETWORK": script, **env}, code=code)


def pairs(path="s.h5"):
    return bws_json("export", "--table", "pairs", path)["pairs"]


def causes(path="s.h5", *flags):
    found = bws_json("check", path, *flags, code=None)["hosts"]
    return {h["host"]: (h["verdict"], f["cause"]) for h in found for f in h["findings"][:1]}


@pytest.fixture(scope="module")
def deaf_a3(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("network"))
        survey(FIVE, "2:receives:0.5")
        return Path("s.h5").resolve()


def test_two_hosts_with_a_like_latency_are_both_named():
    survey([f"a{i}" for i in range(1, 9)], "1:latency:1.6,5:latency:1.6")
    assert causes() == dict.fromkeys(["a2", "a6"], ("slow", "network_latency"))


def test_a_device_has_its_best_over_its_partners(deaf_a3):
    rows = [row for row in measurements(deaf_a3) if row["device"] == "net0"]
    assert {(row["host"], row["access"]): row["bandwidth_bytes_per_s"] for row in rows} == {
        (host, access): 5e9 if (host, access) == ("a3", RECEIVES) else 1e10
        for host in FIVE
        for access in (SENDS, RECEIVES)
    }
    assert {(row["level"], row["status"]) for row in rows} == {("link", "ok")}


def test_pairs_has_a_row_for_each_direction(deaf_a3):
    rows = {(row["round"], row["host"], row["peer_host"]): row for row in pairs(deaf_a3)}
    assert {host for _, host, _ in rows} == set(FIVE)
    for (number, sender, receiver), row in rows.items():
        assert {row["turn"], rows[number, receiver, sender]["turn"]} == {1, 2}
        assert row["bandwidth_bytes_per_s"] == (5e9 if receiver == "a3" else 1e10)
        assert (row["device"], row["peer_device"], row["latency_ns"]) == ("net0", "net0", 20000)


def test_every_command_takes_it_as_any_other_device(deaf_a3):
    assert causes(deaf_a3) == {"a3": ("slow", "network_link")}
    assert bws("pick", deaf_a3, "--need", 4).stdout == "a[1-2,4-5]\n"
    assert "NodeName=a3 " in bws("check", deaf_a3, "--format", "drain", code=1).stdout
    metric = f'bwsurvey_bandwidth_bytes_per_second{{host="a3",device="net0",access="{RECEIVES}"}}'
    assert (
        f"{metric} 5000000000\n" in bws("check", deaf_a3, "--format", "prometheus", code=1).stdout
    )
    page = bws("show", deaf_a3, "--host", "a3").stdout
    assert "receives slowly" in page and "a2 net0  a3 net0" in page
    Path("rules.csv").write_text(
        f"name,per,devices,access,statistic,at_least\nlink,device,net*,{RECEIVES},median,9 GB/s\n"
    )
    assert "a3" in bws("accept", deaf_a3, "--rules", "rules.csv", code=1).stdout


def test_people_read_sends_and_receives_with_bits_beside_bytes(deaf_a3):
    def text(*arguments):
        said = " ".join(bws(*arguments, code=None).stdout.split())
        assert "memory=remote" not in said
        return said

    finding = "net0 receives at 5.00 GB/s (40 Gb/s), 50% below its cohort's 10.0 GB/s (80 Gb/s): "
    assert finding in text("check", deaf_a3)
    drain = bws("check", deaf_a3, "--format", "drain", code=1).stdout
    assert "slow: net0 receives at 5.00 GB/s (40 Gb/s), " in drain
    assert f" [network_link:net0/{RECEIVES}]" in drain
    assert "net0 receives 4 MiB 5.00 (40 Gb/s) 9.50 (76 Gb/s)" in text(
        "show", deaf_a3, "--host", "a3"
    )
    assert "net receives 4 MiB link 5.00 10.0 10.0 a3 net0 median 80 Gb/s, 20.0 us" in text(
        "show", deaf_a3
    )
    Path("rules.csv").write_text(
        "name,per,devices,access,statistic,at_least\n"
        f"bytes,device,,{RECEIVES},median,9 GB/s\nbits,host,,{SENDS},median,90 Gb/s\n"
    )
    result = text("accept", deaf_a3, "--rules", "rules.csv")
    assert "what each device receives, at least 9 GB/s figure 5 GB/s (40 Gb/s) on a3" in result
    assert "what each host sends, at least 90 Gb/s figure 80 Gb/s on " in result


def test_the_fabric_as_a_whole_is_in_show_and_in_the_json(deaf_a3):
    assert bws_json("check", deaf_a3, code=1)["bisection_bytes_per_s"] == 1.5e10
    page = " ".join(bws("show", deaf_a3).stdout.split())
    assert "Network in GB/s: bisection 15.0 (120 Gb/s); slowest round " in page
    assert " lowest transfer 5.00 (40 Gb/s), from " in page


def test_a_baseline_with_no_network_still_serves(deaf_a3):
    call(*mpirun_hosts(FIVE, "run", "--access", "copy", "-o", "plain.h5"))
    assert pairs("plain.h5") == []
    assert {row["device"].rstrip("0123456789") for row in measurements("plain.h5")} == {"numa"}
    assert causes(deaf_a3, "--baseline", "plain.h5") == {"a3": ("slow", "network_link")}
    assert causes("plain.h5", "--baseline", deaf_a3) == {}


def test_a_merged_file_keeps_the_pairs_and_the_verdict(deaf_a3):
    bws("merge", deaf_a3, "-o", "merged.h5")
    assert pairs("merged.h5") == pairs(deaf_a3)
    assert causes("merged.h5") == causes(deaf_a3)


def test_a_pair_whose_figure_does_not_fit_its_status_is_refused(deaf_a3):
    with h5py.File(shutil.copy(deaf_a3, "bad.h5"), "r+") as file:
        file["pairs/bandwidth_bytes_per_s"][0] = -1
    assert "does not fit its status" in bws("check", "bad.h5", code=2).stderr


@pytest.mark.parametrize(
    ("fault", "expected"),
    [("dead", ("missing", "timeout")), ("corrupt", ("corrupt", "corrupt_data"))],
)
def test_a_link_that_fails_is_held_against_its_own_host_alone(fault, expected):
    survey(FIVE, f"3:{fault}", code=None)
    assert causes() == {"a4": expected}


def test_with_two_hosts_neither_is_blamed():
    survey(["a1", "a2"], "1:sends:0.5")
    assert set(verdicts("s.h5").values()) == {"unjudged"}
    assert "scontrol" not in bws("check", "s.h5", "--format", "drain", code=3).stdout


def test_each_rank_of_a_host_is_a_device():
    survey([name for name in FIVE[:4] for _ in range(2)], "3:sends:0.6")
    assert {(row["device"], row["peer_device"]) for row in pairs()} == {
        ("net0", "net0"),
        ("net1", "net1"),
    }
    assert causes() == {"a2": ("slow", "network_link")}
    assert "a2: net1 sends at " in bws("check", "s.h5", code=1).stdout


def test_a_signal_in_the_rounds_keeps_the_finished_pairs_and_blames_nobody():
    survey(FIVE[:4], "0:signal:15", code=None)
    assert {row["status"] for row in pairs()} == {"ok"}
    assert len([row for row in pairs() if row["round"] == 1]) == 4
    assert set(verdicts("s.h5").values()) <= {"ok", "unjudged"}


def test_the_real_exchange_measures_both_directions():
    survey(["a1", "a2"], "real", "--deadline", "60s")
    assert {(row["host"], row["status"]) for row in pairs()} == {("a1", "ok"), ("a2", "ok")}
    assert all(row["bandwidth_bytes_per_s"] > 0 < row["latency_ns"] for row in pairs())


def test_one_host_is_surveyed_without_it():
    done = call(SIM, *QUICK)
    assert messages(done.stderr) == [
        "bwsurvey: warning: the network is not measured: it takes two hosts"
    ]
    assert "INCOMPLETE" not in done.stdout


@pytest.mark.parametrize(
    "flags", [["--network", "--no-mpi"], ["--access", SENDS], ["--devices", "net0"]]
)
def test_other_ways_to_ask_for_it_are_refused_with_the_right_one(flags):
    assert "--network" in call(SIM, "run", *TINY, *flags, code=2).stderr
