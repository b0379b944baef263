"""Writes awkward NetCDF and HDF5 files, and in expected.json what netCDF4 and h5py read from them.

Usage: python make_field_fixtures.py tests/io/fixtures/awkward
Needs numpy, h5py and netCDF4.
"""

import json
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
from h5py import h5a, h5d, h5p, h5s, h5t

folder = Path(sys.argv[1])
CLASSIC_TYPES = ["i1", "i2", "i4", "f4", "f8"]
ALL_TYPES = [*CLASSIC_TYPES, "u1", "u2", "u4", "i8", "u8"]
FLOATS = [1.0, -2.5, 300.0, 0.1, 1e-9, -0.0, np.inf, np.nan]


def add(
    file: Any,
    name: str,
    datatype: Any,
    values: Any,
    axes: tuple[str, ...] = ("x",),
    fill: Any = None,
    **attributes: Any,
) -> None:
    """A NetCDF variable that starts with exactly these stored values. The rest is never written."""
    endian = "big" if str(datatype).startswith(">") else "native"
    variable = file.createVariable(name, datatype, axes, fill_value=fill, endian=endian)
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    variable[tuple(slice(length) for length in np.shape(values))] = values


def conventions(name: str, kind: Any, types: list[str]) -> None:
    """Fills, valid ranges, unsigned types and packing."""
    i1, i2, f4 = (partial(np.array, dtype=code) for code in ("i1", "i2", "f4"))
    ramp = [1, 2, 3, 4, 5]
    with netCDF4.Dataset(folder / name, "w", format=kind) as file:
        file.createDimension("x", 5)
        for code in types:
            add(file, f"default_{code}", code, [1, 2])
            limits = np.array([2, 4], code)
            add(file, f"range_{code}", code, ramp, valid_range=limits, missing_value=limits[:1])
        add(file, "missing_list", "i2", ramp[:4], missing_value=i2([1, 3]))
        add(file, "missing_too_large", "i2", ramp[:4], missing_value=1e20)
        add(file, "nan_fill", "f4", ramp[:4], fill=np.nan, missing_value=f4(2))
        add(file, "least", "f4", ramp, valid_min=f4(2))
        add(file, "greatest", "f4", ramp, fill=-9, valid_max=f4(4))
        add(file, "range_wins", "i2", ramp, valid_range=i2([1, 4]), valid_min=i2(3))
        add(file, "range_as_doubles", "i2", ramp, valid_range=[2.0, 4.0])
        add(file, "range_of_three", "i2", ramp, valid_range=i2([2, 3, 4]), valid_max=i2(4))
        add(file, "range_as_text", "f4", ramp, valid_min="2")
        add(file, "range_packed", "i2", ramp, valid_range=i2([2, 4]), scale_factor=f4(10))
        add(file, "range_unpacked", "i2", ramp, valid_range=f4([1.5, 2.5]), scale_factor=f4(0.5))
        for code in ("i1", "i2", "i4"):
            add(file, f"unsigned_{code}", code, [1, -2], _Unsigned="true")
        signs = [0, 100, -100, -3, -1]
        add(file, "unsigned_range", "i1", signs, _Unsigned="true", valid_range=i1([1, -3]))
        add(file, "unsigned_list", "i1", signs, _Unsigned="true", missing_value=i1([-1, -3]))
        add(file, "unsigned_packed", "i2", signs, fill=-1, _Unsigned="true", scale_factor=0.5)
        add(file, "not_unsigned", "i1", signs, _Unsigned="false")
        steps = [-32000, -77, 1234, 20001]
        add(file, "single", "i2", steps, scale_factor=f4(0.0123), add_offset=f4(273.15))
        add(file, "mixed", "i2", steps, scale_factor=f4(0.0123), add_offset=273.15)
        add(file, "scale_word", "i2", ramp, scale_factor="none", add_offset=f4(1))
        add(file, "scale_comma", "i2", ramp, scale_factor="0,5")
        add(file, "scale_list", "i2", ramp, scale_factor=f4([2, 3]))
        add(file, "offset_empty", "i2", ramp, scale_factor=f4(2), add_offset="")


