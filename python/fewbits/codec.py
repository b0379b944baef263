"""The codec as zarr-python sees it. A child process does the work, and checks the settings."""

import asyncio
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from zarr.abc.codec import ArrayBytesCodec, ArrayBytesCodecPartialDecodeMixin
from zarr.abc.store import ByteGetter
from zarr.buffer import cpu
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer

from .child import Bytes
from .pool import pool

NAME = "fewbits"


class Decoded(cpu.NDBuffer):
    """Values that were decoded. To write part of a chunk, Zarr encodes a changed copy of these."""


@dataclass(frozen=True, kw_only=True)
class FewbitsCodec(ArrayBytesCodec, ArrayBytesCodecPartialDecodeMixin):
    """Compresses floats, and integers of up to 32 bits, under an error bound.

    Give it to Zarr or xarray as the `serializer`. Every setting speaks of stored values.

    Attributes:
        abs: No value moves by more than this. Zero is lossless.
        pointwise_rel: No value moves by more than this share of itself. Give this or `abs`.
        mode: "smooth" and "best" refuse to write part of a chunk that is already stored.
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

    async def _encode_single(self, chunk: NDBuffer, spec: ArraySpec) -> Buffer:
        action = "rewrite" if isinstance(chunk, Decoded) else "encode"
        values = np.ascontiguousarray(chunk.as_numpy_array(), little_endian(spec))
        stored = await asyncio.to_thread(self._run, action, spec, values.ravel().view(np.uint8))
        return spec.prototype.buffer.from_array_like(stored)

    async def _decode_single(self, stored: Buffer, spec: ArraySpec) -> NDBuffer:
        payload = stored.as_numpy_array().view(np.uint8)
        values = await asyncio.to_thread(self._run, "decode", spec, payload)
        return Decoded(values.view(little_endian(spec)).reshape(spec.shape))

    async def _decode_partial_single(
        self, source: ByteGetter, selection: Any, spec: ArraySpec
    ) -> NDBuffer | None:
        """Decodes the whole chunk all the same, but only here does Zarr say which chunk it is."""
        stored = await source.get(prototype=spec.prototype)
        try:
            return None if stored is None else (await self._decode_single(stored, spec))[selection]
        except ValueError as error:
            key = getattr(source, "path", "a shard")
            raise ValueError(f"{error} (in {key})") from None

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
