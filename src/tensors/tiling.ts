// How a quantized matrix lies on the GPU, and how work on it is cut to fit bindings.
//
// Each row is cut into records, which hold its own bytes unchanged and are padded to whole 16-byte
// pieces. 32 rows form a tile, in which the same piece of all 32 lies side by side. So a thread can
// own a row while its neighbours' reads merge. Scales that lie apart stay in row-major order.

import { clamp } from "../formats/grid.ts";
import { blockAt, bytesFor, type Layout } from "../formats/layout.ts";
import type { Limits } from "../gpu/gpu.ts";
import { ceilDiv, ceilPowerOfTwo, gcd, roundDown, roundUp, runs } from "../base/integers.ts";
import type { Constants } from "../gpu/wgsl.ts";

/** A layout with its GPU geometry. */
export interface Tiling extends Layout {
  /** 32, or 1 if the matrix has few rows or 32 of them would not fit a binding. */
  readonly tileRows: number;
  /** The values in one record. */
  readonly recordSize: number;
  /** The 16-byte pieces in one record. */
  readonly pieces: number;
  /** The bytes that one row takes on the GPU. */
  readonly tiledRowBytes: number;
  /** Whether kernels should unroll their longest loops. */
  readonly hardware: boolean;
}

/** Whole tiles, or part of one row: either way contiguous in every array that describes it. */
export interface Patch {
  readonly row: number;
  readonly rows: number;
  readonly col: number;
  readonly cols: number;
}

const TILE_ROWS = 32;

/** The tiling of a layout on a device. */
export function tilingOf(layout: Layout, { bindingBytes, hardware }: Limits): Tiling {
  const { codec, rows, cols } = layout;
  // A thread holds a record in registers, so wide values come in shorter records. So do short rows.
  const longest = codec.family === "float" ? 256 / bytesFor(codec, 1) : 256;
  const shortest = Math.max(codec.kind === "blocks" ? codec.blockSize : 1, 32);
  const recordSize = clamp(ceilPowerOfTwo(cols), shortest, longest);
  const pieces = ceilDiv(bytesFor(codec, recordSize), 16);
  const tiledRowBytes = ceilDiv(cols, recordSize) * pieces * 16;
  const tileFits = TILE_ROWS * Math.max(4 * cols, tiledRowBytes) <= bindingBytes;
  const tileRows = rows >= TILE_ROWS / 2 && tileFits ? TILE_ROWS : 1;
  return { ...layout, tileRows, recordSize, pieces, tiledRowBytes, hardware };
}

/** The most rows in a patch, if `bytes` is the size to aim for and each value takes `valueBytes`. */
export function patchRows(tiling: Tiling, bytes: number, valueBytes: number): number {
  const { cols, tileRows, tiledRowBytes, blocks } = tiling;
  const scaleBytes = blocks ? 4 * (ceilDiv(cols, blocks.size) + 1) : 0;
  // A byte for two values keeps every position within a patch below 2^32.
  const rowBytes = Math.max(tiledRowBytes, scaleBytes, cols * Math.max(valueBytes, 0.5), 1);
  return Math.max(roundDown(bytes / rowBytes, tileRows), tileRows);
}

/** Cuts the matrix into patches, each of at most `bytes` in any one array if it can be. */
export function* patches(tiling: Tiling, bytes: number, valueBytes: number): Generator<Patch> {
  const { rows, cols, tileRows } = tiling;
  if (cols === 0) return;
  const patchCols = tileRows > 1 ? cols : roundDown(bytes / 4, 256);
  const height = cols > patchCols ? 1 : patchRows(tiling, bytes, valueBytes);
  for (const [row, rowCount] of runs(rows, height)) {
    for (const [col, colCount] of runs(cols, patchCols)) {
      yield { row, rows: rowCount, col, cols: colCount };
    }
  }
}

/** A run of bytes, as the arguments of `slice`. */
export type Extent = [offset: number, size: number];

