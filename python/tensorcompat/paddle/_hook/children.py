"""Handing the port down to child processes, through the environment."""

import os

from .policy import Policy

# Its words are the reach, then the packages that are native. startup/sitecustomize.py reads it.
_VARIABLE = "TENSORCOMPAT_PORT"
_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


def hand_down(policy: Policy) -> None:
    os.environ[_VARIABLE] = " ".join([policy.reach.value, *sorted(policy.native)])
    os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP, *_users_path()])


def stop_handing_down() -> None:
    os.environ.pop(_VARIABLE, None)
    os.environ["PYTHONPATH"] = os.pathsep.join(_users_path())
    if not os.environ["PYTHONPATH"]:
        del os.environ["PYTHONPATH"]


def _users_path() -> list[str]:
    path = os.environ.get("PYTHONPATH")
    return [entry for entry in path.split(os.pathsep) if entry != _STARTUP] if path else []
