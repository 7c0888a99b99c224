"""scripts/gpu-check on the fake machine, with tests/cuda/tools in place of NVIDIA's tools."""

import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
from fake_gpus import machine
from harness import BUILD, ROOT, build_setting, call, measurements

pytestmark = pytest.mark.plain_build

FAKES = BUILD / "tests/cuda"
SANITIZERS = ["memcheck", "synccheck", "initcheck", "racecheck"]
SURVEYS = ["quick", "standard-1", "standard-2", "large", "shared", "hidden", "nvml", "soak", "full"]
STEPS = {"build", "checks", "benchmark", "baseline", "dram", *SURVEYS, *SANITIZERS}

# The real program, but at a size that the fake GPU's CPU threads can manage. While gpu_passes runs,
# the fake NVML is told of another process.
BWSURVEY = f"""
[[ $1 == run ]] || exec {FAKES}/bwsurvey-fake-gpu "$@"
echo "$*" >>runs.txt
[[ $* != *"${{SLOW_SURVEY:-no survey}}"* ]] || FAKE_QUIRKS+=",*:0:slow:0.5"
if [[ -e other.pid ]] && kill -0 "$(<other.pid)" 2>/dev/null; then
    FAKE_QUIRKS+=",*:0:others:${{OTHERS_SEEN:-1}},*:0:slow:0.5"
fi
[[ $* == *--size* ]] || set -- "$@" --size 75%
[[ $* != *--soak* ]] || FAKE_QUIRKS+=",*:*:real-time"
[[ -z ${{IGNORE_HIDING:-}} ]] || unset CUDA_VISIBLE_DEVICES
set -- "${{@/#20s/1s}}"
exec {FAKES}/bwsurvey-fake-gpu "${{@/75%/${{SIZE:-128KiB}}}}"
"""
PROGRAMS = {
    "path/cmake": 'echo "$*" >>cmake.txt; touch build/CMakeCache.txt',
    "path/python3": f'exec {sys.executable} "$@"',
    # The checks are slow and always give the same, so they run once.
    "build/device_checks": f"[[ -e checks.txt ]] || {FAKES}/fake_device_checks >checks.txt || "
    "{ code=$?; cat checks.txt; rm checks.txt; exit $code; }; cat checks.txt",
    "build/gpu_benchmark": f"exec {FAKES}/fake_gpu_benchmark 64KiB",
    "build/gpu_passes": f'echo $$ >other.pid; exec {FAKES}/fake_gpu_passes "$@" 96KiB',
    "bundle/bin/bwsurvey": BWSURVEY,
}
# Edits of nvidia-smi's output.
DRIVER_610 = (
    r"s/Driver Version.*/& [Deprecated; will be removed in CUDA 14.0. Use KMD Version instead]/"
)
NO_STATE = r"/Link\b/{/GB/d}; /^        /s|: .*|: N/A|"


@pytest.fixture(autouse=True)
def fake_programs(monkeypatch):
    """PATH has only these and the stand-ins, so that no real tool is found."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    shutil.copytree(ROOT / "tests/cuda/tools", "path")
    for name in ("cat", "dirname", "env", "rm", "sed", "sleep", "touch"):
        Path("path", name).symlink_to(shutil.which(name))
    for name, text in PROGRAMS.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"#!/bin/bash\n{text}\n")
        Path(name).chmod(0o755)


def unpack():
    (archive,) = Path("out").resolve().iterdir()
    Path("results").mkdir()
    with tarfile.open(archive, "r:gz") as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            folder, name = member.name.split("/")
            assert f"{folder}.tar.gz" == archive.name
            Path("results", name).write_bytes(tar.extractfile(member).read())
    return archive


def trial(*options, steps="", code=0, quirks="", **env):
    """Each step's result and what it said. The archive is unpacked as `results`."""
    for folder in ("out", "results"):
        shutil.rmtree(folder, ignore_errors=True)
    env = {
        **machine(1, f"*:*:ecc:3,{quirks}"),
        "PATH": Path("path").resolve(),
        "BWSURVEY_HOST": "cn1",
        "BWS_GPU_BUILD": "build",
        "BWS_GPU_RESULTS": "out",
        "BWS_GPU_STEPS": steps,
        "BWS_BUNDLE": "bundle",
        **env,
    }
    summary = call(ROOT / "scripts/gpu-check", *options, env=env, code=code, timeout=300).stdout
    archive = unpack()
    assert summary == Path("results/summary.txt").read_text() + f"Logs and surveys: {archive}\n"
    found = re.findall(r"^(\S+) +(passed|skipped|FAILED) +\d+ s  (.*(?:\n .*)*)", summary, re.M)
    return {name: f"{result}: {' '.join(text.split())}" for name, result, text in found}


def pass_the_checks():
    Path("checks.txt").write_text("Checking a GPU\n1 passed, 0 skipped, 0 failed\n")


def is_running(pid_file):
    status = Path("/proc", Path(pid_file).read_text().strip(), "status")
    return status.exists() and "zombie" not in status.read_text()


