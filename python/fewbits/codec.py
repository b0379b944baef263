"""The codec as zarr-python sees it. A child process does the work, and checks the settings."""

import asyncio
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from zarr.abc.codec import (
    ArrayBytesCodec,
    ArrayBytesCodecPartialDecodeMixin,
    ArrayBytesCodecPartialEncodeMixin,
)
from zarr.abc.store import ByteGetter, ByteSetter
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer
from zarr.storage import StorePath

from .child import Bytes
from .pool import pool

NAME = "fewbits"


@dataclass(frozen=True, kw_only=True)
class FewbitsCodec(
    ArrayBytesCodec, ArrayBytesCodecPartialDecodeMixin, ArrayBytesCodecPartialEncodeMixin
):
    """Compresses floats, and integers of up to 32 bits, under an error bound.

    Give it to Zarr or xarray as the `serializer`. Every setting speaks of stored values.

    Attributes:
        abs: No value moves by more than this. Zero is lossless.
        pointwise_rel: No value moves by more than this share of itself. Give this or `abs`.
        mode: "smooth" and "best" write only whole chunks, with `compressors=None` and no shards.
        fills: Values that stay exact, and that no other becomes. By default, likely ones.
        valid_min: Values below it stay exact, and no other falls below it.
        valid_max: Values above it stay exact, and no other rises above it.
        unsigned: Whether signed integers hold unsigned ones, as NetCDF's `_Unsigned` says.
    """

    abs: float | None = None
    pointwise_rel: float | None = None
    mode: Literal["fast", "small", "smooth", "best"] = "small"
    fills: Iterable[float] | None = None
    valid_min: float | None = None
    valid_max: float | None = None
    unsigned: bool | None = None

    is_fixed_size = False

    def __post_init__(self) -> None:
        # NumPy's and xarray's numbers become Python's, which JSON takes and a dataclass hashes.
        for name in ("abs", "pointwise_rel", "valid_min", "valid_max"):
            if (value := getattr(self, name)) is not None:
                if not math.isfinite(value):
                    raise ValueError(f"Cannot use the fewbits codec: {name} is {value}")
                object.__setattr__(self, name, float(value))
        if self.fills is not None:
            fills = tuple(float(fill) for fill in self.fills if math.isfinite(fill))
            object.__setattr__(self, "fills", fills)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        configuration = data.get("configuration", {})
        if unknown := configuration.keys() - {field.name for field in fields(cls)}:
            cause = f"it has no setting {min(unknown)!r}. The array may need a newer fewbits"
            raise ValueError(f"Cannot use the fewbits codec: {cause}")
        return cls(**configuration)

    def to_dict(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return {"name": NAME, "configuration": given}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        self._run("check", array_spec, np.empty(0, np.uint8))
        return self

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("The size of a fewbits chunk depends on its values")

    # Zarr calls the "partial" methods for every read and write if the array has no other codec.
    # Only they are told which chunk it is, and which of its values are new.

    async def _decode_single(self, stored: Buffer, spec: ArraySpec) -> NDBuffer:
        payload = stored.as_numpy_array().view(np.uint8)
        result = await asyncio.to_thread(self._run, "decode", spec, payload)
        values = result.view(little_endian(spec)).reshape(spec.shape)
        return spec.prototype.nd_buffer.from_numpy_array(values)

    async def _decode_partial_single(
        self, source: ByteGetter, selection: Any, spec: ArraySpec
    ) -> NDBuffer | None:
        chunk = await self._load(source, spec)
        return None if chunk is None else chunk[selection]

    async def _encode_single(self, chunk: NDBuffer, spec: ArraySpec) -> Buffer:
        return await self._encode(chunk, spec, may_be_old=True)

    async def _encode_partial_single(
        self, target: ByteSetter, values: NDBuffer, selection: Any, spec: ArraySpec
    ) -> None:
        is_whole = values.shape == spec.shape and selection == tuple(
            slice(0, length, 1) for length in spec.shape
        )
        chunk, has_old = (
            (values, False) if is_whole else await self._merge(target, values, selection, spec)
        )
        if not spec.config.write_empty_chunks and chunk.all_equal(spec.fill_value):
            await target.delete()
        else:
            # Zarr may decode a whole shard, and hand each of its chunks back as new.
            is_in_shard = not isinstance(target, StorePath)
            await target.set(await self._encode(chunk, spec, may_be_old=has_old or is_in_shard))

    async def _load(self, source: ByteGetter, spec: ArraySpec) -> NDBuffer | None:
        stored = await source.get(prototype=spec.prototype)
        try:
            return None if stored is None else await self._decode_single(stored, spec)
        except ValueError as error:
            key = source.path if isinstance(source, StorePath) else "a shard"
            raise ValueError(f"{error} (in {key})") from None

    async def _merge(
        self, source: ByteGetter, values: NDBuffer, selection: Any, spec: ArraySpec
    ) -> tuple[NDBuffer, bool]:
        """The stored chunk with new values in `selection`, and whether any old ones remain."""
        chunk = await self._load(source, spec)
        if chunk is None:
            chunk = spec.prototype.nd_buffer.create(
                shape=spec.shape, dtype=little_endian(spec), fill_value=spec.fill_value
            )
        chunk[selection] = spec.fill_value
        has_old = not chunk.all_equal(spec.fill_value)
        # The values lack the axes that an integer selects, which an orthogonal selection keeps.
        shape = chunk[selection].shape
        fits = math.prod(shape) == math.prod(values.shape)
        chunk[selection] = values.reshape(shape) if fits else values
        return chunk, has_old

    async def _encode(self, chunk: NDBuffer, spec: ArraySpec, *, may_be_old: bool) -> Buffer:
        action = "rewrite" if may_be_old else "encode"
        values = np.ascontiguousarray(chunk.as_numpy_array(), little_endian(spec))
        stored = await asyncio.to_thread(self._run, action, spec, values.ravel().view(np.uint8))
        return spec.prototype.buffer.from_array_like(stored)

    def _run(self, action: str, spec: ArraySpec, payload: Bytes) -> Bytes:
        dtype = spec.dtype.to_native_dtype()
        has_fill = dtype.kind in "iuf" and np.isfinite(spec.fill_value)
        request = {
            "action": action,
            "configuration": self.to_dict()["configuration"],
            "dataType": dtype.name,
            "shape": [int(length) for length in spec.shape],
            "fillValue": float(spec.fill_value) if has_fill else None,
        }
        with pool.borrow() as child:
            reply, result = child.ask(request, payload)
        if "error" in reply:
            raise ValueError(reply["error"])
        return result


def little_endian(spec: ArraySpec) -> np.dtype[Any]:
    """The type of a chunk's values as the child takes and gives them."""
    return spec.dtype.to_native_dtype().newbyteorder("<")
