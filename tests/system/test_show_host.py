"""`show --host`: one host's page."""

from pathlib import Path

import pytest
import sysfs_trees as trees
from fleets import fleet, import_rows, row
from harness import SIM, TINY, bws, bws_json, call, hosts, make_topology

GPU = (
    '<object type="PCIDev" pci_busid="0000:3b:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1">'
    '<object type="OSDev" name="cuda0" osdev_type="5"><info name="GPUModel" value="H100"/>'
    '<info name="NVIDIAUUID" value="GPU-0123abcd-0000-1111-2222-333344445555"/>'
    '<info name="CUDAGlobalMemorySize" value="83886080"/></object></object>'
)


def page(path, host, *options):
    return bws("show", path, "--host", host, *options).stdout


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_a_slow_host_against_its_cohort_with_every_attempt():
    rows = [row(f"cn{i}", 100, attempt=1) for i in range(1, 9)]
    rows += [row("cn9", speed, attempt=i + 1) for i, speed in enumerate([72, 70, 65])]
    text = page(import_rows(rows), "cn9")
    lines = lines_of(text)
    assert lines[0] == "Host cn9: slow"
    assert "numa0 copy 1 GiB 70.0 95.0 100.0" in lines[:8]  # the limit is on the first screen
    assert "numa0 copy 1 GiB 70.0 100.0 -30.0% 0.0% 9 devices on 9 hosts" in lines
    attempts = [line.split()[5:7] for line in lines if line.startswith("1 numa0 copy")]
    assert attempts == [["1", "72.0"], ["2", "70.0"], ["3", "65.0"]]
    assert "cn1" not in text and "memory -" in lines

    result = bws_json("show", "fleet.h5", "--host", "cn9")
    checked = bws_json("check", "fleet.h5", code=1)["hosts"][-1]
    assert result["verdict"] == checked["verdict"]
    assert [f["detail"] for f in result["findings"]] == [f["detail"] for f in checked["findings"]]
    (compared,) = result["comparisons"]
    assert (compared["bandwidth_bytes_per_s"], compared["expected_bytes_per_s"]) == (70e9, 100e9)
    assert [(m["host"], m["attempt"]) for m in result["measurements"]] == [
        ("cn9", attempt) for attempt in (1, 2, 3)
    ]


def test_the_chassis_serial_is_on_the_page():
    trees.put("root", "sys/class/dmi/id", chassis_serial="7XK2Q93")
    env = {"SIM_SYSFS": "root", "BWSURVEY_HOST": "cn1"}
    call(SIM, "run", *TINY, "-o", "s.h5", env=env)
    assert "chassis serial 7XK2Q93" in lines_of(page("s.h5", "cn1"))


def test_earlier_runs_are_listed_and_the_latest_is_judged():
    rows = [row(f"cn{i}", 50 if i == 1 else 100, run=1) for i in range(1, 7)]
    path = import_rows([*rows, row("cn1", 99, run=2)])
    lines = lines_of(page(path, "cn1"))
    assert lines[0] == "Host cn1: ok; a loss of 5.0% would have been seen"
    assert {"1 numa0 copy 1 GiB 1 50.0 - -", "2 numa0 copy 1 GiB 1 99.0 - -"} <= set(lines)
    assert [run["run"] for run in bws_json("show", path, "--host", "cn2")["runs"]] == [1]
    assert "Run 2" not in page(path, "cn2")


def test_a_lone_host_needs_a_baseline():
    old, new = fleet(1, "old.h5"), fleet(1, "new.h5", cn1=80)
    alone = lines_of(page(new, "cn1"))
    assert alone[0] == "Host cn1: unjudged"
    assert "numa0 copy 1 GiB 80.0 - - - 1 device on 1 host" in alone
    against = page(new, "cn1", "--baseline", old)
    assert against.startswith("Host cn1: slow") and "-20.0%" in against
    assert page(new, "cn1", "--baseline", old, "--tolerance", "25%").startswith("Host cn1: ok")


def test_the_inventory_of_a_real_host(real_survey):
    host, lines = hosts(real_survey)["cn7"], lines_of(page(real_survey, "cn7"))
    assert {f"kernel {host['os_kernel']}", f"cores {host['cores_total']}", "rack=r1"} <= set(lines)


def test_gpus_and_hosts_that_did_not_answer():
    xml = make_topology(Path("gpu.xml"), "pack:1 [numa(memory=64GB)] core:1 pu:1").read_text()
    end = xml.rindex("</object>")
    Path("gpu.xml").write_text(xml[:end] + GPU + xml[end:])
    env = {"SIM_TOPOLOGY": "gpu.xml", "SIM_FAULTS": "*:gpu0:corrupt", "BWSURVEY_HOST": "g1"}
    call(SIM, "run", *TINY, "--expect-hosts", "g[1-2]", "-o", "gpu.h5", env=env)
    text = page("gpu.h5", "g1")
    assert text.startswith("Host g1: corrupt") and "1 wrong bit" in text
    identity = "0000:3b:00.0 GPU-0123abcd-0000-1111-2222-333344445555 H100"
    assert f"gpu0 GPU 80 GiB - {identity}" in lines_of(text)
    absent = page("gpu.h5", "g2")
    assert absent.startswith("Host g2: missing") and "Every attempt" not in absent


def test_what_was_seen_on_a_link():
    link = {"level": "link", "pcie_width": 8, "pcie_max_width": 16, "pcie_generation": 5}
    seen = row("g1", 25, "gpu0", "read+memory=host", pcie_max_generation=5, **link)
    assert "PCIe gen 5 of 5, x8 of 16" in page(import_rows([seen]), "g1")


def test_the_sweep_is_the_hosts_own():
    rows = [
        {**row(f"cn{i}", 10 * i), "working_set_bytes": 1 << bits}
        for i in range(1, 4)
        for bits in range(20, 25)
    ]
    assert "1 MiB 30.0 " + "#" * 18 in lines_of(page(import_rows(rows), "cn3"))


@pytest.mark.parametrize(
    "name",
    ["a;rm -rf x", "=1+1", "a'b\"c", "a\nHost b: ok", "\x1b[2Ja", "%s%n", "cn[1-2]", "-x", "nœud"],
)
def test_a_hostile_name_stays_text(name):
    call(SIM, "run", *TINY, "-o", "odd.h5", env={"BWSURVEY_HOST": name, "SIM_PACE": 0.001})
    text = bws("show", "odd.h5", f"--host={name}").stdout
    shown = name.replace("\n", "\\x0a").replace("\x1b", "\\x1b")
    assert text.startswith(f"Host {shown}: unjudged\n")
    for output in [text, bws("show", "odd.h5").stdout]:
        assert "\x1b" not in output and "\nHost b" not in output and shown in output
    assert bws_json("show", "odd.h5", f"--host={name}")["host"] == name
    refusal = bws("show", "odd.h5", f"--host={name}2", code=2).stderr
    assert f"no host '{shown}2'" in refusal and refusal.count("\n") == 1


def test_wrong_usage():
    path = fleet(3)
    assert "need --host" in bws("show", path, "--baseline", path, code=2).stderr
    assert "absent.h5" in bws("show", "absent.h5", "--host", "cn1", code=2).stderr
    assert not bws("show", path, "--host", "cn4", code=2).stdout
