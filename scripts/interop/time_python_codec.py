"""Times reads through the Python package beside the core's own `decompress` of the same chunks.

Usage: python time_python_codec.py FIELD.npy...
Each field is one chunk, at 1e-3 of its range. The two sides take turns. Times are processor
times, which for Python include those of its child.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import zarr
from deno import find_deno_bin
from fewbits import FewbitsCodec

ROOT = Path(__file__).resolve().parents[2]
WARM_UP, ROUNDS = 10, 50
# Compresses a file, then decompresses it for each line of input and prints a line.
CORE = f"""
import {{ compress, decompress }} from "{ROOT.as_uri()}/mod.ts";
import {{ readTensor }} from "{ROOT.as_uri()}/src/io/mod.ts";
const [path, abs, mode] = Deno.args;
const stream = await compress(await readTensor(path), {{ abs: Number(abs), mode, device: "cpu" }});
for await (const _ of Deno.stdin.readable) {{
  await decompress(stream, {{ device: "cpu" }});
  console.log();
}}
"""


def spent(core: int) -> np.ndarray:
    """The seconds so far of the process `core`, and of this one with its other children."""
    family = [psutil.Process(), *psutil.Process().children()]
    seconds = {process.pid: sum(process.cpu_times()[:2]) for process in family}
    return np.array([seconds.pop(core), sum(seconds.values())])


def mean_times(path: str, mode: str) -> np.ndarray:
    """The seconds that the core takes, and those that Python does."""
    field = np.load(path)
    bound = float(1e-3 * (np.nanmax(field) - np.nanmin(field)))
    command = [find_deno_bin(), "eval", CORE, path, str(bound), mode]
    with (
        tempfile.TemporaryDirectory() as store,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as core,
    ):
        assert core.stdin and core.stdout
        codec = FewbitsCodec(abs=bound, mode=mode, fills=[])
        array = zarr.create_array(
            store, data=field, chunks=field.shape, serializer=codec, compressors=None
        )
        for turn in range(WARM_UP + ROUNDS):
            if turn == WARM_UP:
                before = spent(core.pid)
            core.stdin.write(b"\n")
            core.stdout.readline()
            array[...]
        return (spent(core.pid) - before) / ROUNDS


for path in sys.argv[1:]:
    for mode in ("fast", "small", "smooth"):
        core, python = mean_times(path, mode)
        times = f"core {1e3 * core:.1f} ms, Python {1e3 * python:.1f} ms"
        print(f"{Path(path).stem}, {mode}: {times}, ratio {python / core:.2f}", flush=True)
