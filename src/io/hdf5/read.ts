// HDF5, and so NetCDF-4, through the HDF5 library compiled to WebAssembly.

import h5wasm, { type Dataset, type File, type Group, type Metadata } from "npm:h5wasm@0.10.3/node";
import { checkedShape, countOf } from "../../tensors/shape.ts";
import { decodeVariable, isNamedAsCoordinate, type Variable } from "../cf/conventions.ts";
import { elementSize, type ElementType, isElementType } from "../elements.ts";
import { damaged, messageOf, unsupported, unsupportedType } from "../errors.ts";
import type { InputFile } from "../input.ts";
import type { Contents, Entry } from "../types.ts";

const library = await h5wasm.ready;
// Otherwise a failed read prints a trace and returns whatever was in memory.
library.activate_throwing_error_handler();

/** The names of HDF5's type classes, by number. */
const CLASSES = ["i", "f", "time", "text", "bits", "opaque", "compound", "reference", "enum"];

/** NetCDF-4 puts this before a variable that is named like a dimension but is not its coordinate. */
const NETCDF_PREFIX = /(?<=^|\/)_nc4_non_coord_/;

/** Deflate, shuffle, Fletcher-32, szip, n-bit and scale-offset. Higher numbers are plugins. */
const LAST_BUILT_IN_FILTER = 6;

/** WebAssembly has 2 GB of memory, so a dataset passes through it in slabs of about this size. */
const SLAB_BYTES = 2 ** 26;

/** Lists the datasets of an HDF5 file, in every group. */
export async function listHdf5(input: InputFile): Promise<Contents> {
  await input.assertUnchanged();
  const withFile = <Result>(use: (file: File) => Result): Result => {
    let file: File | undefined;
    try {
      file = new h5wasm.File(input.location, "r");
      return use(file);
    } catch (error) {
      throw explain(input.path, error);
    } finally {
      file?.close();
    }
  };
  const { variables, metadata } = withFile((file) => ({
    variables: file.paths().flatMap((name) => variableAt(file, name) ?? []),
    metadata: Object.fromEntries(
      Object.entries(attributesOf(file)).map(([name, attribute]) => [name, attribute?.value]),
    ),
  }));
  const entries = variables.map((variable): Entry => {
    const { shape, type, attributes } = variable;
    const name = variable.name.replace(NETCDF_PREFIX, "");
    return {
      name,
      shape,
      type,
      isCoordinate: attributes.CLASS?.value === "DIMENSION_SCALE" ||
        isNamedAsCoordinate(name, variables),
      async read() {
        if (!isElementType(type)) throw unsupportedType(input.path, name, type);
        await input.assertUnchanged();
        const bytes = withFile((file) =>
          readDataset(input.path, file.get(variable.name) as Dataset, type)
        );
        return decodeVariable(bytes, type, variable);
      },
    };
  });
  return { kind: "hdf5", entries, metadata };
}

function variableAt(file: File, name: string): Variable | undefined {
  const dataset = file.get(name);
  if (!(dataset instanceof h5wasm.Dataset) || !dataset.shape) return undefined;
  const attributes = attributesOf(dataset);
  // NetCDF-4 stands in for a dimension that has no coordinates with an empty dataset.
  if (String(attributes.NAME?.value).startsWith("This is a netCDF dimension")) return undefined;
  const isNetcdf = "_NCProperties" in file.attrs || "_Netcdf4Dimid" in attributes;
  return { name, shape: dataset.shape, type: typeOf(dataset.metadata), attributes, isNetcdf };
}

function typeOf({ type, size, signed }: Metadata): string {
  const kind = CLASSES[type] ?? "array";
  return kind.length > 1 ? kind : `${kind === "i" && !signed ? "u" : kind}${8 * size}`;
}

/** The attributes that are numbers or text. */
function attributesOf(owner: Dataset | Group): Variable["attributes"] {
  return Object.fromEntries(
    Object.entries(owner.attrs).flatMap(([name, attribute]) => {
      const type = typeOf(attribute.metadata);
      if (type !== "text" && !isElementType(type)) return [];
      // NetCDF-4 stores even a single value as an array.
      const values = type === "f16"
        ? readHalves(owner, name, attribute.metadata)
        : [attribute.json_value].flat();
      return [[name, {
        value: values.length === 1 ? values[0] : values,
        isFloat32: type === "f32",
      }]];
    }),
  );
}

/** h5wasm does not decode an attribute in half precision. */
function readHalves(owner: Dataset | Group, name: string, { total_size }: Metadata): number[] {
  const length = total_size * elementSize("f16");
  const pointer = library._malloc(length);
  try {
    library.get_attribute_data(owner.file_id, owner.path, name, BigInt(pointer));
    return [...new Float16Array(library.HEAPU8.slice(pointer, pointer + length).buffer)];
  } finally {
    library._free(pointer);
  }
}

function readDataset(path: string, dataset: Dataset, type: ElementType): Uint8Array<ArrayBuffer> {
  const plugin = dataset.filters.find(({ id }) => id > LAST_BUILT_IN_FILTER);
  if (plugin) {
    throw unsupported(
      path,
      `"${dataset.path}" needs the HDF5 plugin ${plugin.name.split(/[;:]/)[0] || plugin.id}. ` +
        'Repack it with "h5repack -f GZIP=1"',
    );
  }
  // What was never written takes no room, so the size of the file sets no limit.
  const shape = checkedShape(`read "${path}"`, dataset.shape);
  const [rows = 1, ...rowShape] = shape;
  const rowBytes = countOf(rowShape) * elementSize(type);
  const bytes = new Uint8Array(rows * rowBytes);
  if (bytes.byteLength === 0) return bytes;
  // Whole chunks, so that none is inflated twice, unless one layer of chunks is itself too large.
  const fitting = Math.ceil(SLAB_BYTES / rowBytes);
  const chunkRows = Math.min(dataset.metadata.chunks?.[0] ?? 1, 8 * fitting);
  const slabRows = Math.min(rows, Math.ceil(fitting / chunkRows) * chunkRows);
  const pointer = slabRows * rowBytes < 2 ** 31 ? library._malloc(slabRows * rowBytes) : 0;
  if (!pointer) throw unsupported(path, `one slice of "${dataset.path}" exceeds 2 GB`);
  try {
    for (let row = 0; row < rows; row += slabRows) {
      const count = Math.min(slabRows, rows - row);
      const along = (first: number, rest: (length: number) => number) =>
        shape.length ? [first, ...rowShape.map(rest)].map(BigInt) : null;
      library.get_dataset_data(
        dataset.file_id,
        dataset.path,
        along(count, (length) => length),
        along(row, () => 0),
        along(1, () => 1),
        BigInt(pointer),
      );
      bytes.set(library.HEAPU8.subarray(pointer, pointer + count * rowBytes), row * rowBytes);
    }
  } finally {
    library._free(pointer);
  }
  return bytes;
}

/** HDF5 reports a stack of errors, of which the innermost names the cause. */
function explain(path: string, error: unknown): unknown {
  // The library passes that stack through a temporary file, which it may not be allowed to write.
  if (error instanceof Deno.errors.NotCapable && error.message.includes("tmpfile_")) {
    return damaged(path, "it is truncated or damaged. With --allow-write, HDF5 says how", error);
  }
  const cause = [...messageOf(error).matchAll(/#\d+: .*?\(\): (.*)/g)].at(-1)?.[1];
  return cause ? damaged(path, `it is truncated or damaged (HDF5: ${cause})`, error) : error;
}
