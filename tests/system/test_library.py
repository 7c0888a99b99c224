"""Programs of a site's own, built against the library in the build folder."""

import hashlib
import os
import random
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from fleets import fleet
from harness import BUILD, ROOT, build_setting, bws, bws_json, call

pytestmark = pytest.mark.plain_build

KEPT = ROOT / "tests/data/format-1.h5"
FAULTS = ROOT / "tests/data/faults-0.1.0.h5"
INVALID, NOT_FOUND, NOT_A_SURVEY, DAMAGED, NEWER_FORMAT, NO_READER = "135678"
TEXT = "2"
FOR_PYTHON = {"row", "latest", "device_class", "current", "memory_figure"}


def build(name, folder, *more, compiler=None):
    flags = ["-D_GNU_SOURCE", f"-I{ROOT}/include", f"-L{BUILD}", "-lbwsurvey", *more]
    source = ROOT / f"tests/system/{name}.c"
    call(compiler or build_setting("CMAKE_C_COMPILER"), source, "-o", folder / name, *flags)
    return folder / name


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """Gives, for each operand, the fields of each line that library_user.c prints."""
    program = build("library_user", tmp_path_factory.mktemp("user"))

    def run(*arguments, **env):
        done = call(program, *arguments, env={"LD_LIBRARY_PATH": BUILD, "LC_ALL": "C", **env})
        assert not done.stderr
        parts = re.split(r"(?m)^end\n", done.stdout)[:-1]
        return [[line.split("\t") for line in part.split("\n")[:-1]] for part in parts]

    return run


def stored_cells(survey, table, column):
    data = survey[table][column]
    values = survey[data.attrs["names"]][:][data[:]] if "names" in data.attrs else data[:]
    if values.dtype == object:
        return [text.hex() for text in values]
    return [str(n) for n in (values.view(np.int64) if values.dtype == float else values)]


def test_every_column_of_every_table_is_what_h5py_reads(user):
    bws("merge", "-o", "s.h5", FAULTS, code=(0, 1))
    (lines,) = user("tables", "s.h5")
    with h5py.File("s.h5") as survey:
        assert len(survey["samples/row"]) and len(survey["figures/row"])
        tables = [name for name in survey if f"{name}/row" in survey]
        stored = {
            (table, column): stored_cells(survey, table, column)
            for table in tables
            for column in survey[table]
            if column not in FOR_PYTHON
        }
    assert {(table, column): cells for table, column, _, *cells in lines} == stored


def test_verdicts_are_those_of_check(user):
    for path in (FAULTS, fleet(12, cn3=61.5)):
        hosts = bws_json("check", path, code=1)["hosts"]
        (lines,) = user("verdicts", path)
        assert [line[:2] for line in lines] == [[h["host"], h["verdict"]] for h in hosts]
        worst = [h["findings"][0] for h in hosts if h["verdict"] != "ok"]
        assert [line[2:] for line in lines if line[2]] == [[w["cause"], w["detail"]] for w in worst]


def test_a_hosts_figures_follow_from_its_rates(user):
    accesses = ("copy", "read")
    rows = [f"cn{n},numa0,{access},1GiB,100 GB/s,usual" for n in range(40) for access in accesses]
    rows += [f"cn40,numa0,{access},1GiB,60 GB/s,usual" for access in accesses]
    rows += ["cn41,numa0,copy,1GiB,100 GB/s,rare"]
    header = "host,device,access,working_set_bytes,bandwidth_bytes_per_s,model"
    Path("rates.csv").write_text("\n".join([header, *rows]))
    bws("import", "-o", "rates.h5", "rates.csv")
    ((*sound, slow, alone),) = user("figures", "rates.h5")
    assert sound == [[f"cn{n}", "1", "1", "0", "1.000", "0.050"] for n in range(40)]
    assert slow == ["cn40", "0", "0", "2", "0.600", "0.050"]
    assert alone == ["cn41", "1", "0", "1", "1.000", "nan"]


def test_each_kind_of_unusable_file_has_its_code(user):
    Path("text").write_text("host,device\n")
    Path("cut").write_bytes(KEPT.read_bytes()[:4000])
    h5py.File("foreign", "w").close()
    with h5py.File(shutil.copy(KEPT, "newer"), "r+") as survey:
        survey.attrs.modify("format_version", 2)
    codes = {"absent": NOT_FOUND, "cut": DAMAGED, "newer": NEWER_FORMAT}
    codes |= dict.fromkeys(["text", "foreign", "."], NOT_A_SURVEY)
    for (name, code), ((_, got, text),) in zip(codes.items(), user("tables", *codes), strict=True):
        assert got == code and text.startswith(f"cannot read {name}: ")


def test_a_program_for_0_1_0_needs_no_reader_and_a_new_one_is_told(user):
    alone = Path("alone").resolve()
    alone.mkdir()
    shutil.copy(BUILD / "libbwsurvey.so.0", alone)
    done = call(build("released_user", Path.cwd()), env={"LD_LIBRARY_PATH": alone})
    label, refusal, neighbours = done.stdout.splitlines()
    assert (label, neighbours) == ("copy+streaming+l2=0.5", "ae")
    assert refusal.startswith("'walk' is not an access kind")
    symbols = call("nm", "--dynamic", "--defined-only", alone / "libbwsurvey.so.0").stdout
    assert set((ROOT / "tests/data/exports-0.1.0.txt").read_text().split()) <= set(symbols.split())
    (((_, code, text),),) = user("tables", KEPT, LD_LIBRARY_PATH=alone)
    assert code == NO_READER and f"{alone}/bwsurvey-reader-" in text


