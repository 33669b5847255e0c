"""Stand-in images under the real images' names, as the blobs that the hub's registry serves."""

import hashlib
import io
import json
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from . import rootfs
from .cache import cached
from .processes import run
from .rootfs import BASE, MPI_TOOLS, SHELL_TOOLS, SSH_TOOLS, STANDINS

PAUSE_IMAGE = "registry.k8s.io/pause:3.10"
NCCL_TESTS_IMAGE = "public.ecr.aws/hpc-cloud/nccl-tests:cuda12.8.1-efa1.43.2-ofiv1.16.3-ncclv2.27.7-1-testsv2.16.9"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
OCI = "application/vnd.oci.image"
PASSWD = """\
root:*:0:0:root:/root:/bin/bash
sshd:*:100:65534::/run/sshd:/bin/false
user:*:1000:1000::/tmp:/bin/bash
nobody:*:65534:65534::/nonexistent:/bin/false
"""
APT_GET = """\
#!/bin/sh
# There is no network. This installs the one package that NCCL workers ask for.
case " $* " in *" install "*openssh-server*) cp -a /opt/openssh-server/usr/sbin/sshd /usr/sbin/ ;; esac
"""


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class File:
    content: bytes
    mode: int = 0o644


@dataclass(frozen=True)
class Folder:
    mode: int = 0o755


Tree = dict[str, Link | File | Folder]


@dataclass(frozen=True)
class Image:
    tree: Tree
    env: dict[str, str] = field(default_factory=dict)
    config: dict[str, object] = field(default_factory=lambda: {"Cmd": ["sh"]})


def build_images(debian: Path) -> Path:
    """A cache folder with base/ (see rootfs), blobs/ and tags.json."""

    def build(folder: Path) -> None:
        rootfs.build_base(folder / "base", debian)
        (folder / "blobs").mkdir()
        architecture = run("dpkg", "--print-architecture").strip()
        tags = {name: _store(folder / "blobs", image, architecture) for name, image in _images(folder).items()}
        (folder / "tags.json").write_text(json.dumps(tags))

    sources = [Path(__file__), Path(rootfs.__file__), *sorted(STANDINS.glob("*.py"))]
    return cached("images", debian.name.encode() + b"".join(source.read_bytes() for source in sources), build)


def _links(folder: str, names: list[str]) -> Tree:
    return {f"{folder}/{name}": Link(f"{BASE}/usr/bin/{name}") for name in names}


def _script(text: str) -> File:
    return File(text.encode(), 0o755)


def _call(module: str, function: str = "main") -> File:
    return _script(f"#!{BASE}/usr/bin/python3 -ISu\nfrom sandbox.standins.{module} import {function}\n{function}()\n")


def _debian() -> Tree:
    return {
        **{name: Link(f"usr/{name}") for name in ("bin", "sbin", "lib", "lib64")},
        **{f"usr/{name}": Link(f"{BASE}/usr/{name}") for name in ("lib", "lib64", "libexec", "share")},
        **_links("usr/bin", SHELL_TOOLS),
        "usr/bin/sh": Link("dash"),
        "usr/bin/awk": Link("mawk"),
        "usr/bin/gunzip": _script('#!/bin/sh\nexec gzip -d "$@"\n'),
        "usr/sbin": Folder(),
        "etc/passwd": File(PASSWD.encode()),
        "etc/group": File(b"root:x:0:\nuser:x:1000:\nnogroup:x:65534:\n"),
        "etc/nsswitch.conf": File(b"passwd: files\ngroup: files\nhosts: files dns\n"),
        "root": Folder(0o700),
        "run": Folder(),
        "var/run": Link("/run"),
        "tmp": Folder(0o1777),
    }


def _python() -> Tree:
    return _debian() | _links("usr/local/bin", ["python3"]) | {"usr/local/bin/python": Link("python3")}


def _nim(model: str | None) -> Image:
    tree: Tree = {
        **_python(),
        "opt/nim/start_server.sh": _call("nim"),
        "opt/nim/.cache": Folder(0o777),
        "usr/local/bin/download-to-cache": _call("nim", "download_to_cache"),
    }
    env = {"NIM_CACHE_PATH": "/opt/nim/.cache"} | ({"NIM_MODEL_NAME": model} if model else {})
    return Image(tree, env, {"Cmd": ["/opt/nim/start_server.sh"], "User": "1000:1000", "WorkingDir": "/opt/nim"})


