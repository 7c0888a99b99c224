"""`import` of what STREAM and BabelStream print. The figures are made up."""

from itertools import zip_longest
from pathlib import Path

import pytest
from harness import bws, bws_json, measurements

STREAM_SETUP = """\
-------------------------------------------------------------
STREAM version $Revision: 5.10 $
This system uses 8 bytes per array element.
Array size = 1000000 (elements), Offset = 0 (elements)
Each kernel will be executed 10 times.
Number of Threads requested = 8
Number of Threads counted = 4
"""
STREAM_TABLE = """\
Function    Best Rate MB/s  Avg time     Min time     Max time
Copy:           16000.1     0.001100     0.001000     0.001200
Scale:           8000.0     0.002100     0.002000     0.002200
Add:            24000.0     0.001100     0.001000     0.001200
Triad:          12000.0     0.002100     0.002000     0.002200
"""
STREAM = STREAM_SETUP + STREAM_TABLE
BABEL = """\
BabelStream
Version: 5.0
Implementation: CUDA
Running kernels 100 times
Precision: double
Array size: 800.0 MB (=0.8 GB)
Total size: 2400.0 MB (=2.4 GB)
Using CUDA device Example GPU
Read: 0.100000 s (=24000.000000 MBytes/sec)
Validation failed on sum. Error 1e-06
Function    MBytes/sec  Min (sec)   Max         Average
Mul         800000.125  0.00200     0.00210     0.00205
Dot         400000.000  0.00400     0.00410     0.00405
"""


def imported(files, *columns, options=()):
    for name, text in files.items():
        Path(name).write_text(text)
    bws("import", "-o", "out.h5", "--force", *files, *options)
    return [tuple(row[column] for column in columns) for row in measurements("out.h5")]


def labelled(outputs):
    """Interleaved, as `srun --label` prints them."""
    tasks = [
        [f"{label:>2}: {line}\n" for line in text.splitlines()] for label, text in outputs.items()
    ]
    return "".join(line for turn in zip_longest(*tasks, fillvalue="") for line in turn)


FIGURES = ("access", "working_set_bytes", "bandwidth_bytes_per_s")


def test_stream():
    assert imported({"cn7.out": STREAM}, *FIGURES) == [
        ("add", 24_000_000, 24e9),
        ("copy", 16_000_000, 16_000_100_000),
        ("scale", 16_000_000, 8e9),
        ("triad", 24_000_000, 12e9),
    ]
    rest = imported(
        {"cn7.out": STREAM}, "host", "device", "threads", "samples", "kernel_id", "model"
    )
    assert set(rest) == {("cn7", "numa0", 4, 9, "stream-5.10", None)}


@pytest.mark.parametrize(
    ("text", "want"),
    [
        (BABEL, ("gpu0", "Example GPU", "scale", 1_600_000_000, 800_000_125_000)),
        (
            BABEL.replace("MB", "MiB").replace("CUDA", "OpenMP").replace("Using", "#"),
            ("numa0", None, "scale", 1600 << 20, 800000.125 * 2**20),
        ),
        (
            "function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max,avg\n"
            "Add,100,1000,4,1.2e+06,1e-08,2e-08,1.5e-08\n",
            ("numa0", None, "add", 12000, 1.2e12),
        ),
        (
            "BabelStream\nNumber of elements: 1001\nPrecision: float\nArray size: 0.0 MB\n"
            "Runtime (seconds): 0.5\nBandwidth (GiB/s):  2.000\n",
            ("numa0", None, "triad", 12012, 2 << 30),
        ),
        (
            "STREAM version $Revision: 5.9 $\r\nThis system uses 8 bytes per DOUBLE PRECISION\r\n"
            "Array size = 2000, Offset = 0\r\nFunction      Rate (MB/s)   Avg time\r\n"
            "Copy:        3200.0000       0.0001       0.0001       0.0001\r\n",
            ("numa0", None, "copy", 32000, 3.2e9),
        ),
    ],
)
def test_each_layout(text, want):
    assert imported({"gn1.log": text}, "device", "model", *FIGURES) == [want]


