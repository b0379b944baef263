"""Has ncdump, netCDF4 and xarray judge what fewbits writes from awkward datasets and real ones.

Usage: check.py [FILE ...]. With no files, the real ones are those of the package iris-sample-data.
"""

import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from awkward import make_all
from command import FEWBITS, fewbits
from judge import judge
from peers import recorded_bounds, write_packed

ROUNDED = {"sst", "wind", "zero_fill", "limited", "packed", "packed_wide", "unsigned"}


def check_folder(inputs: Path, kind: str, size: float, *flags: str) -> dict[str, set[str]]:
    """Judges the .nc of each input, or what comes back from its .zarr. Gives those not exact."""
    results = Path(tempfile.mkdtemp(dir=inputs.parent))
    fewbits("compress", inputs, results, f"--{kind}", str(size), "--device", "cpu", *flags)
    if "zarr" in flags:
        stores, results = results, results.with_suffix(".back")
        fewbits("decompress", stores, results)
    lossy = {
        path.stem: judge(path, results / f"{path.stem}.nc", kind, size, "--pack" in flags)
        for path in sorted(inputs.iterdir())
    }
    print(f"{len(lossy)} {inputs.name} datasets keep --{kind} {size}", *flags)
    return lossy


def check_awkward(inputs: Path) -> None:
    for flags in [(), ("--to", "zarr")]:
        lossy = check_folder(inputs, "rel", 1e-2, *flags)
        assert lossy["netcdf3_classic"] == lossy["netcdf3_64bit_data"] == ROUNDED, lossy
        assert lossy["xarray"] == {"rain"} and lossy["plain"] == {"square", "cube"}, lossy
    check_folder(inputs, "abs", 0.003)
    check_folder(inputs, "abs", 0.02, "--pack")
    check_folder(inputs, "pointwise-rel", 1e-3)
    assert not any(check_folder(inputs, "abs", 0).values())


def check_changes(original: Path, result: Path) -> None:
    """NetCDF's own library reads a file of many small chunks, and can go on writing to it."""
    fewbits("compress", original, result, "--rel=1e-3", "--chunks=time=2,y=4,x=6", "--mode=fast")
    judge(original, result, "rel", 1e-3)
    with netCDF4.Dataset(result, "a") as file:
        old = file["sst"][:]
        file["sst"][9] = 300
        file["wordy é"].added = file.added = "yes"
        file.renameVariable("wind", "gale")
        file.createVariable("new", "f4", ("time", "x"))[:] = 1
    with netCDF4.Dataset(result) as file:
        assert np.ma.allequal(file["sst"][:7], old) and file["sst"][7:9].mask.all()
        assert (file["sst"][9] == 300).all() and file["gale"].shape == (10, 45, 61)
        assert file.added == "yes" and len(file.long) == 90_000


def check_hdf5_fill(original: Path, result: Path) -> None:
    """What plain HDF5 gives where nothing was written stays, and is no part of the range."""
    values = np.linspace(0, 1, 100, dtype="f4")
    with h5py.File(original, "w") as file:
        file.create_dataset("part", (200,), "f4", fillvalue=-9999)[:100] = values
    fewbits("compress", original, result, "--rel=1e-2")
    with netCDF4.Dataset(result) as file:
        assert np.abs(file["part"][:100] - values).max() <= 1e-2
        assert (file["part"][100:] == -9999).all()


def check_full_disk(original: Path, folder: Path) -> None:
    folder.mkdir()
    for name in ["out.nc", "out.zarr"]:
        limited = ["prlimit", "--fsize=20000", *FEWBITS, "compress", original, folder / name]
        done = subprocess.run(
            [*limited, "--abs", "0", "--device", "cpu"],
            preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 1 and "Cannot write" in done.stderr, done.stderr
        assert not any(folder.iterdir())


def check_sizes(inputs: Path, folder: Path, *flags: str) -> None:
    """No file is over a tenth larger than xarray's packing makes it."""
    fewbits("compress", inputs, folder, "--force", *flags)
    for path in sorted(inputs.iterdir()):
        ours, theirs = folder / f"{path.stem}.nc", folder / "packed"
        write_packed(path, theirs, recorded_bounds(ours))
        ratio = ours.stat().st_size / theirs.stat().st_size
        print(f"{path.name} has {ratio:.2f} of xarray's size under", *flags)
        assert ratio <= 1.1


def real_files() -> list[Path]:
    if sys.argv[1:]:
        return [Path(name) for name in sys.argv[1:]]
    import iris_sample_data

    folder = Path(iris_sample_data.path)
    return [*folder.glob("*.nc"), min(folder.glob("NEMO/*.nc"))]


def main() -> None:
    warnings.simplefilter("ignore")  # xarray has much to say about the awkward files.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        awkward, real = folder / "awkward", folder / "real"
        awkward.mkdir()
        make_all(awkward)
        check_awkward(awkward)
        check_changes(awkward / "netcdf4.nc", folder / "changed.nc")
        check_hdf5_fill(folder / "part.h5", folder / "part.nc")
        check_full_disk(awkward / "netcdf4.nc", folder / "full")
        real.mkdir()
        for path in real_files():
            shutil.copy(path, real)
        check_folder(real, "rel", 1e-3)
        check_folder(real, "rel", 1e-3, "--to", "zarr")
        check_sizes(real, folder / "sizes", "--rel=1e-3")
        check_sizes(real, folder / "sizes", "--rel=1e-2", "--pack")


if __name__ == "__main__":
    main()
