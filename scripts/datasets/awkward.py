"""Makes datasets with all that NetCDF and HDF5 allow and few files have."""

from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
import xarray as xr

RANDOM = np.random.default_rng(1)


def field(*shape: int) -> Any:
    """A random walk along the last axis, between -1 and 1."""
    walk = RANDOM.normal(size=shape).cumsum(axis=-1)
    return walk / np.abs(walk).max()


def add(group: Any, name: str, kind: Any, axes: str, values: Any, **attributes: Any) -> None:
    """Stores `values` as they are, with no masking or packing."""
    fill = attributes.pop("fill", None)
    variable = group.createVariable(name, kind, axes.split(), fill_value=fill)
    variable.setncatts(attributes)
    variable.set_auto_maskandscale(False)
    if values is not None:
        variable[tuple(slice(length) for length in np.shape(values)) or ...] = values


def add_classic(file: Any) -> None:
    """What every version of NetCDF can hold."""
    for name, length in {
        "time": None,
        "y": 45,
        "x": 61,
        "ends": 2,
        "letters": 5,
        "idle": 3,
    }.items():
        file.createDimension(name, length)
    file.setncatts({"history": "made\nchanged", "title": "Température à 2 m", "empty": ""})
    file.setncatts({kind: np.array([1, -2, 3], kind) for kind in ["i1", "i2", "i4", "f4", "f8"]})
    days = "days since 2000-01-01"
    add(file, "time", "f8", "time", np.arange(7) + 0.37, units=days, bounds="time_bounds")
    add(file, "time_bounds", "f8", "time ends", np.arange(14).reshape(7, 2) / 1.9)
    add(file, "x", "f4", "x", np.arange(61) / 7)
    add(file, "lat", "f4", "y x", 90 * field(45, 61))
    add(file, "onset", "f8", "y x", 300 * field(45, 61), units=days)
    add(file, "height", "f4", "", 2.345)
    add(file, "crs", "i4", "", None, grid_mapping_name="latitude_longitude")
    add(file, "name", "S1", "time letters", np.frombuffer(b"abc\0\0" * 7, "S1").reshape(7, 5))
    add(file, "count", "i2", "time y x", 9000 * field(7, 45, 61))
    add(file, "flag", "i1", "time x", 127 * field(7, 61))
    add(file, "constant", "f4", "y x", np.full((45, 61), 0.1))
    add(file, "unwritten", "f4", "time y", None)

    axes, shape = "time y x", (7, 45, 61)
    land = field(45, 61) > 0.2
    sst = np.where(land, 1e20, 285 + 15 * field(*shape))
    add(file, "sst", "f4", axes, sst, fill=1e20, coordinates="lat height", grid_mapping="crs")
    odd = RANDOM.choice([np.nan, np.inf, -np.inf, -999, 0], shape)
    wind = np.where(RANDOM.random(shape) < 0.05, odd, 40 * field(*shape))
    add(file, "wind", "f8", axes, wind, missing_value=-999.0)
    add(file, "zero_fill", "f4", axes, np.where(land, 0, field(*shape)), fill=0)
    limits = np.array([-0.3, 0.45], "f4")
    add(file, "limited", "f4", axes, np.where(land, 1e6, field(*shape)), valid_range=limits)
    single = {"scale_factor": np.float32(0.001), "add_offset": np.float32(273.15)}
    packed = np.where(land, -32767, 32766 * field(*shape))
    add(file, "packed", "i2", axes, packed, fill=-32767, **single)
    add(file, "packed_wide", "i4", axes, 2e9 * field(*shape), scale_factor=-1e-7, add_offset=5.0)
    unsigned = (32768 + 32000 * field(*shape)).astype("u2").view("i2")
    add(file, "unsigned", "i2", axes, unsigned, fill=-1, _Unsigned="true", **single)


def add_enhanced(file: Any) -> None:
    """What only NetCDF-4 can hold."""
    file.setncattr_string("authors", ["Zoë", "李"])
    file.setncattr_string("one_string", "alone")
    file.setncatts({"u8": np.uint64(2**64 - 3), "long": "a line of text\n" * 6000})
    for name, length in {"nothing": 0, "event": None, "station": 3, "many": 70_000}.items():
        file.createDimension(name, length)
    add(file, "none", "f4", "nothing x", None)
    add(file, "two_ways", "f4", "time event", field(7, 4))
    add(file, "short_records", "f4", "time x", field(3, 61))
    add(file, "station", str, "station", np.array(["Oslo", "", "São Paulo"], object))
    add(file, "notes", str, "many", np.arange(70_000).astype(str).astype(object))
    add(file, "short_texts", str, "time", np.array(["first"], object), fill="none")
    add(file, "short_letters", "S1", "time", np.array([b"a"]), fill=b"?")
    add(file, "remark", str, "", np.array("one", object))
    add(file, "large", "i8", "x", 2**62 + np.arange(61))
    add(file, "bytes", "u1", "y x", 128 + 127 * field(45, 61), scale_factor=np.float32(0.5))
    add(file, "wordy é", "f4", "x", field(61), **{f"a{i}": i for i in range(40)}, b=np.ones(9000))
    file.createGroup("empty").note = "no variables"
    inner = file.createGroup("model").createGroup("inner")
    inner.createDimension("x", 9)
    inner.createDimension("id", 4)
    inner.createDimension("z", 2)
    add(inner, "hides", "f8", "time x", field(7, 9))
    add(inner, "id", "S1", "id letters", np.frombuffer(b"wxyz\0" * 4, "S1").reshape(4, 5))
    add(inner, "z", "i4", "x", np.arange(9))


def make_plain_hdf5(path: Path) -> None:
    with h5py.File(path, "w") as file:
        file.attrs["made_by"] = "h5py"
        file["run/square"] = field(50, 50).astype(">f4")
        file.create_dataset("run/cube", data=field(9, 50, 30), chunks=(9, 4, 4), compression="gzip")
        file["run/cube"].attrs["units"] = np.bytes_("K")
        file["image"] = (128 + 127 * field(40, 30)).astype("u1")


def make_all(folder: Path) -> None:
    kind: Any
    for kind in ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC", "NETCDF4"]:
        with netCDF4.Dataset(folder / f"{kind.lower()}.nc", "w", format=kind) as file:
            add_classic(file)
            if kind == "NETCDF4":
                add_enhanced(file)
    make_plain_hdf5(folder / "plain.h5")
    times: Any = np.arange("2020-01-01", "2020-01-09", dtype="M8[D]").astype("M8[ns]")
    rain = np.where(field(8, 400) > 0.5, np.nan, np.maximum(field(8, 400), 0))
    variables = {"rain": (("time", "x"), rain), "wet": (("time", "x"), rain > 0)}
    xr.Dataset(variables, {"time": times}).to_netcdf(folder / "xarray.nc")
