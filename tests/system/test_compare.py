"""bwsurvey-compare."""

import json
from pathlib import Path

import pytest
from fleets import import_rows, row
from harness import GIB, ROOT

from bwsurvey.compare import compare
from bwsurvey.compare.command import main

pytestmark = pytest.mark.plain_build


def system(path, rates, domains=2, extra=(), **columns):
    """A host for each rate, which each of its domains has, against a peak of 200 GB/s."""
    columns = {"kernel_id": "k1", "wave": 0, "other_load_cores": 0, "level": "memory"} | columns
    rows = [
        row(f"cn{host}", rate, f"numa{domain}", efficiency=rate / 200, **columns)
        for host, rate in enumerate(rates, 1)
        for domain in range(domains)
    ]
    return import_rows(rows + [{"efficiency": ""} | columns | each for each in extra], path)


def test_two_systems_with_the_same_host_names(capsys):
    a = system("a.h5", [90, 100, 110])
    b = system("b.h5", [75] * 4, 4, model="<i>cpu", kernel_id="k2", working_set_bytes=2 * GIB)
    Path("page.html").touch(0o600)
    assert main([a, b, "-o", "page.html"]) == 0
    assert Path("page.html").stat().st_mode & 0o777 == 0o600
    lines = capsys.readouterr().out.splitlines()
    assert lines[4:6] == [
        "A: 3 hosts with 2 NUMA domains (cpu), and a peak of 400 GB/s",
        "B: 4 hosts with 4 NUMA domains (<i>cpu), and a peak of 800 GB/s",
    ]
    assert lines[7].split() == ["copy", "200", "300", "1.50", "18.0%", "0.0%", "50.0%", "37.5%"]
    assert lines[8:10] == [
        "The kernels differ: k1 in A, k2 in B.",
        "The working set sizes differ: 1 GiB in A, 2 GiB in B.",
    ]
    page = Path("page.html").read_text()
    assert all(text in page for text in (*lines[8:10], "<td>1.50</td>", "<img", "&lt;i&gt;cpu"))
    assert main([a, a, "--format", "json"]) == 0
    (pair,) = json.loads(capsys.readouterr().out)["pairs"]
    assert (pair["ratios"], pair["differences"]) == ({"copy": 1}, [])
    assert pair["a"]["figures"]["copy"]["lowest_host"] == "cn1"


def test_a_total_has_only_whole_idle_memory_that_ran_together():
    extra = [row("cn1", 900, "gpu0", model="gpu"), row("cn1", 50, "gpu0", "read+memory=host")]
    extra += [row("cn1", 12, "net0", "read+memory=remote", level="link", model="")]
    extra += [row("cn1", 400, "numa2", model="hbm", wave=1)]
    extra += [row("failed", 100), row("failed", None, "numa1")]
    extra += [row("busy", 50, other_load_cores=8), row("busy", 50, "numa1")]
    result = compare(system("a.h5", [100] * 3, extra=extra), system("b.h5", [80] * 3))
    assert [
        (pair.part, pair.a.hardware, pair.a.hosts, list(pair.a.figures), pair.ratios)
        for pair in result.pairs
    ] == [
        ("CPU memory", "2 NUMA domains (cpu)", 3, ["copy"], {"copy": 0.8}),
        ("CPU memory", "1 NUMA domain (hbm)", 1, ["copy"], {}),
        ("GPU memory", "1 GPU (gpu)", 1, ["copy"], {}),
        ("Network", "1 device (network)", 1, ["read+memory=remote"], {}),
    ]
    assert [note.split(": ")[1] for note in result.a.notes] == ["failed.", "busy."]
    assert result.pairs[2].a.figures["copy"].efficiency is None


def test_a_soak_has_a_total_of_its_own():
    soak = [row("cn1", 80, f"numa{domain}", "copy+soak") for domain in range(2)]
    a = system("a.h5", [100], extra=soak)
    figures = compare(a, a).pairs[0].a.figures
    assert {k: v.median_bytes_per_s for k, v in figures.items()} == {
        "copy": 2e11,
        "copy+soak": 16e10,
    }


def test_released_files_and_bad_input(real_survey, capsys):
    old = str(ROOT / "tests/data/faults-0.1.0.h5")
    assert main([old, str(ROOT / "tests/data/gpus-0.1.0.h5")]) == 0
    a = system("a.h5", [100])
    for arguments, cause in [
        ([a, "absent.h5"], "absent.h5: no such file"),
        ([a, str(real_survey)], "real.h5 has no node total"),
        ([a, a, "-o", a], "will not replace a.h5"),
    ]:
        assert main(arguments) == 2 and cause in capsys.readouterr().err
