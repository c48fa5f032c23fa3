"""Run every kernel of the port on Paddle's accelerator, and compare it with the CPU.

Each kernel that differs, fails or is missing is listed, and the exit status is then 1.
"""

from __future__ import annotations

import argparse
import importlib.util

from . import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cuda", help="which accelerator, as cuda:1")


def main(arguments: argparse.Namespace) -> int:
    if importlib.util.find_spec("paddle") is None:
        raise CommandError("Paddle is not installed: install its build for your accelerator")
    from ..paddle import install

    install()
    from ..paddle._base.devices import as_accelerator
    from ..paddle._kernels.accelerators import name
    from ..paddle._torch.cuda import selftest

    try:
        device = as_accelerator("--device", arguments.device)
    except (AssertionError, RuntimeError, ValueError) as error:
        raise CommandError(f"cannot test {arguments.device!r}: {error}") from None
    print(f"{device} ({name(device)}) against the CPU")
    checks, problems = selftest.checks(), {}
    for count, (kernel, check) in enumerate(checks.items(), 1):
        print(f"[{count}/{len(checks)}] {kernel}", end=" ", flush=True)  # first, in case it crashes
        if problem := check(device):
            problems[kernel] = problem
        print("FAILED" if problem else "ok")
        if selftest.COPIES in problems:
            print("No kernel can be checked while copies go wrong.")
            break
    for kernel, problem in problems.items():
        print(kernel, problem)
    print(f"{count - len(problems)} of {len(checks)} checks passed")
    return 1 if problems else 0