def test_text_pasted_from_a_terminal_or_a_web_page():
    pasted = "".join(
        f"\x1b[1;32m{line}\x1b[0m\n" for line in BABEL.replace(" ", "\xa0").split("\n")
    )
    columns = ("device", "model", *FIGURES)
    assert imported({"gn1": pasted}, *columns) == imported({"gn1": BABEL}, *columns)


def test_another_programs_words_after_the_heading_lose_no_row():
    mixed = STREAM.replace("Max time", "Max time warning: a, b")
    assert imported({"cn1": mixed}, *FIGURES) == imported({"cn1": STREAM}, *FIGURES)


def test_repeats_in_a_file_are_attempts():
    rows = imported({"cn1": STREAM + STREAM + STREAM_TABLE}, "access", "attempt")
    assert [attempt for access, attempt in rows if access == "add"] == [1, 2, 3]


def test_wrong_data_and_a_run_that_never_ended():
    files = {
        "cn1.txt": STREAM + "Failed Validation on array a[]\n",
        "cn2.txt": STREAM_SETUP,
        "cn3.txt": BABEL.replace("on sum", "on b[]"),
    }
    assert set(imported(files, "host", "status", "bandwidth_bytes_per_s")) == {
        ("cn1", "corrupt", None),
        ("cn2", "failed", None),
        ("cn3", "corrupt", None),
    }


