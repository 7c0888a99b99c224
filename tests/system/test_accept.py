"""`accept`, on surveys whose figures are given outright."""

import csv
import hashlib
from operator import itemgetter
from pathlib import Path

import h5py
import pytest
from harness import GIB, MIB, ROOT, SIM, bws, bws_json, call, measurements

EXAMPLES = ROOT / "examples" / "rules"
HEADER = "name,per,devices,access,statistic,at_least,at_most"
GB = 10**9


def row(host, device, rate, **columns):
    keys = {"host": host, "device": device, "access": "triad", "working_set_bytes": GIB}
    if "rates" in columns:
        keys["samples"] = len(columns["rates"])
    return {**keys, "bandwidth_bytes_per_s": rate, **columns}


def survey(*rows, path="survey.h5"):
    """A row's `rates` become its samples, which take a second each and start together."""
    names = list(dict.fromkeys(name for each in rows for name in each if name != "rates"))
    with open("survey.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    bws("import", "-o", path, "--force", "survey.csv")
    key = itemgetter("host", "device", "access")
    rates = {key(each): each["rates"] for each in rows if "rates" in each}
    if not rates:
        return
    samples = [
        (index, second * GB, GB, rate)
        for index, each in enumerate(measurements(path))
        for second, rate in enumerate(rates.get(key(each), []))
    ]
    with h5py.File(path, "r+") as file:
        for column, name in enumerate(("measurement", "start_ns", "duration_ns", "bytes")):
            del file["samples"][name]
            file["samples"][name] = [sample[column] for sample in samples]


def rules(*lines, columns=""):
    Path("rules.csv").write_text("\n".join([HEADER + columns, *lines, ""]))
    return "rules.csv"


def failures(path, *options):
    """The failed rules, each with its hosts."""
    done = bws("accept", "survey.h5", "--rules", path, *options, code=(0, 1))
    result = bws_json("accept", "survey.h5", "--rules", path, *options, code=done.returncode)
    assert result["passed"] == (done.returncode == 0) == done.stdout.startswith("PASSED")
    failed = {rule["name"]: rule["failed_hosts"] for rule in result["rules"] if not rule["passed"]}
    assert result["passed"] == (not failed)
    return failed


def refusal(path, *options):
    done = bws("accept", "survey.h5", "--rules", path, *options, code=2)
    assert not done.stdout
    return done.stderr


# Each form's survey is exactly at the limit, until `less` takes one byte a second away.


def stream_best(less):
    common = {"access": "triad+streaming"}  # the sums are 390, 400 and 370; never 430
    return [
        row("a", "numa0", GB, rates=[220 * GB, 190 * GB - less, 180 * GB], **common),
        row("a", "numa1", GB, rates=[170 * GB, 210 * GB, 190 * GB], **common),
    ], {"node triad": ["a"]}


def uniformity(less):
    rates = {"a": 388 * GB - less, "b": 404 * GB, "c": 408 * GB}  # 20 / 400
    return [row(host, "numa0", rates[host], samples=100) for host in rates], {"uniformity": ["a"]}


def memory_in_use(less):
    return [
        row("a", "numa0", 200 * GB, size_class="60%"),
        row("a", "numa0", 1 * GB, size_class="75%", working_set_bytes=2 * GIB),
        row("a", "numa1", 180 * GB - less, size_class="60%"),
        row("b", "gpu0", 2400 * GB - less, size_class="75%", peak_bytes_per_s=3000 * GB),
    ], {"node triad": ["a"], "GPU triad": ["b"]}


def minimum(less):
    return [  # the sums are 360 and 350; never 310
        row("a", "numa0", GB, rates=[150 * GB, 190 * GB], size_class="90%"),
        row("a", "numa1", GB, rates=[210 * GB, 160 * GB - less], size_class="90%"),
    ], {"slowest triad": ["a"]}


def fixed_array(less):
    rates = [170_000 * MIB, 171_000 * MIB, 199_000 * MIB - less]
    return [row("a", "numa0", GB, rates=rates, working_set_bytes=3 * 8 * 2**28)], {
        "domain triad": ["a"]
    }


def near_the_bid(less):
    rates = {"a": 360 * GB - less, "b": 400 * GB, "c": 440 * GB + less}
    return [row(host, "numa0", rates[host]) for host in rates], {"near the bid": ["a", "c"]}


def delivery(less):
    rows = []
    for number in range(250):  # 250 x 380 GB/s is 95 TB/s
        host, rate = f"cn{number}", 380 * GB - less * (number == 7)
        rows.append(row(host, "numa0", rate, rates=[rate]))
        read = {"access": "read", "worst_bytes_per_s": 2250 * GB - less * (number == 9)}
        rows += [row(host, f"gpu{n}", 2400 * GB, efficiency=0.8, **read) for n in range(4)]
    return rows, {"node triad": ["cn7"], "GPU read": ["cn9"], "whole system": []}


def since_installation(less):
    survey(row("a", "numa0", 400 * GB, access="triad+plain"), path="old.h5")
    return [row("a", "numa0", 360 * GB - less)], {"node triad": ["a"]}


def network(less):
    return [
        row("a", "net0", 22_500_000_000, access="write+memory=remote"),
        row("a", "net0", 22_500_000_000 - less, access="read+memory=remote"),
    ], {"node receives": ["a"]}


def sustained(less):
    soak = {"access": "copy+soak", "duration_ns": 1800 * GB}
    return [row("a", "numa0", 320 * GB, rates=[320 * GB, 300 * GB - less], **soak)], {
        "node under load": ["a"]
    }


def host_link(less):
    link = {"pcie_max_width": 16, "pcie_max_generation": 4, "pcie_width": 8}  # 31.5077 GB/s
    return [
        row("a", "gpu0", 23_630_769_231, access="read+memory=host+alone", **link),
        row("a", "gpu0", 23_630_769_231 - less, access="write+memory=host+alone", **link),
    ], {"from the GPU": ["a"]}


def ports(less):
    sends = {"access": "write+memory=remote", "peak_bytes_per_s": 25 * GB}
    rates = [22_500_000_000, 22_500_000_000 - less]
    return [row("a", f"port{n}", rates[n], **sends) for n in (0, 1)], {"each port sends": ["a"]}


FORMS = [stream_best, uniformity, memory_in_use, minimum, fixed_array, near_the_bid, delivery]
FORMS += [since_installation, network, sustained, host_link, ports]


def with_streams_own_loop(each):
    access = each["access"].replace("triad", "triad+plain")
    return each if each["device"].startswith("gpu") else each | {"access": access}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("less", [0, 1])
def test_each_example_at_and_just_under_its_limit(form, less):
    assert len(FORMS) + 1 == len(list(EXAMPLES.iterdir()))  # whole-tender.csv has its own test
    rows, want = form(less)
    survey(*map(with_streams_own_loop, rows))
    options = ["--baseline", "old.h5"] if form is since_installation else []
    path = EXAMPLES / f"{form.__name__.replace('_', '-')}.csv"
    assert failures(path, *options) == (want if less else {})


@pytest.mark.parametrize("form", [stream_best, delivery])
def test_a_rule_without_plain_never_takes_the_plain_figure(form):
    """The examples of 0.1.0 had no +plain, and the profile now measures both."""
    rows, want = form(1)
    fast = [row("a", f"numa{n}", 900 * GB, access="triad+plain+streaming") for n in (0, 1)]
    fast = fast if form is stream_best else [row("cn7", "numa0", 900 * GB, access="triad+plain")]
    survey(*rows, *fast)
    text = (EXAMPLES / f"{form.__name__.replace('_', '-')}.csv").read_text()
    Path("rules.csv").write_text(text.replace("+plain", ""))
    assert failures("rules.csv") == want


def test_every_unit():
    survey(row("a", "numa0", 2 * GIB), row("b", "numa0", 2 * GIB - 1))
    limits = ["2 GiB/s", "2048MiB/s", "2.147483648 GB/s", "2147.483648 MB/s", "0.002147483648 TB/s"]
    path = rules(*(f"{limit},device,,triad,median,{limit}," for limit in limits))
    assert failures(path) == {limit: ["b"] for limit in limits}


def test_waves_are_not_summed():
    survey(*(row("a", f"numa{n}", 100 * GB, wave=n // 2) for n in range(3)))
    path = rules("two,host,cpu,triad,median,200 GB/s,", "three,host,cpu,triad,median,201 GB/s,")
    assert failures(path) == {"three": ["a"]}


def test_attempt_one_at_the_largest_size_counts():
    fast_cache = {"rate": 900 * GB, "working_set_bytes": MIB}
    survey(
        row("a", "numa0", 99 * GB),
        row("a", "numa0", 101 * GB, attempt=2),
        row("b", "numa0", "", status="skipped"),
        row("c", "numa0", 100 * GB),
        *(row(host, "numa0", **fast_cache) for host in "abc"),
        row("d", "numa0", 100 * GB, access="copy"),
    )
    assert failures(rules("r,host,numa*,triad,median,100 GB/s,")) == {"r": ["a", "b", "d"]}


def test_narrowing_and_counts():
    survey(
        *(row(f"gn{n}", f"gpu{g}", n * GB, samples=50 * n) for n in (1, 2, 3) for g in range(n)),
        row("cn1", "numa0", GB),
    )
    path = rules(
        "listed,device,gpu*,triad,median,2 GB/s,,gn[2-3],",
        "pattern,host,gpu,,count,2,2,gn*,",
        "every host,host,gpu*,,count,1,,,",
        "hosts,cluster,gpu*,triad,count,3,3,,",
        "samples,device,gpu0 gpu1,triad,median,0 GB/s,,,100",
        "none,host,gpu7,,count,1,,gn1,",
        "no device,device,numa7,triad,median,0 GB/s,,,",
        "no access,device,*,read,median,0 GB/s,,,",
        "no host,cluster,*,,count,,5,zz1,",
        columns=",hosts,iterations",
    )
    assert failures(path) == {
        "pattern": ["gn1", "gn3"],
        "every host": ["cn1"],
        "samples": ["gn1"],
        "none": ["gn1"],
        "no device": [],
        "no access": [],
        "no host": [],
    }


def test_a_figure_of_a_cache_or_a_busy_host_is_remarked_on():
    survey(row("a", "numa0", GB, level="L3", other_load_cores=2))
    path = rules("r,host,*,triad,median,1 GB/s,,1GiB", columns=",working_set")
    result = bws_json("accept", "survey.h5", "--rules", path)
    cache, busy = result["rules"][0]["remarks"]
    assert "in cache" in cache and "other work" in busy


def test_a_later_run_counts_only_when_chosen():
    survey(row("a", "numa0", 1 * GB, run=1), row("a", "numa0", 2 * GB, run=2))
    path = rules("r,host,*,triad,median,2 GB/s,")
    assert "choose with --run" in refusal(path)
    assert "no run 3" in refusal(path, "--run", 3)
    assert failures(path, "--run", 1) == {"r": ["a"]}
    assert failures(path, "--run", 2) == {}
    survey(row("a", "numa0", GB, run=1), row("b", "numa0", GB, run=2))
    assert "different runs" in refusal(rules("r,cluster,*,triad,median,2 GB/s,"))


@pytest.mark.parametrize(("status", "flaw"), [("corrupt", "corrupt"), ("timeout", "missing")])
def test_a_sick_host_fails_the_survey_whatever_the_rules(status, flaw):
    survey(row("a", "numa0", GB), row("b", "gpu0", "", status=status, attempt=2))
    result = bws_json("accept", "survey.h5", "--rules", rules("r,host,cpu,,count,0,"), code=1)
    assert [rule["passed"] for rule in result["rules"]] == [True]
    assert result["flaws"] == {flaw: ["b"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("r,host,*,triad,median,380,", "line 2, at_least: '380' has no unit"),
        ("r,host,*,triad,median,380 gb/s,", "ambiguous"),
        ("r,host,*,triad,median,380 GBPS,", "ambiguous"),
        ("r,host,*,triad,median,90%,", "75% of peak"),
        ("r,host,*,triad,median,90% of bid,", "'90% of bid' is not a limit"),
        ("r,host,*,triad,median,90% of 210,", "'210' has no unit"),
        ('r,host,*,triad,median,"90% of 1,200 GB/s",', "is ambiguous"),
        ("r,host,*,triad,median,90% of baseline,", "needs --baseline"),
        ("r,host,*,triad,median,90% of 2 GB/s,1 GB/s", "at_least is above at_most"),
        ('r,host,*,triad,median,"1,200 GB/s",', "is ambiguous"),
        ("r,host,*,triad,spread,,0.05", "line 2, at_most: '0.05' is not a percentage"),
        ("r,host,*,triad,spread,5%,", "goes in at_most"),
        ("r,cluster,*,triad,spread,,5%", "per is host or device"),
        ("r,device,*,,count,1,", "devices per host"),
        ("r,host,*,,count,1.5,", "not a whole number"),
        ("r,rack,*,triad,median,1 GB/s,", "line 2, per: 'rack'"),
        ("r,host,*,triad,,1 GB/s,", "line 2, statistic"),
        ("r,host,*,,median,1 GB/s,", "no access"),
        ("r,host,*,triad,median,,", "no limit"),
        ("r,host,*,triad,median,2 GB/s,1 GB/s", "at_least is above at_most"),
        ("r,host,*,triad,median,75% of peak,", "the peak of a numa0 is unknown"),
        ("r,host,*,triad,mean,1 GB/s,", "rule 'r' on line 2: the mean needs the samples"),
        ("r,device,*,triad,best,1 GB/s,", "the best needs the samples"),
        ("r,cluster,*,read+memory=remote,best,1 GB/s,", "is its bisection"),
        ("r,host,*,read+memory=remote,best,1 GB/s,", "no best per host"),
        ("", "holds no rule"),
    ],
)
def test_what_cannot_be_decided_is_refused(line, message):
    survey(row("a", "numa0", GB))
    assert message in refusal(rules(line))


@pytest.mark.parametrize("column", ["host", "workingset", "memory kinds"])
def test_a_misspelt_column_is_refused(column):
    survey(row("a", "numa0", GB))
    assert "is unknown; is it" in refusal(rules("r,host,*,,count,1,,x", columns=f",{column}"))


def test_a_spreadsheet_gives_the_same_result():
    survey(row("a", "numa0", 1_234_500_000), row("b", "numa0", 1_234_499_999))
    Path("excel.csv").write_bytes(
        "Los 2;;\r\n\r\nName;Per;Devices;Access;Statistic;At least;At most;Notes\r\n"
        "Größe;Host;NUMA*;Triad;Median;1.234,5\xa0MB/s;;§ 4\r\n"
        "Angebot;Host;NUMA*;Triad;Median;62,5\xa0% OF 1.975,2 MB/s;;\r\n"
        "gleich;Host;NUMA*;Triad;Spread;;0,50 %;\r\n;;;;;;;\r\n".encode("cp1252")
    )
    assert failures("excel.csv") == {"Größe": ["b"], "Angebot": ["b"]}


def test_the_report_has_the_figures_and_keeps_names_as_text():
    survey(row("two\nlines", "numa0", 95 * GB), row("b", "numa0", 100 * GB - 1))
    path = rules('"=1+1\x1b[2J",host,*,triad,median,0.1 TB/s,', "close,host,*,triad,median,,96GB/s")
    text = bws("accept", "survey.h5", "--rules", path, code=1).stdout
    assert "FAIL  =1+1\\x1b[2J\n      median of triad per host, at least 0.1 TB/s\n" in text
    assert "figure 0.095 TB/s on two\\x0alines, margin -5%" in text
    assert "2 failing hosts: b,two\\x0alines\n" in text
    for name in ("survey.h5", path):
        assert f"{hashlib.sha256(Path(name).read_bytes()).hexdigest()}  {name}\n" in text


@pytest.mark.parametrize(
    ("size", "array_size"), [("default", "held"), ("60%", "held"), ("256MiB", "broken")]
)
def test_the_acceptance_profile_and_its_run_rules(two_domains, size, array_size):
    """256 MiB is eight times the 32 MB cache, but a third of it is under four times."""
    env = {"SIM_TOPOLOGY": two_domains, "SIM_PACE": 0.002, "SIM_FAULTS": "*:numa1:slow:0.5"}
    options = ["--profile", "acceptance", "--size", size, "--iterations", 12, "--peak", "125GB/s"]
    call(SIM, "run", *options, "--cpus", "0,1", "-o", "survey.h5", env=env)
    rows = measurements("survey.h5")
    kinds = ["copy", "scale", "add", "triad"]
    streaming = [f"{kind}+streaming" for kind in kinds]
    plain = [f"{kind}+plain{stores}" for kind in kinds for stores in ("", "+streaming")]
    assert {each["access"] for each in rows} == {*kinds, *streaming, *plain, "read", "write"}
    assert min(each["samples"] for each in rows) >= 12

    path = rules("r,host,*,triad,best,59.9% of peak,60.1% of peak")
    result = bws_json("accept", "survey.h5", "--rules", path, code=int(array_size == "broken"))
    want = {"array_size": array_size, "repeats": "held", "validation": "held"}
    assert result["rules"][0]["passed"]
    assert result["run_rules"] == want
    with h5py.File("survey.h5") as file:
        assert {name: file.attrs[f"run_rule_{name}"] for name in want} == want
    text = bws("accept", "survey.h5", "--rules", path, code=None).stdout
    assert f"{array_size:7}  each array is" in text
    for key in ("command_line", "compiler", "compiler_flags", "tool_version"):
        assert result["runs"][0][key] in text
