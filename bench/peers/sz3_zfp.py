"""Compresses .npy files with SZ3 and zfp, through hdf5plugin.

Takes a JSON list of {path, abs, fillValue} and prints one line of JSON for each: by peer, the
bytes that it stored and its worst error over the valid values. Each field is one chunk.
"""

import io
import json
import sys
from collections.abc import Mapping
from typing import Any

import h5py
import hdf5plugin
import numpy as np

PEERS = {
    "SZ3": lambda bound: hdf5plugin.SZ3(absolute=bound),
    "zfp": lambda bound: hdf5plugin.Zfp(accuracy=bound),
}


def measure(
    field: np.ndarray, valid: np.ndarray, compression: Mapping[str, Any]
) -> dict[str, float]:
    file = io.BytesIO()
    with h5py.File(file, "w") as store:
        store.create_dataset("field", data=field, chunks=field.shape, **compression)
    with h5py.File(file, "r") as store:
        errors = np.abs(store["field"][...].astype(np.float64) - field)[valid]
        worst = min(np.nan_to_num(errors, nan=np.inf).max(initial=0), sys.float_info.max)
        return {"bytes": store["field"].id.get_storage_size(), "worst": worst}


for case in json.loads(sys.argv[1]):
    field = np.load(case["path"])
    # Both peers take at most four axes, and neither knows NaN.
    lengths = [length for length in field.shape if length > 1] or [1]
    field = field.reshape([-1, *lengths[1:][-3:]]).astype(np.promote_types(field.dtype, np.float32))
    valid = np.isfinite(field) & (field != field.dtype.type(case.get("fillValue", np.nan)))
    field[~np.isfinite(field)] = 1e20
    results = {name: measure(field, valid, peer(case["abs"])) for name, peer in PEERS.items()}
    print(json.dumps(results))
