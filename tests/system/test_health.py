"""What `run` reads of a host's parts from /sys and /proc."""

import os
from pathlib import Path

import pytest
import sysfs_trees as trees
from harness import GIB, SIM, bws, bws_json, call


@pytest.fixture
def survey(two_domains):
    def run(root="root"):
        env = {"SIM_TOPOLOGY": two_domains, "SIM_SYSFS": root, "SIM_PACE": 0.002}
        return call(SIM, "run", "--access", "read", "-o", "s.h5", env=env)

    return run


def table(name, *columns, path="s.h5"):
    rows = bws_json("export", path, "--table", name)[name]
    return [tuple(row[column] for column in columns) for row in rows]


def ecc_counts():
    return table("ecc_counts", "dimm", "reading", "label", "corrected", "uncorrected")


def test_what_cannot_be_read_is_unknown(survey):
    survey()
    assert table("hosts", "microcode", "max_clock_mhz") == [(None, None)]
    assert table("devices", "free_bytes", "fragmented_share") == [(None, None)] * 2
    assert not ecc_counts() and not table("dimms") and not table("adapters")


def test_settings_and_free_memory(survey):
    trees.settings("root")
    trees.free_memory("root")
    survey()
    assert table("hosts", "microcode", "max_clock_mhz") == [("0xd0003a5", 3400)]
    assert table("devices", "free_bytes", "fragmented_share") == [(40 * GIB, 0.25), (None, None)]


def test_ecc_counts_are_read_before_and_after_by_dimm(survey):
    trees.intel_edac("r[1]*", mc0_dimm0=(2, 0), mc1_dimm4=(7, 1))
    survey("r[1]*")
    parts = [
        ("all", None, 9, 1),
        ("mc0/dimm0", "CPU_SrcID#0_MC#0_Chan#0_DIMM#0", 2, 0),
        ("mc1/dimm4", "CPU_SrcID#1_MC#0_Chan#2_DIMM#0", 7, 1),
    ]
    assert ecc_counts() == [(dimm, reading, *rest) for dimm, *rest in parts for reading in (0, 1)]


@pytest.mark.parametrize("by_rank", [False, True])
def test_ranks_count_once_beside_their_csrows(survey, by_rank):
    trees.amd_edac("root", 5, by_rank)
    survey()
    ranks = [("mc0/rank1", 1, "mc#0csrow#0channel#1", 5, 0)] if by_rank else []
    assert [row for row in ecc_counts() if row[1]] == [("all", 1, None, 5, 0), *ranks]


@pytest.mark.parametrize("text", ["", "many", "-3", "9" * 30])
def test_a_counter_that_makes_no_sense_leaves_the_total_unknown(survey, text):
    trees.intel_edac("root")
    trees.put("root", f"{trees.EDAC}/mc1", ue_count=text)
    survey()
    assert ecc_counts() == [("all", reading, None, 0, None) for reading in (0, 1)]


def test_dimm_slots(survey):
    trees.smbios("root", 2933, None)
    survey()
    columns = ["slot", "size_bytes", "speed_mts", "rated_speed_mts", "part_number", "serial_number"]
    assert table("dimms", *columns) == [
        ("P0 DIMM 0", 32 * GIB, 2933, 3200, "M393A4K40DB3-CWE", "03A1B2C0"),
        ("P0 DIMM 1", 0, None, None, None, None),
    ]


def test_adapters(survey):
    trees.infiniband("root", "mlx5_0", "0000:3b:00.0", width=8)
    trees.infiniband("root", "mlx5_1", "0000:3b:00.1", "1: DOWN", "10 Gb/sec (4X SDR)")
    trees.infiniband("root", "mlx5_2", "0000:5e:00.0", rate="2.5 Gb/sec (1X SDR)", speed="2.5 GT/s")
    virtual = trees.infiniband("root", "mlx5_3", "0000:3b:00.2", width=0, speed="Unknown")
    (virtual / "physfn").symlink_to("../0000:3b:00.0")
    card = trees.pci_function("root", "0000:01:00.0", width=255, speed="Unknown speed")
    trees.class_device("root", card, "net", "eno1", operstate="up", speed=25000)
    trees.class_device("root", card, "net", "eno2", operstate="down", speed=-1)
    trees.put("root", "sys/class/net/lo", operstate="unknown")
    trees.put("root", "sys/class/net", bonding_masters="")
    survey()
    columns = ["name", "pci_address", "up", "rate_bytes_per_s", "link_width"]
    assert table("adapters", *columns, "pcie_width", "pcie_generation") == [
        ("eno1", "0000:01:00.0", 1, 25e9 / 8, None, None, None),
        ("eno2", "0000:01:00.0", 0, None, None, None, None),
        ("mlx5_0:1", "0000:3b:00.0", 1, 25e9, 4, 8, 4),
        ("mlx5_1:1", "0000:3b:00.1", 0, None, None, 16, 4),
        ("mlx5_2:1", "0000:5e:00.0", 1, 2.5e9 / 8, 1, 16, 1),
    ]
    assert set(table("adapters", "model")) == {("15b3:101b",)}


