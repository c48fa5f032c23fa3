"""Judging samples in a process of their own, and reporting those that fail."""

import functools
import mmap
import multiprocessing
import os
import re
import signal
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
import torch

from oracle import ledger
from oracle.comparison import Reruns, difference
from oracle.sampling import SECOND, has_drawn
from oracle.values import DEVICE, port

# A sample's outcome is the last of these that any of its attempts had.
OUTCOMES = ("torch lacks it", "both raise", "agree", "refused", "error", "accepted", "wrong")
FAILURES = Path(os.environ.get("SAMPLE_FAILURES", Path(__file__).parents[2] / "failures.txt"))
_LIMIT = 20  # CPU seconds for one sample
_LACKING = re.compile(r"not implemented for|[Uu]nsupported (input )?dtype|Low precision dtypes")
_current = mmap.mmap(-1, 200)  # the label of the running attempt, which outlives a crash


class Attempt(NamedTuple):
    """One way to make a sample's call."""

    label: str  # a covered name, and then the way
    run: Callable  # takes the port's snapshot
    want: object  # torch's snapshot, or the error that it raised
    reruns: Reruns | None = None


def outcome_of(function, *args):
    """What torch gives or raises."""
    try:
        return function(*args)
    except Exception as error:
        return error


def _brief(error):
    return f"{type(error).__name__} {' '.join(str(error).split())[:160]!r}"


def _finished(run):
    """An accelerator reports bad values when it is waited for."""
    try:
        return run()
    finally:
        if DEVICE:
            port.cuda.synchronize(DEVICE)


def _verdict(attempt, special):
    want = attempt.want
    must_raise = isinstance(want, Exception)
    if must_raise and (isinstance(want, NotImplementedError) or _LACKING.search(str(want))):
        return "torch lacks it", None
    try:
        got = _finished(attempt.run)
    except Exception as error:
        if must_raise:
            return "both raise", None
        is_refusal = "is not supported on Paddle" in str(error)
        if is_refusal and SECOND in attempt.label and os.environ.get("NO_REFUSALS"):
            return "error", _brief(error)
        return ("refused", None) if is_refusal else ("error", _brief(error))
    if must_raise:
        return "accepted", f"torch raises {_brief(want)}"
    # An accelerator draws other numbers than the CPU.
    values = special.values and not (DEVICE and has_drawn(want))
    reruns = attempt.reruns
    if DEVICE and reruns:
        # Paddle's CPU kernels stand in there: some have float32 constants, and tanh is flat early.
        reruns = reruns._replace(in_doubles=1e-5, terms=max(reruns.terms, 16))
    problem = difference(got, want, special.tolerance, values, reruns)
    return ("wrong", problem) if problem else ("agree", None)


def judge(attempts, special):
    """Count one sample's outcome. Returns its problems, each as "OUTCOME label: details"."""
    outcomes, problems, table = [OUTCOMES[0]], {}, ""
    for attempt in attempts:
        attempt = Attempt(*attempt)
        _current[:] = attempt.label.encode().ljust(len(_current))
        outcome, problem = _verdict(attempt, special)
        _current[:] = b"torch itself".ljust(len(_current))
        outcomes.append(outcome)
        table = SECOND if SECOND in attempt.label else ""
        if problem:  # A fault that several spellings share is told once.
            problems.setdefault(outcome, f"{outcome.upper()} {attempt.label}: {problem}")
        elif outcome == "agree":
            ledger.NAMES.add(attempt.label.partition(" ")[0])
    ledger.SAMPLES[table, max(outcomes, key=OUTCOMES.index)] += 1
    return list(problems.values())


def _judge_and_send(samples, special, sender):
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)  # The parent's threads are not here.
    for _, attempts in samples:
        ledger.NAMES.clear()
        ledger.SAMPLES.clear()
        signal.setitimer(signal.ITIMER_PROF, _LIMIT)
        sender.send((judge(attempts(), special), ledger.NAMES, ledger.SAMPLES))


def judge_all(samples, special):
    """Judge each (describe, attempts), both functions. After a crash, go on with the next one."""
    samples, problems = list(samples), []
    while samples:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        context = multiprocessing.get_context("fork")
        child = context.Process(target=_judge_and_send, args=(samples, special, sender))
        child.start()
        sender.close()
        try:
            while samples:
                describe, _ = samples.pop(0)
                found, names, outcomes = receiver.recv()
                problems += [f"{problem} <- {describe()}" for problem in found]
                ledger.NAMES.update(names)
                ledger.SAMPLES.update(outcomes)
        except EOFError:
            child.join()
            cause = "out of time" if child.exitcode == -signal.SIGPROF else child.exitcode
            problems.append(f"CRASH {_current[:].decode().strip()}: status {cause} <- {describe()}")
            ledger.SAMPLES["", "crash"] += 1
        finally:
            child.kill()
            child.join()
    return problems


@functools.cache
def _start_the_list():
    FAILURES.write_text("")


def report(problems):
    """Fail with one line for each outcome, name and way, and add the lines to FAILURES."""
    _start_the_list()
    groups = defaultdict(list)
    for problem in problems:
        groups[problem.partition(":")[0]].append(" ".join(problem.split()))
    lines = [f"{found[0]} (x{len(found)})" for _, found in sorted(groups.items(), reverse=True)]
    with FAILURES.open("a") as file:
        file.writelines(f"{line}\n" for line in lines)
    if lines:
        pytest.fail("\n".join([f"{len(problems)} failures", *lines[:8]]), pytrace=False)
