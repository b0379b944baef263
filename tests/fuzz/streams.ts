// The .fwb stream as a parser to fuzz. Checksums are made right again after each change.

import assert from "node:assert/strict";
import { compress, decompress, inspect } from "../../mod.ts";
import { FastCoder } from "../../src/bounded/fast/coder.ts";
import { Chunking } from "../../src/bounded/chunking.ts";
import { SmallCoder } from "../../src/bounded/small/coder.ts";
import { SmoothCoder } from "../../src/bounded/smooth/coder.ts";
import { ROLES } from "../../src/bounded/smooth/wavelet.ts";
import { checksum, openStream, StreamWriter } from "../../src/bounded/stream.ts";
import { countOf } from "../../src/tensors/shape.ts";
import { hills, MODES, scaled, TYPES, withLand } from "../bounded/support.ts";

/** A short stream may truly hold a huge constant field. Past this size, only a corner is decoded. */
const MOST_VALUES = 2 ** 16;
const MOST_CHUNKS = 8;

const FIELDS = [
  [[2100], { abs: 0.1 }],
  [[12, 25], { rel: 1e-2, fillValue: -999 }],
  [[4, 6, 12], { pointwiseRel: 0.05 }],
  [[2, 3, 5, 9], { rel: 1e-3 }],
  [[100, 3], { psnr: 30 }],
  [[70], { abs: 0 }],
  // On a lattice in the mode "smooth": floating, even and listed.
  [[20, 30], { abs: 0 }],
  [[20, 30], { abs: 0 }, (x) => Math.round(900 * x) / 7],
  [[20, 30], { abs: 0 }, (x) => 1.3 ** Math.round(4 * x)],
];

/** Each of the fields in each mode, as each of `types`. */
export function streamsOf(types = TYPES, fields = FIELDS) {
  return Promise.all(
    types.flatMap((Type) =>
      fields.flatMap(([shape, bound, change = (x) => x]) =>
        [...MODES, "smooth"].map((mode) => {
          const field = scaled(withLand(hills(shape, { Type }), bound.fillValue ?? NaN), change);
          return compress(field, { ...bound, mode, device: "cpu" });
        })
      )
    ),
  );
}

/** Changes one of `streams`, and decodes all of it or a region on `device`. */
export function streamParser(device, streams) {
  return {
    refusals: ["Error"],
    mutate(mutator) {
      const bytes = mutator.pick(streams);
      return {
        bytes: mutator.either(() => resealed(mutator.bytes(bytes)), () => forged(mutator, bytes)),
        whole: mutator.below(4) > 0,
      };
    },
    async read({ bytes, whole }) {
      const { shape } = inspect(bytes);
      const region = whole && countOf(shape) <= MOST_VALUES
        ? undefined
        : shape.map((length) => [Math.max(length - 3, 0), length]);
      const field = await decompress(bytes, { device, region });
      assert.equal(field.data.length, countOf(field.shape));
    },
  };
}

function resealed(bytes) {
  const words = new Uint32Array(bytes.buffer, 0, bytes.length >> 2);
  const sealHeader = () => words[1] = checksum(words.subarray(2, words[2]));
  sealHeader();
  try {
    const { checksums, offsets } = openStream("reseal", bytes);
    const sound = checksums.map((_, n) => checksum(words.subarray(offsets[n], offsets[n + 1])));
    words.set(sound, words[2] - sound.length);
    sealHeader();
  } catch {
    // Its packets cannot be found, and reading it will judge the error.
  }
  return bytes;
}

function numbersIn(holder) {
  return Object.keys(holder).filter((key) => typeof holder[key] === "number");
}

/** A header's numbers vary in length, so they are changed before they are written. */
function forged(mutator, bytes) {
  const { header, offsets, words } = openStream("forge", bytes);
  const { asked, grid, coder, lattice } = header;
  const [shape, view, chunk] = [header.shape, coder.chunking.view, coder.chunking.chunk]
    .map((lengths) => [...lengths]);
  const vary = (holder, keys = Object.keys(holder)) => () => {
    const key = mutator.pick(keys);
    holder[key] = mutator.number(holder[key] ?? 1);
  };
  mutator.edit(
    undefined,
    vary(asked, ["value"]),
    vary(grid, ["bound", "floor", "fillValue", "nanPayload"]),
    vary(shape),
    () => shape.push(mutator.pick([0, 1, mutator.number(1)])),
    ...grid.range ? [vary(grid.range)] : [],
    ...lattice ? [vary(lattice.points ?? lattice, lattice.points ? [0] : numbersIn(lattice))] : [],
    ...coder instanceof FastCoder ? [] : [
      vary(mutator.pick([view, chunk])),
      () => (vary(view)(), shape.splice(0, Infinity, ...view)),
    ],
    ...!(coder instanceof SmallCoder) ? [] : [
      vary(coder.walk, ["rank", "lanes"]),
      () => coder.walk.axes.reverse(),
      vary(mutator.pick(coder.models).roots, [mutator.below(coder.models[0].roots.length)]),
      vary(coder.models[0].predictors[0]?.weights ?? [0]),
    ],
    ...!(coder instanceof SmoothCoder) ? [] : [
      vary(grid, ["finer"]),
      vary(coder.settings, ["inner", "step", "lanes"]),
      () => coder.settings.roles[mutator.below(4)] = mutator.pick(ROLES),
    ],
  );

  const { chunks } = coder instanceof FastCoder
    ? new FastCoder(countOf(shape)).chunking
    : new Chunking(view, chunk);
  coder.chunking = { view, chunk, chunks: chunks >= 0 && chunks <= MOST_CHUNKS ? chunks : 1 };
  const writer = new StreamWriter({ ...header, shape });
  for (const n of writer.lengths.keys()) {
    const from = n % (offsets.length - 1);
    const packet = words.subarray(offsets[from], offsets[from + 1])
      .subarray(0, mutator.below(4) ? undefined : mutator.pick([0, 1, 2, -1]));
    writer.reserve(packet.length).set(packet);
    [writer.lengths[n], writer.checksums[n]] = [packet.length, checksum(packet)];
  }
  return writer.finish();
}
