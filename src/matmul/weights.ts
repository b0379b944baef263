// Any operand as tiles, so that it can be the weights of a multiplication.

import { layoutOf } from "../formats/layout.ts";
import { traitsOf } from "../formats/table.ts";
import type { Job } from "../gpu/job.ts";
import type { Span } from "../gpu/memory.ts";
import { blameFor } from "../quantize/faults.ts";
import { quantizeOnGpu } from "../quantize/on_gpu.ts";
import type { Dense } from "../tensors/dense.ts";
import type { Operand } from "../tensors/operand.ts";
import { matrixOf } from "../tensors/shape.ts";
import { type Tiled, uploadStored } from "../tensors/tiled.ts";
import { float32Of } from "../tensors/values.ts";
import type { Verdict } from "../gpu/verdict.ts";

// Resident plain floats are row-major. Their tiled copy is made once, and is freed with them.
const copies = new WeakMap<Dense, { matrix: Tiled; verdicts: readonly Verdict[] }>();

/** The weights as tiles. Those that are not resident last as long as the job. */
export async function tiledWeights(job: Job, action: string, weights: Operand): Promise<Tiled> {
  const { body, shape } = weights;
  if (body.kind === "tiled") return body;
  if (body.kind === "stored") return await uploadStored(job, body);

  // A tape needs the copy of a constant, not the work of making it.
  if (job.tape && !weights.trace) {
    job.tape.hold((body.bytes as Span).memory);
    return await job.onTape(undefined, () => tiledWeights(job, action, weights));
  }
  const known = copies.get(body);
  if (known) {
    job.inherit(known.verdicts);
    return known.matrix;
  }
  const name = body.type === "f64" ? "f32" : body.type;
  const layout = layoutOf(traitsOf(action, name), matrixOf(shape));
  const recipe = { layout, best: false, blame: blameFor(action, weights, name) };
  const values = await float32Of(job, weights);
  const matrix = await job.silently(() => quantizeOnGpu(job, values, recipe));
  if (!(body.bytes instanceof Uint8Array)) {
    matrix.tiles.shareWith(body.bytes.memory);
    copies.set(body, { matrix, verdicts: job.verdictsFor(matrix.tiles) });
  }
  return matrix;
}
