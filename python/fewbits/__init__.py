"""The fewbits codec for zarr-python. Once this is installed, Zarr finds the codec by itself."""

from .child import ChildDiedError
from .codec import FewbitsCodec

__all__ = ["ChildDiedError", "FewbitsCodec"]
