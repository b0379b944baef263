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

/** Where a label goes. */
export interface Label extends Box {
  /** If it stands apart from its point, where the line between the two meets it. */
  tie?: Point;
}

export const LABEL_SIZE = 11;
const MARKER_SIZE = 12;
/** Points closer than this compete for room. */
const CROWD = 30;
/** Pixels from a point to its label. All but the first need a line. */
const GAPS = [7, 20, 30, 42, 56, 72, 90, 112, 140];
/** In 24ths of a turn from the right, clockwise. Level labels read best, so they come first. */
const DIRECTIONS = [0, 12, 1, 13, 23, 11, 2, 14, 3, 15, 22, 10, 4, 16, 21, 9, 6, 18]
  .map((step) => step * Math.PI / 12);

function overlap(a: Box, b: Box): boolean {
  return Math.abs(a.x - b.x) < (a.width + b.width) / 2 &&
    Math.abs(a.y - b.y) < (a.height + b.height) / 2;
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** The places for a text, best first. */
function candidatesFor({ x, y }: Point, text: string): Label[] {
  const [width, height] = [textWidth(text, LABEL_SIZE) + 2, LABEL_SIZE + 1];
  return GAPS.flatMap((gap) =>
    DIRECTIONS.map((angle) => {
      const [across, down] = [Math.cos(angle), Math.sin(angle)];
      const edge = { x: x + across * gap, y: y + down * gap };
      const isBeside = Math.abs(across) > 0.01;
      return {
        x: edge.x + (isBeside ? Math.sign(across) * width / 2 : 0),
        y: edge.y + (isBeside ? down / 2 : down) * height / 2,
        width,
        height,
        tie: gap > GAPS[0] ? edge : undefined,
      };
    })
  );
}

/** A label's line as a row of dots, from where it leaves the marker. */
function dotsOf(point: Point, { tie = point }: Label): Box[] {
  const length = distance(point, tie);
  const dots: Box[] = [];
  for (let along = MARKER_SIZE; along < length; along += 2) {
    const [x, y] = (["x", "y"] as const).map((k) =>
      point[k] + (tie[k] - point[k]) * along / length
    );
    dots.push({ x, y, width: 2, height: 2 });
  }
  return dots;
}

/** Each point's label, or undefined where there is no room within `area`. */
export function placeLabels(
  points: readonly (Point & { text: string })[],
  area: { width: number; height: number },
): (Label | undefined)[] {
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
  const within = (reach: number, point: Point): number =>
    points.filter((other) => distance(point, other) < reach).length;

  const labels = new Map<Point, Label>();
  for (const point of points.toSorted((a, b) => within(CROWD, b) - within(CROWD, a))) {
    // Where markers touch, only a line tells whose label it is.
    const needsLine = within(MARKER_SIZE, point) > 1;
    const label = candidatesFor(point, point.text).find((place) =>
      (place.tie || !needsLine) && isFree(place) && dotsOf(point, place).every(isFree)
    );
    if (!label) continue;
    labels.set(point, label);
    taken.push(label, ...dotsOf(point, label));
  }
  return points.map((point) => labels.get(point));
}
