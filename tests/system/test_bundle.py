"""scripts/bundle, on the build under test."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, MIB, ROOT, TINY, build_setting, call, measurements

pytestmark = pytest.mark.plain_build

GLIBC = re.compile(r"ld-linux|lib(c|m|dl|pthread|rt|util|resolv)\.so")
IN_ROOT = """
for each in proc sys dev; do mkdir "$0/$each" && mount --rbind /$each "$0/$each" || exit; done
exec env -i "$(PATH=$PATH:/usr/sbin command -v chroot)" "$0" "$@"
"""


def make_bundle(folder, build=BUILD, **options):
    return call(ROOT / "scripts/bundle", folder, env={"BWS_BUILD": build}, **options)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    """Moved after it was made."""
    folder = tmp_path_factory.mktemp("bundle")
    make_bundle(folder / "first place")
    return (folder / "first place").rename(folder / "moved")


@pytest.mark.hardware
def test_it_surveys_the_cpu_in_a_root_that_holds_only_glibc(bundle):
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    refusal = call(*unshare, "true", code=None).stderr
    if refusal and not os.environ.get("CI"):
        pytest.skip(refusal)
    root = Path("root").resolve()
    for path in re.findall(r"(/\S+) \(0x", call("ldd", BUILD / "bwsurvey").stdout):
        if GLIBC.match(Path(path).name):
            (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / path[1:])
    shutil.copytree(bundle, root / "copy")
    survey = ["/copy/bin/bwsurvey", "run", *TINY, "--devices", "cpu", "-o", "/s.h5"]
    call(*unshare, "sh", "-c", IN_ROOT, root, *survey)
    rows = measurements(root / "s.h5")
    assert {row["access"] for row in rows} == {"copy", "read", "write"}
    assert all(row["status"] == "ok" and row["bandwidth_bytes_per_s"] > 0 for row in rows)


def test_it_is_small_and_has_neither_glibc_nor_links(bundle):
    files = [path for path in bundle.rglob("*") if not path.is_dir()]
    assert sum(path.stat().st_size for path in files) <= 60 * MIB
    assert [path for path in files if GLIBC.match(path.name) or path.is_symlink()] == []


def test_it_loads_none_of_the_machines_own_libraries_or_plugins(bundle):
    Path("other").mkdir()
    for library in (bundle / "lib").iterdir():
        Path("other", library.name).write_text("another version")
    Path("plugin.c").write_text("int nothing;\n")
    cc = build_setting("CMAKE_C_COMPILER")
    call(cc, "-shared", "-o", "other/hwloc_other.so", "plugin.c")
    other = Path("other").resolve()
    for env in ({}, {"LD_LIBRARY_PATH": other, "HWLOC_PLUGINS_PATH": other}):
        log = call(bundle / "bin/bwsurvey", "plan", env={**env, "LD_DEBUG": "files"}).stderr
        loaded = [Path(path).resolve() for path in re.findall(r"calling init: (.*)", log)]
        foreign = [path.name for path in loaded if bundle not in path.parents]
        assert len(foreign) < len(loaded)
        assert [n for n in foreign if not GLIBC.match(n) and not re.match("lib(cuda|nv)", n)] == []


def test_it_leaves_what_is_there_alone():
    Path("used/bin").mkdir(parents=True)
    Path("used/bin/bwsurvey").write_text("mine")
    for taken in ("used", "used/bin/bwsurvey"):
        assert "is there already" in make_bundle(taken, code=2).stderr
    assert [path.name for path in Path("used").rglob("*")] == ["bin", "bwsurvey"]
    assert Path("used/bin/bwsurvey").read_text() == "mine"
    assert "usage" in call(ROOT / "scripts/bundle", code=2).stderr
    assert "no built bwsurvey" in make_bundle("new", build="used", code=2).stderr


def test_a_library_that_is_not_found_leaves_no_half_bundle():
    Path("build").mkdir()
    call("patchelf", "--add-needed", "libgone.so", "--output", "build/bwsurvey", BUILD / "bwsurvey")
    Path("build/bwsurvey").chmod(0o755)
    assert "needs libgone.so" in make_bundle("new", build="build", code=2).stderr
    assert list(Path("new").iterdir()) == []
