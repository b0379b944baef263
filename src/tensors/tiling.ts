// How a quantized matrix lies on the GPU, and how work on it is cut to fit bindings.
//
// Each row is cut into records, which hold its own bytes unchanged: pieces of 16 bytes, and then up to
// three loose words. 32 rows form a tile, in which the same piece or loose word of all 32 lies side by
// side. So a thread can own a row while its neighbours' reads merge. Scales that lie apart stay in
// row-major order.

import { clamp, levelsInWgsl } from "../formats/levels.ts";
import { blockAt, bytesFor, type Layout } from "../formats/layout.ts";
import type { Limits } from "../gpu/gpu.ts";
import { ceilDiv, ceilPowerOfTwo, gcd, roundDown, roundUp, runs } from "../base/integers.ts";
import type { Constants } from "../gpu/wgsl.ts";

/** A layout, with the sizes of its tiles on one GPU. */
export interface Tiling extends Layout {
  /** 32, or 1 if the matrix has few rows or 32 of them would not fit a binding. */
  readonly tileRows: number;
  /** The values in one record. */
  readonly recordSize: number;
  /** The words in one record. In tiles of one row, they are whole pieces. */
  readonly recordWords: number;
  /** The bytes that one row takes on the GPU. */
  readonly tiledRowBytes: number;
  /** Whether kernels should unroll their longest loops. */
  readonly hardware: boolean;
}

/** What one dispatch sees of a matrix: whole tiles, or a run of one row. It is never strided. */
export interface Panel {
  readonly row: number;
  readonly rows: number;
  readonly col: number;
  readonly cols: number;
}

const TILE_ROWS = 32;

/** The tiling of a layout on a device. */
export function tilingOf(layout: Layout, { bindingBytes, hardware }: Limits): Tiling {
  const { traits, rows, cols } = layout;
  // A thread holds a record in registers, so wide values come in shorter records. So do short rows.
  const longest = traits.family === "float" ? 256 / bytesFor(traits, 1) : 256;
  const shortest = Math.max(traits.kind === "blocks" ? traits.blockSize : 1, 32);
  const recordSize = clamp(ceilPowerOfTwo(cols), shortest, longest);
  const records = ceilDiv(cols, recordSize);
  const words = ceilDiv(bytesFor(traits, recordSize), 4);
  const tileFits = TILE_ROWS * 4 * Math.max(cols, records * words) <= bindingBytes;
  const tileRows = rows >= TILE_ROWS / 2 && tileFits ? TILE_ROWS : 1;
  const recordWords = tileRows > 1 ? words : roundUp(words, 4);
  const tiledRowBytes = 4 * records * recordWords;
  return { ...layout, tileRows, recordSize, recordWords, tiledRowBytes, hardware };
}

/** The most rows in a panel, if `bytes` is the size to aim for and each value takes `valueBytes`. */
export function panelRows(tiling: Tiling, bytes: number, valueBytes: number): number {
  const { cols, tileRows, tiledRowBytes, blocks } = tiling;
  const scaleBytes = blocks ? 4 * blocks.words * (ceilDiv(cols, blocks.size) + 1) : 0;
  // Counting at least half a byte a value keeps a panel under 2³² values, which a u32 can index.
  const rowBytes = Math.max(tiledRowBytes, scaleBytes, cols * Math.max(valueBytes, 0.5), 1);
  // Two tiles are a multiple of 256 bytes, at which any device can bind the next panel.
  return Math.max(roundDown(bytes / rowBytes, tileRows > 1 ? 2 * tileRows : 1), tileRows);
}

/** Cuts the matrix into panels, each of at most `bytes` in any one array if it can be. */
export function* panels(tiling: Tiling, bytes: number, valueBytes: number): Generator<Panel> {
  const { rows, cols, tileRows } = tiling;
  if (cols === 0) return;
  const panelCols = tileRows > 1 ? cols : roundDown(bytes / 4, 256);
  const height = cols > panelCols ? 1 : panelRows(tiling, bytes, valueBytes);
  for (const [row, rowCount] of runs(rows, height)) {
    for (const [col, colCount] of runs(cols, panelCols)) {
      yield { row, rows: rowCount, col, cols: colCount };
    }
  }
}

/** A run of bytes, as the arguments of `slice`. */
export type Extent = [offset: number, size: number];

