import csv
import itertools
from pathlib import Path

import pytest
from harness import GIB, MIB, SHARED, bws, bws_json, make_topology, messages, needs_shared


def plan(topology, *flags):
    return bws_json("plan", "--topology", topology, *flags)


def sizes(device):
    return {(p["access"], p["size_class"]): p["working_set_bytes"] for p in device["probes"]}


def check_placement(result, ranks):
    devices = result["devices"]
    for a, b in itertools.combinations(devices, 2):
        assert a["name"] != b["name"]
        if a["wave"] == b["wave"] and "numa" in (a["kind"], b["kind"]):
            assert not set(a["cpus"]) & set(b["cpus"]), (a["name"], b["name"])
    loads = [sum(device["rank"] == rank for device in devices) for rank in range(ranks)]
    assert sum(loads) == len(devices)
    assert max(loads) - min(loads) <= 1


@pytest.fixture
def machine():
    description = "pack:2 [numa(memory=64GiB)] l3:2(size=96MiB) l2:4(size=1MiB) l1:1(size=32KiB)"
    return make_topology("m.xml", f"{description} core:1 pu:2")


@pytest.mark.parametrize("ranks", [1, 2, 16])
def test_one_thread_a_core_and_ranks_share_the_devices(machine, ranks):
    result = plan(machine, "--ranks", ranks)
    check_placement(result, ranks)
    assert [d["cpus"] for d in result["devices"]] == [[*range(0, 16, 2)], [*range(16, 32, 2)]]
    assert {d["wave"] for d in result["devices"]} == {0}


def test_sizes_follow_the_caches_that_a_device_reaches(machine):
    found = sizes(plan(machine)["devices"][0])
    assert found["read", "default"] == GIB  # four times 192 MiB is past 512 MiB
    assert found["triad", "default"] == 3 * GIB
    assert [found["copy", level] for level in ("L1", "L2", "L3")] == [128 << 10, 4 * MIB, 96 * MIB]


def test_a_percentage_is_rounded_up_to_a_whole_gib(machine):
    found = sizes(plan(machine, "--size", "60%")["devices"][0])
    loading = {size for (name, _), size in found.items() if not name.startswith("read+")}
    assert loading == {39 * GIB}
    assert [size for (name, _), size in found.items() if name == "read+chase"] == [
        388 * GIB // 1024
    ]


def ring(topology, *flags):
    """Who reads whose memory, in the order of the turns."""
    turns = sorted(
        (probe["turn"], device["name"], probe["access"].removeprefix("read+memory="))
        for device in plan(topology, *flags)["devices"]
        for probe in device["probes"] + device["skipped_probes"]
        if "+memory=" in probe["access"] and "=host" not in probe["access"]
    )
    assert len({turn for turn, *_ in turns}) == len(turns)
    return " ".join(f"{reader}<{owner}" for _, reader, owner in turns)


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("pack:1 group:4 [numa(memory=9GiB)]", ""),
        ("[numa(memory=9GiB)] pack:2", ""),
        ("pack:2 group:4 [numa(memory=9GiB)]", "numa0<numa4 numa4<numa0"),
        ("pack:2 [numa(memory=9GiB)] [numa(memory=4GiB)]", "numa0<numa2 numa2<numa0"),
        ("pack:3 [numa(memory=9GiB)]", "numa0<numa1 numa1<numa2 numa2<numa0"),
    ],
)
def test_each_socket_reads_from_the_next(description, expected):
    assert ring(make_topology("m.xml", f"{description} l2:2(size=1MiB) core:1 pu:1")) == expected


def test_the_ring_of_sockets_takes_only_memory_that_is_left(machine):
    def remote_gib(size):
        found = sizes(plan(machine, "--size", size)["devices"][0])
        return [bytes_ / GIB for (access, _), bytes_ in found.items() if "+memory" in access]

    assert remote_gib("25GiB") == [25]
    assert remote_gib("48GiB,25GiB,2GiB") == [2]
    assert remote_gib("75%") == [1]  # the default
    assert ring(machine, "--size", "1MiB") == ring(machine, "--devices", "numa1") == ""


def test_thread_options(machine):
    def cpus(*flags):
        return [device["cpus"] for device in plan(machine, *flags)["devices"]]

    assert cpus("--threads", 2)[0] == [0, 8]  # one on each L3
    assert cpus("--smt")[0] == [*range(16)]
    assert cpus("--cpus", "1-3") == [[1, 2]]
    assert cpus("--devices", "NUMA1") == [[*range(16, 32, 2)]]


def test_memories_that_share_cores_take_turns():
    hbm = make_topology("m.xml", "pack:1 [numa(memory=9GiB)] l3:2 [numa(memory=1GiB)] core:2 pu:1")
    done = bws("plan", "--topology", hbm, "--profile", "quick")
    assert "made smaller" in done.stderr
    result = plan(hbm, "--profile", "quick")
    check_placement(result, 1)
    assert sorted((d["wave"], len(d["cpus"])) for d in result["devices"]) == [
        (0, 2),
        (0, 2),
        (1, 4),
    ]


def test_a_size_that_fits_some_devices_is_skipped_on_the_others():
    hbm = make_topology("m.xml", "pack:1 [numa(memory=9GiB)] [numa(memory=1GiB)] core:2 pu:1")
    big, small = plan(hbm, "--access", "read", "--size", "2GiB")["devices"]
    assert sizes(big) == {("read", str(2 * GIB)): 2 * GIB}
    assert small["probes"] == []
    assert "available memory" in small["skipped_probes"][0]["reason"]