def netcdf4_only() -> None:
    """Other byte orders, enums, a variable that is not prefilled, and short records."""
    with netCDF4.Dataset(folder / "netcdf4_only.nc", "w") as file:
        file.title = "Température".encode()
        for axis, length in [("x", 3), ("time", None), ("member", None)]:
            file.createDimension(axis, length)
        add(file, "big_f4", ">f4", [1, 2], valid_min=np.float32(2))
        add(file, "big_i2", ">i2", [1, 2], fill=2, scale_factor=0.5)
        add(file, "unfilled_i2", "i2", [1, 2, -32767], fill=False)
        add(file, "wide_fill", "i8", [2**53, 2**53 + 1, 0], fill=2**53 + 1)
        add(file, "wide_invalid", "u8", [1, 2**60 + 1, 2], valid_max=np.uint64(9))
        cloud = file.createEnumType("u1", "cloud", {"clear": 0, "cirrus": 200, "missing": 255})
        add(file, "enum", cloud, np.array([0, 200], "u1"), fill=255)
        add(file, "time", "f8", [0, 1], ("time",))
        add(file, "short", "f4", [[1, 2, 3]], ("time", "x"), fill=-9)
        add(file, "short_last", "i2", [[1], [2], [3]], ("x", "time"), scale_factor=0.5)
        add(file, "short_both", "i4", [[1], [2]], ("time", "member"))
        add(file, "members", "u1", [1, 2], ("member",))
        add(file.createGroup("run"), "long", "f4", [1, 2, 3], ("time",))
        file.createVariable("no_records", "f4", ("time", "x"))


def old_netcdf4() -> None:
    """A file with none of NetCDF's own attributes, as versions before 4.4.1 could write."""
    with netCDF4.Dataset(folder / "old.nc", "w") as file:
        file.createDimension("x", 3)
        add(file, "x", "f4", [1, 2, 3])
        for code in ALL_TYPES:
            add(file, code, code, [1, 2])
    with h5py.File(folder / "old.nc", "r+") as file:
        for owner in [file, *file.values()]:
            for name in {"_NCProperties", "_Netcdf4Dimid", "_Netcdf4Coordinates"} & {*owner.attrs}:
                del owner.attrs[name]


def padded_names() -> None:
    """A climatology with one data variable, in which NULs are counted into names and texts."""
    path = folder / "padded.nc"
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        file.coordinates = "height"
        file.createDimension("time@@", 2)
        add(file, "time@@@", "f4", [1, 2], ("time@@",), climatology="spans@@")
        for name in ("spans", "height", "crs"):
            add(file, name, "f4", [3, 4], ("time@@",))
        attributes: dict[str, Any] = {"scale_factor@": 0.5, "_Unsigned": "true@@@"}
        add(file, "sst@", "i1", [1, -2], ("time@@",), grid_mapping="crs: time", **attributes)
    content = path.read_bytes()
    for word in (b"time@@@", b"time@@", b"spans@@", b"scale_factor@", b"true@@@", b"sst@"):
        content = content.replace(word, word.replace(b"@", b"\0"))
    path.write_bytes(content)


def float_type(base: Any, size: int, exponent: int, mantissa: int, offset: int = 0) -> Any:
    """A float with these numbers of bits, `offset` bits above the lowest of `size` bytes."""
    kind = base.copy()
    kind.set_fields(offset + mantissa + exponent, offset + mantissa, exponent, offset, mantissa)
    kind.set_offset(offset)
    kind.set_precision(1 + exponent + mantissa)
    kind.set_size(size)
    kind.set_ebias(2 ** (exponent - 1) - 1)
    return kind


def integer_type(base: Any, size: int, bits: int, offset: int = 0) -> Any:
    """An integer of so many bits, `offset` bits above the lowest of `size` bytes."""
    kind = base.copy()
    kind.set_precision(bits)
    kind.set_offset(offset)
    kind.set_size(size)
    return kind


