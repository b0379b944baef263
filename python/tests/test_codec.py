"""The codec through zarr-python and xarray."""

import pickle

import numpy as np
import pytest
import xarray as xr
import zarr
from fewbits import FewbitsCodec
from zarr.codecs import TransposeCodec

LAYOUTS: dict[str, dict] = {
    "alone": {"compressors": None},
    "compressed again": {},
    "sharded": {"shards": (10, 64, 64), "compressors": None},
    "transposed": {"filters": [TransposeCodec(order=(2, 0, 1))]},
}


def stored(values, codec, store=None, **options):
    options = {"chunks": (5, 32, 32), **options}
    array = zarr.create_array(
        store or {}, shape=values.shape, dtype=values.dtype, serializer=codec, **options
    )
    array[...] = values
    return array


def worst(a, b):
    return np.abs(np.asarray(a, "f8") - np.asarray(b, "f8")).max()


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8", "i2", "u2", "i4"])
def test_values_keep_their_type_and_the_bound(field, dtype):
    values = (100 * field + 1000).astype(dtype)
    back = stored(values, FewbitsCodec(abs=3))[...]
    assert back.dtype.name == values.dtype.name
    assert 0 < worst(back, values) <= 3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_kind_of_selection_writes_and_reads_the_right_values(field, layout):
    array = stored(field, FewbitsCodec(abs=0), **LAYOUTS[layout])
    array[3, 5:37:2] = field[3, 5:37:2] = field[4, :16]
    array[11, 39, 49] = field[11, 39, 49] = 5
    array[0:2] = field[0:2] = field[9:10]
    array[6:8] = field[6:8] = 2
    array.vindex[field < -8] = field[field < -8] = -field[field < -8]
    if layout != "sharded":  # Zarr 3.1 cannot write this to shards, whatever the codec.
        array.oindex[[1, 4], 2, :] = field[[1, 4], 2, :] = field[0, :2]
    assert np.array_equal(array[...], field)
    assert np.array_equal(array[3, 5:37:2], field[3, 5:37:2])
    assert array[11, 39, 49] == field[11, 39, 49]
    assert np.array_equal(array.oindex[[1, 7], 2, :], field[[1, 7], 2, :])
    assert np.array_equal(array.vindex[field > 8], field[field > 8])


def test_a_chunk_of_nothing_but_the_fill_is_not_stored(field):
    array = stored(field, FewbitsCodec(abs=0.1), compressors=None, fill_value=np.nan)
    array[:5] = np.nan
    assert array.nchunks_initialized == 8


def test_a_scalar_is_stored():
    assert stored(np.array(2.5), FewbitsCodec(abs=1), chunks=(), compressors=None)[...] == 2.5


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("mode", ["fast", "small"])
def test_partial_writes_keep_old_values_within_the_bound(field, mode, layout):
    array = stored(field, FewbitsCodec(abs=0.03, mode=mode), **LAYOUTS[layout])
    for step in range(5):
        array[step] = field[step] = field[step] * (step - 2.5)
    assert worst(array[...], field) <= 0.03


@pytest.mark.parametrize("mode", ["smooth", "best"])
def test_a_mode_that_would_move_old_values_writes_only_whole_chunks(field, mode):
    array = stored(field, FewbitsCodec(abs=0.03, mode=mode), compressors=None)
    with pytest.raises(ValueError, match=f'in the mode "{mode}".* with the mode "small"'):
        array[0] = 1
    array[5:] = field[5:] = -field[5:]
    assert worst(array[...], field) <= 0.03


@pytest.mark.parametrize("layout", ["compressed again", "sharded", "transposed"])
def test_such_a_mode_refuses_where_it_cannot_tell_old_values_from_new(field, layout):
    with pytest.raises(ValueError, match='with the mode "small"'):
        stored(field, FewbitsCodec(abs=0.03, mode="smooth"), **LAYOUTS[layout])
    assert np.array_equal(stored(field, FewbitsCodec(abs=0, mode="smooth"))[...], field)


@pytest.mark.parametrize("fill", [np.nan, -999.9, 1e20])
def test_xarray_writes_and_appends_with_its_mask_exact(field, fill, tmp_path):
    dataset = xr.Dataset({"sst": (("time", "y", "x"), np.where(field > 7, np.nan, field))})
    bound = 1e-3 * (dataset.sst.max() - dataset.sst.min())
    encoding = {"serializer": FewbitsCodec(abs=bound), "chunks": (5, 40, 50), "_FillValue": fill}
    dataset.isel(time=slice(7)).to_zarr(tmp_path, encoding={"sst": encoding})
    dataset.isel(time=slice(7, None)).to_zarr(tmp_path, append_dim="time")
    back = xr.open_dataset(tmp_path, engine="zarr", chunks={})
    xr.testing.assert_allclose(back, dataset, rtol=0, atol=float(bound))


def test_the_codec_and_its_arrays_survive_pickling(field, tmp_path):
    codec = FewbitsCodec(pointwise_rel=0.01, fills=np.array([-999, np.nan]), valid_min=-5)
    assert pickle.loads(pickle.dumps(codec)) == codec
    array = stored(field, codec, tmp_path)
    assert zarr.open_array(tmp_path).serializer == codec
    assert np.array_equal(pickle.loads(pickle.dumps(array))[...], array[...])


def test_a_damaged_chunk_is_an_error_that_names_it(field, tmp_path):
    array = stored(field, FewbitsCodec(abs=0.01), tmp_path, name="sst", compressors=None)
    chunk = tmp_path / "sst/c/0/0/0"
    chunk.write_bytes(chunk.read_bytes()[:-4] + b"oops")
    with pytest.raises(ValueError, match=r"fails its checksum \(in sst/c/0/0/0\)"):
        array[0]
    assert worst(array[5:], field[5:]) <= 0.01


@pytest.mark.parametrize(
    ("settings", "dtype", "cause"),
    [
        ({}, "f4", "exactly one of abs and pointwise_rel"),
        ({"abs": np.nan}, "f4", "abs is nan"),
        ({"abs": 1, "mode": "tiny"}, "f4", "mode must be one of"),
        ({"abs": 1}, "i8", "but not int64"),
    ],
)
def test_settings_that_cannot_be_kept_make_no_array(settings, dtype, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        zarr.create_array(tmp_path, shape=(4,), dtype=dtype, serializer=FewbitsCodec(**settings))
    assert not list(tmp_path.iterdir())