def test_a_domain_with_no_cores_is_driven_from_the_nearest(machine):
    text = Path(machine).read_text()
    sets = 'cpuset="0x0" complete_cpuset="0x0" nodeset="0x4" complete_nodeset="0x4"'
    extra = (
        f'<object type="Group" {sets} gp_index="900">'
        f'<object type="NUMANode" os_index="2" {sets} gp_index="901" local_memory="{9 * GIB}"/>'
        "</object></object>"
        '<distances2 type="NUMANode" nbobjs="3" kind="5" indexing="os">'
        '<indexes length="6">0 1 2 </indexes>'
        '<u64values length="27">10 20 40 20 10 25 40 25 10 </u64values></distances2>'
    )
    head, _, tail = text.replace('nodeset="0x00000003"', 'nodeset="0x7"').rpartition("</object>")
    Path(machine).write_text(head + extra + tail)
    devices = {device["name"]: device for device in plan(machine)["devices"]}
    assert devices["numa2"]["cpus"] == devices["numa1"]["cpus"]
    assert devices["numa2"]["wave"] == 1


@pytest.mark.parametrize("content", ["", "hello", "<topology version='2.0'><object", None])
def test_a_bad_topology_file_is_named(content):
    if content is not None:
        Path("t.xml").write_text(content)
    done = bws("plan", "--topology", "t.xml", code=2)
    assert len(messages(done.stderr)) == 1 and "t.xml" in done.stderr


@pytest.mark.hardware
def test_an_exported_topology_does_not_replace_this_machine(machine):
    def placement(**options):
        return [(d["name"], d["cpus"]) for d in bws_json("plan", **options)["devices"]]

    assert placement(env={"HWLOC_XMLFILE": machine}) == placement()
    assert placement(env={"HWLOC_SYNTHETIC": "pack:7 pu:9"}) == placement()


def real_machines():
    index = SHARED / "topologies/index.tsv"
    return list(csv.DictReader(index.open(), delimiter="\t")) if index.exists() else []


@needs_shared
@pytest.mark.parametrize("facts", real_machines(), ids=lambda facts: facts["file"])
def test_real_machines(facts):
    domains = [f"numa{index}" for index in facts["numa_os_indexes"].split(",")]
    gpus = [f"gpu{number}" for number in range(int(facts["nvidia_gpus"]))]
    cores = dict(pair.split(":") for pair in facts["numa_with_local_cores(os:cores)"].split(","))
    for ranks in (1, len(domains + gpus), int(facts["cores"])):
        result = plan(SHARED / "topologies" / facts["file"], "--ranks", ranks)
        check_placement(result, ranks)
        devices = {device["name"]: device for device in result["devices"]}
        assert list(devices) == domains + gpus
        assert all(len(devices[f"numa{index}"]["cpus"]) == int(n) for index, n in cores.items())
        assert all(device["cpus"] and device["probes"] for device in devices.values())
        waves = {device["wave"] for device in devices.values()}
        assert len(waves) == 1 + bool(gpus) + ("mcdram" in facts["file"])


@needs_shared
def test_a_large_l3_is_never_reported_as_memory():
    for device in plan(SHARED / "topologies/epyc-genoax-azure-vm.xml")["devices"]:
        assert sizes(device)["read", "default"] >= 2304 * MIB


@needs_shared
def test_gpu_threads_sit_on_the_nearest_domain():
    result = plan(SHARED / "topologies/epyc-turin-2s-nps4-4gpu.xml")
    cpus = {device["name"]: set(device["cpus"]) for device in result["devices"]}
    homes = [n for g in range(4) for n in range(8) if cpus[f"gpu{g}"] <= cpus[f"numa{n}"]]
    assert sorted(homes) == [1, 2, 6, 7]


@pytest.mark.parametrize(
    ("line", "level", "least"), [(64, "mixed", "768 B"), (256, "memory", "3 KiB")]
)
def test_the_length_of_a_cache_line_counts(line, level, least):
    """A group of A64FX cores. With its 256-byte lines, this stride touches four times as much."""
    path = Path(make_topology("m.xml", "[numa(memory=8GiB)] l2:1(size=8MiB) core:12 pu:1"))
    path.write_text(path.read_text().replace('cache_linesize="64"', f'cache_linesize="{line}"'))
    strided = plan(path, "--access", "read+stride=4096")["devices"][0]["probes"][0]
    assert strided["level"] == level
    done = bws("plan", "--topology", path, "--access", "read", "--size", "700", code=2)
    assert f"need {least}" in done.stderr


@needs_shared
def test_gpus_form_a_ring_beside_the_sockets():
    machine = SHARED / "topologies/epyc-turin-2s-nps4-4gpu.xml"
    gpus = "gpu0<gpu1 gpu1<gpu2 gpu2<gpu3 gpu3<gpu0"
    assert ring(machine) == f"numa0<numa4 numa4<numa0 {gpus}"
    assert ring(machine, "--devices", "gpu1,gpu3") == "gpu1<gpu3 gpu3<gpu1"


@needs_shared
def test_what_no_gpu_can_do_is_skipped_in_the_plan():
    machine = SHARED / "topologies/epyc-turin-2s-nps4-4gpu.xml"
    accesses = "read+sync=storage,triad+offset=4,copy+offset=4"
    gpu = plan(machine, "--devices", "gpu0", "--access", accesses)["devices"][0]
    assert [probe["access"] for probe in gpu["probes"]] == ["copy+offset=4"]
