"""A Deno process that runs the core. serve.ts is its program, and describes the messages."""

import json
import os
import signal
import struct
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
from deno import find_deno_bin
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]

PROGRAM = Path(__file__).parent / "core" / "python" / "serve.ts"
# Deno grants no permission unless asked. These keep it from fetching modules or reading settings.
FLAGS = ["--no-prompt", "--no-remote", "--no-npm", "--no-config", "--no-lock", "--quiet"]
LENGTHS = struct.Struct("<II")


class ChildDiedError(RuntimeError):
    """The process that codes chunks ended before it answered. The next call starts another."""


def widen(pipe: FileIO) -> None:
    """A wider pipe takes fewer turns between the processes. Linux has them, within a quota."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)


class Child:
    """It answers one request at a time, and ends when its input does, so with its parent."""

    def __init__(self) -> None:
        self._parent = os.getpid()
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115, since close() closes it
        self._process = subprocess.Popen(
            [find_deno_bin(), "run", *FLAGS, PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            env={**os.environ, "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"},
            start_new_session=True,  # A Ctrl-C that the parent survives must not kill the child.
        )
        self._input = cast(FileIO, self._process.stdin)
        self._output = cast(FileIO, self._process.stdout)
        widen(self._output)

    def ask(self, request: Mapping[str, Any], payload: Bytes) -> tuple[dict[str, str], Bytes]:
        """Sends a message, and waits for the reply."""
        text = json.dumps(request, allow_nan=False).encode()
        try:
            self._send(memoryview(LENGTHS.pack(len(text), payload.size) + text))
            self._send(payload.data)
            text_length, length = LENGTHS.unpack(self._receive(LENGTHS.size).data)
            return json.loads(self._receive(text_length).tobytes()), self._receive(length)
        except (BrokenPipeError, EOFError):
            raise ChildDiedError(self._describe_death()) from None

    def is_running(self) -> bool:
        """False in a fork, whose child it is not."""
        return self._process.poll() is None and os.getpid() == self._parent

    def close(self) -> None:
        """Ends the process. In a fork it only lets go of it."""
        if self.is_running():
            self._process.kill()
            self._process.wait()
        for file in (self._input, self._output, self._log):
            file.close()

    def _send(self, data: memoryview) -> None:
        while data:
            data = data[self._input.write(data) :]

    def _receive(self, length: int) -> Bytes:
        received: Bytes = np.empty(length, np.uint8)
        rest = received.data
        while rest:
            count = self._output.readinto(rest)
            if not count:
                raise EOFError
            rest = rest[count:]
        return received

    def _describe_death(self) -> str:
        status = self._process.wait()
        how = f"exit status {status}"
        with suppress(ValueError):
            how = signal.Signals(-status).name
        self._log.seek(0)
        output = self._log.read().decode(errors="replace").strip()
        return f"Cannot run the fewbits codec: its Deno process died ({how}). {output}".strip()