/** Where a panel lies among the tiles. */
export function tiledExtent(tiling: Tiling, panel: Panel): Extent {
  const { tileRows, recordSize, recordWords, tiledRowBytes } = tiling;
  const records = roundUp(panel.rows, tileRows) * ceilDiv(panel.cols, recordSize);
  const recordBytes = 4 * recordWords;
  return [panel.row * tiledRowBytes + panel.col / recordSize * recordBytes, records * recordBytes];
}

/** Where a panel lies among row-major f32 values. */
export function denseExtent({ cols }: Tiling, panel: Panel): Extent {
  return [4 * (panel.row * cols + panel.col), 4 * panel.rows * panel.cols];
}

/** Where a panel lies among the host's rows of bytes. */
export function storedExtent({ traits, cols, rowBytes }: Tiling, panel: Panel): Extent {
  const start = bytesFor(traits, panel.col);
  const end = panel.col + panel.cols < cols ? bytesFor(traits, panel.col + panel.cols) : rowBytes;
  return [panel.row * rowBytes + start, panel.rows * (end - start)];
}

/** Where a panel's scales lie, if they lie apart. */
export function scaleExtent(tiling: Tiling, { row, rows, col, cols }: Panel): Extent {
  const { words, perRow, ofColumn } = tiling.blocks!;
  const first = ofColumn ? row * perRow : blockAt(tiling, row, col);
  const count = ofColumn
    ? rows * perRow
    : blockAt(tiling, row + rows - 1, col + cols - 1) + 1 - first;
  return [4 * words * first, 4 * words * count];
}

/** The members of `Panel` in shaders/tensors/tiles.wgsl. */
export function paramsOf(tiling: Tiling, panel: Panel): Record<string, number> {
  const { blocks, cols, recordSize } = tiling;
  const carry = blocks?.crossRows ? cols : 0;
  return {
    rows: panel.rows,
    cols: panel.cols,
    records: ceilDiv(panel.cols, recordSize),
    zero: 0,
    scalesPerRow: blocks && !blocks.crossRows ? blocks.perRow : 0,
    scaleCarry: carry,
    scalePhase: blocks ? (panel.row * carry + panel.col) % blocks.size : 0,
    lastScale: blocks ? scaleExtent(tiling, panel)[1] / (4 * blocks.words) - 1 : 0,
  };
}

/** The constants that shaders/tensors/tiles.wgsl needs. */
export function tileConstants(tiling: Pick<Tiling, "tileRows" | "recordWords">): Constants {
  const { tileRows, recordWords } = tiling;
  return { TILE_ROWS: tileRows, PIECES: recordWords >> 2, LOOSE_WORDS: recordWords % 4 };
}

/** The constants that describe the tiles and the format to a kernel. */
export function constantsOf(tiling: Tiling): Constants {
  const { traits, cols, recordSize } = tiling;
  const { levels, groupSize } = traits;
  // What the WGSL calls a block is the unit that a decoder addresses.
  const blockSize = traits.kind === "blocks" ? Math.max(traits.blockSize, groupSize) : recordSize;
  const shared = {
    ON_HARDWARE: tiling.hardware,
    ALIGNED: cols % 4 === 0,
    ...tileConstants(tiling),
    RECORD_SIZE: recordSize,
    BLOCK_SIZE: blockSize,
    BLOCK_BYTES: bytesFor(traits, blockSize),
    GROUP_SIZE: groupSize,
    GROUPS: recordSize / groupSize,
    BLOCK_GROUPS: blockSize / groupSize,
    QUADS: groupSize / 4,
    HAS_OFFSET: traits.hasOffset,
    ...traits.constants,
    ...levelsInWgsl(levels).constants,
  };
  if (traits.kind === "blocks") return shared;
  const scaleEvery = Math.min(traits.blockSize ?? Infinity, 2 ** 31);
  const span = gcd(scaleEvery, recordSize);
  return {
    ...shared,
    BITS: traits.bits,
    HIGH_NIBBLE_FIRST: traits.highNibbleFirst,
    HAS_SCALES: traits.blockSize !== undefined,
    HAS_ZEROS: traits.hasZeros,
    SCALE_EVERY: scaleEvery,
    SCALE_SPAN: traits.crossesRows && traits.blockSize ? gcd(span, cols) : span,
  };
}