def _dynamo(version: str) -> Image:
    tree: Tree = {
        **_python(),
        "opt/dynamo/dynamo/frontend.py": _call("dynamo", "frontend"),
        "opt/dynamo/dynamo/vllm.py": _call("dynamo", "worker"),
        "opt/dynamo/huggingface_hub.py": File(b"from sandbox.standins.models import snapshot_download\n"),
        "workspace/examples/backends/vllm": Folder(),
        "home/dynamo": Folder(0o777),
    }
    env = {"PYTHONPATH": "/opt/dynamo", "PYTHONUNBUFFERED": "1", "HOME": "/home/dynamo", "DYNAMO_VERSION": version}
    return Image(tree, env, {"Cmd": ["bash"], "User": "1000:0", "WorkingDir": "/workspace"})


def _nccl(mpi: str, binary: str, host_key: bytes, extra: Tree) -> Image:
    tree = {
        **_debian(),
        **_links("usr/bin", SSH_TOOLS + MPI_TOOLS),
        **_links(f"{mpi}/bin", MPI_TOOLS),
        f"{mpi}/bin/mpirun": Link("orterun"),
        binary: _call("all_reduce_perf"),
        # The real nodes have a core for every rank.
        "etc/openmpi/openmpi-mca-params.conf": File(b"hwloc_base_binding_policy = none\n"),
        "etc/ssh/ssh_config": File(b"KexAlgorithms curve25519-sha256\n"),
        "etc/ssh/sshd_config": File(b"#PermitUserEnvironment no\nHostKey /etc/ssh/ssh_host_ed25519_key\n"),
        "etc/ssh/ssh_host_ed25519_key": File(host_key, 0o600),
        **extra,
    }
    return Image(tree, {"PATH": f"/{mpi}/bin:{PATH}"})


def _images(folder: Path) -> dict[str, Image]:
    tools = folder / "base/usr/bin"
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "sandbox", "-f", folder / "host_key")
    host_key = (folder / "host_key").read_bytes()
    applets: Tree = {
        f"bin/{name}": Link(f"{BASE}/usr/bin/busybox") for name in run(tools / "busybox", "--list").split()
    }
    sshd = _call("start", "sshd")
    with_sshd: Tree = {"usr/sbin/sshd": sshd, "run/sshd": Folder()}
    without_sshd: Tree = {"opt/openssh-server/usr/sbin/sshd": sshd, "usr/bin/apt-get": _script(APT_GET)}
    daemon = File(b"#!/bin/sh\ntrap exit TERM\necho RxDM initialization completes\nsleep infinity & wait\n")
    return {
        PAUSE_IMAGE: Image({"pause": File((tools / "pause").read_bytes(), 0o755)}, config={"Cmd": ["/pause"]}),
        "docker.io/library/busybox:1.37": Image(applets | {"tmp": Folder(0o1777)}),
        "docker.io/library/python:3.12.11-slim": Image(_python(), config={"Cmd": ["python3"]}),
        "nvcr.io/nim/meta/llama-3.2-1b-instruct:1.12.0": _nim("meta/llama-3.2-1b-instruct"),
        "nvcr.io/nim/nvidia/llm-nim:1.12": _nim(None),
        "nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.2.1": _dynamo("1.2.1"),
        "nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.0.2": _dynamo("1.0.2"),
        NCCL_TESTS_IMAGE: _nccl("opt/amazon/openmpi", "opt/nccl-tests/build/all_reduce_perf", host_key, with_sshd),
        "nvcr.io/nvidia/pytorch:25.06-py3": _nccl(
            "usr/local/mpi", "usr/local/bin/all_reduce_perf_mpi", host_key, without_sshd
        ),
        "us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.20": Image(
            _debian() | {"fts/entrypoint_rxdm_container.sh": daemon}
        ),
    }


def _layer(tree: Tree) -> bytes:
    parents: Tree = {str(parent): Folder() for name in tree for parent in Path(name).parents[:-1]}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, entry in sorted((parents | tree).items()):
            info, content = tarfile.TarInfo(name), b""
            if isinstance(entry, Link):
                info.type, info.linkname = tarfile.SYMTYPE, entry.target
            elif isinstance(entry, Folder):
                info.type, info.mode = tarfile.DIRTYPE, entry.mode
            else:
                info.size, info.mode, content = len(entry.content), entry.mode, entry.content
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def _store(blobs: Path, image: Image, architecture: str) -> str:
    def put(kind: str, content: bytes) -> dict[str, object]:
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        (blobs / digest).write_bytes(content)
        return {"mediaType": f"{OCI}.{kind}", "digest": digest, "size": len(content)}

    layer = put("layer.v1.tar", _layer(image.tree))
    config = {
        "architecture": architecture,
        "os": "linux",
        "config": {"Env": [f"{name}={value}" for name, value in ({"PATH": PATH} | image.env).items()], **image.config},
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{OCI}.manifest.v1+json",
        "config": put("config.v1+json", json.dumps(config).encode()),
        "layers": [layer],
    }
    return str(put("manifest.v1+json", json.dumps(manifest).encode())["digest"])
