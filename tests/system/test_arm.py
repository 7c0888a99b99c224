"""The Arm kernels, cross-compiled and run under qemu-user, which tells nothing of their speed."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, call

pytestmark = pytest.mark.plain_build

COMPILER, OBJDUMP, QEMU = "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump", "qemu-aarch64"
FLAGS = ["-std=gnu11", "-ffp-contract=fast", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
FLAGS += ["-Wno-missing-field-initializers", "-D_GNU_SOURCE", "-ffunction-sections"]
FLAGS += [f"-I{ROOT / folder}" for folder in ("src", "include", "tests/cross")]
FLAGS += [f"-I{BUILD}/generated"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    for program in (COMPILER, QEMU):
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    folder = tmp_path_factory.mktemp("arm")
    source = ROOT / "src"
    cpu = [path for path in source.glob("cpu/*.c") if not path.name.startswith("x86_")]
    rest = [
        *source.glob("util/*.c"),
        *source.glob("model/*.c"),
        source / "probe/binding.c",
        source / "probe/outcome.c",
        source / "probe/race.c",
    ]
    call(COMPILER, *FLAGS, "-O3", "-c", *cpu, cwd=folder, timeout=300)
    call(COMPILER, *FLAGS, "-c", *rest, cwd=folder, timeout=300)
    for name in ("test_kernels", "test_cpu_backend"):
        inputs = [ROOT / f"tests/unit/{name}.c", *folder.glob("*.o"), "-lm", "-lpthread"]
        call(COMPILER, *FLAGS, "-O1", "-static", "-Wl,--gc-sections", *inputs, "-o", folder / name)
    return folder


@pytest.mark.parametrize(
    ("cpu", "sve"),
    [
        ("neoverse-n1", "NOT TESTED"),  # Graviton 2
        ("max,sve-default-vector-length=16", "tested, 16 bytes"),  # as Grace and Graviton 4
        ("max,sve-default-vector-length=32", "tested, 32 bytes"),  # as Graviton 3
        ("a64fx", "tested, 64 bytes"),
    ],
)
def test_the_kernel_tests_pass(built, cpu, sve):
    done = call(QEMU, "-cpu", cpu, built / "test_kernels", timeout=300)
    assert "passed: every_kernel_is_right_at_awkward_sizes" in done.stdout
    notes = Path("kernels.notes").read_text()
    assert f"sve kernels: {sve}" in notes
    assert "neon kernels: tested" in notes


@pytest.mark.parametrize(
    ("cpu", "page", "kernels", "line"),
    [
        ("neoverse-n1", 4096, "neon", 64),
        ("neoverse-n1", 65536, "neon", 64),
        ("a64fx", 65536, "sve", 256),
        ("max,sve-default-vector-length=128", 4096, "neon", None),  # wider than the shortest slice
    ],
)
def test_the_back_end_fits_the_cpu(built, cpu, page, kernels, line):
    done = call(QEMU, "-cpu", cpu, "-p", page, built / "test_cpu_backend")
    found = re.search(r"(\w+)-far-r\d+, pages of (\d+) bytes, lines of (\d+)", done.stdout)
    assert (found[1], int(found[2])) == (kernels, page)
    assert line in (None, int(found[3]))


@pytest.mark.parametrize(
    ("name", "store", "vector"), [("neon", "stnp", "q"), ("sve", "stnt1", "z")]
)
def test_only_streaming_kernels_stream_and_no_vector_is_spilled(built, name, store, vector):
    listing = call(OBJDUMP, "-dr", "--no-show-raw-insn", built / f"arm_{name}.o").stdout + "\n"
    kernels = re.findall(rf"<bws_{name}_kernels_(\w+)>:\n(.*?)\n\n", listing, re.DOTALL)
    assert len(kernels) == 76
    for kernel, code in kernels:
        stores = set(re.findall(rf"\t(st\w+)\t{{?{vector}\d", code))
        assert bool(stores) != kernel.startswith("read"), kernel
        assert all(each.startswith(store) == ("streaming" in kernel) for each in stores), kernel
        assert not re.search(rf"\tbl?\t.*\n.*R_AARCH64|\t{{?{vector}\d.*\[sp", code), kernel
