"""Threads, forks and panics."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import numpy as np
import pytest

import maskwright
from maskwright import Mask

# Only a deadlock takes this long.
DEADLOCK_SECONDS = 120
LARGE_BATCH = 256


def costly_schema(number):
    return {"type": "string", "pattern": f"^x{number}[ab]*a[ab]{{8}}$"}


def compile_and_fill(compiler, number):
    grammar = compiler.json_schema(costly_schema(number), whitespace="compact")
    masks = np.empty((LARGE_BATCH, 9), np.int32)
    maskwright.fill_masks([grammar.matcher() for _ in masks], masks)
    assert {Mask(row) for row in masks} == {grammar.matcher().mask()}
    return bytes(list(Mask(masks[0])))


@contextmanager
def running(work):
    """Calls `work` with 0, 1, 2 and so on, on another thread."""
    is_done = threading.Event()

    def repeat():
        for number in count():
            work(number)
            if is_done.is_set():
                break

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(repeat)
        try:
            yield
        finally:
            is_done.set()
        future.result()


def succeeds_in_a_fork(work):
    def watched():
        signal.alarm(DEADLOCK_SECONDS)
        work()

    child = multiprocessing.get_context("fork").Process(target=watched)
    child.start()
    child.join()
    return child.exitcode == 0


def test_threads_share_a_compiler(compiler):
    with ThreadPoolExecutor(4) as pool:
        firsts = set(pool.map(lambda number: compile_and_fill(compiler, number % 5), range(40)))
    assert (firsts, compiler.cache_stats().misses) == ({b'"'}, 5)


@pytest.mark.parametrize("kind", ["compile", "batch"])
def test_other_threads_run_during(compiler, kind):
    matchers = [compiler.json_value().matcher() for _ in range(LARGE_BATCH)]
    masks = np.empty((LARGE_BATCH, 9), np.int32)
    has_run, may_run = threading.Event(), threading.Lock()
    may_run.acquire()
    other = threading.Thread(target=lambda: may_run.acquire() and has_run.set())
    # Now the other thread gets the GIL only if this one gives it up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(10 * DEADLOCK_SECONDS)
    try:
        other.start()
        may_run.release()
        for number in range(20_000):
            if kind == "compile":
                compiler.regex(f"{number}[ab]*a[ab]{{6}}")
            else:
                maskwright.fill_masks(matchers, masks)
            if has_run.is_set():
                break
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_that_share_a_matcher_lose_no_token(compiler):
    matcher, masks = compiler.regex("a*").matcher(), np.empty((1, 9), np.int32)

    def unless_busy(call):
        try:
            return call()
        except RuntimeError as error:
            assert "in use" in str(error)
            return False

    with running(lambda _: unless_busy(lambda: maskwright.fill_masks([matcher], masks))):
        accepted = sum(unless_busy(lambda: matcher.accept(ord("a"))) for _ in range(50_000))
    assert matcher.token_count() == accepted


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_use_and_its_own_fork(compiler):
    matcher = compiler.regex("ab").matcher()
    matcher.accept(ord("a"))
    compile_and_fill(compiler, 0)

    def child():
        assert matcher.accept(ord("b")) and compile_and_fill(compiler, 1) == b'"'
        assert succeeds_in_a_fork(lambda: compile_and_fill(compiler, 2))

    assert succeeds_in_a_fork(child)
    assert compile_and_fill(compiler, 3) == b'"' and not matcher.can_stop()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_a_compile_can_ask_for_the_same_grammar(compiler):
    latest = [0]

    def work(number):
        latest[0] = number
        compile_and_fill(compiler, number)

    with running(work):
        assert all(succeeds_in_a_fork(lambda: work(latest[0])) for _ in range(20))


@pytest.mark.skipif(not hasattr(maskwright.Matcher, "_panic"), reason="needs a debug build")
def test_a_panic_is_an_exception_and_retires_only_its_matcher(compiler):
    grammar = compiler.regex("a")
    matcher = grammar.matcher()
    with pytest.raises(maskwright.InternalError, match="asked to panic"):
        matcher._panic()
    with pytest.raises(maskwright.InternalError, match="earlier"):
        matcher.mask()
    assert grammar.matcher().accept(ord("a"))


def test_the_package_imports_no_other():
    script = (
        "import sys; before = set(sys.modules); import maskwright as m;"
        "m.Compiler(m.Vocabulary.bytes()).json_schema({}).matcher().mask();"
        "packages = {name.split('.')[0] for name in set(sys.modules) - before};"
        "print(packages - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'maskwright'}\n"
