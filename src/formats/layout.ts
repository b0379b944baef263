// The sizes that follow from a format and a matrix.

import { ceilDiv, roundUp } from "../base/integers.ts";
import type { BlockCounts, Traits } from "./traits.ts";

/** A tensor as rows along its last axis. */
export interface Matrix {
  readonly rows: number;
  readonly cols: number;
}

/** A matrix in a format, with every row starting on a byte of its own. */
export interface Layout extends Matrix {
  readonly traits: Traits;
  /** The bytes of one row's blocks or codes. */
  readonly rowBytes: number;
  /** The length of the tensor's `data`. */
  readonly dataBytes: number;
  /** The scales that lie apart, if any do. */
  readonly blocks?: BlockCounts & {
    /** The values under one scale. */
    readonly size: number;
    /** Whether blocks run over the flattened matrix. */
    readonly crossRows: boolean;
    /** The words that a block takes in memory: its scaling, and its shift if it has one. */
    readonly words: number;
    /** The block of each column, unless the columns are in order. */
    readonly ofColumn?: readonly number[];
  };
}

/** The bytes that `count` values take, `count` being a whole number of blocks or bytes. */
export function bytesFor(traits: Traits, count: number): number {
  return count * (traits.kind === "blocks" ? traits.blockBytes : traits.bits) /
    (traits.kind === "blocks" ? traits.blockSize : 8);
}

/** The layout of a matrix in a format. */
export function layoutOf(traits: Traits, { rows, cols }: Matrix): Layout {
  if (traits.kind === "blocks") {
    const rowBytes = bytesFor(traits, roundUp(cols, traits.blockSize));
    return { traits, rows, cols, rowBytes, dataBytes: rows * rowBytes };
  }
  const { bits, blockSize, crossesRows: crossRows } = traits;
  const rowBytes = roundUp(cols * bits, crossRows ? 8 : 32) / 8;
  const dataBytes = crossRows ? ceilDiv(rows * cols * bits, 8) : rows * rowBytes;
  if (blockSize === undefined) return { traits, rows, cols, rowBytes, dataBytes };
  const size = blockSize === Infinity ? Math.max(cols, 1) : blockSize;
  const blocks = crossRows
    ? { rows: 1, perRow: ceilDiv(rows * cols, size), size, crossRows }
    : { rows, perRow: ceilDiv(cols, size), size, crossRows };
  const { shift, groups: ofColumn } = traits.format;
  const words = shift ? 2 : 1;
  return { traits, rows, cols, rowBytes, dataBytes, blocks: { ...blocks, words, ofColumn } };
}

/** Which of the scales that lie apart belongs to a value. */
export function blockAt({ cols, blocks }: Layout, row: number, col: number): number {
  const { perRow, size, crossRows, ofColumn } = blocks!;
  if (ofColumn) return row * perRow + ofColumn[col];
  return crossRows ? Math.floor((row * cols + col) / size) : row * perRow + Math.floor(col / size);
}
