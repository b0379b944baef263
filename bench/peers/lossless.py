"""Compresses the .npy files in a JSON list without loss, and prints each peer's bytes as JSON.

pcodec has its defaults and the flat array. zstd has level 9, after a shuffle of the bytes.
"""

import io
import json
import sys

import h5py
import hdf5plugin
import numpy as np
from pcodec import ChunkConfig, standalone

for path in json.loads(sys.argv[1]):
    values = np.load(path).ravel()
    with h5py.File(io.BytesIO(), "w") as store:
        stored = store.create_dataset(
            "field", data=values, chunks=values.shape, shuffle=True, **hdf5plugin.Zstd(clevel=9)
        )
        stored.flush()
        zstd = stored.id.get_storage_size()
    pcodec = len(standalone.simple_compress(values, ChunkConfig()))
    print(json.dumps({"pcodec": pcodec, "zstd": zstd}))
