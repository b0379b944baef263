// Matrices of f32 on the GPU, of any size, and the two things to do with them: copy and multiply.

import { ceilDiv, roundDown, roundUp, runs } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { type Bytes, type Memory, slice, type Span } from "../../gpu/memory.ts";
import { dispatchBytes } from "../../tensors/split.ts";

/** The rows or columns from `start` up to `end`. */
export type Range = readonly [start: number, end: number];

/** A rectangle of a matrix that fits one binding, row-major. */
export interface DensePanel {
  readonly bytes: Bytes;
  readonly rows: Range;
  readonly cols: Range;
  /** The values from one row to the next. */
  readonly stride: number;
}

/** A matrix as the panels that cover it. */
export interface DenseMatrix {
  readonly rows: number;
  readonly cols: number;
  readonly panels: readonly DensePanel[];
}

/** The rows that a triangular solve settles at a time. Matrices are padded to a multiple of it. */
export const STEP = 32;

/** The side of the square of sums that one workgroup owns. */
const SIDE = 128;
/** With fewer squares than this, their sums are split among more workgroups. Tuned. */
const WORKGROUPS_WANTED = 256;
/** The fewest terms that are worth a workgroup of their own. Tuned. */
const FEWEST_TERMS = 128;
/** The most rows or columns of a panel, which bounds a thread's loop and the error of its sum. */
const LONGEST_SIDE = 2 ** 14;

const COPY = kernel("feedback/copy");
const FINISH = kernel("feedback/product#finish");

/** What two ranges have in common, which may be empty. */
export function overlap(a: Range, b: Range): Range {
  const start = Math.max(a[0], b[0]);
  return [start, Math.max(start, Math.min(a[1], b[1]))];
}

/** How many rows or columns a range has. */
export function lengthOfRange([start, end]: Range): number {
  return end - start;
}

function rangesOf(total: number, size: number): Range[] {
  return [...runs(total, size)].map(([start, length]) => [start, start + length]);
}

/** A padded matrix of zeros. All such matrices are cut into panels at the same rows and columns. */
export async function zeroMatrix(job: Job, height: number, width: number): Promise<DenseMatrix> {
  const side = Math.min(roundDown(Math.sqrt(job.gpu.limits.bindingBytes / 4), SIDE), LONGEST_SIDE);
  const matrix = { rows: roundUp(height, STEP), cols: roundUp(width, STEP) };
  const panels: DensePanel[] = [];
  for (const rows of rangesOf(matrix.rows, side)) {
    for (const cols of rangesOf(matrix.cols, side)) {
      const stride = lengthOfRange(cols);
      panels.push({ bytes: await job.zeros(4 * lengthOfRange(rows) * stride), rows, cols, stride });
    }
  }
  return { ...matrix, panels };
}

/** The memory of matrices that {@link zeroMatrix} made. */
export function memoriesOfMatrices(...matrices: (DenseMatrix | undefined)[]): Memory[] {
  return matrices.flatMap((matrix) => matrix?.panels ?? []).map(({ bytes }) => bytes as Memory);
}

/** Frees such matrices. */
export function freeMatrices(job: Job, ...matrices: (DenseMatrix | undefined)[]): void {
  for (const memory of memoriesOfMatrices(...matrices)) job.free(memory);
}

/** Row-major values as a matrix, where they lie. */
export function rowMajor(job: Job, values: Bytes, height: number, width: number): DenseMatrix {
  const most = Math.max(Math.floor(dispatchBytes(job, values) / (4 * width)), 1);
  const panels = rangesOf(height, most).map((rows): DensePanel => ({
    bytes: slice(values, 4 * rows[0] * width, 4 * lengthOfRange(rows) * width),
    rows,
    cols: [0, width],
    stride: width,
  }));
  return { rows: height, cols: width, panels };
}

/** The diagonal of a square matrix, where it lies, as one column. */
export function diagonalOf({ rows, panels }: DenseMatrix): DenseMatrix {
  const onDiagonal = panels.filter((panel) => panel.rows[0] === panel.cols[0]);
  return {
    rows,
    cols: 1,
    panels: onDiagonal.map((panel) => ({ ...panel, cols: [0, 1], stride: panel.stride + 1 })),
  };
}

/** The panel that holds a value, and where in it the value lies. */
export function locate(
  { panels }: DenseMatrix,
  row: number,
  col: number,
): DensePanel & { start: number } {
  const panel = panels.find(({ rows, cols }) => row < rows[1] && col < cols[1])!;
  return { ...panel, start: (row - panel.rows[0]) * panel.stride + col - panel.cols[0] };
}

/** Where in the source a copy finds the value for `[row, col]`, and what it does with it. */
export interface Copying {
  /** Words that replace the row or the column by another. */
  readonly rowMap?: Span;
  readonly colMap?: Span;
  /** Whether the two then change places. */
  readonly transposed?: boolean;
  /** Whether they do so only below the diagonal, since the source holds the upper half alone. */
  readonly symmetric?: boolean;
  /** An f32 for each row, by which the value is multiplied. */
  readonly rowWeights?: Span;
  /** Adds this multiple of the value, where otherwise it would overwrite. */
  readonly add?: number;
}

