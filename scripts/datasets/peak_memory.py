"""Holds the commands' peak memory under 1 GB, on a dataset that is one large variable.

Usage: peak_memory.py [GIGABYTES [FLAG ...]]. The default is 10, and the flags go to compress.
It needs netCDF4, and half as much again of room in TMPDIR.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import netCDF4
import numpy as np
from command import FEWBITS

LIMIT_BYTES = 1e9
MAP_SHAPE = (721, 1440)


def make_dataset(path: Path, gigabytes: float) -> None:
    y, x = np.indices(MAP_SHAPE)
    first = 280 + 30 * np.sin(y / 230) + 5 * np.sin(x / 40) * np.cos(y / 25)
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.set_fill_off()
        for name, length in zip(("time", "y", "x"), (None, *MAP_SHAPE), strict=True):
            file.createDimension(name, length)
        variable = file.createVariable("t", "f8", ("time", "y", "x"))
        for time in range(int(np.ceil(gigabytes * 1e9 / first.nbytes))):
            variable[time] = np.roll(first, time, axis=1) + time / 100


def peak_bytes(*args: str | Path) -> int:
    process = subprocess.Popen([*FEWBITS, *args], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    peak, seconds = usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime
    names = " ".join(arg.name if isinstance(arg, Path) else arg for arg in args)
    print(f"{names}: {peak / 1e9:.2f} GB, {seconds:.0f} s of processor time", flush=True)
    return peak


def main() -> None:
    gigabytes, *flags = sys.argv[1:] or ["10"]
    with tempfile.TemporaryDirectory() as folder:
        original, portable, store, back = (
            Path(folder, name) for name in ("classic.nc", "portable.nc", "out.zarr", "back.nc")
        )
        make_dataset(original, float(gigabytes))
        print(f"{original.name}: {original.stat().st_size / 1e9:.2f} GB", flush=True)
        peaks = [
            peak_bytes("compress", original, portable, "--rel", "1e-3", *flags),
            peak_bytes("compress", portable, store, "--abs", "0.1", *flags),
            peak_bytes("decompress", store, back),
        ]
    assert max(peaks) < LIMIT_BYTES


if __name__ == "__main__":
    main()
