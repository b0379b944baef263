"""Prints the size and processor time of fewbits and its peers on datasets with no groups.

Usage: sizes.py REL FILE ... It needs xarray, netCDF4, h5py and hdf5plugin.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import xarray as xr
from command import fewbits
from peers import recorded_bounds, write_packed


def write_sz3(original: Path, output: Path, bounds: dict[str, float]) -> None:
    """Each variable is one chunk. SZ3 knows no masks, so it is given the fills as values."""
    with h5py.File(output, "w") as file:
        for name, variable in xr.load_dataset(original, decode_cf=False).variables.items():
            values = np.atleast_1d(variable.values.squeeze())
            zlib = {"compression": "gzip", "shuffle": True}
            filters = hdf5plugin.SZ3(absolute=bounds[name]) if name in bounds else zlib
            file.create_dataset(name, data=values, chunks=values.shape, **filters)


def measure(label: str, output: Path, write: Callable[[Path], object]) -> None:
    start = sum(os.times()[:4])
    write(output)
    seconds = sum(os.times()[:4]) - start
    size = sum(path.stat().st_size for path in [output, *output.rglob("*")] if path.is_file())
    print(f"  {label:24} {size / 1e3:9.0f} kB {seconds:6.1f} s", flush=True)


def compare(original: Path, rel: str, folder: Path) -> None:
    print(f"{original.name}: {original.stat().st_size / 1e3:.0f} kB")

    def ours(*flags: str) -> Callable[[Path], object]:
        return lambda path: fewbits("compress", original, path, "--rel", rel, *flags)

    measure(".nc", folder / "a.nc", ours())
    measure(".nc, --pack", folder / "b.nc", ours("--pack"))
    measure(".zarr", folder / "c.zarr", ours("--device", "cpu"))
    bounds = recorded_bounds(folder / "a.nc")
    measure("zlib 4, lossless", folder / "d.nc", lambda path: write_packed(original, path, {}))
    measure("packing, zlib 4", folder / "e.nc", lambda path: write_packed(original, path, bounds))
    measure(
        "packing, zlib 9", folder / "f.nc", lambda path: write_packed(original, path, bounds, 9)
    )
    measure("SZ3", folder / "g.h5", lambda path: write_sz3(original, path, bounds))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(name), sys.argv[1], Path(folder))