/** Copies `from` to `to`. Values that the source does not have are left as they were. */
export async function copyMatrix(
  job: Job,
  from: DenseMatrix,
  to: DenseMatrix,
  { rowMap, colMap, transposed = false, symmetric = false, rowWeights, add }: Copying = {},
): Promise<void> {
  for (const source of from.panels) {
    const [down, across] = transposed ? [source.cols, source.rows] : [source.rows, source.cols];
    for (const sink of to.panels) {
      const rows = rowMap || symmetric ? sink.rows : overlap(sink.rows, down);
      const cols = colMap || symmetric ? sink.cols : overlap(sink.cols, across);
      await job.dispatch(COPY, {
        buffers: { source: source.bytes, sink: sink.bytes, rowMap, colMap, rowWeights },
        params: {
          firstRow: rows[0],
          firstCol: cols[0],
          rows: lengthOfRange(rows),
          cols: lengthOfRange(cols),
          sinkStart: (rows[0] - sink.rows[0]) * sink.stride + cols[0] - sink.cols[0],
          sinkStride: sink.stride,
          sourceRow: source.rows[0],
          sourceCol: source.cols[0],
          sourceRows: lengthOfRange(source.rows),
          sourceCols: lengthOfRange(source.cols),
          sourceStride: source.stride,
          mapsRows: Number(rowMap !== undefined),
          mapsCols: Number(colMap !== undefined),
          transposed: Number(transposed),
          symmetric: Number(symmetric),
          weighted: Number(rowWeights !== undefined),
          adds: Number(add !== undefined),
          multiple: add ?? 1,
        },
        workgroups: ceilDiv(lengthOfRange(rows) * lengthOfRange(cols), 256),
      });
    }
  }
}

/** `sums[row, col] += multiple·Σ left[term, row]·right[term, col]`, over whole steps. */
export interface Product {
  readonly left: DenseMatrix;
  readonly right: DenseMatrix;
  /** Default: all of them. */
  readonly rows?: Range;
  readonly cols?: Range;
  readonly terms?: Range;
  /** Default 1. */
  readonly multiple?: number;
  /** Whether only the upper half is wanted. `rows` and `cols` are then the same. */
  readonly upper?: boolean;
}

/** Adds a product over ranges that lie within one panel of each matrix. */
async function addPanelProduct(
  job: Job,
  into: DenseMatrix,
  { rows, cols, terms, multiple, upper, ...factors }: Required<Product>,
): Promise<void> {
  const { bindingBytes, hardware } = job.gpu.limits;
  const [height, width, depth] = [rows, cols, terms].map(lengthOfRange);
  const sums = locate(into, rows[0], cols[0]);
  const left = locate(factors.left, terms[0], rows[0]);
  const right = locate(factors.right, terms[0], cols[0]);

  const squares = ceilDiv(height, SIDE) * ceilDiv(width, SIDE);
  const mostSplits = Math.min(
    WORKGROUPS_WANTED / (upper ? (squares + ceilDiv(height, SIDE)) / 2 : squares),
    depth / FEWEST_TERMS,
    bindingBytes / (4 * height * width),
  );
  const splitTerms = roundUp(depth / Math.max(Math.floor(mostSplits), 1), STEP);
  const splits = ceilDiv(depth, splitTerms);
  const params = {
    rows: height,
    cols: width / 4,
    terms: depth,
    splits,
    splitTerms,
    leftStart: left.start / 4,
    leftStride: left.stride / 4,
    rightStart: right.start / 4,
    rightStride: right.stride / 4,
    sumsStart: sums.start / 4,
    sumsStride: sums.stride / 4,
    upper: Number(upper),
    multiple,
  };
  const partial = splits > 1 ? await job.allocate(4 * splits * height * width) : undefined;
  await job.dispatch(kernel("feedback/product#multiply", { ON_HARDWARE: hardware }), {
    buffers: { left: left.bytes, right: right.bytes, sums: partial ?? sums.bytes },
    params,
    workgroups: squares * splits,
  });
  if (!partial) return;
  await job.dispatch(FINISH, {
    buffers: { partial, sums: sums.bytes },
    params,
    workgroups: ceilDiv(height * width / 4, 256),
  });
  job.free(partial);
}

/** Adds a product to `sums`. All three come from {@link zeroMatrix}, and `sums` is no factor. */
export async function addProduct(job: Job, sums: DenseMatrix, product: Product): Promise<void> {
  const { left, right, multiple = 1, upper = false } = product;
  for (const band of left.panels.filter(({ cols }) => cols[0] === 0)) {
    const terms = overlap(band.rows, product.terms ?? band.rows);
    for (const panel of sums.panels) {
      const rows = overlap(panel.rows, product.rows ?? panel.rows);
      const cols = overlap(panel.cols, product.cols ?? panel.cols);
      if ([rows, cols, terms].some((range) => lengthOfRange(range) === 0)) continue;
      if (upper && rows[0] > cols[0]) continue;
      const ranges = { rows, cols, terms, upper: upper && rows[0] === cols[0] };
      await addPanelProduct(job, sums, { left, right, multiple, ...ranges });
    }
  }
}
