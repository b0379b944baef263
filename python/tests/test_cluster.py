"""A real dask.distributed cluster, of two worker processes on loopback."""

import dask.array
import numpy as np
import psutil
import xarray as xr
from dask.distributed import Client, LocalCluster
from fewbits import FewbitsCodec


def count_children():
    return len(psutil.Process().children())


def test_workers_write_through_the_codec_then_read_and_reduce(tmp_path):
    steps = dask.array.arange(64, chunks=4)[:, None, None]
    y, x = np.ogrid[:180, :360]
    sst = (15 + 12 * np.sin(x / 30 + steps / 9) * np.cos(y / 40)).astype("f4")
    dataset = xr.Dataset({"sst": (("time", "y", "x"), sst)}).where(lambda d: d.sst < 26)
    encoding = {"sst": {"serializer": FewbitsCodec(abs=0.01), "compressors": None}}
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}

    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        dataset.to_zarr(tmp_path, encoding=encoding)
        counts = client.run(count_children)
        back = xr.open_dataset(tmp_path, engine="zarr", chunks={}).sst
        worst = float(abs(back - dataset.sst).max())
        same_mask = bool((back.isnull() == dataset.sst.isnull()).all())
        mean_error = float(abs(back.mean("time") - dataset.sst.mean("time")).max())

    assert len(counts) == 2 and all(counts.values())
    assert same_mask
    assert 0 < mean_error < worst <= 0.01
    assert sum(file.stat().st_size for file in tmp_path.rglob("*")) < dataset.sst.nbytes / 10
