"""The installed copy and the packages, made from the build under test."""

import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from fleets import fleet
from harness import BUILD, IS_OPEN_MPI, ROOT, TINY, build_setting, bws, call, measurements

pytestmark = pytest.mark.plain_build

LIB = build_setting("CMAKE_INSTALL_LIBDIR")
CC = build_setting("CMAKE_C_COMPILER")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, as an unpacked tarball is."""
    folder = tmp_path_factory.mktemp("install")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def files_in(folder):
    files = (path for path in folder.rglob("*") if not path.is_dir() and path.suffix != ".pyc")
    return {str(path.relative_to(folder)) for path in files}


def check_surveys(program):
    call(program, "run", *TINY, "--devices", "cpu", "-o", "s.h5")
    assert {row["status"] for row in measurements("s.h5")} == {"ok"}


@pytest.mark.hardware
def test_the_installed_program_surveys(prefix):
    check_surveys(prefix / "bin/bwsurvey")


def test_no_header_script_example_or_page_is_left_out(prefix):
    places = {"include": "", "docs": "share/doc/bwsurvey"}
    places |= {"slurm": "share/bwsurvey", "examples": "share/bwsurvey"}
    for folder, place in places.items():
        assert files_in(prefix / place / folder) == files_in(ROOT / folder)
    for page in ROOT.glob("*.md"):
        assert (prefix / "share/doc/bwsurvey" / page.name).exists()
    for name in (f"{top}/{name}" for top in ("slurm", "examples") for name in files_in(ROOT / top)):
        installed = prefix / "share/bwsurvey" / name
        assert os.access(installed, os.X_OK) == os.access(ROOT / name, os.X_OK)


def test_the_python_archive_has_the_whole_package(prefix):
    with tarfile.open(prefix / "share/bwsurvey/bwsurvey-python.tar.gz") as archive:
        packed = {item.name: archive.extractfile(item).read() for item in archive}
    names = [f"src/bwsurvey/{name}" for name in files_in(ROOT / "analysis/src/bwsurvey")]
    paths = [f"analysis/{name}" for name in [*names, "pyproject.toml", "README.md", "LICENSE"]]
    assert packed == {path: (ROOT / path).read_bytes() for path in paths}


def test_the_library_exports_what_its_headers_declare_and_needs_only_libc(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/bwsurvey").iterdir())
    declared = set(re.findall(r"^BWS_API [^(;]*?(\w+)\(", headers, re.MULTILINE))
    library = prefix / LIB / "libbwsurvey.so"
    symbols = call("nm", "--dynamic", "--defined-only", library).stdout.splitlines()
    assert {line.split()[-1] for line in symbols} == declared
    assert "bws_version" in declared and all(name.startswith("bws_") for name in declared)
    needed = re.findall(r"NEEDED +([\w-]+)", call("objdump", "-p", library).stdout)
    assert set(needed) <= {"libc", "libm", "libdl", "libpthread"}  # the last two before glibc 2.34
    (reader,) = (prefix / LIB).glob("bwsurvey-reader-*.so")
    assert call("nm", "--dynamic", "--defined-only", reader).stdout.split()[2::3] == ["bws_reader"]


@pytest.mark.parametrize("language", [[CC, "-xc", "-std=c11"], ["c++", "-xc++", "-std=c++11"]])
def test_each_header_stands_alone(prefix, language):
    if not shutil.which(language[0]):
        pytest.skip("there is no C++ compiler")
    headers = (prefix / "include/bwsurvey").iterdir()
    call(*language, *STRICT, "-fsyntax-only", f"-I{prefix}/include", *headers)


def from_the_manual(language, index=0):
    page = (ROOT / "docs/library.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[index]


def check_slow_hosts(program, **options):
    path = fleet(12, cn3=61.5, cn5=None, cn10=80)
    assert call(program, path, **options).stdout == from_the_manual("text")
    assert "absent.h5: No such file" in call(program, "absent.h5", code=2, **options).stderr


def check_classifying(program, **options):
    timing, pattern = call(program, **options).stdout.splitlines()
    assert re.fullmatch(r"sum 0, at \d+\.\d\d GB/s", timing)
    assert pattern == from_the_manual("text", 1).strip()


@pytest.mark.parametrize(("index", "check"), [(0, check_slow_hosts), (1, check_classifying)])
def test_the_manuals_examples_through_pkg_config(prefix, index, check):
    Path("example.c").write_text(from_the_manual("c", index))
    command = " ".join([from_the_manual("sh").strip(), *STRICT])
    env = {"PKG_CONFIG_PATH": prefix / LIB / "pkgconfig"}
    call("sh", "-c", command, env=env)
    check("./example", env={"LD_LIBRARY_PATH": prefix / LIB})
    version = call("pkg-config", "--modversion", "bwsurvey", env=env).stdout
    assert bws("--version").stdout == f"bwsurvey {version}"


def test_the_manuals_example_through_find_package(prefix):
    Path("example.c").write_text(from_the_manual("c"))
    Path("CMakeLists.txt").write_text(from_the_manual("cmake"))
    call("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert f"bwsurvey_DIR:PATH={prefix}/" in Path("build/CMakeCache.txt").read_text()
    call("cmake", "--build", "build")
    check_slow_hosts("build/example")


def commands():
    names = [line.split()[0] for line in bws("--help").stdout.split("\n\n")[1].splitlines()]
    assert "run" in names
    return names


def test_the_man_page_has_every_word_of_every_commands_help(prefix):
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    plain_text = ["-Tascii", "-P-cbou", "-rLL=999n"]
    done = call("groff", "-man", "-ww", *plain_text, prefix / "share/man/man1/bwsurvey.1")
    assert not done.stderr
    page = " ".join(done.stdout.split())
    for command in commands():
        assert " ".join(bws(command, "--help").stdout.split()[1:]) in page
    assert "2 wrong usage or unusable input 3 nothing" in page
    assert re.search(r"64 nodes: srun -N 64 --mpi=\w+ --exclusive", page)


def complete(prefix, *words):
    """What bash offers for the last word."""
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        [[ $(complete -p bwsurvey) =~ -F\\ ([^ ]+) ]] && "${BASH_REMATCH[1]}" "$1"
        echo "${COMPREPLY[*]}" """
    completion = prefix / "share/bash-completion/completions/bwsurvey"
    done = call("bash", "-c", script, completion, prefix / "bin/bwsurvey", *words)
    assert not done.stderr
    return done.stdout.split()


