"""Compresses .npy files with SZ3, SPERR and zfp, through hdf5plugin.

Takes a JSON list of {path, peers, abs, fillValue, repeat, passes, saveAs} and prints one line of
JSON for each: by peer, the bytes that it stored, its worst error over the valid values, and the
least processor time that it took each way. Each field is repeated along its first axis, and is one
chunk.
"""

import io
import json
import sys
import time
from collections.abc import Mapping
from typing import Any

import h5py
import hdf5plugin
import numpy as np

PEERS = {
    "SZ3": lambda bound: hdf5plugin.SZ3(absolute=bound),
    # Without the swap it takes the axes in the wrong order.
    "SPERR": lambda bound: hdf5plugin.Sperr(absolute=bound, swap=True),
    "zfp": lambda bound: hdf5plugin.Zfp(accuracy=bound),
}


def measure(
    field: np.ndarray, valid: np.ndarray, compression: Mapping[str, Any], save_as: str | None
) -> dict[str, float]:
    file = io.BytesIO()
    with h5py.File(file, "w") as store:
        start = time.process_time()
        store.create_dataset("field", data=field, chunks=field.shape, **compression).flush()
        compress = time.process_time() - start
    with h5py.File(file, "r") as store:
        start = time.process_time()
        back = store["field"][...]
        decompress = time.process_time() - start
        size = store["field"].id.get_storage_size()
    if save_as:
        np.save(save_as, back)
    errors = np.abs(back.astype(np.float64) - field)[valid]
    worst = min(np.nan_to_num(errors, nan=np.inf).max(initial=0), sys.float_info.max)
    return {"bytes": size, "worst": worst, "compress": compress, "decompress": decompress}


def least(runs: list[dict[str, float]]) -> dict[str, float]:
    return {key: min(run[key] for run in runs) for key in runs[0]}


for case in json.loads(sys.argv[1]):
    field = np.concatenate([np.atleast_1d(np.load(case["path"]))] * case.get("repeat", 1))
    # No peer takes more than four axes, or knows NaN.
    lengths = [length for length in field.shape if length > 1] or [1]
    field = field.reshape([-1, *lengths[1:][-3:]]).astype(np.promote_types(field.dtype, np.float32))
    valid = np.isfinite(field) & (field != field.dtype.type(case.get("fillValue", np.nan)))
    field[~np.isfinite(field)] = 1e20
    results = {}
    for name in case["peers"]:
        shape = field.shape
        if name == "SPERR":
            # It takes two or three axes, and a huge fill value makes it fail.
            if field.ndim == 1 or not valid.all():
                continue
            shape = (-1, *shape[1:][-2:])
        compression = PEERS[name](case["abs"])
        arguments = field.reshape(shape), valid.reshape(shape), compression, case.get("saveAs")
        results[name] = least([measure(*arguments) for _ in range(case.get("passes", 1))])
    print(json.dumps(results))
