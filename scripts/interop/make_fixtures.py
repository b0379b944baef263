"""Writes tests/io/fixtures with each format's own library. Most arrays count 0 to 23 in 2x3x4.

Usage: python make_fixtures.py FOLDER
Needs numpy, safetensors, gguf, h5py and netCDF4.
"""

import sys
from pathlib import Path
from typing import Any

import gguf
import h5py
import netCDF4
import numpy as np
from safetensors.numpy import save_file

folder = Path(sys.argv[1])
ramp = np.arange(24).reshape(2, 3, 4)


def numpy_files() -> None:
    arrays: dict[str, Any] = {
        f"{order}_{code}": ramp.astype(mark + code)
        for order, mark in [("little", "<"), ("big", ">")]
        for code in "f2 f4 f8 i1 u1 i2 u2 i4 u4 i8 u8".split()
    }
    arrays |= {
        "fortran": np.asfortranarray(ramp.astype(">f4")),
        "scalar": np.float64(2.5),
        "empty": np.zeros((0, 3), "f4"),
        "mask": np.array([True, False]),
        "huge": np.array([2**53 + 1]),
        "complex": np.ones(2, "c8"),
        "records": np.zeros(2, [("a", "f4"), ("b", "i2")]),
    }
    np.savez_compressed(folder / "types.npz", **arrays)
    np.savez(folder / "stored.npz", température=ramp.astype("f4"))
    for version in (1, 2, 3):
        with open(folder / f"version{version}.npy", "wb") as file:
            np.lib.format.write_array(file, ramp.astype("f4"), (version, 0))


def safetensors_file() -> None:
    arrays: dict[str, np.ndarray] = {code: ramp.astype(code) for code in ("f2", "f4", "i8")}
    save_file(arrays, folder / "types.safetensors", {"format": "pt"})


def wave(*shape: int) -> np.ndarray:
    return np.sin(np.arange(np.prod(shape))).reshape(shape)


def gguf_model(name: str, **options: Any) -> None:
    """A byte order mark and invalid UTF-8 are among the tokens, as in real vocabularies."""
    writer = gguf.GGUFWriter(folder / name, "llama", **options)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_token_list([b"a", "\ufeffusing".encode(), b"\xff\xfe"])
    writer.add_key_value("test.bytes", b"\x01\x02", gguf.GGUFValueType.ARRAY)
    writer.add_uint64("test.large", 2**63 + 1)
    writer.add_tensor("token_embd.weight", wave(3, 256).astype("f2"))
    writer.add_tensor("position_embd.weight", wave(2, 32).astype("f4"))
    writer.add_tensor("blk.0.attn_norm.weight", wave(32).astype("f4"))
    writer.add_tensor("blk.0.ffn_up.weight", wave(2, 96).astype("f4"))
    writer.add_tensor("blk.0.ffn_down.weight", wave(2, 10).astype("f4"))
    writer.add_tensor("blk.0.routes.weight", ramp.astype("i4"))
    finish(writer)


def gguf_types() -> None:
    writer = gguf.GGUFWriter(folder / "types.gguf", "llama")
    writer.add_custom_alignment(64)
    values: np.ndarray = np.arange(64, dtype="f4").reshape(2, 32) % 32 - 16
    for kind in (gguf.GGMLQuantizationType.BF16, gguf.GGMLQuantizationType.Q5_0):
        writer.add_tensor(kind.name.lower(), gguf.quantize(values, kind), raw_dtype=kind)
    writer.add_tensor("exotic", np.zeros((1, 292), "u1"), raw_dtype=gguf.GGMLQuantizationType.Q8_K)
    finish(writer)


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def netcdf_file(name: str, format: Any) -> None:
    with netCDF4.Dataset(folder / name, "w", format=format) as file:
        file.title = "Température"
        for axis, length in [("time", None), ("y", 3), ("x", 4)]:
            file.createDimension(axis, length)

        def add(
            name: str,
            code: str,
            values: Any,
            fill: float | None = None,
            axes: tuple[str, ...] = ("time", "y", "x"),
            **attributes: Any,
        ) -> None:
            variable = file.createVariable(
                name, code, axes, fill_value=fill, zlib=format == "NETCDF4"
            )
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[:] = values

        add("time", "i2", [0, 1], axes=("time",))
        add("température", "f4", ramp)
        add(
            "masked",
            "f4",
            np.choose(np.minimum(ramp, 2), [1e20, -999, ramp]),
            1e20,
            missing_value=-999.0,
        )
        add(
            "packed",
            "i2",
            np.where(ramp, ramp, -32767),
            -32767,
            scale_factor=np.float32(0.5),
            add_offset=np.float32(100),
        )
        add("precise", "i2", ramp, scale_factor=0.1)
        add("signed", "i1", ramp - 1, -1)
        add("unsigned", "i1", ramp - 24, -1, _Unsigned="true")
        add("fixed", "f8", ramp[0], axes=("y", "x"))


def lone_variable(name: str, format: Any) -> None:
    with netCDF4.Dataset(folder / name, "w", format=format) as file:
        file.createDimension("time", None)
        file.createDimension("x", 3)
        file.createVariable("x", "f4", ("x",))[:] = [1, 2, 3]
        file.createVariable("lat", "f4", ("x",))[:] = [4, 5, 6]
        depth = file.createVariable("depth", "i2", ("time", "x"))
        depth.coordinates = "lat"
        depth[:] = np.arange(6).reshape(2, 3)


def undeclared_fills(name: str, format: Any) -> None:
    with netCDF4.Dataset(folder / name, "w", format=format) as file:
        file.createDimension("x", 3)
        file.createDimension("y", 1)
        file.createVariable("plain", "f4", ("x",))
        file.createVariable("packed", "i2", ("x",)).scale_factor = 0.5
        file.createVariable("y", "i4", ("x",))
        for variable in file.variables.values():
            variable[:] = np.ma.masked_equal([0, 1, 2], 0)


def half_attributes() -> None:
    with h5py.File(folder / "half_attributes.h5", "w") as file:
        file["masked"] = np.array([-999, 1], "f2")
        file["masked"].attrs["_FillValue"] = np.float16(-999)
        file["packed"] = np.array([-32767, 1], "i2")
        file["packed"].attrs["scale_factor"] = np.array([0.5], ">f2")


def hdf5_file() -> None:
    with h5py.File(folder / "groups.h5", "w", userblock_size=512) as file:
        file["run/big"] = ramp.astype(">f8")
        file["run/half"] = ramp.astype("f2")
        file["scalar"] = 2.5
        file["label"] = "text"
        file["run/loop"] = file["run"]
        file["dangling"] = h5py.SoftLink("/nowhere")
        file.create_dataset("checked", data=ramp.astype("f4"), fletcher32=True)
        file.create_dataset("plugin", data=np.zeros(256), compression="lzf")


numpy_files()
safetensors_file()
gguf_model("model.gguf")
gguf_model("split.gguf", split_max_tensors=4)
gguf_model("big_endian.gguf", endianess=gguf.GGUFEndian.BIG)
gguf_types()
netcdf_file("classic.nc", "NETCDF3_CLASSIC")
netcdf_file("netcdf4.nc", "NETCDF4")
lone_variable("lone_offset64.nc", "NETCDF3_64BIT_OFFSET")
lone_variable("lone_cdf5.nc", "NETCDF3_64BIT_DATA")
lone_variable("lone_netcdf4.nc", "NETCDF4")
hdf5_file()
half_attributes()
undeclared_fills("undeclared_classic.nc", "NETCDF3_CLASSIC")
undeclared_fills("undeclared_netcdf4.nc", "NETCDF4")
