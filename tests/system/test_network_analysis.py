"""Network devices and /pairs in the Python package."""

import re

import h5py
import numpy as np
import pytest
from fleets import import_rows, row
from harness import ROOT, SIM, bws, call, mpirun_hosts
from nights import date
from pictured_fleet import on_map

import bwsurvey
from bwsurvey import compare, history, plots, transfers
from bwsurvey.compare.text import as_text
from bwsurvey.report import headline, network, pictures

pytestmark = pytest.mark.plain_build
SENDS, RECEIVES = "write+memory=remote", "read+memory=remote"


def grid(axes):
    return axes.images[0].get_array().filled(np.nan)


def texts(axes):
    return [text.get_text().strip() for text in axes.texts]


def wired_fleet(path, hosts, leaf_size, share):
    """Hosts take the leaves in turn, so that name order is not switch order. Each sends to a host
    on its leaf and to one on the next, at `share(sender, receiver)` of 10 GB/s; 0 is a timeout."""
    import_rows([row(f"cn{n}", 10, "net0", SENDS) for n in range(hosts)], path)
    leaves = hosts // leaf_size
    ends = [(n, (n + step) % hosts) for step in (leaves, 1) for n in range(hosts)]
    rates = [1e10 * share(*pair) or np.nan for pair in ends]
    columns = {
        "pairs/row": range(len(ends)),
        "pairs/host": [f"cn{n}" for n, _ in ends],
        "pairs/peer_host": [f"cn{n}" for _, n in ends],
        "pairs/device": ["net0"] * len(ends),
        "pairs/peer_device": ["net0"] * len(ends),
        "pairs/round": np.repeat([1, 2], hosts),
        "pairs/switches": np.repeat([1, 3], hosts),
        "pairs/run": [1] * len(ends),
        "pairs/bandwidth_bytes_per_s": rates,
        "pairs/latency_ns": np.where(np.isnan(rates), np.nan, 2000),
        "pairs/status": ["timeout" if np.isnan(rate) else "ok" for rate in rates],
    }
    with h5py.File(path, "r+") as file:
        del file["pairs"]
        file.update(columns)
        file["hosts/switches"][:] = [f"core.leaf{n % leaves}" for n in range(hosts)]
    return bwsurvey.open(path)


def test_a_host_that_receives_slowly_is_a_column_and_is_in_no_memory_total(two_domains):
    flags = ["run", "--access", "copy", "--size", "1GiB", "--network", "-o", "s.h5"]
    env = {"SIM_NETWORK": "2:receives:0.5", "SIM_TOPOLOGY": two_domains}
    call(*mpirun_hosts("abcd", *flags), env=env)
    survey = bwsurvey.open("s.h5")
    assert set(survey.pairs["peer_host"]) == set("abcd")
    rates, latencies = plots.pair_matrix(survey).axes
    np.testing.assert_array_equal(grid(rates), np.where(np.eye(4), np.nan, [0, 0, 50, 0]))
    np.testing.assert_array_equal(grid(latencies), np.where(np.eye(4), np.nan, 0))
    assert set(texts(rates)) == {"80.0", "40.0", "a", "b", "► c", "d"} and "20.0" in texts(
        latencies
    )
    pairs = transfers.latest(survey)
    has_peers = pairs.groupby("round")["round"].transform("size") >= 3
    assert set(pairs.loc[has_peers, "expected_bytes_per_s"].round(-8)) == {1e10}
    assert set(pairs.loc[has_peers & (pairs["low"] == 1), "peer_host"]) == {"c"}
    assert pairs.loc[~has_peers, "expected_bytes_per_s"].isna().all()
    assert "Also" not in headline.section(survey, None, None)
    heat_map = plots.heat_map(survey)
    assert [on_map(heat_map, host, "net0") for host in "abcd"] == [0, 0, 50, 0]
    (bars,) = plots.accesses(survey, plots.hardware_kinds(survey)[-1]).axes
    assert [bar.get_width() for bar in bars.patches] == [10, 10]
    assert texts(bars) == [*["10.0 (80 Gb/s)"] * 2, "receives, 4 MiB", "sends, 4 MiB"]
    assert "net0 receives, 4 MiB\n10.0 GB/s (80 Gb/s), 4 devices" in texts(
        plots.faults(survey).axes[0]
    )
    compared = compare.compare(survey, survey)
    assert re.search(r"^sends +10.0 \(80 Gb/s\)", as_text(compared), re.MULTILINE)
    totals = {
        (pair.part, access): round(figure.median_bytes_per_s / 1e9)
        for pair in compared.pairs
        for access, figure in pair.a.figures.items()
    }
    assert totals == {
        ("CPU memory", "copy"): 200,
        ("Network", SENDS): 10,
        ("Network", RECEIVES): 10,
    }

    call(SIM, *flags[:5], "-o", "c.h5", env=env | {"BWSURVEY_HOST": "c"})
    bws("merge", "-o", "both.h5", "s.h5", "c.h5")
    assert np.nanmax(grid(plots.pair_matrix(bwsurvey.open("both.h5")).axes[0])) == 0


