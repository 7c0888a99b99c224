"""The Python package, on files that the C program wrote."""

import io
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray
from fleets import import_rows, row
from harness import SIM, bws, bws_json, call, measurements, mpirun_hosts
from matplotlib.colors import to_hex
from pictured_fleet import faulty_fleet, make_fleet, on_map

import bwsurvey
from bwsurvey import colours, hostlists, plots
from bwsurvey.compare.command import main as compare_command
from bwsurvey.history.command import main as history_command
from bwsurvey.report.command import main as report_command

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with bwsurvey.open(faulty_fleet(tmp_path_factory.mktemp("fleet") / "fleet.h5")) as survey:
        yield survey


def lines(figure, label):
    return [
        line for axes in figure.axes for line in axes.lines if line.get_label().strip() == label
    ]


def texts(figure):
    return [text.get_text().strip() for axes in figure.axes for text in axes.texts]


def test_tables_and_arrays_agree_with_other_readers(real_survey):
    with bwsurvey.open(real_survey) as survey, xarray.open_dataset(real_survey) as plain:
        table = survey.measurements.drop(columns=["current", "memory_figure"]).astype(object)
        assert table.where(table.notna(), None).to_dict("records") == measurements(real_survey)
        xarray.testing.assert_equal(survey.bandwidth, plain.bandwidth)
        xarray.testing.assert_equal(survey.memory_bandwidth, plain.memory_bandwidth)
        assert survey.bandwidth.attrs["units"] == "bytes/s"
        assert survey.attrs["job_id"] is None and survey.attrs["complete"] == 1
        assert len(survey.samples) == survey.measurements["samples"].sum()
        assert survey.labels[["key", "value"]].values.tolist() == [["rack", "r1"]]


def test_what_an_import_did_not_give_is_missing(fleet):
    assert fleet.hosts[["memory_bytes", "bios_version"]].isna().all(axis=None)
    assert fleet.measurements["threads"].isna().all() and fleet.samples.empty


def test_cohorts_and_figures_are_those_of_check(fleet):
    judged = bws_json("check", fleet.path, code=1)
    keys = ["model", "access", "size_class", "devices", "median_bytes_per_s", "detectable_loss"]
    deciding = [[cohort[key] for key in keys] for cohort in judged["cohorts"] if cohort["decides"]]
    assert fleet.cohorts[keys].values.tolist() == deciding
    figures = fleet.figures
    slow = figures[figures["slow"] == 1]
    keys = ["device", "access", "bandwidth_bytes_per_s", "expected_bytes_per_s"]
    assert set(map(tuple, slow[["host", *keys]].values)) == {
        (host["host"], *(finding[key] for key in keys))
        for host in judged["hosts"]
        for finding in host["findings"]
        if finding["verdict"] == "slow"
    }
    below = figures["bandwidth_bytes_per_s"] < figures["threshold_bytes_per_s"]
    assert len(slow) > 100 and below.equals(figures["slow"].astype(bool))


def test_a_merge_records_cohorts_afresh_and_plots_take_the_latest_run(two_domains):
    flags = ["run", "--access", "read", "--size", "1GiB", "-o"]
    env = {"SIM_TOPOLOGY": two_domains}
    faults = {"SIM_FAULTS": "b:numa1:slow:0.5,c:numa0:busy:2"}
    call(*mpirun_hosts("abc", *flags, "first.h5"), env=env | faults)
    call(SIM, *flags, "again.h5", env=env | {"BWSURVEY_HOST": "b"})
    bws("merge", "-o", "both.h5", "first.h5", "again.h5")
    first, both = bwsurvey.open("first.h5"), bwsurvey.open("both.h5")
    assert first.figures["slow"].tolist() == [0, 0, 0, 1, 0, 0]
    assert first.figures["counts"].tolist() == [1, 1, 1, 1, 0, 1]
    assert both.figures["slow"].tolist() == [0] * 6
    assert lines(plots.distributions(first), "busy or partly owned")
    assert plots.accesses(both).axes[0].dataLim.x1 == pytest.approx(100, 1e-3)
    (hardware,) = plots.hardware_kinds(both)
    assert len(bwsurvey.views.rows(both, hardware, lambda access: True)) == 6