/** Where a patch lies among the tiles. */
export function tiledExtent(tiling: Tiling, patch: Patch): Extent {
  const { tileRows, recordSize, pieces, tiledRowBytes } = tiling;
  const records = roundUp(patch.rows, tileRows) * ceilDiv(patch.cols, recordSize);
  return [patch.row * tiledRowBytes + patch.col / recordSize * pieces * 16, records * pieces * 16];
}

/** Where a patch lies among row-major f32 values. */
export function denseExtent({ cols }: Tiling, patch: Patch): Extent {
  return [4 * (patch.row * cols + patch.col), 4 * patch.rows * patch.cols];
}

/** Where a patch lies among the host's rows of bytes. */
export function storedExtent({ codec, cols, rowBytes }: Tiling, patch: Patch): Extent {
  const start = bytesFor(codec, patch.col);
  const end = patch.col + patch.cols < cols ? bytesFor(codec, patch.col + patch.cols) : rowBytes;
  return [patch.row * rowBytes + start, patch.rows * (end - start)];
}

/** Where a patch's scales lie, if they lie apart. */
export function scaleExtent(tiling: Tiling, { row, rows, col, cols }: Patch): Extent {
  const first = blockAt(tiling, row, col);
  return [4 * first, 4 * (blockAt(tiling, row + rows - 1, col + cols - 1) + 1 - first)];
}

/** The fields of `Part` in shaders/tensors/tiles.wgsl. */
export function partOf(tiling: Tiling, patch: Patch): Record<string, number> {
  const { blocks, cols, recordSize } = tiling;
  const carry = blocks?.crossRows ? cols : 0;
  return {
    rows: patch.rows,
    cols: patch.cols,
    records: ceilDiv(patch.cols, recordSize),
    zero: 0,
    scalesPerRow: blocks && !blocks.crossRows ? blocks.perRow : 0,
    scaleCarry: carry,
    scalePhase: blocks ? (patch.row * carry + patch.col) % blocks.size : 0,
    lastScale: blocks ? scaleExtent(tiling, patch)[1] / 4 - 1 : 0,
  };
}

/** The constants that describe the tiles and the format to a kernel. */
export function constantsOf(tiling: Tiling): Constants {
  const { codec, cols, tileRows, recordSize, pieces } = tiling;
  const { grid, groupSize } = codec;
  // What the WGSL calls a block is the unit that a decoder addresses.
  const blockSize = codec.kind === "blocks" ? Math.max(codec.blockSize, groupSize) : recordSize;
  const shared = {
    ON_HARDWARE: tiling.hardware,
    ALIGNED: cols % 4 === 0,
    TILE_ROWS: tileRows,
    RECORD_SIZE: recordSize,
    PIECES: pieces,
    BLOCK_SIZE: blockSize,
    BLOCK_BYTES: bytesFor(codec, blockSize),
    GROUP_SIZE: groupSize,
    GROUPS: recordSize / groupSize,
    QUADS: groupSize / 4,
    HAS_OFFSET: codec.hasOffset,
    ...codec.constants,
    ...grid?.table ? { TABLE_BITS: Math.log2(grid.table.length / 4) } : grid &&
      { ZERO_CODE: grid.zeroCode, LOWEST: `${grid.lowest}f`, HIGHEST: `${grid.highest}f` },
  };
  if (codec.kind === "blocks") return shared;
  const scaleEvery = Math.min(codec.blockSize ?? Infinity, 2 ** 31);
  const span = gcd(scaleEvery, recordSize);
  return {
    ...shared,
    BITS: codec.bits,
    HIGH_NIBBLE_FIRST: codec.highNibbleFirst,
    HAS_SCALES: codec.blockSize !== undefined,
    HAS_ZEROS: codec.hasZeros,
    SCALE_EVERY: scaleEvery,
    SCALE_SPAN: codec.crossesRows && codec.blockSize ? gcd(span, cols) : span,
  };
}