def test_many_hosts_are_drawn_by_switch_and_the_worst_transfers_are_named(monkeypatch):
    def share(sender, receiver):
        leaves_leaf3 = sender % 10 == 3 and receiver % 10 != 3
        return 0 if (sender, receiver) == (50, 51) else 0.2 if sender == 7 else 1 - leaves_leaf3 / 2

    survey = wired_fleet("s.h5", 200, 20, share)
    figure = plots.pair_matrix(survey)
    lowest, _, median = figure.axes
    assert texts(lowest)[-10:] == [f"leaf{n}" for n in range(10)]
    assert np.argwhere(grid(median) > 0).tolist() == [[3, 4]]
    assert np.argwhere(grid(lowest) > 0).tolist() == [[3, 4], [7, 7], [7, 8]]
    assert lowest.lines[0].get_xydata().tolist() == [[1, 0]]
    assert grid(plots.pair_matrix(survey, ["cn7"]).axes[0]).shape == (5, 5)
    with pytest.raises(bwsurvey.NotMeasuredError, match="no transfer of nope"):
        plots.pair_matrix(survey, ["cn7", "nope"])

    monkeypatch.setattr(pictures, "picture", lambda figure: "")
    markup = network.section(survey)
    assert "Of 400 transfers, 23 failed or ran well below the usual" in markup
    assert re.findall("<td>(.*?)</td>", markup)[:12] == [
        *("cn50 net0", "cn51 net0", "2", "timed out", "10.0 GB/s (80 Gb/s)", ""),
        *(
            "cn7 net0",
            "cn17 net0",
            "1",
            "2.00 GB/s (16 Gb/s)",
            "10.0 GB/s (80 Gb/s)",
            "2.00 µs",
        ),
    ]
    first = headline.section(survey, None, None)
    assert "No host has a finding, but the network was slow or failed in 23 transfers" in first
    bwsurvey.views.hosts(survey).loc[["cn3", "cn13"], "cause"] = "network_switch"
    assert "uplink seems slow, above 2 hosts" in headline.section(survey, None, None)


def test_a_block_of_hosts_is_named_after_its_bad_host_and_ports_are_no_part_of_mpis_total():
    lines = ["host,peer_host,device,bandwidth_bytes_per_s,round"]
    for host, step, port in np.ndindex(60, 3, 2):
        rate = 5e9 if host == 21 and port else 1e10
        device = "port0" if port else "net0"
        lines.append(f"cn{host},cn{(host + step + 1) % 60},{device},{rate},{step + 1 + 3 * port}")
    bws("import", "-o", "s.h5", "-", input="\n".join(lines))
    with bwsurvey.open("s.h5") as survey:
        worst = plots.pair_matrix(survey).axes[0]
        totals = [pair.a.figures[RECEIVES] for pair in compare.compare(survey, survey).pairs]
    assert {text for text in texts(worst) if "►" in text} == {"cn21 ► cn20"}
    assert set(np.argwhere(grid(worst) > 0)[:, 0]) == {10}
    assert {total.median_bytes_per_s for total in totals} == {1e10}


def test_a_survey_without_network_rounds_has_no_pairs(real_survey):
    for path in (real_survey, ROOT / "tests/data/faults-0.1.0.h5"):
        with bwsurvey.open(path) as survey:
            assert survey.pairs.empty
            with pytest.raises(bwsurvey.NotMeasuredError, match="run --network"):
                plots.pair_matrix(survey)


def test_the_history_tells_a_link_by_direction_and_apart_from_the_memory():
    rows = []
    for night, host in np.ndindex(10, 4):
        run = {"run": night + 1, "start_time": date(night)}
        link = run | {"level": "link", "model": ""}
        rows += [
            row(f"cn{host}", 95 if host == 1 and night > 3 else 100, level="memory", **run),
            row(f"cn{host}", 5 if host == 1 and night > 3 else 10, "net0", RECEIVES, **link),
            row(f"cn{host}", 8 if night > 5 else 10, "net0", SENDS, **link),
        ]
    result = history.analyse(import_rows(rows))
    assert [(c.host, c.devices, c.change, c.since[:10]) for c in result.fleet + result.hosts] == [
        (None, ["net0 sending"], -0.2, date(6)),
        ("cn1", ["net0 receiving"], -0.5, date(4)),
        ("cn1", ["numa0"], -0.05, date(4)),
    ]
