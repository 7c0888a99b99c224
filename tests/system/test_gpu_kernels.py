"""The kernels: run on the shim by the programs that a real GPU gets, and read as PTX."""

import re

import pytest
from harness import BUILD, ROOT, call

FOLDER = BUILD / "tests" / "cuda"
KINDS = {"read": 1, "write": 0, "copy": 1, "scale": 1, "add": 2, "triad": 2}  # buffers loaded
DEPTH = 4
WIDE_LOAD, WIDE_STORE = r"ld\.global\.cg\.v2\.u64", r"st\.global\.v2\.u64"
BLOCK_BARRIER, WARP_BARRIER = r"bar(?:rier)?\.sync", r"bar\.warp\.sync"


@pytest.fixture(autouse=True)
def every_gpu_visible(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_every_kernel_is_right_at_awkward_sizes_and_validation_sees_one_bit():
    lines = call(FOLDER / "fake_device_checks", "1MiB").stdout.splitlines()
    assert lines[-1].endswith(" 0 failed")
    for line in lines[1:-1]:
        assert re.search("misaligned word|read has none", line), line


def test_the_checks_fail_on_a_gpu_that_does_nothing_and_say_when_there_is_none():
    call(FOLDER / "fake_device_checks", env={"FAKE_QUIRKS": "*:*:idle"}, code=1)
    done = call(FOLDER / "fake_device_checks", env={"FAKE_GPUS": 0}, code=3)
    assert "No GPU can be used" in done.stderr


@pytest.mark.plain_build
def test_the_benchmark_counts_its_own_and_nvidias_routines_alike():
    lines = call(FOLDER / "fake_gpu_benchmark", "64KiB").stdout.splitlines()
    for name in ("copy ", "read ", "triad+tuned", "cudaMemcpyAsync", "cudaMemsetAsync", "CUB"):
        assert next(line for line in lines if line.startswith(name)).endswith(" 78.1%")
    assert sum(line.endswith(": 1.000 (1.000 to 1.000 in 10 pairs)") for line in lines) == 3


@pytest.fixture(scope="module")
def ptx(tmp_path_factory):
    """Each kernel's body, by name."""
    if not (FOLDER / "nvcc.txt").exists():
        pytest.skip("this build has no nvcc")
    path = tmp_path_factory.mktemp("ptx") / "kernels.ptx"
    options = ["-ptx", "-arch=compute_90", f"-I{ROOT}/include", f"-I{ROOT}/src", "-o", path]
    call((FOLDER / "nvcc.txt").read_text(), *options, ROOT / "src/cuda/kernels.cu")
    pieces = re.split(r"\.entry bws_kernel_(\w+)", path.read_text())
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def sequence(body, **letters):
    """The named instructions of a kernel, in order, one letter each."""
    pattern = "|".join(f"(?P<{letter}>{text})" for letter, text in letters.items())
    return "".join(found.lastgroup for found in re.finditer(pattern, body))


@pytest.mark.plain_build
@pytest.mark.parametrize(("kind", "sources"), KINDS.items())
def test_a_tile_is_all_its_wide_loads_and_then_its_wide_stores(ptx, kind, sources):
    stores = {f"{kind}_16": WIDE_STORE, f"{kind}_streaming": r"st\.global\.cs\.v2\.u64"}
    tile = "L" * DEPTH * sources + "S" * DEPTH * (kind != "read")
    for name, store in list(stores.items())[: 1 if kind == "read" else 2]:
        found = sequence(ptx[name], L=WIDE_LOAD, S=store, x=r"(?:ld|st)\.(?:global|local)")
        assert found and found == tile * (len(found) // len(tile))


@pytest.mark.plain_build
@pytest.mark.parametrize(
    ("scope", "order"),
    [
        ("cube", "L+p+B(g+S)+B"),
        ("plane", "L+p+W(g+S)+W"),
        ("storage", "L+S+MBL+"),
        ("proxy", "L+p+FBCB"),
    ],
)
def test_each_scope_has_its_fence_between_the_stage_and_its_use(ptx, scope, order):
    found = sequence(
        ptx[f"copy_{scope}"],
        L=WIDE_LOAD,
        S=WIDE_STORE,
        p=r"st\.shared",
        g=r"ld\.shared",
        B=BLOCK_BARRIER,
        W=WARP_BARRIER,
        M=r"membar\.cta|fence\.\w+\.cta",
        F=r"fence\.proxy\.async\.shared::cta",
        C=r"cp\.async\.bulk\.global\.shared::cta",
    )
    assert re.fullmatch(f"({order})+", found), found


@pytest.mark.plain_build
@pytest.mark.parametrize(("kernel", "order"), [("read", "I(FBETWg+)+"), ("copy", "IF(ETWCD)+")])
def test_a_bulk_variant_awaits_each_fetch_and_frees_the_stage_before_the_next(ptx, kernel, order):
    found = sequence(
        ptx[f"bulk_{kernel}"],
        I=r"mbarrier\.init",
        F=r"fence\.proxy\.async",
        B=BLOCK_BARRIER,
        E=r"mbarrier\.arrive\.expect_tx",
        T=r"cp\.async\.bulk\.shared::cluster\.global",
        W=r"mbarrier\.try_wait",
        g=r"ld\.shared",
        C=r"cp\.async\.bulk\.global",
        D=r"cp\.async\.bulk\.wait_group",
    )
    assert re.fullmatch(order, found), found


@pytest.mark.plain_build
def test_the_soak_multiplies_on_the_tensor_cores(ptx):
    assert ptx["soak"].count("mma.sync.aligned.m16n8k16") == 6 * DEPTH


@pytest.mark.plain_build
def test_no_kernel_uses_local_memory(ptx):
    """The build fails if the machine code of any architecture does, as a spill would."""
    assert len(ptx) > 30
    assert [name for name, body in ptx.items() if ".local" in body] == []