def test_every_step_runs_though_one_fails():
    results = trial("-DBWS_CUDA_DEPTH=8", code=1, quirks="*:*:registers:80", NCU_PERCENT=50)
    assert set(results) == STEPS
    assert results.pop("dram").startswith("FAILED: moved of claimed: read 50%, write 50%")
    assert {name: text for name, text in results.items() if not text.startswith("passed")} == {}
    assert "-DBWS_CUDA_DEPTH=8" in Path("cmake.txt").read_text()
    assert "--size 75%" in Path("runs.txt").read_text()
    for figure in (
        "read 0.00400 78.1%",
        "cudaMemcpyAsync",
        "triad cuda-sm-256x1-r1",
        "cube ",
        "0.6 100.0%",
    ):
        assert figure in results["benchmark"]
    assert "over NVIDIA's: read 1.000, write 1.000, copy 1.000" in results["benchmark"]
    assert results["nvml"].startswith("passed: 19 readings agree")
    assert re.fullmatch(
        r"passed: gpu0: \d+% of copy's rate, 1980 MHz, 65 C, 72 C in memory, 650 W, "
        r"93% of the limit, 0% throttled",
        results["soak"],
    )
    assert "verdict is unjudged" in results["shared"] and not is_running("other.pid")

    summary = Path("results/summary.txt").read_text().splitlines()
    assert len(summary) <= 37 and summary[-1] == "17 passed, 0 skipped, 1 failed"
    assert {path.stem for path in Path("results").glob("*.log")} == STEPS
    assert {path.stem for path in Path("results").glob("*.h5")} == set(SURVEYS)
    assert "copy+sync=cube" in {row["access"] for row in measurements("results/full.h5")}


def test_what_is_absent_is_skipped_with_its_reason():
    for name in ("path/ncu", "path/compute-sanitizer", "path/nvidia-smi"):
        os.remove(name)
    for text in list(trial(steps="dram,memcheck,nvml").values())[1:]:
        assert re.fullmatch(r"skipped: \S+ is neither on PATH nor beside nvcc", text)
    results = trial(steps=",".join([*SURVEYS, "baseline"]), BWS_BUNDLE="nowhere")
    assert list(results.values())[1:] == ["skipped: there is no bundle"] * 10
    assert "THE WHOLE PROGRAM WAS NOT TRIED" in Path("results/summary.txt").read_text()


@pytest.mark.parametrize(
    ("step", "env", "expected"),
    [
        ("dram", {}, "passed: moved of claimed: read 100%"),
        ("dram", {"NCU_PERCENT": 200}, "FAILED: moved of claimed: read 200%"),
        ("dram", {"NCU_ERROR": "ERR_NVGPUCTRPERM - The user does not"}, "skipped: .*ERR_NVGPU"),
        ("dram", {"NCU_ERROR": "Failed to initialize the profiler: x"}, "skipped: .*initialize"),
        ("dram", {"NCU_ERROR": "LaunchFailed"}, "FAILED: .*LaunchFailed"),
        ("memcheck", {"SANITIZER_FAULT": "memcheck:unsupported"}, "skipped: .*not supported"),
        ("memcheck", {"SANITIZER_FAULT": "memcheck:silent"}, "FAILED: the checks did not finish"),
        ("racecheck", {"SANITIZER_FAULT": "racecheck:race"}, "FAILED: 1 hazard"),
        (
            "nvml",
            {"quirks": "*:*:lanes:8,*:*:remap-pending,*:*:clock:900,*:*:nvlinks:17"},
            "FAILED: pcie_width is 8, not 16; row_remap_pending is 1, not 0; "
            "clock_mhz is 900, not 1965; nvlinks_active is 17, not 18$",
        ),
        ("nvml", {"quirks": "*:*:throttle:64"}, "FAILED: HW Thermal Slowdown is 1, not 0$"),
        ("nvml", {"quirks": "*:*:coherent", "SMI_EDIT": "/C2C/s/Dis/En/"}, "passed: 15 readings"),
        ("nvml", {"quirks": "*:*:no-nvml"}, "FAILED: .* is unknown, not"),
        ("nvml", {"SMI_EDIT": "d"}, "FAILED: nvidia-smi lists no GPU"),
        ("nvml", {"SMI_EDIT": DRIVER_610}, "passed: 19 readings"),
        ("nvml", {"SMI_EDIT": "s/Driver V/KMD V/;s/580/610/"}, "FAILED: driver is 580.*, not 610"),
        ("nvml", {"SMI_EDIT": NO_STATE}, "skipped: nvidia-smi gave no reading"),
        ("soak", {"quirks": "*:*:flip"}, "FAILED: gpu0 copy.* corrupt"),
        ("soak", {"quirks": "*:*:no-nvml"}, "passed: .* unknown MHz, unknown C, .* unknown W, "),
        ("hidden", {"IGNORE_HIDING": 1}, "FAILED: gpu0 is ok, not skipped"),
        ("shared", {"OTHERS_SEEN": 0}, "FAILED: the survey did not see the other process"),
        ("standard-1", {"quirks": "*:*:flip"}, "FAILED: gpu0 copy corrupt"),
        # The fake's L2 is an eighth of 128 KiB, so 1.02 / (1 - 1/8) = 117% is possible.
        ("large", {"quirks": "*:*:slow:1.47"}, "passed"),
        ("large", {"quirks": "*:*:slow:1.52"}, "FAILED: gpu0 copy claims 119% of the peak.* 117%"),
        ("large", {"quirks": "*:*:slow:1.47", "SIZE": "256KiB"}, "FAILED: .* 115% .* 109%"),
        ("standard-1,standard-2,baseline", {"SLOW_SURVEY": "standard-2"}, "FAILED: slow: gpu0"),
    ],
)
def test_a_step_passes_only_on_evidence(step, env, expected):
    pass_the_checks()
    results = trial(steps=step, code=int(expected.startswith("FAILED")), **env)
    assert re.match(expected, results[step.split(",")[-1]]), results


