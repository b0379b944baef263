// How the "smooth" mode cuts a field into chunks, and which boxes of it serve as a sample. The
// stream records the cut, so these rules may change without changing the format.

import { ceilDiv } from "../../base/integers.ts";
import { countOf } from "../../tensors/shape.ts";
import { Chunking, type Triple } from "../chunking.ts";
import { MOST_ROWS, type Settings } from "./settings.ts";
import { type Quad, quad, quadStrides, unfolded } from "./wavelet.ts";

/** A view and its chunks, as four axes. */
export type Cut = Pick<Settings, "chunking" | "inner">;

/** The longest second axis of four that a chunk holds whole. A longer one merges with the first. */
const LONGEST_INNER = 64;

/** Tuned: the values in one box of a sample, and the fewest and the most boxes. */
const BOX_VALUES = 2 ** 13;
const [FEWEST_BOXES, MOST_BOXES] = [4, 32];
/** A sample has about this share of a field that is neither small nor large. */
const SAMPLE_SHARE = 1 / 8;
/** Irrational steps, which spread the boxes evenly along each axis and in no line. */
const DRIFTS = [0.8567, 0.7339, 0.6287, 0.5386];

/** Chunks of up to `most` values for a field of `shape`. Axes before the last three merge. */
export function chooseCut(shape: readonly number[], most: number): Cut {
  const lengths = [1, 1, 1, ...shape.filter((length) => length > 1)];
  const [depth, height, width] = lengths.slice(-3);
  const outer = countOf(lengths.slice(0, -3));
  const inner = outer > 1 && depth <= LONGEST_INNER ? depth : 1;
  const view: Triple = [outer * depth, height, width];
  const box = evenBox(unfolded(view, inner), most, [0, 2, 3]);
  return { chunking: new Chunking(view, folded(box)), inner };
}

/** Boxes from all over a field: the positions of their values, and the cut that stacks them. */
export function chooseBoxes({ chunking: { view }, inner }: Cut): Cut & { positions: Uint32Array } {
  const extents = unfolded(view, inner);
  const count = countOf(view);
  const most = count <= FEWEST_BOXES * BOX_VALUES ? count : BOX_VALUES;
  const box = evenBox(extents, most, [0, 1, 2, 3]);
  const volume = countOf(box);
  const wanted = Math.max(Math.round(SAMPLE_SHARE * count / volume), FEWEST_BOXES);
  const boxes = volume === count ? 1 : Math.min(wanted, MOST_BOXES);
  const positions = new Uint32Array(boxes * volume);
  const strides = quadStrides(extents);
  for (let n = 0, at = 0; n < boxes; n++) {
    const start = strides.reduce((sum, stride, axis) => {
      const share = (0.5 + n * DRIFTS[axis]) % 1;
      return sum + stride * Math.floor(share * (extents[axis] - box[axis] + 1));
    }, 0);
    for (let w = 0; w < box[0]; w++) {
      for (let z = 0; z < box[1]; z++) {
        for (let y = 0; y < box[2]; y++) {
          const row = start + w * strides[0] + z * strides[1] + y * strides[2];
          for (let x = 0; x < box[3]; x++) positions[at++] = row + x;
        }
      }
    }
  }
  const [depth, height, width] = folded(box);
  const chunking = new Chunking([boxes * depth, height, width], [depth, height, width]);
  return { chunking, inner: box[1], positions };
}

/** A box near a cube, of at most `most` values, that cuts each of `axes` into equal pieces. */
function evenBox(extents: Quad, most: number, axes: number[]): Quad {
  const box: [...Quad] = [...extents];
  while (countOf(box) > most || Math.max(box[0] * box[1], box[2]) > MOST_ROWS) {
    const longest = axes.reduce((a, b) => box[b] > box[a] ? b : a);
    box[longest] = ceilDiv(extents[longest], ceilDiv(extents[longest], box[longest] - 1));
  }
  return quad((axis) => box[axis]);
}

function folded([outer, inner, height, width]: Quad): Triple {
  return [outer * inner, height, width];
}
