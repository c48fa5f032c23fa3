"""The checks that other tests rely on can fail."""

import ctypes
import subprocess

import pytest

from support.isolated import run_isolated
from support.leaks import assert_no_leak
from support.threads import run_on_threads


def test_kept_memory_is_a_leak():
    kept = []
    with pytest.raises(AssertionError, match="bytes"):
        assert_no_leak(lambda: kept.append(object()))


def test_a_kept_reference_is_a_leak():
    victim = object()
    with pytest.raises(AssertionError, match="reference counts"):
        assert_no_leak(lambda: ctypes.pythonapi.Py_IncRef(ctypes.py_object(victim)), victim)


def test_an_error_path_must_raise():
    with pytest.raises(AssertionError, match="did not raise"):
        assert_no_leak(list, raises=TypeError)


def test_a_failure_in_isolation_is_reported():
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        run_isolated("1 / 0")


def test_isolation_caps_time():
    with pytest.raises(subprocess.TimeoutExpired):
        run_isolated("import time; time.sleep(60)", seconds=0.5)


def test_isolation_caps_memory():
    with pytest.raises(AssertionError, match="MemoryError"):
        run_isolated("bytearray(2**31)", megabytes=64)


def test_a_failure_on_a_thread_is_reported():
    with pytest.raises(ZeroDivisionError):
        run_on_threads(lambda index: 1 / index)
