// Reads the values of an HDF5 dataset, a slab at a time.

import type { Dataset } from "npm:h5wasm@0.10.3/node";
import { checkedShape, countOf } from "../../tensors/shape.ts";
import { fillWith } from "../elements.ts";
import { unsupported } from "../errors.ts";
import { allocate, library } from "./library.ts";

/** Deflate, shuffle, Fletcher-32, szip, n-bit and scale-offset. Higher numbers are plugins. */
const LAST_BUILT_IN_FILTER = 6;

/** WebAssembly has 2 GB of memory, so a dataset passes through it in slabs of about this size. */
const SLAB_BYTES = 2 ** 26;

/**
 * A dataset's values, little-endian. Those that were never written are its fill value. If the file
 * says never to fill, the library leaves them out, and they are `blank`: the bytes of one value.
 */
export function readValues(
  path: string,
  dataset: Dataset,
  blank: Uint8Array,
): Uint8Array<ArrayBuffer> {
  assertNoPlugin(path, dataset);
  // What was never written takes no room, so the size of the file sets no limit.
  const shape = checkedShape(`read "${path}"`, dataset.shape);
  const [rows = 1, ...rowShape] = shape;
  const rowBytes = countOf(rowShape) * dataset.metadata.size;
  const bytes = new Uint8Array(rows * rowBytes);
  if (bytes.byteLength === 0) return bytes;
  // Whole chunks, so that none is inflated twice, unless one layer of chunks is itself too large.
  const fitting = Math.ceil(SLAB_BYTES / rowBytes);
  const chunkRows = Math.min(dataset.metadata.chunks?.[0] ?? 1, 8 * fitting);
  const slabRows = Math.min(rows, Math.ceil(fitting / chunkRows) * chunkRows);
  using slab = allocate(slabRows * rowBytes);
  if (!slab) throw unsupported(path, `one slice of "${dataset.path}" exceeds 2 GB`);

  const perAxis = (first: number, rest: (length: number) => number): bigint[] | null =>
    shape.length ? [first, ...rowShape.map(rest)].map(BigInt) : null;
  for (let row = 0; row < rows; row += slabRows) {
    const count = Math.min(slabRows, rows - row);
    const counts = perAxis(count, (length) => length);
    const [starts, strides] = [perAxis(row, () => 0), perAxis(1, () => 1)];
    fillWith(slab.bytes(), blank);
    library.get_dataset_data(dataset.file_id, dataset.path, counts, starts, strides, slab.pointer);
    bytes.set(slab.bytes().subarray(0, count * rowBytes), row * rowBytes);
  }
  return bytes;
}

function assertNoPlugin(path: string, dataset: Dataset): void {
  const plugin = dataset.filters.find(({ id }) => id > LAST_BUILT_IN_FILTER);
  if (!plugin) return;
  throw unsupported(
    path,
    `"${dataset.path}" needs the HDF5 plugin ${plugin.name.split(/[;:]/)[0] || plugin.id}. ` +
      'Repack it with "h5repack -f GZIP=1"',
  );
}
