"""Times reads through the Python package beside the core's own `decompress` of the same chunks.

Usage: python time_python_codec.py FIELD.npy...
Each field is one chunk, at 1e-3 of its range. The two sides take turns, and the least time counts.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import zarr
from deno import find_deno_bin
from fewbits import FewbitsCodec

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 30
# Compresses a file, then decompresses it for each line of input and prints the seconds.
CORE = f"""
import {{ compress, decompress }} from "{ROOT.as_uri()}/mod.ts";
import {{ readTensor }} from "{ROOT.as_uri()}/src/io/mod.ts";
const [path, abs, mode] = Deno.args;
const stream = await compress(await readTensor(path), {{ abs: Number(abs), mode, device: "cpu" }});
for await (const _ of Deno.stdin.readable) {{
  const start = performance.now();
  await decompress(stream, {{ device: "cpu" }});
  console.log((performance.now() - start) / 1000);
}}
"""


def least_times(path: str, mode: str) -> tuple[float, float]:
    """The seconds that the core takes, and those that Python does."""
    field = np.load(path)
    bound = float(1e-3 * (np.nanmax(field) - np.nanmin(field)))
    command = [find_deno_bin(), "eval", CORE, path, str(bound), mode]
    cores, pythons = [], []
    with (
        tempfile.TemporaryDirectory() as store,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as core,
    ):
        assert core.stdin and core.stdout
        codec = FewbitsCodec(abs=bound, mode=mode, fills=[])
        array = zarr.create_array(
            store, data=field, chunks=field.shape, serializer=codec, compressors=None
        )
        for _ in range(ROUNDS):
            core.stdin.write(b"\n")
            cores.append(float(core.stdout.readline()))
            start = time.perf_counter()
            array[...]
            pythons.append(time.perf_counter() - start)
    return min(cores), min(pythons)


for path in sys.argv[1:]:
    for mode in ("fast", "small", "smooth"):
        core, python = least_times(path, mode)
        times = f"core {1e3 * core:.1f} ms, Python {1e3 * python:.1f} ms"
        print(f"{Path(path).stem}, {mode}: {times}, ratio {python / core:.2f}", flush=True)
