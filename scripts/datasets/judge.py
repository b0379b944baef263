"""Holds a compressed .nc against its original, as ncdump, netCDF4 and xarray see both."""

import difflib
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr

RECORDS = {"abs": "fewbits_abs", "rel": "fewbits_abs", "pointwise-rel": "fewbits_pointwise_rel"}


def judge(
    original: Path, result: Path, kind: str, size: float, is_packed: bool = False
) -> set[str]:
    """Asserts that nothing is lost but precision. Returns the variables that are not exact."""
    changed = list(difflib.unified_diff(header(original), header(result), n=1))
    assert is_packed or not changed, f"ncdump shows another header for {result}: {changed}"
    subprocess.run(["ncdump", result], stdout=subprocess.DEVNULL, check=True)
    lossy = set()
    with netCDF4.Dataset(original) as before, netCDF4.Dataset(result) as after:
        old, new = getattr(before, "history", ""), after.history
        assert new.startswith(old) and "fewbits" in new[len(old) :]
        for group in groups_in(before):
            twin = after[group.path] if group.parent else after
            decoded = [decode(path, group.path) for path in (original, result)]
            for name, variable in group.variables.items():
                where = f"{result.name}: {group.path.rstrip('/')}/{name}"
                if RECORDS[kind] not in twin[name].ncattrs():
                    assert_exact(variable, twin[name], where)
                    continue
                lossy.add(name)
                reach = twin[name].getncattr(RECORDS[kind])
                valid: Any = np.ma.masked_invalid(variable[...]).astype("f8")
                asked = size * np.ptp(valid.compressed()) if kind == "rel" else size
                assert np.isclose(reach, asked, rtol=1e-4, atol=0), f"{where} records {reach}"
                for x, y in [(variable[...], twin[name][...]), [d[name].values for d in decoded]]:
                    if is_packed:  # Every kind of missing value has become the one fill.
                        x, y = with_nan(x), with_nan(y)
                    assert_within(x, y, reach, kind == "pointwise-rel", where)
    return lossy


def header(path: Path) -> list[str]:
    """The lines of ncdump's header, but for those that compressing adds to."""
    text = subprocess.run(["ncdump", "-h", "-p9,17", path], capture_output=True, check=True).stdout
    # Text breaks at its new lines in some kinds of file, and only NetCDF-4 shows every NUL.
    text = re.sub(rb'",\n\t\t\t"|\\000', b"", text)
    added = re.compile(rb"^netcdf |^$|^// global|:fewbits_|\t(string )?:history = ")
    return [line.decode("latin1") for line in text.split(b"\n") if not added.search(line)]


def groups_in(group: Any) -> Iterator[Any]:
    yield group
    for child in group.groups.values():
        yield from groups_in(child)


def decode(path: Path, group: str) -> Any:
    return xr.load_dataset(path, group=group, engine="netcdf4", decode_times=False)


def with_nan(values: Any) -> Any:
    """NaN for all that is masked, and for NetCDF's default fill, which xarray leaves."""
    filled = np.ma.filled(values, np.nan)
    return np.where(filled == netCDF4.default_fillvals["f4"], np.nan, filled)


def assert_exact(before: Any, after: Any, where: str) -> None:
    old, new = (np.ma.getmaskarray(variable[...]) for variable in (before, after))
    np.testing.assert_array_equal(old, new, err_msg=where)
    for variable in before, after:
        variable.set_auto_maskandscale(False)
    np.testing.assert_array_equal(before[...], after[...], err_msg=where)


def assert_within(before: Any, after: Any, reach: float, is_pointwise: bool, where: str) -> None:
    mask = np.ma.getmaskarray(before)
    assert np.array_equal(mask, np.ma.getmaskarray(after)), f"{where} has another mask"
    x, y = (np.ma.getdata(values).astype("f8") for values in (before, after))
    valid = np.isfinite(x) & ~mask
    np.testing.assert_array_equal(x[~valid], y[~valid], err_msg=where)
    allowed = reach * np.abs(x[valid]) if is_pointwise else reach
    assert np.all(np.abs(x[valid] - y[valid]) <= allowed), f"{where} breaks its bound"
