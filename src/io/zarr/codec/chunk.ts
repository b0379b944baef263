// Encodes and decodes one chunk.
//
// In a mode that keeps to the grid, a value comes back as itself, as the centre of its cell, or
// clamped to somewhere between the two. The configuration alone decides the cells, so however
// often a chunk is decoded and encoded again, no value moves past that centre.

import { bytesOf } from "../../../base/arrays.ts";
import { compress, type CompressOptions } from "../../../bounded/compress.ts";
import { decompress } from "../../../bounded/decompress.ts";
import { inspect } from "../../../bounded/inspect.ts";
import { movesOnSecondTrip } from "../../../bounded/modes.ts";
import type { DeviceOptions } from "../../../tensors/placement.ts";
import { countOf, show } from "../../../tensors/shape.ts";
import type { FloatArray, Tensor } from "../../../tensors/types.ts";
import { elementSize, toFloats, viewAs } from "../../elements.ts";
import { damagedChunk, type Frame, readFrame, writeFrame } from "./frame.ts";
import { likelyFills, type Masking, maskInvalid, otherMarks, unmask } from "./masking.ts";
import { pad, trim } from "./padding.ts";
import type { Settings } from "./settings.ts";

type Bytes = Uint8Array<ArrayBuffer>;

interface DecodeOptions extends DeviceOptions {
  /** Floats as many as a chunk's, to use in place of new memory. The result may be a view of them. */
  scratch?: FloatArray;
}

/** Whole numbers come back exactly under this bound, and code better than their bit patterns do. */
const WHOLE_NUMBERS = { abs: 0.5 };

/** Throws unless values that were decoded stay within the bound when they are encoded again. */
export function assertRewritable({ mode, isLossless }: Settings): void {
  if (isLossless || !movesOnSecondTrip(mode)) return;
  throw new TypeError(
    `Cannot write a chunk that may hold old values in the mode "${mode}": they could leave the ` +
      'bound. Make the array with the mode "small", or write whole chunks of an array that has ' +
      "no shards and no other codec (in Python, compressors=None)",
  );
}

/** The stored form of a chunk, given the little-endian bytes of its values. */
export async function encodeChunk(
  chunk: Bytes,
  settings: Settings,
  { device }: DeviceOptions = {},
): Promise<Bytes> {
  const { type, isLossless } = settings;
  const wanted = countOf(settings.shape) * elementSize(type);
  if (chunk.length !== wanted) {
    throw new RangeError(`Cannot encode a chunk: it has ${chunk.length} bytes, not ${wanted}`);
  }
  const { shape, values: bytes, padding } = trim(settings, chunk);
  const values = toFloats(bytes, type, "a chunk");
  const guessed = settings.guessesFills && !isLossless ? likelyFills(values, settings) : [];
  const fills = [...settings.fills, ...guessed];
  const { field, ...masking } = maskInvalid(values, fills, settings.validRange);
  const stream = await streamOf({ data: field, shape }, { ...fieldOptions(settings), device });

  let positions = otherMarks(values, field, masking.mask);
  if (!isLossless && fills.some((fill) => fill > masking.least && fill < masking.greatest)) {
    const { data } = await decodeField(stream, masking, settings, { device });
    const landed = (i: number): boolean => fills.includes(data[i]) && !fills.includes(values[i]);
    positions = [...new Set([...positions, ...data.keys().filter(landed)])].sort((a, b) => a - b);
  }
  const steps = Float64Array.from(positions, (at, i) => at - (positions[i - 1] ?? 0));
  const patches = new settings.floats.array(positions.length);
  positions.forEach((at, i) => patches[i] = values[at]);
  const streams = [
    stream,
    await streamOf({ data: steps, shape: [steps.length] }, { ...WHOLE_NUMBERS, device }),
    await streamOf({ data: patches, shape: [patches.length] }, { abs: 0, device }),
  ] as const;
  return writeFrame({ padding, ...masking, streams }, settings.shape);
}

/** The little-endian bytes of a stored chunk's values. A damaged chunk is an error. */
export async function decodeChunk(
  stored: Uint8Array,
  settings: Settings,
  options: DecodeOptions = {},
): Promise<Bytes> {
  const frame = readFrame(stored, settings.shape);
  const { data, shape } = await decodeField(frame.streams[0], frame, settings, options);
  await applyPatches(data, frame, options);
  return pad(settings, { shape, values: storedBytes(data, settings), padding: frame.padding });
}

/** The bytes of `data` as the chunk's type, which holds each value exactly. */
function storedBytes(data: FloatArray, { type, floats }: Settings): Bytes {
  if (type === floats.name) return bytesOf(data) as Bytes;
  const bytes = new Uint8Array(data.length * elementSize(type));
  (viewAs(bytes, type) as Int32Array).set(data);
  return bytes;
}

/** How to compress the field. The stream keeps the other values off the first fill of floats. */
function fieldOptions({ type, floats, mode, bound, isLossless, fills }: Settings): CompressOptions {
  if (type === floats.name || !("abs" in bound)) return { ...bound, mode, fillValue: fills[0] };
  // An error of less than a half more than the bound rounds to a whole one within the bound.
  if (!movesOnSecondTrip(mode)) return { abs: bound.abs + WHOLE_NUMBERS.abs, mode };
  return isLossless ? WHOLE_NUMBERS : { abs: bound.abs + 0.499, mode };
}

async function streamOf(tensor: Tensor, options: CompressOptions): Promise<Uint8Array> {
  return tensor.data.length === 0 ? new Uint8Array() : await compress(tensor, options);
}

/** The field's values as they are read, but for the patches. */
async function decodeField(
  stream: Uint8Array,
  masking: Masking,
  { type, floats, mode, shape: whole }: Settings,
  { device, scratch }: DecodeOptions,
): Promise<Tensor> {
  if (stream.length === 0) return { data: new floats.array(0), shape: whole.map(() => 0) };
  const { shape, type: found } = inspect(stream);
  const fits = shape.length === whole.length && shape.every((length, i) => length <= whole[i]);
  if (!fits || found !== floats.name) {
    throw damagedChunk(`its values are not those of a chunk of ${type} of shape ${show(whole)}`);
  }
  const { data } = await decompress(stream, { device, into: scratch?.subarray(0, countOf(shape)) });
  // On the grid, whole numbers have come back whole.
  if (type !== floats.name && movesOnSecondTrip(mode)) {
    for (let i = 0; i < data.length; i++) data[i] = Math.round(data[i]);
  }
  unmask(data, masking);
  return { data, shape };
}

async function applyPatches(
  field: FloatArray,
  { streams: [, stepStream, patchStream] }: Frame,
  { device }: DeviceOptions,
): Promise<void> {
  if (stepStream.length === 0) return;
  const { data: steps } = await decompress(stepStream, { device });
  const { data: patches } = await decompress(patchStream, { device });
  let at = 0;
  steps.forEach((step, i) => field[at += step] = patches[i]);
}
