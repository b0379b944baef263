// Makes small datasets, and reads back all that one stores.

import assert from "node:assert/strict";
import { openReader } from "../../src/dataset/reader.ts";
import { wholeBox } from "../../src/io/dataset/boxes.ts";
import { packAs, viewAs } from "../../src/io/elements.ts";
import { writeNetcdf } from "../../src/io/netcdf/write/write.ts";

export const CPU = { device: "cpu" };

/** `count` values of a smooth curve between −1 and 1, each passed through `map`. */
export function wave(count, map = (x) => x) {
  return Array.from({ length: count }, (_, i) => map(Math.sin(i / 7) * Math.cos(i / 90), i));
}

/** An attribute is text, or else `[type, ...values]`. */
function attributesOf(plain = {}) {
  return new Map(
    Object.entries(plain).map(([name, value]) => [
      name,
      typeof value === "string"
        ? { type: "text", values: [value] }
        : { type: value[0], values: value.slice(1) },
    ]),
  );
}

/** Writes `variables`, each `[type, "its dimensions", values, attributes]`, as one chunk each. */
export async function makeDataset(path, lengths, variables, attributes) {
  const described = Object.entries(variables).map(([name, [type, axes, , attributes]]) => {
    const dimensions = axes.split(" ").filter(Boolean);
    const shape = dimensions.map((each) => lengths[each]);
    return { name, type, dimensions, shape, attributes: attributesOf(attributes) };
  });
  const dataset = {
    groups: [{ name: "", attributes: attributesOf(attributes) }],
    dimensions: Object.entries(lengths).map(([name, length]) => ({
      name,
      length,
      unlimited: false,
    })),
    variables: described,
  };
  const storage = new Map(described.map(({ name, shape }) => [name, { chunkShape: shape }]));
  await writeNetcdf(path, { dataset, storage }, async (writer) => {
    for (const variable of described) {
      const [type, , values] = variables[variable.name];
      const stored = type === "string" ? values : packAs(type, values.length, (i) => values[i]);
      await writer.write(variable, wholeBox(variable.shape), stored);
    }
  }, {});
  return path;
}

/** The stored values of every variable, by name. */
export async function storedValues(path) {
  const { dataset, read } = await openReader(path);
  const all = {};
  for (const variable of dataset.variables) {
    const { name, type, shape } = variable;
    const values = await read(variable, wholeBox(shape));
    all[name] = [...type === "string" || type === "char" ? values : viewAs(values, type)];
  }
  return all;
}

/** Asserts that the worst error is within `bound`, and uses more than half of it. */
export function assertUsesBound(before, after, bound) {
  const worst = Math.max(
    ...before.map((x, i) => Object.is(x, after[i]) ? 0 : Math.abs(after[i] - x)),
  );
  assert(worst <= bound && worst > bound / 2, `the worst error is ${worst}, under ${bound}`);
}
