// What the tests of Zarr share.

import { cut, valuesIn, wholeBox } from "../../../src/io/dataset/boxes.ts";
import { openZarr } from "../../../src/io/zarr/read.ts";
import { writeZarr } from "../../../src/io/zarr/write.ts";

export function bytesOf({ buffer, byteOffset, byteLength }) {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** A smooth field between −10 and 10. */
export function waves(rows, columns) {
  return Float32Array.from(
    { length: rows * columns },
    (_, i) => 10 * Math.sin(i % columns / 9) * Math.cos(Math.floor(i / columns) / 13),
  );
}

/** Attributes from `name: [type, ...values]`. */
export function attributesOf(entries) {
  return new Map(
    Object.entries(entries).map(([name, [type, ...values]]) => [
      name,
      type === "string" ? { type: "text", values, isString: true } : { type, values },
    ]),
  );
}

/**
 * Writes a dataset whose variables each have their `data`, and maybe a `mode` and a `loss`.
 * Returns each chunk with what the writer said of it.
 */
export async function save(path, dataset, options = {}) {
  const chunks = [];
  const storage = new Map(dataset.variables.map((variable) => [variable.name, variable]));
  await writeZarr(path, { dataset, storage }, async (writer) => {
    for (const variable of dataset.variables) {
      const { type, shape, chunkShape, data } = variable;
      const whole = { box: wholeBox(shape), values: Array.isArray(data) ? data : bytesOf(data) };
      for (const box of cut(whole.box, chunkShape)) {
        const written = await writer.write(variable, box, valuesIn(type, whole, box));
        chunks.push({ variable, box, ...written });
      }
    }
  }, { device: "cpu", ...options });
  return chunks;
}

/** The reader of a store, and the values of each of its variables. */
export async function load(path) {
  const reader = await openZarr(path);
  const values = {};
  for (const variable of reader.dataset.variables) {
    values[variable.name] = await reader.read(variable, wholeBox(variable.shape));
  }
  return { ...reader, values };
}
