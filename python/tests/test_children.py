"""The life of the child processes."""

import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import zarr
from fewbits import ChildDiedError, FewbitsCodec
from fewbits.pool import most_children


@pytest.fixture
def array(field, tmp_path):
    codec = FewbitsCodec(abs=0)
    return zarr.create_array(tmp_path, data=field, chunks=(1, 40, 50), serializer=codec)


def children(pid=None):
    return [child for child in psutil.Process(pid).children() if child.name() == "deno"]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_all_end(processes):
    assert processes
    deadline = time.monotonic() + 30
    while not all(map(has_ended, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_threads_share_a_few_long_lived_children(array, field):
    with ThreadPoolExecutor(8) as threads:
        assert np.array_equal(list(threads.map(array.__getitem__, range(12))), field)
    before = children()
    array[...]
    assert set(before) <= set(children())
    assert 0 < len(children()) <= most_children()


def test_a_child_is_granted_no_permission(array):
    for child in children():
        assert all(flag.startswith("--no-") or flag == "--quiet" for flag in child.cmdline()[2:-1])


def test_a_death_is_reported_and_the_next_call_works(array, field):
    killed = children()
    for child in killed:
        child.kill()
    assert_all_end(killed)
    with pytest.raises(ChildDiedError, match=r"its Deno process died \(SIGKILL\)"):
        array[0]
    assert np.array_equal(array[...], field)


def read_in_fork(array, step):
    return array[step], [child.pid for child in children()]


def test_forks_have_children_of_their_own_while_threads_read(array, field):
    with ThreadPoolExecutor(1) as threads:
        reads = [threads.submit(array.__getitem__, ...) for _ in range(20)]
        with multiprocessing.get_context("fork").Pool(2) as forks:
            tasks = [(array, step) for step in range(12)]
            values, pids = zip(*forks.starmap_async(read_in_fork, tasks).get(60), strict=True)
            theirs = [psutil.Process(pid) for pid in set(sum(pids, []))]
    assert np.array_equal(values, field)
    assert all(np.array_equal(read.result(), field) for read in reads)
    assert_all_end(theirs)


READER = """
import os, sys, zarr
zarr.open_array(sys.argv[1])[...]
if sys.argv[2] == "killed, leaving a fork" and os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
print(flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("ending", ["exits", "killed", "killed, leaving a fork"])
def test_no_child_outlives_a_program_that_never_imported_fewbits(array, ending, tmp_path):
    command = [sys.executable, "-c", READER, tmp_path, ending]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        assert reader.stdin and reader.stdout
        reader.stdout.readline()
        theirs = children(reader.pid)
        if ending == "exits":
            reader.stdin.close()
        else:
            reader.kill()
        assert_all_end(theirs)