def test_the_heat_map_names_each_fault_in_its_place(fleet):
    figure = plots.heat_map(fleet)
    bold = [text.get_text() for text in figure.axes[0].texts if text.get_weight() == "bold"]
    assert sorted(bold) == ["cn17", "cn3", "cn99", "cn[49-60]"]
    for name, losses in {"cn17": [0, 0, 33, 0], "cn[49-60]": [12] * 4}.items():
        drawn = [on_map(figure, name, f"numa{n}") for n in range(4)]
        assert drawn == pytest.approx(losses, abs=3) and on_map(figure, name, "verdict") == "slow"
    assert on_map(figure, "cn3", "gpu1") == pytest.approx(20, abs=3)
    assert (on_map(figure, "cn99", "numa1"), on_map(figure, "cn17", "gpu0")) == ("corrupt", None)


def test_the_heat_map_names_every_finding_among_many_hosts_and_has_each_port():
    slow = {*range(5, 900, 9), *range(400, 440)}
    rows = [
        row(
            f"cn{n}",
            12 if n in slow and port == n % 2 else 24,
            f"port{port}",
            "write+memory=remote",
        )
        for n in range(900)
        for port in range(2)
    ]
    with bwsurvey.open(import_rows(rows)) as survey:
        figure = plots.heat_map(survey)
    bold = [text for text in figure.axes[0].texts if text.get_weight() == "bold"]
    named = [name for text in bold for name in hostlists.expand(text.get_text())]
    assert sorted(named) == sorted(f"cn{n}" for n in slow)
    assert [on_map(figure, "cn887", f"port{port}") for port in range(2)] == [0, 50]
    boxes = [text.get_window_extent() for text in bold]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_heat_map_tells_failed_devices_from_absent_ones_and_hardware_from_hardware():
    rows = [row(f"a{n}", 100) for n in range(5)] + [row(f"b{n}", 50, model="old") for n in range(3)]
    rows += [row("a0", None, access="read", status="corrupt")]
    rows += [row("a1", None, access="read", status="timeout")]
    rows += [row("a2", 12, "net0", "read+memory=remote", model="")]
    with bwsurvey.open(import_rows(rows)) as survey:
        figure = plots.heat_map(survey)
    assert texts(figure)[-3:] == ["cpu", "old", "network"]
    hosts = ("a0", "a1", "a2", "b0")
    assert [on_map(figure, host, "numa0") for host in hosts] == ["corrupt", "missing", 0, None]
    assert [on_map(figure, host, "numa0", 1) for host in hosts] == [None, None, None, 0]
    assert on_map(figure, "a2", "net0") == "unjudged"


def test_the_heat_map_does_not_grow_with_device_names():
    rows = [row(f"cn{n}", 50 if n == 7 else 100, f"gpu{n}") for n in range(300)]
    with bwsurvey.open(import_rows(rows)) as survey:
        figure = plots.heat_map(survey)
    assert figure.get_figheight() < 3 and on_map(figure, "cn7", "device 1") == 50


def test_mistakes_in_python_are_named(fleet):
    with pytest.raises(bwsurvey.NotMeasuredError, match=r"no host 'nope', only cn\[1-120\]"):
        plots.gpu_links(fleet, host="nope")
    with pytest.raises(bwsurvey.NotMeasuredError, match="GPU links on cn7"):
        plots.gpu_links(fleet, host="cn7")
    with pytest.raises(bwsurvey.NotMeasuredError, match="has no soak"):
        plots.soak(fleet)


def test_subpackages_need_no_import_of_their_own(monkeypatch):
    monkeypatch.delitem(vars(bwsurvey), "report", raising=False)
    assert callable(bwsurvey.report.render) and not hasattr(bwsurvey, "nope")


def test_a_distribution_has_the_judges_threshold_and_names_the_slow(fleet):
    cohort = fleet.cohorts.query("model == 'Simulated CPU' and access == 'copy'").iloc[0]
    figure = plots.distributions(fleet, [cohort["cohort"]])
    (threshold,) = set(fleet.figures.query("cohort == @cohort.cohort")["threshold_bytes_per_s"])
    drawn = lines(figure, "threshold")[0].get_xdata()[0]
    assert drawn == pytest.approx(100 * threshold / cohort["median_bytes_per_s"])
    (names,) = (text for text in texts(figure) if text.startswith("slow"))
    assert names.startswith("slow: cn17, ") and names.endswith("and 10 more")


