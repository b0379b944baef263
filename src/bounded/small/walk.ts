// Chooses how the "small" mode cuts a field and walks through each chunk. The stream records the
// choice, so these rules may change without changing the format.

import { countOf } from "../../tensors/shape.ts";
import { ceilDiv } from "../../base/integers.ts";
import { Chunking, type Triple, triple } from "../chunking.ts";
import { along } from "./stencil.ts";

/** The walk through a chunk: rows along x, for each y, for each z. */
export interface Walk {
  /** The axes of the view that serve as z, y and x. */
  axes: Triple;
  /** Along how many of them values are predicted: x, then y, then z. */
  rank: number;
  /**
   * Row r belongs to lane r mod `lanes`. Each lane has its own coder, and on a GPU its own thread.
   */
  lanes: number;
}

/** How a field is cut and walked. */
export interface ChunkedWalk {
  chunking: Chunking;
  walk: Walk;
}

/** The most lanes in a chunk. */
export const MOST_LANES = 64;
/** The most values in a lane that a stream may have. */
export const MOST_LANE_VALUES = 8192;
/**
 * How many values a lane should get. Tuned: ending a lane costs four bytes, and lanes run at once.
 */
const LANE_VALUES = 4096;
/** The shortest row that keeps a fair share of the lanes busy. */
const SHORT_ROW = 48;

/**
 * By how many values a row must trail the one before it, so that its neighbours there are known.
 */
export function skewOf(rank: number): number {
  return rank === 2 ? 3 : 2;
}

/** How many values the longest lane of a chunk has, given its extents in z, y and x. */
export function laneValues([depth, height, width]: Triple, lanes: number): number {
  return ceilDiv(depth * height, lanes) * width;
}

/** The most words that a lane may write. A GPU reserves that much. */
export function laneCapacity({ chunking, walk: { axes, lanes } }: ChunkedWalk): number {
  const values = laneValues(along(axes, chunking.chunk), lanes);
  return values + (values >> 3) + 2;
}

/** The chunks and the walk for a field of `shape`. */
export function chooseWalk(shape: readonly number[]): ChunkedWalk {
  const lengths = shape.filter((length) => length > 1);
  const { view, axes, rank } = lengths.length < 3 ? flatView(lengths) : deepView(lengths);
  const [depth, height, width] = along(axes, view);
  // Values at a face are predicted worst, so chunks are near cubes. But rows must stay long enough
  // to keep every lane busy.
  const wanted = Math.min([MOST_LANES, 512, 1024][rank - 1], depth * height);
  const x = evenCut(width, LANE_VALUES * Math.min(MOST_LANES / wanted, 1));
  const mostLanes = Math.max(Math.min(Math.floor(x / skewOf(rank)), MOST_LANES), 1);
  const rows = mostLanes * Math.floor(LANE_VALUES / x);
  const y = evenCut(height, rows / (rank === 3 ? Math.min(depth, 24) : 1));
  const z = evenCut(depth, rows / y);
  const chunk = triple((axis) => [z, y, x][axes.indexOf(axis)]);
  const lanes = Math.min(ceilDiv(z * y, Math.floor(LANE_VALUES / x)), mostLanes);
  return { chunking: new Chunking(view, chunk), walk: { axes, rank, lanes } };
}

type View = Pick<Walk, "axes" | "rank"> & { view: Triple };

/** A series, or a table of a few long columns, is folded into rows that lanes can share. */
function flatView([height = 1, width = 1]: number[]): View {
  if (width >= Math.min(SHORT_ROW, height + 1)) {
    return { view: [height, 1, width], axes: [1, 0, 2], rank: 2 };
  }
  const folds = ceilDiv(height, LANE_VALUES);
  const length = ceilDiv(height, folds);
  return width === 1
    ? { view: [folds, 1, length], axes: [1, 0, 2], rank: 1 }
    : { view: [folds, length, width], axes: [0, 2, 1], rank: 2 };
}

/** Leading axes merge into one. If the last is short, rows run along the longest instead. */
function deepView(lengths: number[]): View {
  const view: Triple = [countOf(lengths.slice(0, -2)), lengths.at(-2)!, lengths.at(-1)!];
  const x = [2, 1, 0].find((axis) => view[axis] >= SHORT_ROW) ??
    view.lastIndexOf(Math.max(...view));
  return { view, axes: x === 2 ? [0, 1, 2] : [2, 1 - x, x], rank: 3 };
}

/** The length of equal pieces, none longer than `most`, that cover `length`. */
function evenCut(length: number, most: number): number {
  return ceilDiv(length, ceilDiv(length, Math.max(Math.floor(most), 1)));
}