def test_completion_offers_every_command_option_and_format(prefix):
    assert complete(prefix, "") == [*commands(), "--help", "--version"]
    for command in commands():
        options = re.findall(r"^  (?:-., )?(--\S+)", bws(command, "--help").stdout, re.MULTILINE)
        assert complete(prefix, command, "--") == [*options, "--help"]
        if "--format" in options:
            refusal = bws(
                command, "--format", "?", *["s.h5"] * (command not in ("run", "plan")), code=2
            )
            formats = refusal.stderr.partition("is not one of")[2].replace(",", " ").split()
            assert formats and complete(prefix, command, "--format", "") == formats


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["exp"], ["export"]),
        (["run", "--profile", ""], ["quick", "standard", "full", "acceptance"]),
        (["run", "--profile", "=", "q"], ["quick"]),
        (["export", "--format", "="], ["csv", "json"]),
        (["run", "--force", "--dev"], ["--devices"]),
        (["run", "-o", "--"], []),
        (["run", "--threads", ""], []),
        (["show", ""], []),  # left to bash, which offers files
        (["walk", "--f"], []),
        (["run", "/[(", "--sm"], ["--smt"]),
    ],
)
def test_completion(prefix, words, offered):
    assert complete(prefix, *words) == offered


def package(generator, pattern):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", Path.cwd())
    (made,) = Path().glob(pattern)
    return made


def test_the_tarball_holds_what_is_installed(prefix):
    with tarfile.open(package("TGZ", "*.tar.gz")) as tarball:
        names = {item.name.partition("/")[2] for item in tarball if not item.isdir()}
    assert names == files_in(prefix)


