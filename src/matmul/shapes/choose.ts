// The rule that chooses a multiplication's kernel. The constants in this folder were tuned on an
// H100. They err towards many threads, which costs a smaller GPU little.

import { ceilDiv } from "../../base/integers.ts";
import { Lattice } from "../../formats/lattice/lattice.ts";
import { tableBytesOf } from "../../formats/levels.ts";
import type { Limits } from "../../gpu/gpu.ts";
import { constantsOf, type Panel, type Tiling } from "../../tensors/tiling.ts";
import { bytesShape, FETCH_BYTES, fewSamplesShape, manySamplesShape, SIDE } from "./blocked.ts";
import { LARGEST_BATCH, streamingShape } from "./streaming.ts";
import { type LaunchShape, WORKGROUPS_WANTED } from "./types.ts";

/** Up to so many samples, too much of a square would be padding: in bytes, and in floats. */
const FEW_FOR_BYTES = 64, FEW_FOR_FLOATS = 96;

/** Whether every level that the format's decoder gives is a signed byte. */
function levelsAreBytes(tiling: Tiling): boolean {
  const { traits, traits: { levels } } = tiling;
  if (levels instanceof Lattice) return !levels.isShifted;
  if (!levels || levels.lowest < -128 || levels.highest > 127) return false;
  if (traits.kind === "blocks") {
    return !levels.table?.subarray(0, levels.table.length / 4).some((level) => level % 1 !== 0);
  }
  // Where a group can hold the end of a block, the decoder gives its levels already scaled.
  return traits.shader === "integer" && Number(constantsOf(tiling).SCALE_SPAN) >= traits.groupSize;
}

/** The launch shape for multiplying a panel by so many samples. */
export function launchShapeFor(
  tiling: Tiling,
  panel: Panel,
  { samples, allowInt8 }: { readonly samples: number; readonly allowInt8: boolean },
  limits: Limits,
): LaunchShape {
  const records = ceilDiv(panel.cols, tiling.recordSize);
  const room = limits.workgroupBytes - tableBytesOf(tiling.traits.levels);
  const work = { tiling, panel, records, samples, limits, room };
  if (samples <= LARGEST_BATCH) return streamingShape(work);
  if (allowInt8 && samples > FEW_FOR_BYTES && limits.packedDots && levelsAreBytes(tiling)) {
    return bytesShape(work);
  }
  const mostWorkgroups = ceilDiv(panel.rows, SIDE) * ceilDiv(samples, SIDE) * records;
  const fillsGpu = mostWorkgroups >= 2 * WORKGROUPS_WANTED || !limits.hardware;
  const inSquares = samples > FEW_FOR_FLOATS && fillsGpu && room >= FETCH_BYTES;
  return inSquares ? manySamplesShape(work) : fewSamplesShape(work);
}
