"""A survey that ends in its network rounds keeps its results, and says what it lacks."""

import shutil

import h5py
import pytest
from harness import bws, bws_json, call, measurements, mpirun_hosts

HOSTS = ["a1", "a2", "a3", "a4"]


def survey(script, *flags):
    command = mpirun_hosts(HOSTS, "run", "--access", "copy", "-o", "s.h5", *flags)
    call(*command, env={"SIM_NETWORK": script}, code=None)


def causes(path, code):
    hosts = bws_json("check", path, code=code)["hosts"]
    return {h["host"]: (h["verdict"], f["cause"]) for h in hosts for f in h["findings"][:1]}


def test_the_journals_outlive_a_root_that_is_killed_in_the_second_round(tmp_path):
    survey("0:signal:9", "--network")
    assert not (tmp_path / "s.h5").exists()
    bws("merge", "-o", "m.h5", "s.h5.journals")
    memory = [row for row in measurements("m.h5") if row["device"] == "numa0"]
    assert [(row["host"], row["status"]) for row in memory] == [(host, "ok") for host in HOSTS]
    pairs = bws_json("export", "--table", "pairs", "m.h5")["pairs"]
    first = [(row["host"], row["bandwidth_bytes_per_s"]) for row in pairs if row["round"] == 1]
    assert first == [(host, 1e10) for host in HOSTS]
    assert causes("m.h5", 3) == dict.fromkeys(HOSTS, ("unjudged", "not_measured"))
    assert "INCOMPLETE" in bws("show", "m.h5").stdout


def test_a_signal_to_one_rank_costs_only_its_own_verdict():
    survey("2:signal:15", "--network")
    assert causes("s.h5", 0) == {"a3": ("unjudged", "stopped")}


@pytest.mark.parametrize("order", [1, -1])
def test_the_finished_file_outranks_the_one_that_was_written_before_the_rounds(order):
    """Version 0.2.0 wrote both, with one start time."""
    survey("")
    shutil.move("s.h5", "before.h5")
    survey("2:sends:0.5", "--network")
    with h5py.File("before.h5", "r+") as before, h5py.File("s.h5") as after:
        for column in ("start_unix_ns", "command_line"):
            before["runs"][column][0] = after["runs"][column][0]
        before["runs/complete"][0] = 0
        del before["runs/network"], before["runs/soak_ns"]
    bws("merge", "-o", "m.h5", *["before.h5", "s.h5"][::order])
    assert causes("m.h5", 1) == {"a3": ("slow", "network_link")}
