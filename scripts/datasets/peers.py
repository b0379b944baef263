"""What users do without fewbits, to the variables that it rounds and under the same bounds."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr


def recorded_bounds(result: Path) -> dict[str, float]:
    with netCDF4.Dataset(result) as file:
        variables = file.variables.items()
        return {name: v.fewbits_abs for name, v in variables if "fewbits_abs" in v.ncattrs()}


def write_packed(original: Path, output: Path, bounds: dict[str, float], level: int = 4) -> None:
    """xarray, with shuffle and zlib, and the narrowest integers that keep each bound."""
    dataset = xr.load_dataset(original, decode_times=False, decode_coords=False)
    for name, variable in dataset.variables.items():
        kept = {k: v for k, v in variable.encoding.items() if k in ("dtype", "char_dim_name")}
        variable.encoding = {**kept, "zlib": True, "complevel": level, "shuffle": True}
        if variable.ndim > 0 and variable.size * variable.dtype.itemsize < 2**22:
            variable.encoding["chunksizes"] = variable.shape if variable.dtype.kind != "S" else None
        if name in bounds:
            variable.encoding |= packing(variable.values, bounds[name])
    dataset.to_netcdf(output, unlimited_dims=[])


def packing(values: Any, bound: float) -> dict[str, Any]:
    least, greatest = float(np.nanmin(values)), float(np.nanmax(values))
    steps = (greatest - least) / (2 * bound)
    kind = next(kind for kind in ("u1", "u2", "u4") if steps + 1 < np.iinfo(kind).max)
    fill = np.iinfo(kind).max
    return {"dtype": kind, "scale_factor": 2 * bound, "add_offset": least, "_FillValue": fill}