@pytest.mark.parametrize(
    ("labels", "first_lines", "options", "want"),
    [
        ((0, 10), ("", ""), [], [("job-task0", "gpu0"), ("job-task10", "gpu0")]),
        ((0, 1), ("", ""), ["--hosts", "gn[8-9]"], [("gn8", "gpu0"), ("gn9", "gpu0")]),
        ((2, 10), ("gn1\n", "gn1\n"), [], [("gn1", "gpu0"), ("gn1", "gpu1")]),
        (("gn1", "gn2"), ("", ""), [], [("gn1", "gpu0"), ("gn2", "gpu0")]),
    ],
)
def test_labelled_tasks(labels, first_lines, options, want):
    outputs = [first_lines[0] + BABEL, first_lines[1] + BABEL.replace("800000.125", "700000")]
    text = "srun: job 7 queued\n" + labelled(dict(zip(labels, outputs, strict=True)))
    rows = imported({"job.out": text}, "host", "device", "bandwidth_bytes_per_s", options=options)
    assert rows == [(*want[0], 800_000_125_000), (*want[1], 7e11)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("command not found\n", "not STREAM's or BabelStream's output"),
        (STREAM.replace("MB/s", ""), "line 12: no heading above gives the unit"),
        (STREAM.replace("Function", "function,"), "line 9: ':' is not a number"),
        (STREAM_TABLE, "line 2: no line above gives the size"),
        (STREAM[:-43], "line 12: the row of Triad is cut short"),
        (STREAM.replace("8000.0", "inf"), "line 10: 'inf' is not a number"),
        (STREAM_SETUP + STREAM, "line 9: the benchmark starts again"),
        (STREAM + "Add: 1 1 1 1\n", "line 13: the table has this kernel already"),
        (STREAM + labelled({0: STREAM}), "separate files"),
        (labelled({2: STREAM}), "--hosts names only tasks 0 to 1"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    Path("cn1.out").write_text(text)
    assert message in bws("import", "-o", "out.h5", "--hosts", "a,b", "cn1.out", code=2).stderr


def test_a_host_that_did_not_answer_is_missing_but_not_drained():
    text = labelled({f"cn{i}": STREAM for i in range(3)}) + "cn3: ssh: No route to host\n"
    imported({"job.out": text})
    found = bws_json("check", "out.h5", code=1)["hosts"]
    assert [host["verdict"] for host in found] == ["ok"] * 3 + ["missing"]
    assert "cn3" not in bws("check", "out.h5", "--format", "drain", code=1).stdout


def test_a_listed_host_whose_file_has_no_result_is_missing():
    for host, text in (("cn1", STREAM), ("cn2", ""), ("cn3", "./stream: not found\n")):
        Path(host).write_text(text)
    assert "cn2: it is empty" in bws("import", "-o", "out.h5", "cn1", "cn2", code=2).stderr
    listed = ["import", "-o", "out.h5", "--hosts", "cn[1-4]", "cn2", "cn3"]
    assert "no input holds" in bws(*listed, code=2).stderr
    assert "cn[2-4] gave no result" in bws(*listed, "cn1").stderr
    found = bws_json("check", "out.h5", code=1)["hosts"]
    assert [host["verdict"] for host in found[1:]] == ["missing"] * 3


@pytest.mark.parametrize("banner", ["GPU-STREAM", "BabelStream Fortran"])
def test_kernel_ids_still_match_those_of_released_baselines(banner):
    assert imported({"gn1": BABEL.replace("BabelStream", banner)}, "kernel_id") == [(None,)]


def test_many_logs_share_one_note():
    for host in ("gn1", "gn2", "gn3"):
        Path(host).write_text(BABEL * 2)
    done = bws("import", "-o", "out.h5", "gn1", "gn2", "gn3")
    assert done.stderr.count("gn1 and 2 more: repeated runs") == done.stderr.count("repeated") == 1
    rows = imported({"gn1": BABEL * 2}, "device", "attempt", options=["--device", "gpu[2-3]"])
    assert rows == [("gpu2", 1), ("gpu3", 1)]


def test_files_with_one_name_are_not_taken_for_one_host():
    for host in ("cn1", "cn2"):
        Path(host).mkdir()
        Path(host, "stream.out").write_text(STREAM)
    done = bws("import", "-o", "out.h5", "cn1/stream.out", "cn2/stream.out", code=2)
    assert "hosts their own name" in done.stderr


@pytest.mark.parametrize(
    ("file", "host"),
    [
        ("cn1.example.org", "cn1.example.org"),
        ("cn1.example.org.out", "cn1.example.org"),
        ("cn1.ib", "cn1.ib"),
        ("cn1.stream.log", "cn1"),
    ],
)
def test_the_list_of_hosts_settles_a_name_with_dots(file, host):
    assert set(imported({file: STREAM}, "host", options=("--hosts", f"{host},cn2"))) == {(host,)}
    hosts = {each["host"]: each["verdict"] for each in bws_json("check", "out.h5", code=1)["hosts"]}
    assert hosts["cn2"] == "missing"


COLUMNS = "host,device,access,working_set_bytes,bandwidth_bytes_per_s,"


def test_cells_as_other_programs_print_them():
    rows = "a,gpu0,copy,1GiB,200 Gbps,0x0000000000000024\nb,gpu0,copy,1GiB,8 Gb/s,[N/A]\n"
    files = {"in.csv": f"{COLUMNS}throttle_reasons\n{rows}"}
    assert imported(files, "bandwidth_bytes_per_s", "throttle_reasons") == [(25e9, 36), (1e9, None)]


def test_dated_rows_need_no_run():
    # Host c missed the first night, and was the earliest of the second.
    times = ["a 01T02:00", "b 01T02:05", "c 02T01:55", "b 02T02:00", "a 02T02:05", "a 03T02:00"]
    rows = "".join(f"{t[0]},numa0,copy,1GiB,9 GB/s,2025-03-{t[2:]}\n" for t in reversed(times))
    found = imported({"in.csv": f"{COLUMNS}start_time\n{rows}"}, "host", "run")
    assert found == [("a", 1), ("a", 2), ("a", 3), ("b", 1), ("b", 2), ("c", 2)]