def test_each_fault_has_one_row_and_like_ones_share_it_where_they_are_many(fleet):
    figure = plots.faults(fleet)
    names = [text for text in texts(figure) if text.startswith("cn")]
    assert names == ["cn[49-60]\n12 hosts", "cn17\nnuma2", "cn3\ngpu1"]
    marks = pd.Series(*lines(figure, "judged slow")[0].get_data()).groupby(level=0)
    assert list(marks.median()) == pytest.approx([88, 67, 80], abs=2)

    shares = {(f"cn{n}", "numa0"): 0.5 for n in range(2, 200, 10)} | {("cn7", "numa1"): 0.7}
    devices = [(f"cn{n}", f"numa{d}") for n in range(200) for d in range(2)]
    rows = [row(host, 100 * shares.get((host, device), 1), device) for host, device in devices]
    with bwsurvey.open(import_rows(rows)) as survey:
        names = [text for text in texts(plots.faults(survey)) if text.startswith("cn")]
    assert names == ["cn[2,12,22,32] and 16 more\n20 hosts, numa0", "cn7\nnuma1"]


def test_link_matrices_name_the_bad_host_beside_the_medians(fleet):
    rates, times = plots.numa_matrix(fleet).axes
    assert [float(text.get_text()) for text in times.texts].count(205) == 8
    cells = {text.get_position(): text.get_text() for text in rates.texts}
    assert all(cells[x, 2].startswith("cn17\n") for x in range(4))
    medians = [float(cells[x, 1].split("(of ")[1][:-1]) for x in range(4)]
    assert medians == pytest.approx([96, 108, 41, 41], 0.01)
    assert list(rates.images[0].get_array()[2]) == pytest.approx([33] * 4, abs=2)

    for host, slow in ((None, ["cn3"] * 2), ("cn3", []), ("cn4", [])):
        reads = plots.gpu_links(fleet, host=host).axes[0]
        said = [text.get_text().splitlines() for text in reads.texts]
        assert [first for first, *rest in said if rest] == slow
        loss = 0 if host == "cn4" else 20
        losses = reads.images[0].get_array().filled(0)
        assert losses == pytest.approx(np.array([[0, 0, 0], [loss, 0, loss]]), abs=3)
        if host == "cn3":
            assert sorted(float(n) for (n,) in said) == pytest.approx([44, 55, 296, 370], 0.03)


def test_one_scale_darkens_with_the_loss_in_every_plot(fleet):
    losses = np.array([-60, 0, 4, 7, 12, 33, 99])
    expected = [colours.LOSSES[step] for step in (0, 0, 3, 5, 10, 20, 40)]
    for plot in (plots.heat_map, plots.gpu_links):
        drawn = plot(fleet).axes[0].images[0].to_rgba(losses)
        assert list(map(to_hex, drawn)) == expected
    assert (np.diff(drawn[1:, :3] @ [0.21, 0.72, 0.07]) < 0).all()


def test_a_folded_list_expands_to_its_names():
    for names in (["a", "cn08", "cn09", "cn10", "cn12", "r1n1"], ["x9", "x10"], ["a-1.b", "7"]):
        assert sorted(hostlists.expand(hostlists.fold(names))) == sorted(names)


def test_the_plots_show_what_was_put_in(fleet):
    sweep = plots.working_sets(fleet)
    assert lines(sweep, "median")[2].get_ydata() == pytest.approx([2400, 1100, 420, 108], 0.01)
    assert lines(sweep, "cn17 numa2")[2].get_ydata()[-1] == pytest.approx(0.67 * 108, 0.03)
    assert lines(sweep, "cn17 numa2")[3].get_ydata() == pytest.approx([100, 100, 100, 67], 0.03)
    assert list(lines(plots.latency(fleet), "median")[0].get_ydata()) == [1.2, 4, 14, 100]
    assert list(lines(plots.thread_scaling(fleet), "read")[0].get_xdata()) == [1, 4]
    for plot, rates in {
        plots.accesses: [92, 108, 56],  # and no figure from a cache for the corrupt read
        plots.patterns: [108, 1.3, 14, 2.1],
        plots.sync_scopes: [2600, 2100, 2450],
        plots.l2_windows: [2900, 3300, 2500],
    }.items():
        bars = plot(fleet).axes[0].patches
        assert [bar.get_width() for bar in bars] == pytest.approx(rates, 0.02)
    with pytest.raises(bwsurvey.NotMeasuredError, match="no start times"):
        plots.start_skew(fleet)