@pytest.fixture
def smi_readings(monkeypatch):
    """What the trial reads from the stand-in's output, after an edit by sed."""
    monkeypatch.syspath_prepend(ROOT / "bench/gpu/trial")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    from nvml_step import read_fields, their_readings

    def read(edit):
        text = call("path/nvidia-smi", "-q", env={"SMI_EDIT": edit}).stdout
        return their_readings(read_fields(text), "0000:08:00.0", "")

    return read


def test_a_remark_on_any_line_of_nvidia_smi_changes_nothing(smi_readings):
    assert smi_readings("s/..*/& [Deprecated; use 2 others]/") == smi_readings("")


@pytest.mark.parametrize(
    "word",
    [
        *("N/A", "[N/A]", "N/A [Deprecated]", "Not Supported", "[Not Supported]", "Unknown Error"),
        *("[Unknown Error]", "Insufficient Permissions", "GPU is lost", "[GPU requires reset]"),
        "Requested functionality has been deprecated",
    ],
)
def test_a_value_that_nvidia_smi_lacks_is_unknown(smi_readings, word):
    assert set(smi_readings(f"/Bus Id/!s| : .*| : {word}|").values()) == {None}


def test_a_sum_of_counters_is_unknown_if_one_could_not_be_read(smi_readings):
    assert smi_readings("/SRAM Corr/s|: .*|: N/A|")["ecc_corrected"] == 2
    assert smi_readings("/SRAM Corr/s|: .*|: Unknown Error|")["ecc_corrected"] is None


def test_an_interrupted_trial_leaves_its_archive():
    Path("build/device_checks").write_text("#!/bin/bash\nkill $PPID; sleep 60\n")
    results = trial(steps="checks,benchmark", code=143)
    assert list(results) == ["build"] and Path("results/checks.log").exists()


def test_a_step_that_hangs_is_ended_with_its_children():
    hang = {"SANITIZER_FAULT": "memcheck:hang", "BWS_GPU_SECONDS": 2}
    results = trial(steps="memcheck,racecheck", code=1, **hang)
    assert results["memcheck"].startswith("FAILED: stopped at its limit")
    assert results["racecheck"] == "skipped: the trial's time ran out"
    assert "COMPUTE-SANITIZER" in Path("results/memcheck.log").read_text()
    assert not is_running("sleeper.pid")


def test_no_gpu_and_no_build_have_their_exit_codes():
    assert trial(code=3, FAKE_GPUS=0)["full"] == "skipped: no GPU can be used"
    Path("path/cmake").write_text("#!/bin/bash\necho no nvcc; exit 1\n")
    assert trial(code=2)["checks"] == "skipped: the build failed"


@pytest.mark.parametrize(
    "env",
    [{"BWS_GPU_STEPS": "al"}, {"BWS_GPU_SECONDS": "1m"}, {"BWS_GPU_RESULTS": "path/cmake"}],
)
def test_a_bad_setting_is_named(env):
    assert next(iter(env)) in call(ROOT / "scripts/gpu-check", env=env, code=2).stderr


def test_the_checks_go_on_after_cuda_fails():
    quirks = {"FAKE_QUIRKS": "*:*:cudaHostRegister:700,*:*:idle"}
    lines = call(FAKES / "fake_device_checks", env=quirks, code=1).stdout.splitlines()
    errors = [line.split()[1] for line in lines if "CUDA error 700" in line]
    assert len(errors) == len(set(errors)) and {"read+memory=host", "triad+memory=host"} < {*errors}
    assert lines[-1].endswith(f" {sum(line.startswith('FAILED') for line in lines)} failed")


@pytest.mark.no_gpu
@pytest.mark.skipif(not (FAKES / "nvcc.txt").exists(), reason="this build has no nvcc")
def test_it_builds_with_the_real_nvcc():
    options = [
        f"-DCMAKE_CUDA_COMPILER={(FAKES / 'nvcc.txt').read_text()}",
        f"-DCMAKE_C_COMPILER={build_setting('CMAKE_C_COMPILER')}",
        "-DCMAKE_C_FLAGS_RELEASE=-O0",
        "-DCMAKE_CUDA_ARCHITECTURES=90-virtual",
    ]
    results = trial(*options, code=3, PATH=os.environ["PATH"], BWS_GPU_BUILD="real")
    assert results["build"].startswith("passed") and "No GPU can be used" in results["checks"]
