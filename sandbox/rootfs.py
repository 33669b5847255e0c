"""The programs that the images share, gathered from this machine's Debian packages.

Every container has this tree mounted at BASE, and an image holds only links into it. So a pull takes milliseconds,
and all nodes share one copy in memory.
"""

import re
import shutil
from pathlib import Path

from .errors import SandboxError
from .processes import SYSTEM_PATH, run

BASE = "/.sandbox/base"
STANDINS = Path(__file__).parent / "standins"
SHELL_TOOL_NAMES = (
    "base64 basename bash cat chmod chown cp cut dash date dd df dirname du env expr false find flock getent grep gzip "
    "head hostname id kill ln ls mawk mkdir mkfifo mktemp mv nproc od printenv printf ps readlink realpath rm rmdir "
    "sed seq sha256sum sleep sort stat stdbuf sync tail tar tee test timeout touch tr true uname uniq wc which whoami "
    "xargs"
)
SHELL_TOOLS = SHELL_TOOL_NAMES.split()
SSH_TOOLS = ["ssh", "ssh-keygen"]
MPI_TOOLS = ["orterun", "orted"]
# The stand-in ranks never call MPI, so the launcher's components are enough, and load far sooner than all.
MPI_FRAMEWORKS = "errmgr ess filem grpcomm iof odls oob plm pmix reachable regx rmaps rml routed rtc schizo shmem state"
UNUSED_PYTHON = ("test", "config-*", "sitecustomize*", "lib2to3", "distutils", "pydoc_data", "ensurepip", "tkinter")
PAUSE_SOURCE = """
#include <signal.h>
#include <unistd.h>
static void leave(int number) { _exit(0); }
int main(void) { signal(SIGTERM, leave); signal(SIGINT, leave); signal(SIGCHLD, SIG_IGN); for (;;) pause(); }
"""


def build_base(base: Path, debian: Path) -> None:
    tools = base / "usr/bin"
    tools.mkdir(parents=True)
    for name in ("python3", *SHELL_TOOLS, *SSH_TOOLS, *MPI_TOOLS):
        found = shutil.which(name, path=SYSTEM_PATH)
        if not found:
            raise SandboxError(f"the stand-in images need the command {name}, which this machine lacks")
        shutil.copy2(found, tools / name)
    shutil.copy2(debian / "usr/sbin/sshd", tools)
    _copy_python(base)
    _copy_mpi(base)
    _copy(base, Path("/usr/libexec/coreutils/libstdbuf.so"))
    _copy_libraries(base)
    shutil.copy2(next(debian.glob("**/bin/busybox")), tools)
    run("gcc", "-static", "-Os", "-s", "-xc", "-", "-o", tools / "pause", stdin=PAUSE_SOURCE)
    run("chmod", "-R", "a+rX", base)


def _copy(base: Path, source: Path) -> None:
    # /lib and /lib64 lead into /usr in the images.
    target = base / "usr" / str(source).removeprefix("/usr").lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)


def _copy_python(base: Path) -> None:
    python = Path("/usr/bin/python3").resolve()
    library = base / "usr/lib" / python.name
    shutil.copytree(Path("/usr/lib", python.name), library, ignore=shutil.ignore_patterns(*UNUSED_PYTHON))
    shutil.copytree(STANDINS, library / "sandbox/standins", ignore=shutil.ignore_patterns("__pycache__"))
    (library / "sandbox/__init__.py").touch()
    run(python, "-I", "-m", "compileall", "-q", library)


def _copy_mpi(base: Path) -> None:
    libraries = Path("/usr/lib")
    for framework in MPI_FRAMEWORKS.split():
        for component in libraries.glob(f"*/openmpi/lib/openmpi3/mca_{framework}_*.so"):
            _copy(base, component)
    for component in libraries.glob("*/pmix2/lib/pmix/*.so"):
        _copy(base, component)
    for messages in (*Path("/usr/share/openmpi").glob("help-*"), *libraries.glob("*/pmix2/share/pmix/help-*")):
        _copy(base, messages)


def _copy_libraries(base: Path) -> None:
    binaries = [path for path in (*base.glob("usr/bin/*"), *base.glob("**/*.so")) if _is_elf(path)]
    needed = {Path(name) for name in re.findall(r"(/\S+) \(0x", run("ldd", *binaries))}
    # glibc loads this one itself, when a thread exits.
    needed |= {path.with_name("libgcc_s.so.1") for path in needed if path.name == "libc.so.6"}
    for library in needed:
        _copy(base, library)


def _is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