def add_typed(file: Any, name: str, kind: Any, values: Any, n_bit: bool = False) -> None:
    """A dataset of any HDF5 type, to which the library converts the values."""
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_obj_track_times(False)
    if n_bit:
        creation.set_chunk((len(values),))
        creation.set_filter(h5py.h5z.FILTER_NBIT)
    dataset = h5d.create(file.id, name.encode(), kind, h5s.create_simple((len(values),)), creation)
    dataset.write(h5s.ALL, h5s.ALL, np.array(values))


def number_types(name: str, **options: Any) -> None:
    """Types that are not IEEE or not full width, enums, and chunks that were never written."""
    bfloat16 = float_type(h5t.IEEE_F32LE, 2, 8, 7)
    with h5py.File(folder / name, "w", **options) as file:
        add_typed(file, "bf16", bfloat16, FLOATS)
        add_typed(file, "bf16_big", float_type(h5t.IEEE_F32BE, 2, 8, 7), FLOATS)
        add_typed(file, "e6m9", float_type(h5t.IEEE_F32LE, 2, 6, 9), FLOATS)
        add_typed(file, "e5m2", float_type(h5t.IEEE_F32LE, 1, 5, 2), FLOATS)
        add_typed(file, "e6m13", float_type(h5t.IEEE_F32BE, 4, 6, 13, 7), FLOATS, n_bit=True)
        add_typed(file, "e11m36", float_type(h5t.IEEE_F64LE, 8, 11, 36), FLOATS)
        add_typed(file, "i12", integer_type(h5t.STD_I16LE, 2, 12), [-2048, -1, 2047], n_bit=True)
        add_typed(file, "u10", integer_type(h5t.STD_U16BE, 2, 10, 3), [0, 1, 1023])
        add_typed(file, "i24", integer_type(h5t.STD_I32LE, 3, 24), [-(2**23), -1, 2**23 - 1])
        add_typed(file, "i40", integer_type(h5t.STD_I64LE, 8, 40, 5), [-(2**39), -1, 2**39 - 1])
        add_typed(file, "bitfield", h5t.STD_B8LE, np.array([0, 200], "u1"))
        named = bfloat16.copy()
        named.commit(file.id, b"named_type")
        add_typed(file, "of_named_type", named, FLOATS)
        file["soft_link"] = h5py.SoftLink("bf16")
        file["bool"] = [True, False]
        colours = h5py.enum_dtype({"red": -1, "blue": 300}, "i2")
        file["enum"] = np.array([-1, 300], colours)
        file.create_dataset("scale_offset", data=[1000, 1003], scaleoffset=0)

        # Not NetCDF's, though it has a dimension scale and is shorter than that.
        scale = file.create_dataset("x", data=[1, 2, 3], maxshape=(None,))
        scale.make_scale()
        counts = file.create_dataset("counts", data=np.array([1, 65535], "u2"), maxshape=(None,))
        counts.dims[0].attach_scale(scale)

        for fill_time in ("never", "ifset"):
            for fill in (None, 7):
                layout = {"chunks": (2,), "fillvalue": fill, "fill_time": fill_time}
                file.create_dataset(f"sparse_{fill_time}_{fill}", (6,), "f4", **layout)[:2] = 1
        file.create_dataset("unallocated", (6,), "f4", fill_time="never")


def links() -> None:
    """Datasets that lie in another file."""
    with h5py.File(folder / "links.h5", "w") as file:
        file["external"] = h5py.ExternalLink("types.h5", "/soft_link")
        file["other"] = h5py.ExternalLink("types.h5", "/")
        file["through"] = h5py.SoftLink("/other/i12")
        layout = h5py.VirtualLayout((4,), "i8")
        layout[:3] = h5py.VirtualSource("types_latest.h5", "x", (3,))
        file.create_virtual_dataset("virtual", layout, fillvalue=-1)