@pytest.mark.parametrize(
    ("stuck", "subject"),
    [
        ("sys/class/infiniband/mlx5_0/ports/1/rate", "network adapters"),
        (f"{trees.EDAC}/mc0/ce_count", "ECC counts"),
    ],
)
def test_a_read_that_never_returns_costs_only_its_own_rows(survey, stuck, subject):
    trees.intel_edac("root")
    trees.infiniband("root", "mlx5_0", "0000:3b:00.0")
    Path("root", stuck).unlink()
    os.mkfifo(Path("root", stuck))
    assert survey().stderr.count(f"the {subject} in /sys stay unknown") == 1
    assert table("hosts", "status") == [("ok",)]
    assert table("measurements", "status") == [("ok",)] * 2
    assert (bool(ecc_counts()), bool(table("adapters"))) == ("ECC" not in subject, "ECC" in subject)


def test_merging_keeps_the_rows_with_their_run(survey):
    trees.smbios("root", 3200)
    survey()
    os.rename("s.h5", "old.h5")
    trees.smbios("root", 2666)
    survey()
    bws("merge", "-o", "m.h5", "s.h5", "old.h5")
    assert table("dimms", "run", "speed_mts", path="m.h5") == [(1, 3200), (2, 2666)]


def test_link_errors_are_read_before_and_after(survey):
    card = trees.infiniband("root", "mlx5_0", "0000:3b:00.0")
    counters = {"symbol_error": 65535, "link_downed": 2, "link_error_recovery": "N/A (no PMA)"}
    counters |= {"port_rcv_errors": 1, "port_xmit_discards": 99, "local_link_integrity_errors": 4}
    trees.put(card, "infiniband/mlx5_0/ports/1/counters", **counters)
    trees.put(card, "infiniband/mlx5_0/ports/1/hw_counters", rx_icrc_encapsulated=10)
    trees.put(card, "net/ib0/statistics", rx_crc_errors=100)
    trees.put(card, ".", aer_dev_correctable="RxErr 5\nBadTLP 1\nTOTAL_ERR_COR 6")
    trees.put(card, "..", aer_dev_nonfatal="DLP 1\nTOTAL_ERR_NONFATAL 1")
    trees.class_device("root", trees.pci_function("root", "0000:01:00.0"), "net", "eno1")
    trees.put("root", "sys/class/net/eno1", carrier_down_count=3)
    survey()
    columns = ["symbol_errors", "receive_errors", "integrity_errors", "link_recoveries"]
    ports = [("eno1", None, None, None, None, 3, 1), ("mlx5_0:1", 65535, 111, 4, None, 2, 7)]
    assert table("link_errors", "reading", "port", *columns, "link_downs", "pcie_errors") == [
        (reading, *port) for port in ports for reading in (0, 1)
    ]
    assert table("hosts", "rdma_ports") == [(1,)]


@pytest.mark.parametrize(
    ("cpuinfo", "vendor", "product", "is_virtual"),
    [
        ("processor\t: 0\nflags\t\t: fpu avx hypervisor lahf_lm", "Dell", "R650", 1),
        ("processor\t: 0\nflags\t\t: fpu avx", "Amazon EC2", "c6i.large", 0),
        ("processor\t: 0\nFeatures\t: fp asimd", "Amazon EC2", "c7g.large", 1),
        ("processor\t: 0\nFeatures\t: fp asimd", "Amazon EC2", "c7g.metal", 0),
        ("processor\t: 0\nFeatures\t: fp asimd", "", "", None),
    ],
)
def test_virtual_machines(survey, cpuinfo, vendor, product, is_virtual):
    trees.put("root", "proc", cpuinfo=cpuinfo)
    trees.put("root", "sys/class/dmi/id", sys_vendor=vendor, product_name=product)
    survey()
    assert table("hosts", "virtual_machine") == [(is_virtual,)]