def test_the_callers_locale_changes_nothing(user):
    """Turkish has a decimal comma, and its capital I is not that of i."""
    if not Path("/usr/share/i18n/locales/tr_TR").exists():
        pytest.skip("the sources of locales are not installed")
    call("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./tr_TR")
    turkish = {"LOCPATH": Path.cwd(), "LC_ALL": "tr_TR"}
    labels = ["TRIAD+STRIDE=1.5KIB+l2=0.5+HIT=STREAMING", "read+l2=1.5", "read+l2=0,5"]
    (good,), (high,), (comma,) = user("label", *labels, **turkish)
    assert good[0] == "triad+stride=1536+l2=0.5+hit=streaming"
    assert "1.5 GB/s" in good[1] and "ratio 0.25" in good[2]
    assert good[3] == "0,5", "the caller keeps its own locale"
    assert high[1] == comma[1] == INVALID and "ratio 1.5 is outside" in high[2]
    path = fleet(12, cn3=61.5)
    assert user("verdicts", path, **turkish) == user("verdicts", path)


def test_the_callers_process_is_left_alone_even_when_memory_runs_out():
    wrapper = build_setting("HDF5_C_COMPILER_EXECUTABLE")
    if not Path(wrapper).is_file():
        pytest.skip("there is no h5cc")
    program = build("library_guest", Path.cwd(), "-shlib", compiler=wrapper)
    done = call(program, fleet(4, cn3=50), env={"LD_LIBRARY_PATH": BUILD})
    assert int(done.stdout) > 100 and not done.stderr


@pytest.mark.parametrize(
    ("file", "storage"),
    [({}, {}), ({"userblock_size": 512}, {"compression": "gzip", "shuffle": True, "chunks": True})],
)
def test_a_file_that_h5py_saved_again_reads_the_same(user, file, storage):
    with h5py.File(FAULTS) as old, h5py.File("again.h5", "w", **file) as new:
        new.attrs.update(old.attrs)

        def copy(name, item):
            if isinstance(item, h5py.Dataset):
                new.create_dataset(name, data=item[:], dtype=item.dtype, **storage)

        old.visititems(copy)
    before, after = user("tables", FAULTS, "again.h5")
    assert before == after and len(before) > 100
    Path("rules.csv").write_text(
        "name,per,devices,access,statistic,at_least\nall,cluster,numa*,,count,1\n"
    )
    accepted = bws("accept", "again.h5", "--rules", "rules.csv", code=(0, 1)).stdout
    assert hashlib.sha256(Path("again.h5").read_bytes()).hexdigest() in accepted


def unchecksummed_places(path):
    """Where HDF5 takes the file on trust: its heap, the references to it, and chunk indexes."""
    whole = path.read_bytes()
    places = [range(found.start(), found.start() + 600) for found in re.finditer(b"GCOL", whole)]
    references = []
    with h5py.File(path) as survey:

        def note(_, item):
            if isinstance(item, h5py.Dataset) and item.dtype == object and len(item):
                start = item.id.get_offset()
                references.append(range(start, start + item.id.get_storage_size()))

        survey.visititems(note)
    indexes = [range(found.start(), found.start() + 80) for found in re.finditer(b"TREE", whole)]
    return places, references, indexes, [range(len(whole))]


def numbers_in(lines):
    """Without the two columns that an older file holds as a sentence."""
    return [line for line in lines if line[2] != TEXT and line[1] not in ("absent", "blameless")]


def test_random_damage_never_crashes_or_changes_a_number(user):
    """BWS_DAMAGE_ROUNDS=50 makes it thorough."""
    whole, kinds = FAULTS.read_bytes(), unchecksummed_places(FAULTS)
    (sound,) = user("tables", FAULTS)
    numbers = numbers_in(sound)
    # A chunk's address that now leads to zeros, or to another chunk, passes the chunk's checksum.
    addresses = {at for index in kinds[2] for at in index[48:56]}
    chance = random.Random(5)
    for _ in range(int(os.environ.get("BWS_DAMAGE_ROUNDS", "1"))):
        names = [f"{trial}.h5" for trial in range(120)]
        redirected = set()
        for trial, name in enumerate(names):
            damaged = bytearray(whole)
            at = chance.choice(chance.choice(kinds[trial % len(kinds)]))
            damage = chance.choice([chance.randbytes(2), b"\0", b"\1", b"\xff" * 8])
            damaged[at : at + len(damage)] = damage
            Path(name).write_bytes(damaged)
            if addresses.intersection(range(at, at + len(damage))):
                redirected.add(name)
        results = user("tables", *names)
        refused = [lines[0][1] for lines in results if lines[0][0] == "error"]
        assert len(results) == len(names) and len(refused) > 20
        assert set(refused) <= {DAMAGED, NOT_A_SURVEY}
        for name, lines in zip(names, results, strict=True):
            if lines[0][0] != "error" and name not in redirected:
                assert numbers_in(lines) == numbers, name