def test_caches_are_marked_and_a_lone_device_is_not_compared(two_domains):
    flags = ["--access", "read", "--size", "1MiB,8MiB,1GiB", "--devices", "numa0", "-o", "s.h5"]
    call(SIM, "run", *flags, env={"SIM_TOPOLOGY": two_domains})
    survey = bwsurvey.open("s.h5")
    figure = plots.working_sets(survey)
    assert texts(figure) == ["L3"]
    assert lines(figure, "end of a cache level")[0].get_xdata()[0] == survey.devices["l3_bytes"][0]
    assert plots.start_skew(survey).axes[0].patches[0].get_data().values.sum() == 3
    assert not lines(plots.distributions(survey), "threshold")
    with pytest.raises(bwsurvey.NotMeasuredError, match="three devices"):
        plots.heat_map(survey)


def test_the_trend_follows_one_kernel_and_takes_no_name_for_a_formula(tmp_path):
    names = ["_$\\frac$", "b", "c"]
    old, new, other = (
        bwsurvey.open(make_fleet(tmp_path / f"{n}.h5", names, shares, n, kernel))
        for n, (shares, kernel) in enumerate(
            [({}, "k1"), ({(names[0], "numa1"): 0.6}, "k1"), ({}, "k2")]
        )
    )
    old.path.unlink()
    figure = plots.trend([old, str(new.path)])
    assert figure.axes[1].lines[0].get_ydata() == pytest.approx([0, -40], abs=2)
    assert "frac" in figure.legends[0].get_texts()[2].get_text()
    figure.savefig(image := io.BytesIO(), format="png")
    assert image.getvalue().startswith(b"\x89PNG")
    with pytest.raises(bwsurvey.NotMeasuredError, match="kernel_id"):
        plots.trend([old, other])


def test_a_file_without_cohorts_opens(without_cohorts):
    with bwsurvey.open(without_cohorts) as survey:
        assert survey.bandwidth.notnull().any() and plots.accesses(survey).axes[0].patches
        with pytest.raises(bwsurvey.NotMeasuredError, match="bwsurvey merge"):
            plots.heat_map(survey)


def test_what_is_no_survey_is_refused_by_name(real_survey):
    Path("text.h5").write_text("host,device\n")
    Path("short.h5").write_bytes(real_survey.read_bytes()[:5000])
    h5py.File("other.h5", "w").close()
    with h5py.File(shutil.copy(real_survey, "newer.h5"), "r+") as file:
        file.attrs["format_version"] = 2
    with h5py.File(shutil.copy(real_survey, "index.h5"), "r+") as file:
        file["measurements/host"][0] = -1
    with h5py.File(shutil.copy(real_survey, "nameless.h5"), "r+") as file:
        del file["measurements/access"].attrs["names"]
    for name, cause in {
        "nameless.h5": "/measurements/access .* no 'names' attribute",
        "absent.h5": "no such file",
        "text.h5": "not an HDF5 file",
        "short.h5": "truncated",
        "other.h5": "not a survey",
        "newer.h5": "newer format version 2",
        "index.h5": "/measurements/host .* names nothing",
    }.items():
        with pytest.raises(bwsurvey.InputError, match=f"{name}.*{cause}"):
            bwsurvey.open(name).table("measurements")


@pytest.mark.parametrize("path", ["hosts/run", "measurements/access", "names/kernel_id"])
def test_every_command_refuses_rows_that_the_file_cannot_hold(path, capsys):
    """Reading them would take a terabyte."""
    with h5py.File(import_rows([row("cn1", 100)], "s.h5"), "r+") as file:
        kind, names = file[path].dtype, file[path].attrs.get("names")
        del file[path]
        file.create_dataset(path, (10**12,), kind, chunks=(4096,))
        file[path].attrs.update({"names": names} if names else {})
    bws("check", "s.h5", code=2)
    for command, count in ((report_command, 1), (history_command, 1), (compare_command, 2)):
        assert command(["s.h5"] * count) == 2
        assert "claims 1,000,000,000,000 rows, more than" in capsys.readouterr().err


def test_want_of_memory_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr(bwsurvey.Survey, "table", lambda *_: np.empty(2**60, np.int8))
    assert history_command([import_rows([row("cn1", 100)], "s.h5")]) == 3
    assert capsys.readouterr().err == "bwsurvey-history: there is not enough memory for s.h5\n"
