"""Runs notebooks with no browser, and fails on an error, a warning or a lost output.

Every code cell of these notebooks ends in a value, which is how a lost output is noticed.
"""

import argparse
import os
import queue
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

try:
    import nbclient
    import nbformat
    from nbformat import NotebookNode
except ImportError:
    sys.exit("Cannot run the notebooks: Python has no nbclient. Install it: pip install nbclient")

HERE = Path(__file__).resolve().parent
NOTEBOOKS = HERE.parents[1] / "notebooks"
LARGEST_BYTES = 1_000_000
# What --quick adds to the cell tagged "parameters".
QUICK = {
    "5-language-model": "[source, tokens] = small;",
}
SCRIPT = re.compile(r"\n<script>.*</script>$", re.DOTALL)


class PatientClient(nbclient.NotebookClient):
    """Deno's kernel reports that it is idle before all its outputs are out, so this reads on."""

    async def _async_poll_output_msg(
        self, parent_msg_id: str, cell: NotebookNode, cell_index: int
    ) -> None:
        await super()._async_poll_output_msg(parent_msg_id, cell, cell_index)
        while True:
            try:
                silence = 0.25 if has_ended(cell) else 10
                message = await self.kc.iopub_channel.get_msg(timeout=silence)
            except queue.Empty:
                return
            if message["parent_header"].get("msg_id") == parent_msg_id:
                self.process_message(message, cell, cell_index)


def has_ended(cell: NotebookNode) -> bool:
    return any(output.output_type in ("execute_result", "error") for output in cell.outputs)


def faults_of(cell: NotebookNode) -> Iterator[str]:
    """An exception in a display method only reaches stderr, and stops nothing."""
    for output in cell.outputs:
        if output.output_type == "error":
            yield f"{output.ename}: {output.evalue}"
        elif output.get("name") == "stderr":
            yield output.text
        elif "progressbar" in output.get("data", {}).get("text/html", ""):
            yield "the end of a progress bar was lost"
    if not has_ended(cell):
        yield "the cell's value was lost"


def drop_plotly(cell: NotebookNode) -> None:
    """Leaves each chart as a picture and a figure, without the library that makes it live."""
    for output in cell.outputs:
        data = output.get("data", {})
        if "application/vnd.plotly.v1+json" in data:
            data["text/html"] = re.sub(r' id="fewbits-.*?"', "", SCRIPT.sub("", data["text/html"]))


def run(path: Path, quick: bool) -> tuple[str, list[str]]:
    """The text of the notebook after a run, and what went wrong."""
    notebook = nbformat.read(path, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in cells:
        cell.outputs = []
        if quick and "parameters" in cell.metadata.get("tags", []):
            cell.source += "\n" + QUICK.get(path.stem, "")
    client = PatientClient(notebook, kernel_name="deno", record_timing=False, iopub_timeout=60)
    try:
        client.execute(cwd=str(path.parent))
    except nbclient.exceptions.CellExecutionError as error:
        return "", [str(error)]

    faults = [f"cell {c.execution_count}: {fault}" for c in cells for fault in faults_of(c)]
    for cell in cells:
        drop_plotly(cell)
    text = nbformat.writes(notebook) + "\n"
    if len(text.encode()) >= LARGEST_BYTES:
        faults.append(f"it takes {len(text.encode())} bytes, past the limit of {LARGEST_BYTES}")
    return text, faults


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, help="default: all in notebooks/")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--save", action="store_true", help="store the new outputs of each good run")
    mode.add_argument("--quick", action="store_true", help="take the tiny model on any GPU")
    arguments = parser.parse_args()
    os.environ.update(JUPYTER_PATH=str(HERE), NO_COLOR="1")

    failed = False
    for path in arguments.notebooks or sorted(NOTEBOOKS.glob("*.ipynb")):
        start = time.monotonic()
        text, faults = run(path, arguments.quick)
        verdict = f"{path.name}: {'FAILED' if faults else 'ok'}, {time.monotonic() - start:.0f} s"
        print(verdict, *faults, sep="\n", flush=True)
        if faults:
            failed = True
        elif arguments.save:
            path.write_text(text, encoding="utf-8", newline="\n")
    return failed


if __name__ == "__main__":
    sys.exit(main())
