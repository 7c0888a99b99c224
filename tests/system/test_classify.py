"""`classify`: real lackey traces, the forms of a trace, bad ones, and the ceiling."""

import gzip
import random
import resource
import shutil
from pathlib import Path

import pytest
from harness import KIB, MIB, SIM, bws, bws_json, call, make_topology, measurements

BASE = 0x7F12_3450_0000


def classify(text, *options):
    return bws_json("classify", "-", *options, input=text)


def lines(form, addresses):
    return "".join(form.format(address) + "\n" for address in addresses)


def verdict(result):
    return result["pattern"], result["stride_bytes"], result["access"]


@pytest.mark.plain_build
@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
@pytest.mark.parametrize(
    ("optimise", "loop", "expected", "data_bytes"),
    [
        ("-O0", "triad", ("sequential", 8, "copy"), 3 * 500_000),
        ("-O1", "columns", ("strided", 2000, "read"), 500_000),
        ("-O1", "lookup", ("random", None, "read"), MIB),
    ],
)
def test_real_lackey_traces(optimise, loop, expected, data_bytes):
    call("cc", optimise, "-o", "program", Path(__file__).with_name("traced_program.c"))
    lackey = ["--tool=lackey", "--trace-mem=yes", "--vgdb=no", "--log-file=trace"]
    call("valgrind", *lackey, "./program", loop)
    result = bws_json("classify", "trace")
    Path("trace").unlink()
    assert verdict(result) == expected
    assert result["confidence"] > 0.7  # start-up counts against it, and grows with the environment
    assert data_bytes * 0.95 < result["footprint_bytes"] < data_bytes + 256 * KIB
    if loop == "triad":
        assert (result["streams"], result["direction"]) == (3, "forward")


@pytest.mark.parametrize(
    "form",
    [
        "{:#x} W 16",
        "W {:#x} 16",
        "{:#X},16,w",
        "{:d}\twrite\t16",
        "{:x} W 16",
        '"{:#x}";"W";"16";""',
        "  {:#018x} W 16  # a note",
        "{:#x} W 16\r",
        "{:#x} W 16\n",
        "I  00401000,3\n S {:08x},16",
    ],
)
def test_every_form_reads_alike(form):
    result = classify(lines(form, range(BASE + 32 * KIB, BASE, -16)))
    assert verdict(result) == ("sequential", 16, "write")
    assert (result["accesses"], result["direction"]) == (2048, "backward")
    assert result["footprint_bytes"] == 32 * KIB + 64


@pytest.mark.parametrize("start", ["\ufeff", "address,op,size\n", "==12== " + "x" * 5000 + "\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_headings_line_ends_and_no_last_newline(start, newline):
    text = start + newline.join(str(BASE + 64 * i) for i in range(10000))
    result = classify(text)
    assert (*verdict(result), result["accesses"]) == ("strided", 64, "read", 10000)


def test_hex_settles_addresses_that_look_decimal():
    text = lines("{}", range(1000, 9000, 1000))
    assert classify(text)["stride_bytes"] == 1000
    assert classify(text, "--hex")["stride_bytes"] == 0x1000


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("hello", "'hello' is not"),
        ("0x", "'0x' is not"),
        ("-8", "'-8' is not"),
        ("1.4E+14", "'1.4E+14' is not"),
        ('"1,024"', "'1,024' is not"),
        ("0x10000000000000000", "64-bit"),
        ("18446744073709551616", "64-bit"),
        ("0xffffffffffffffff R 8", "past the last address"),
        ("0x10 X", "'X' is not R, W or a size"),
        ("0x10 R 0", "'0' is not R, W or a size"),
        ("0x10 R 4294967304", "a size from 1 to 65536"),
        ("0x10 R W", "one field too many"),
        ("0x10 R 8 8", "one field too many"),
        ("R", "no address"),
        (",W,8", "cell is empty"),
        ('W;"";8', "cell is empty"),
        ("#N/A,W,8", "spreadsheet"),
        ("bad", "--hex"),
        ("address", "'address' is not"),
        (" L 04a2", "HEX_ADDRESS,SIZE"),
        ("I  zz,3", "HEX_ADDRESS,SIZE"),
        ("64\0", "not plain text"),
        ("7" * 2000, "longer than"),
    ],
    ids=lambda value: value[:24].replace("\0", ""),
)
@pytest.mark.parametrize("before", [2, 20000])
def test_a_malformed_line_is_named(bad, cause, before):
    text = lines("{}\r", range(0, 8 * before, 8)) + bad + "\n8\n"
    done = bws("classify", "-", input=text, code=2)
    assert f"standard input: line {before + 1}: " in done.stderr and cause in done.stderr
    assert not done.stdout


