"""Presses the stop button of a real kernel, and has it download a model from a local mock Hub.

It tries the kernel that `deno jupyter --install` registers, and that of this repository.
"""

import hashlib
import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MODEL = (ROOT / "examples/data/tiny_llama.gguf").read_bytes()
PATIENCE_SECONDS = 120

SETUP = """
import { download, upload } from "@fewbits/fewbits";
import { openModel, sweepFormats } from "@fewbits/fewbits/notebook";
const data = Float32Array.from({ length: 65536 }, (_, i) => i % 251);
const kept = await upload({ data, shape: [256, 256] });
"ready"
"""
ENDLESS_STUDY = 'await sweepFormats(kept, { formats: Array(1e5).fill("q4_0") })'
SHORT_STUDY = """
const table = await sweepFormats(kept, { formats: ["q4_0"] });
[(await download(kept)).data[250], table.get("bitsPerWeight", 0)].join(" and ")
"""


class MockHub(BaseHTTPRequestHandler):
    """Every repository holds the model, but that of "owner/stalled" never arrives in full."""

    def do_GET(self) -> None:
        body = MODEL
        if "/revision/" in self.path:
            body = json.dumps({"sha": "a" * 40}).encode()
        elif "/tree/" in self.path:
            file = {"type": "file", "path": "model.gguf", "size": len(MODEL)}
            body = json.dumps([file | {"lfs": {"oid": hashlib.sha256(MODEL).hexdigest()}}]).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.path.startswith("/owner/stalled/"):
            self.wfile.write(body[:100])
            self.rfile.read()  # Until the client hangs up.
        else:
            self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Kernel:
    def __init__(self, manager: KernelManager) -> None:
        self.manager = manager
        self.client = manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(timeout=PATIENCE_SECONDS)

    def run(self, code: str, stop_at: str | None = None) -> str:
        """All that a cell shows. The first message of the kind `stop_at` presses the button."""
        request = self.client.execute(code, stop_on_error=False)
        shown = ""
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE_SECONDS)
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            shown += content.get("data", {}).get("text/plain", content.get("evalue", "")) + "\n"
            if kind == stop_at:
                self.manager.interrupt_kernel()
                stop_at = None
            if kind in ("execute_result", "error"):
                return shown

    def expect(self, text: str, code: str, stop_at: str | None = None) -> None:
        shown = self.run(code, stop_at)
        assert text in shown, f"Expected {text!r} from {code}, not {shown!r}"


@contextmanager
def started(kernels: Path, env: dict[str, str]) -> Iterator[Kernel]:
    specs = KernelSpecManager(kernel_dirs=[str(kernels)])
    manager = KernelManager(kernel_name="deno", kernel_spec_manager=specs)
    manager.start_kernel(cwd=str(ROOT), env=env)
    try:
        kernel = Kernel(manager)
        kernel.expect("ready", SETUP)
        yield kernel
        kernel.client.stop_channels()
    finally:
        manager.shutdown_kernel(now=True)


def check_stopping(kernel: Kernel) -> None:
    for _ in range(2):
        kernel.expect("The cell was stopped", ENDLESS_STUDY, stop_at="update_display_data")
        kernel.expect("250 and 4.5", SHORT_STUDY)
    kernel.manager.interrupt_kernel()  # With no cell running.
    kernel.expect("awake", 'await new Promise((resume) => setTimeout(resume, 100)); "awake"')
    kernel.expect("250 and 4.5", SHORT_STUDY)


def check_downloading(kernel: Kernel) -> None:
    stalled = 'await sweepFormats("hf:owner/stalled")'
    kernel.expect("The cell was stopped", stalled, stop_at="display_data")
    kernel.expect("Fetching hf:owner/a", 'await sweepFormats("hf:owner/a", { formats: ["q8_0"] })')
    kernel.expect("hf:owner/b: llama", 'await openModel("hf:owner/b")')


def main() -> None:
    hub = ThreadingHTTPServer(("127.0.0.1", 0), MockHub)
    threading.Thread(target=hub.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": folder,
            "HF_HUB_DOWNLOAD_TIMEOUT": str(2 * PATIENCE_SECONDS),
            "NO_COLOR": "1",
        }
        home = {"HOME": folder, "XDG_DATA_HOME": folder}
        subprocess.run(["deno", "jupyter", "--install"], env=env | home, check=True)
        installed = next(Path(folder).rglob("kernel.json")).parents[1]
        cases: list[tuple[str, Path, list[Callable[[Kernel], None]]]] = [
            ("Deno's own", installed, [check_stopping, check_downloading]),
            ("this repository's", HERE / "kernels", [check_stopping]),
        ]
        for name, kernels, checks in cases:
            with started(kernels, env) as kernel:
                for check in checks:
                    check(kernel)
                    print(f"{check.__name__}, with {name} kernel: ok", flush=True)


if __name__ == "__main__":
    main()