def beyond_the_libraries() -> None:
    """What h5py does not apply, or fewbits does not read. The tests state what they expect."""
    with h5py.File(folder / "beyond.h5", "w", userblock_size=1024) as file:
        bfloat16 = float_type(h5t.IEEE_F32LE, 2, 8, 7)
        add_typed(file, "masked", bfloat16, [-256.0, 1.0])
        fill = h5a.create(file["masked"].id, b"_FillValue", bfloat16, h5s.create(h5s.SCALAR))
        fill.write(np.array(-256.0))
        file["fortran"] = np.array([-2], "i1")
        file["fortran"].attrs.update(_Unsigned=np.bytes_("true  "), scale_factor=np.bytes_("0.5  "))
        file["rounded"] = np.array([1e20, 1], "f4")
        file["rounded"].attrs["missing_value"] = 1e20
        add_typed(file, "i60", integer_type(h5t.STD_I64LE, 8, 60), [1])
        add_typed(file, "wide_exponent", float_type(h5t.IEEE_F64LE, 8, 15, 48), [1.0])
        file["big_enum"] = np.array([1], h5py.enum_dtype({"one": 1}, ">i2"))
        file["compound"] = np.ones(1, "c8")
        file["opaque"] = np.void(b"ab")
        file.create_dataset("ragged", (1,), h5py.vlen_dtype("f4"))
        file.create_dataset("array", (1,), np.dtype("(2,)f4"))
        file["lost"] = h5py.ExternalLink("nowhere.h5", "/")
    with open(folder / "beyond.h5", "r+b") as raw:
        raw.write(b"<html>A user block may hold anything.</html>")


def variables_in(group: Any, prefix: str = "") -> dict[str, Any]:
    """Every variable of a NetCDF group and of those in it, by path."""
    found = {prefix + name: variable for name, variable in group.variables.items()}
    for name, inner in group.groups.items():
        found |= variables_in(inner, f"{prefix}{name}/")
    return found


def expected(path: Path) -> dict[str, list[Any]]:
    """The shape and the values of each variable, as text, with "--" where one is masked."""
    with netCDF4.Dataset(path) if path.suffix == ".nc" else h5py.File(path) as file:
        if path.suffix == ".nc":
            variables = variables_in(file)
        else:
            variables = {name: each for name, each in file.items() if hasattr(each, "shape")}
        arrays: dict[str, np.ndarray] = {
            name: np.ma.asarray(values_of(each)) for name, each in variables.items()
        }
    return {
        name: [array.shape, " ".join(map(text_of, array.ravel().tolist()))]
        for name, array in arrays.items()
    }


def values_of(variable: Any) -> Any:
    """What the variable's own library reads."""
    if isinstance(variable, netCDF4.Variable):
        # Read whole, a variable that is short along a later axis comes out scrambled.
        return np.ma.concatenate([variable[row : row + 1] for row in range(len(variable))])
    if variable.id.get_type().get_size() != 3:
        return variable[...]
    # NumPy has no integer of three bytes, so h5py must be told what to convert one to.
    values = np.zeros(variable.shape, "i4")
    variable.id.read(h5s.ALL, h5s.ALL, values)
    return values


def text_of(value: float | None) -> str:
    """A value as JavaScript's Number reads it."""
    return "--" if value is None else json.dumps(float(value))


warnings.simplefilter("ignore")  # netCDF4 warns of each attribute that it does not apply.
conventions("classic.nc", "NETCDF3_CLASSIC", CLASSIC_TYPES)
conventions("netcdf4.nc", "NETCDF4", ALL_TYPES)
netcdf4_only()
old_netcdf4()
padded_names()
number_types("types.h5")
number_types("types_latest.h5", libver="latest", track_order=True, userblock_size=4096)
links()
beyond_the_libraries()

judged = sorted(path for path in folder.iterdir() if path.suffix in (".nc", ".h5"))
answers = {path.name: expected(path) for path in judged if path.name != "beyond.h5"}
(folder / "expected.json").write_text(json.dumps(answers))
