// Quantized matrices on the GPU: allocating them, moving them there and back, and decoding them.

import type { ScalePlanes } from "../formats/traits.ts";
import { bytesFor, type Layout } from "../formats/layout.ts";
import { levelsInWgsl } from "../formats/levels.ts";
import type { Stored } from "../formats/stored.ts";
import { ceilDiv, roundUp } from "../base/integers.ts";
import type { Job, Launch } from "../gpu/job.ts";
import { type Kernel, kernel } from "../gpu/kernel.ts";
import { bytesOf } from "../base/arrays.ts";
import { type Bytes, type Memory, slice } from "../gpu/memory.ts";
import type { Constants } from "../gpu/wgsl.ts";
import { eachPanel } from "./split.ts";
import {
  constantsOf,
  denseExtent,
  type Panel,
  panelRows,
  paramsOf,
  scaleExtent,
  storedExtent,
  tileConstants,
  tiledExtent,
  type Tiling,
  tilingOf,
} from "./tiling.ts";

/** A quantized matrix on the GPU. Every kernel reads this one layout. */
export interface Tiled {
  readonly kind: "tiled";
  readonly tiling: Tiling;
  readonly tiles: Memory;
  /** The words of the scales that lie apart. */
  readonly scales?: Memory;
  /** The levels' table, or the block of each column. */
  readonly table?: Memory;
  /** As in {@link Stored}. */
  readonly nested?: ScalePlanes;
}

/** All the memory of a matrix. */
export function memoriesOf({ tiles, scales, table }: Tiled): Memory[] {
  return [tiles, scales, table].filter((memory) => memory !== undefined);
}

/** A matrix whose tiles and scales are still to be written. */
export async function allocateTiled(job: Job, layout: Layout): Promise<Tiled> {
  const { bindingBytes } = job.gpu.limits;
  const tiling = tilingOf(layout, job.gpu.limits);
  const { traits, rows, cols, tileRows, tiledRowBytes, blocks } = tiling;
  // Buffers end where the panels of a multiplication do, so that those bind without a copy.
  const panelBytes = panelRows(tiling, bindingBytes, 0) * tiledRowBytes;
  const segment = cols > 0 && panelBytes <= bindingBytes ? panelBytes : bindingBytes;
  const table = blocks?.ofColumn ? Uint32Array.from(blocks.ofColumn) : traits.levels?.table;
  return {
    kind: "tiled",
    tiling,
    tiles: await job.allocate(roundUp(rows, tileRows) * tiledRowBytes, segment),
    scales: blocks && await job.allocate(4 * blocks.words * blocks.rows * blocks.perRow),
    table: table && await job.upload(table),
  };
}

/** A generic kernel, joined with one section of a format's WGSL. */
export function formatKernel(
  tiling: Tiling,
  section: "decode" | "encode" | "fit",
  file: string,
  constants: Constants = {},
): Kernel {
  const { levels, shader } = tiling.traits;
  const levelsFile = levelsInWgsl(levels).file;
  return kernel(
    [
      file,
      `formats/${shader}#${section}`,
      `${levelsFile}#${section === "fit" ? "nearest" : section}`,
    ],
    { ...constantsOf(tiling), ...constants },
  );
}

/** The buffers and parameters through which a kernel sees one panel. */
export function bindPanel(matrix: Tiled, panel: Panel): Required<Omit<Launch, "workgroups">> {
  const { tiling, tiles, scales, table } = matrix;
  return {
    buffers: {
      tiles: slice<Bytes>(tiles, ...tiledExtent(tiling, panel)),
      scales: scales && slice<Bytes>(scales, ...scaleExtent(tiling, panel)),
      table: tiling.blocks?.ofColumn ? slice<Bytes>(table!, 4 * panel.col, 4 * panel.cols) : table,
    },
    params: paramsOf(tiling, panel),
  };
}

/** Moves the host's rows of `bytes` into the tiles, or out of them. */
async function reorder(
  job: Job,
  matrix: Tiled,
  bytes: Uint8Array,
  way: "tile" | "untile",
): Promise<void> {
  const { tiling } = matrix;
  const mover = kernel(`tensors/reorder#${way}`, {
    ...tileConstants(tiling),
    RECORD_BYTES: bytesFor(tiling.traits, tiling.recordSize),
  });
  await eachPanel(job, tiling, [bytes, 0], async (panel) => {
    const { buffers, params } = bindPanel(matrix, panel);
    const rows = slice(bytes, ...storedExtent(tiling, panel));
    const words = ceilDiv(way === "tile" ? tiledExtent(tiling, panel)[1] : rows.byteLength, 4);
    await job.dispatch(mover, {
      buffers: { tiles: buffers.tiles, rows },
      params: { ...params, rowBytes: rows.byteLength / panel.rows, words },
      workgroups: ceilDiv(words, 256),
    });
  });
}

/** Sends a matrix to the GPU. */
export async function uploadStored(job: Job, stored: Stored): Promise<Tiled> {
  const matrix = await allocateTiled(job, stored.layout);
  await job.silently(() => reorder(job, matrix, stored.bytes, "tile"));
  if (matrix.scales) await job.write(matrix.scales, bytesOf(stored.scales!));
  return { ...matrix, nested: stored.nested };
}

/** Brings a matrix back, as the bytes that it was made from. */
export async function downloadTiled(job: Job, matrix: Tiled): Promise<Stored> {
  const { tiling, nested } = matrix;
  const bytes = new Uint8Array(tiling.rows * tiling.rowBytes);
  await job.silently(() => reorder(job, matrix, bytes, "untile"));
  const scales = matrix.scales && new Uint32Array(matrix.scales.size / 4);
  if (scales) await job.startRead(matrix.scales!, scales);
  await job.settle();
  return { layout: tiling, bytes, scales, nested };
}

/** Writes a matrix's values into `values` as f32. */
export async function decodeTiled(job: Job, matrix: Tiled, values: Bytes): Promise<void> {
  const { tiling } = matrix;
  const decoder = formatKernel(tiling, "decode", "quantize/dequantize");
  await eachPanel(job, tiling, [values, 4], async (panel) => {
    const { buffers, params } = bindPanel(matrix, panel);
    await job.dispatch(decoder, {
      buffers: { ...buffers, values: slice(values, ...denseExtent(tiling, panel)) },
      params,
      workgroups: ceilDiv(panel.rows * ceilDiv(panel.cols, 4), 256),
    });
  });
}

/** A matrix with the same contents, in memory of its own. */
export async function copyTiled(job: Job, original: Tiled): Promise<Tiled> {
  const copy = await allocateTiled(job, original.tiling);
  await job.copy(original.tiles, copy.tiles);
  if (original.scales) await job.copy(original.scales, copy.scales!);
  return { ...copy, nested: original.nested };
}
