// Reads a box of an HDF5 dataset, a slab at a time.

import type { Dataset } from "npm:h5wasm@0.10.3/node";
import { checkedShape, countOf } from "../../tensors/shape.ts";
import { blankValues, copyShared, intersect, wholeBox } from "../dataset/boxes.ts";
import type { Box, Values, VariableType } from "../dataset/types.ts";
import { elementSize, fillWith, isElementType } from "../elements.ts";
import { unsupported } from "../errors.ts";
import type { InputFile } from "../input.ts";
import type { Hdf5Variable } from "./datasets.ts";
import { allocate, library, withFile } from "./library.ts";
import { unwrittenValue } from "./netcdf4.ts";
import { textsIn } from "./texts.ts";

/** WebAssembly has 2 GB of memory, so a dataset passes through it in slabs of about this size. */
const SLAB_BYTES = 2 ** 26;

/** What to say of a variable whose filter is a plugin. */
export function needsPlugin({ plugin }: Hdf5Variable): string {
  return `needs the HDF5 plugin ${plugin}. Repack it with "h5repack -f GZIP=1"`;
}

/** The values in a box of a variable, as `type`. Records that it lacks hold NetCDF's fill. */
export async function readBox(
  input: InputFile,
  variable: Hdf5Variable,
  type: VariableType,
  box: Box,
): Promise<Values> {
  const { name, path, datatype, holder, isNetcdf, storedShape } = variable;
  if (variable.plugin) throw unsupported(input.path, `"/${path}" ${needsPlugin(variable)}`);
  // What was never written takes no room, so the size of the file sets no limit.
  checkedShape(`read "${input.path}"`, box.shape);
  const fillText = isNetcdf ? variable.attributes.get("_FillValue")?.values.join("") ?? "" : "";
  const blank = !isElementType(type)
    ? Uint8Array.of(type === "char" ? fillText.charCodeAt(0) : 0)
    : isNetcdf
    ? unwrittenValue(variable, type)
    : new Uint8Array(elementSize(type));
  const stored = intersect(box, wholeBox(storedShape));

  // The library reads for itself, so the files are checked before it does, and after.
  const assertUnchanged = () => Promise.all([input.assertUnchanged(), holder.assertUnchanged()]);
  await assertUnchanged();
  const values = withFile(input, (file) => {
    const dataset = file.get(path) as Dataset;
    const bytes = readStored(input.path, dataset, stored, blank);
    return type === "string" ? textsIn(bytes, dataset.metadata) : datatype.toPlain(bytes);
  }, `variable "${name}"`);
  await assertUnchanged();

  if (countOf(stored.shape) === countOf(box.shape)) return values;
  const whole = blankValues(type, box.shape);
  if (Array.isArray(whole)) whole.fill(fillText);
  else fillWith(whole, blank);
  copyShared(type, { box: stored, values }, { box, values: whole });
  return whole;
}

/**
 * Little-endian values. Those that were never written are the dataset's fill value. If the file
 * says never to fill, the library leaves them out, and they are `blank`: the bytes of one value.
 */
function readStored(
  path: string,
  dataset: Dataset,
  { start, shape }: Box,
  blank: Uint8Array,
): Uint8Array<ArrayBuffer> {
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

  const perAxis = (values: number[]): bigint[] | null => shape.length ? values.map(BigInt) : null;
  for (let row = 0; row < rows; row += slabRows) {
    const count = Math.min(slabRows, rows - row);
    const counts = perAxis([count, ...rowShape]);
    const starts = perAxis([start[0] + row, ...start.slice(1)]);
    const strides = perAxis(shape.map(() => 1));
    fillWith(slab.bytes(), blank);
    library.get_dataset_data(dataset.file_id, dataset.path, counts, starts, strides, slab.pointer);
    bytes.set(slab.bytes().subarray(0, count * rowBytes), row * rowBytes);
  }
  return bytes;
}