def test_the_deb_names_its_dependencies_and_surveys(prefix):
    if not all(map(shutil.which, ["dpkg-shlibdeps", "file"])):
        pytest.skip("making a .deb needs dpkg-dev and file")
    if not build_setting("MPI_C_COMPILER").startswith("/usr/bin/"):
        pytest.skip("the build's MPI is not Debian's")
    deb = package("DEB", "*.deb")
    depends = call("dpkg-deb", "--field", deb, "Depends").stdout
    for library in ("libc6", "libhdf5", "libhwloc", "libopenmpi" if IS_OPEN_MPI else "libmpich"):
        assert library in depends
    assert "cuda" not in depends and "nvidia" not in depends
    call("dpkg-deb", "--extract", deb, "root")
    assert files_in(Path("root/usr")) == files_in(prefix)
    check_surveys("root/usr/bin/bwsurvey")


def test_the_rpm_names_its_dependencies_and_surveys(prefix):
    if not all(map(shutil.which, ["rpmbuild", "rpm2archive"])):
        pytest.skip("making an RPM needs rpmbuild")
    rpm = package("RPM", "*.rpm")
    query = ["rpm", "--dbpath", Path.cwd() / "database", "--query", "--package", rpm]
    requires = call(*query, "--requires").stdout
    for name in ("libc.so", "libhdf5", "libhwloc", "\nopenmpi\n" if IS_OPEN_MPI else "\nmpich\n"):
        assert name in requires
    assert not re.search("libmpi|cuda|nvidia|python", requires)
    folders = {path for path in call(*query, "--list").stdout.split() if "bwsurvey" not in path}
    assert not folders, "these belong to other packages"
    call("bash", "-o", "pipefail", "-c", 'rpm2archive - <"$0" | tar xz', rpm)
    assert files_in(Path("usr")) == files_in(prefix)
    check_surveys("usr/bin/bwsurvey")


# Debian cannot have both, so LMOD_CMD may name an Lmod from elsewhere.
@pytest.fixture(params=[shutil.which("modulecmd") or "", *filter(None, [os.getenv("LMOD_CMD")])])
def with_modules(request):
    if not request.param:
        pytest.skip("Environment Modules is not installed")
    define = 'module() { eval "$("$0" bash "$@")"; }; set -e; '
    return lambda folder, script, **options: call(
        *["bash", "-c", define + script, request.param],
        env={"MODULEPATH": Path(folder).absolute(), "HOME": Path.cwd()},
        **options,
    )


def test_a_linked_module_file_loads_surveys_and_unloads(prefix, with_modules):
    (installed,) = (prefix / "share/bwsurvey/modulefiles/bwsurvey").iterdir()
    Path("site/bwsurvey").mkdir(parents=True)
    Path("site/bwsurvey", installed.name).symlink_to(installed)
    script = f"""unset MANPATH; module load bwsurvey; [[ -z $MANPATH ]]; module unload bwsurvey
        export MANPATH=/usr/share/man; module load bwsurvey
        command -v bwsurvey; man=${{MANPATH%%:*}}/man1/bwsurvey.1; ls "$man"
        ls "$BWSURVEY_ROOT/share/bwsurvey/slurm/survey.sbatch"
        ls "${{LD_LIBRARY_PATH%%:*}}/libbwsurvey.so"; pkg-config --modversion bwsurvey
        bwsurvey run {" ".join(TINY)} --devices cpu -o s.h5 >&2
        module unload bwsurvey; [[ $PATH$MANPATH != *"{prefix}"* && -z $BWSURVEY_ROOT ]]"""
    *paths, version = with_modules("site", script).stdout.splitlines()
    assert len(paths) == 4 and all(path.startswith(f"{prefix}/") for path in paths)
    assert version == installed.name
    assert {row["status"] for row in measurements("s.h5")} == {"ok"}


def test_a_copied_module_file_says_that_it_cannot_find_the_program(prefix, with_modules):
    shutil.copytree(prefix / "share/bwsurvey/modulefiles", "a/b/site")
    done = with_modules("a/b/site", 'module load bwsurvey || true; echo "$BWSURVEY_ROOT"')
    assert f"bwsurvey is not in {Path.cwd()}." in done.stderr and done.stdout == "\n"