def test_what_is_no_trace_is_refused():
    Path("packed").write_bytes(gzip.compress(b"0x10\n"))
    Path("wide").write_text("0x10\n", encoding="utf-16")
    Path("empty").write_text("")
    Path("counts").write_text("==7== Lackey\n")
    Path("swapped").write_text("size,address\n8,4096\n")
    causes = {
        "packed": "compressed",
        "wide": "UTF-16",
        "empty": "no accesses",
        "counts": "--trace-mem=yes",
        "swapped": "address before the size",
        "absent": "No such file",
        ".": "Is a directory",
        "/dev/zero": "not plain text",
    }
    for path, cause in causes.items():
        assert cause in bws("classify", path, code=2).stderr


def test_one_address_has_no_pattern():
    result = classify("0x10\n" * 50)
    assert (*verdict(result), result["confidence"]) == (None, None, None, 0)


@pytest.mark.plain_build
def test_a_footprint_far_beyond_the_data_limit():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (32 * MIB, 32 * MIB))

    text = lines("{} R 65536", range(0, 1 << 30, 65536))
    result = bws_json("classify", "-", input=text, preexec_fn=limit)
    assert result["footprint_bytes"] == pytest.approx(1 << 30, rel=0.02)


@pytest.fixture(scope="module")
def survey(tmp_path_factory, two_domains):
    """numa0 runs at 100 GB/s and numa1 at 50."""
    path = tmp_path_factory.mktemp("ceiling") / "survey.h5"
    accesses = "read,copy,triad,write+streaming,read+stride=64,read+stride=4096,read+chase"
    env = {"SIM_TOPOLOGY": two_domains, "SIM_FAULTS": "*:numa1:slow:0.5", "SIM_PACE": 0.001}
    env["BWSURVEY_HOST"] = "cn1"
    call(SIM, "run", "--access", accesses, "--size", "64KiB,4MiB,1GiB", "-o", path, env=env)
    return path


def triad(count):
    return "".join(f"{i} R\n{BASE + i} R\n{2 * BASE + i} W\n" for i in range(0, 8 * count, 8))


def scattered(count):
    return lines("{}", random.Random(1).sample(range(0, 1 << 30, 64), count))


@pytest.mark.parametrize(
    ("text", "probe", "same"),
    [
        (lines("{}", range(0, 100 * KIB, 8)), ("read", 64 * KIB), (True, True)),
        (triad(60000), ("triad", 4 * MIB), (True, True)),
        # 40 MiB is nearer to 4 MiB than to 1 GiB, but does not fit in the L3.
        (lines("{} R 4096", range(0, 40 * MIB, 4096)), ("read", 1024 * MIB), (True, True)),
        (lines("{}", range(0, 2400 * 999, 2400)), ("read+stride=4096", 4 * MIB), (True, True)),
        (scattered(1000), ("read", 64 * KIB), (False, True)),
        (lines("{} W", range(0, 64 * KIB, 8)), None, (True, False)),
    ],
    ids=["read", "triad", "level", "stride", "no-such-pattern", "no-such-kind"],
)
def test_the_ceiling_is_the_nearest_probe(survey, text, probe, same):
    ceiling = classify(text, "--survey", survey)["ceiling"]
    assert not probe or (ceiling["access"], ceiling["working_set_bytes"]) == probe
    assert (ceiling["same_pattern"], ceiling["same_kind"]) == same
    assert ceiling["bandwidth_bytes_per_s"] == pytest.approx(75e9, rel=0.01)
    assert ceiling["devices"] == 2


def test_the_ceiling_of_one_device(survey):
    choice = ["--survey", survey, "--host", "cn1", "--device", "numa1"]
    text = bws("classify", "-", *choice, input=scattered(1000)).stdout
    assert "50.0 GB/s: read at 64 KiB" in text and "no random probe" in text


def test_a_probe_of_another_level_is_flagged():
    make_topology("one.xml", "pack:1 [numa(memory=64GB)] l3:1(size=32MB) core:1 pu:1")
    env = {"SIM_TOPOLOGY": "one.xml", "SIM_PACE": 0.001}
    call(SIM, "run", "--access", "read+random", "-o", "memory.h5", env=env)
    text = bws("classify", "-", "--survey", "memory.h5", input=scattered(1000)).stdout
    assert "read+random at 512 MiB" in text and "another level" in text


def test_the_ceiling_is_a_figure_of_a_real_survey(real_survey):
    ceiling = classify(triad(40000), "--survey", real_survey)["ceiling"]
    rows = [row for row in measurements(real_survey) if row["access"] == "copy"]
    rates = [row["bandwidth_bytes_per_s"] for row in rows if row["working_set_bytes"] == MIB]
    assert ceiling["access"] == "copy"
    assert min(rates) <= ceiling["bandwidth_bytes_per_s"] <= max(rates)


def test_a_choice_that_the_survey_lacks_is_refused(survey):
    assert "on cn9" in bws("classify", "-", "--survey", survey, "--host", "cn9", code=2).stderr
    assert "gpu0" in bws("classify", "-", "--survey", survey, "--device", "gpu0", code=2).stderr
    assert "need --survey" in bws("classify", "-", "--host", "cn1", code=2).stderr
    assert "absent.h5" in bws("classify", "-", "--survey", "absent.h5", code=2).stderr
