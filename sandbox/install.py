"""Fetch the programs that the sandbox runs."""

import asyncio
import subprocess
import sys
from pathlib import Path

from .cache import cached, locked
from .errors import SandboxError
from .processes import run

CONDA_PACKAGES = (
    "kubernetes-server==1.34.3",
    "kubernetes-node==1.34.3",
    "kubernetes-client==1.34.3",
    "etcd==3.4.16",
    "coredns==1.8.4",
)
# Tools and libraries that bring no service.
INSTALLED_PACKAGES = (
    "gcc",
    "iproute2",
    "iptables",
    "libc6-dev",
    "libseccomp2",
    "libwrap0",
    "mawk",
    "openmpi-bin",
    "openssh-client",
    "openssl",
    "procps",
    "python3",
)
# Installing these would enable a service or displace the host's own Docker, so they are only unpacked in the cache.
UNPACKED_PACKAGES = ("busybox-static", "containerd", "containernetworking-plugins", "openssh-server", "runc")


def kubernetes_programs() -> Path:
    """The folder that holds Kubernetes, etcd and CoreDNS. Needs no root."""
    return cached("kubernetes", " ".join(CONDA_PACKAGES).encode(), _install_kubernetes) / "bin"


def debian_tree() -> Path:
    """Install what is missing, and return the root of the unpacked packages."""
    with locked("debian"):
        if missing := _missing_packages():
            print(f"sandbox: installing {', '.join(missing)}", file=sys.stderr)
            _apt("update")
            _apt("install", "--no-install-recommends", *missing)
    release = Path("/etc/os-release").read_text()
    return cached("debian", " ".join([release, *UNPACKED_PACKAGES]).encode(), _unpack)


def _install_kubernetes(folder: Path) -> None:
    print("sandbox: fetching Kubernetes, etcd and CoreDNS from conda-forge", file=sys.stderr)
    import rattler  # Only a first run needs it.

    async def install() -> None:
        records = await rattler.solve(["conda-forge"], CONDA_PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, target_prefix=folder, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class.
        raise SandboxError(f"could not fetch {', '.join(CONDA_PACKAGES)} from conda-forge: {error}") from error


def _missing_packages() -> list[str]:
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *INSTALLED_PACKAGES]
    known = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
    return [name for name in INSTALLED_PACKAGES if f"{name} installed" not in known]


def _apt(*arguments: str, cwd: Path | None = None) -> None:
    run("apt-get", "--yes", "--quiet", "-o", "DPkg::Lock::Timeout=300", *arguments, cwd=cwd)


def _unpack(folder: Path) -> None:
    print(f"sandbox: fetching {', '.join(UNPACKED_PACKAGES)}", file=sys.stderr)
    _apt("update")
    _apt("download", *UNPACKED_PACKAGES, cwd=folder)
    for package in folder.glob("*.deb"):
        run("dpkg-deb", "--extract", package, folder)
        package.unlink()
