"""The command line between xarray's stores and its own."""

import subprocess
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import xarray as xr
from deno import find_deno_bin
from zarr import codecs

ROOT = Path(__file__).resolve().parents[2]
ENCODINGS: dict[str, tuple[int, dict]] = {
    "v2 blosc": (2, {}),
    "v2 zlib": (2, {"compressors": [numcodecs.Zlib()], "filters": [numcodecs.Shuffle(4)]}),
    "v3 zstd": (3, {}),
    "v3 sharded": (3, {"shards": (10, 32, 64)}),
    "v3 blosc": (3, {"compressors": [codecs.BloscCodec(), codecs.Crc32cCodec()]}),
    "v3 transposed": (3, {"filters": [codecs.TransposeCodec(order=(2, 0, 1))]}),
}


def fewbits(*arguments):
    command = [find_deno_bin(), "run", "--allow-all", ROOT / "src/cli/mod.ts", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def tree(field):
    """Awkward variables and attributes, in two groups."""
    sst = np.where(field > 7, np.nan, field)
    attributes = {"units": "K", "flag": True, "map": {"a": [1, 2.0]}, "one": [3], "none": None}
    root = xr.Dataset(
        {
            "sst": (("time", "y", "x"), sst, attributes),
            "unicode": ("station", np.array(["a", "bé😀", ""])),
            "objects": ("station", np.array(["a", "bé", ""], object)),
            "bytes": ("station", np.array([b"a", b"b\xe9", b""])),
            "flags": ("station", [True, False, True]),
            "large": ("station", np.array([1, 2, 2**64 - 1], "u8")),
            "unwritten": ("station", [np.nan] * 3),
            "empty": (("none", "x"), np.zeros((0, 50))),
            "scalar": ((), 3),
        },
        coords={"time": xr.date_range("2000-01-01", periods=12)},
        attrs={"title": "é"},
    )
    sea = xr.Dataset({"packed": (("time", "y", "x"), sst), "filled": (("time", "y", "x"), sst)})
    sea.packed.encoding = {"dtype": "i2", "scale_factor": 0.001, "_FillValue": -32768}
    sea.filled.encoding = {"_FillValue": -999.9}
    return xr.DataTree.from_dict({"/": root, "/deep/sea": sea})


def compressed(tree, folder, encoding, *flags):
    version, settings = ENCODINGS[encoding]
    tree["sst"].encoding = {"chunks": (5, 16, 32), **settings}
    tree.to_zarr(folder / "in.zarr", zarr_format=version)
    result = fewbits("compress", folder / "in.zarr", folder / "out.zarr", *flags)
    assert result.returncode == 0, result.stderr
    return (
        xr.open_datatree(folder / name, engine="zarr", consolidated=True, chunks={})
        for name in ("in.zarr", "out.zarr")
    )


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_lossless_copy_is_identical_but_for_what_it_records(tree, encoding, tmp_path):
    original, copy = compressed(tree, tmp_path, encoding, "--abs", "0")
    del copy.attrs["history"]
    for node in copy.subtree:
        for variable in node.variables.values():
            variable.attrs.pop("fewbits_abs", None)
    xr.testing.assert_identical(copy, original)


@pytest.mark.parametrize("mode", ["small", "best"])
def test_xarray_finds_every_mask_exact_and_every_value_within_the_bound(tree, mode, tmp_path):
    original, copy = compressed(tree, tmp_path, "v3 zstd", "--abs", "0.05", "--mode", mode)
    for name in ("sst", "deep/sea/packed", "deep/sea/filled"):
        xr.testing.assert_allclose(copy[name], original[name], rtol=0, atol=0.05)
        assert not copy[name].equals(original[name])


def test_what_xarray_appends_is_read_within_the_bound(field, tmp_path):
    dataset = xr.Dataset({"sst": (("time", "y", "x"), field)})
    first, both, plain = (tmp_path / name for name in ("first.zarr", "both.zarr", "plain.zarr"))
    dataset.isel(time=slice(7)).to_zarr(first)
    assert fewbits("compress", first, both, "--abs", "0.05").returncode == 0
    dataset.isel(time=slice(7, None)).to_zarr(both, append_dim="time")
    assert fewbits("decompress", both, plain).returncode == 0
    xr.testing.assert_allclose(xr.open_zarr(plain), dataset, rtol=0, atol=0.05)
