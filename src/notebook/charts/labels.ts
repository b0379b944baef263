// Places a label by each point of a scatter plot, clear of the points and of the other labels.

import { textWidth } from "./style.ts";

/** A position in pixels, from the top left of the plotting area. */
export interface Point {
  x: number;
  y: number;
}

/** A rectangle by its centre. */
interface Box extends Point {
  width: number;
  height: number;
}

export const LABEL_SIZE = 11;
const MARKER_SIZE = 12;
const GAPS = [7, 16, 28, 42, 58, 76];
/** In twelfths of a turn from the right, clockwise. Level labels read best, so they come first. */
const DIRECTIONS = [0, 6, 1, 7, 11, 5, 2, 8, 3, 9, 10, 4].map((twelfths) => twelfths * Math.PI / 6);

function overlap(a: Box, b: Box): boolean {
  return Math.abs(a.x - b.x) < (a.width + b.width) / 2 &&
    Math.abs(a.y - b.y) < (a.height + b.height) / 2;
}

/** The centre of each point's label, or undefined where there is no room within `area`. */
export function placeLabels(
  points: readonly (Point & { text: string })[],
  area: { width: number; height: number },
): (Point | undefined)[] {
  const taken: Box[] = points.map(({ x, y }) => ({
    x,
    y,
    width: MARKER_SIZE,
    height: MARKER_SIZE,
  }));
  const isFree = (box: Box): boolean =>
    Math.abs(2 * box.x - area.width) <= area.width - box.width &&
    Math.abs(2 * box.y - area.height) <= area.height - box.height &&
    !taken.some((other) => overlap(box, other));

  // Every point gets its turn at one distance before any may go further.
  const labels: (Point | undefined)[] = points.map(() => undefined);
  for (const gap of GAPS) {
    points.forEach(({ x, y, text }, index) => {
      if (labels[index]) return;
      const [width, height] = [textWidth(text, LABEL_SIZE) + 2, LABEL_SIZE + 1];
      const box = DIRECTIONS.map((angle) => ({
        x: x + Math.cos(angle) * (gap + width / 2),
        y: y + Math.sin(angle) * (gap + height / 2),
        width,
        height,
      })).find(isFree);
      if (box) taken.push(labels[index] = box);
    });
  }
  return labels;
}
