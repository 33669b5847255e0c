"""python -m sandbox up | down | fault | install"""

import argparse
import json
import signal
import sys
import time
from pathlib import Path

from .cluster import Sandbox
from .errors import SandboxError, UnavailableError
from .profiles import all_profiles

EXIT_UNAVAILABLE = 3


def _fault(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value or "true")
    except ValueError:
        raise argparse.ArgumentTypeError(f"{name} takes a number, true or false, not {value!r}") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m sandbox", description="Real Kubernetes with simulated GPUs.")
    commands = parser.add_subparsers(dest="command", required=True)
    up = commands.add_parser("up", help="start a cluster and write STATE/kubeconfig")
    up.add_argument("--profile", choices=all_profiles(), default="h100-eks")
    up.add_argument("--nodes", type=int, default=2)
    up.add_argument("--gpus", type=int, help="GPUs on each node (default: the profile's)")
    down = commands.add_parser("down", help="stop the cluster and delete its state")
    fault = commands.add_parser("fault", help="set or clear the stand-ins' faults")
    change = fault.add_mutually_exclusive_group(required=True)
    change.add_argument("faults", nargs="*", type=_fault, default=[], metavar="NAME[=VALUE]")
    change.add_argument("--clear", action="store_true", help="clear the namespace's faults on every node")
    fault.add_argument("--namespace", default="*", help="default: all")
    fault.add_argument("--node", help="default: all")
    install = commands.add_parser("install", help="fetch and build what `up` needs")
    for command in (up, install):
        command.add_argument("--control-plane-only", action="store_true", help="simulated nodes; needs no root")
    for command in (up, down, fault):
        command.add_argument("--state", type=Path, default=Path(".sandbox"), help="default: .sandbox")
    return parser


def _run(options: argparse.Namespace) -> None:
    if options.command == "install":
        Sandbox.install(options.control_plane_only)
        return
    sandbox = Sandbox(options.state)
    if options.command == "up":
        started = time.monotonic()
        sandbox.up(options.profile, options.nodes, options.gpus, options.control_plane_only)
        print(f"sandbox: {options.nodes} x {options.profile} up in {time.monotonic() - started:.0f} s")
        print(f"export KUBECONFIG={sandbox.kubeconfig}")
    elif options.command == "down":
        sandbox.down()
    elif options.clear:
        sandbox.clear_faults(options.namespace)
    else:
        sandbox.set_faults(options.namespace, dict(options.faults), options.node)


def main() -> int:
    # As an exception, so that a half-started cluster is taken down.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(_parser().parse_args())
    except SandboxError as error:
        print(f"error: {error}", file=sys.stderr)
        return EXIT_UNAVAILABLE if isinstance(error, UnavailableError) else 1
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
