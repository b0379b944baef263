import assert from "node:assert/strict";
import { routeOf } from "../../src/bounded/smooth/route.ts";
import { halved, quadStrides, ROLES, splitsOf } from "../../src/bounded/smooth/wavelet.ts";

const EXTENTS = [2, 5, 3, 9];
const PLACES = Array.from(
  { length: 2 * 5 * 3 * 9 },
  (_, i) => quadStrides(EXTENTS).map((stride, axis) => Math.floor(i / stride) % EXTENTS[axis]),
);
const within = (place, halvings) => halved(EXTENTS, halvings).every((end, i) => place[i] < end);

/** Counts in each array the splits that its places have been through. Stale places hold NaN. */
function follow(steps, start) {
  const arrays = [0, 1].map((array) => PLACES.map(() => array === start ? 0 : NaN));
  for (const { from, halvings, except, axis } of steps) {
    for (const [i, place] of PLACES.entries()) {
      if (!within(place, halvings) || except && within(place, except)) continue;
      arrays[1 - from][i] = arrays[from][i] + (axis === undefined ? 0 : 1);
      arrays[from][i] = NaN;
    }
  }
  return arrays;
}

Deno.test("a route takes every place through its splits and back, whatever the roles", () => {
  for (let n = 0; n < 3 ** 4; n++) {
    const splits = splitsOf(EXTENTS, [1, 3, 9, 27].map((unit) => ROLES[Math.floor(n / unit) % 3]));
    const counts = PLACES.map((place) => splits.filter((s) => within(place, s.halvings)).length);
    const { steps, end } = routeOf(splits);
    assert.deepEqual(follow(steps, 0)[end], counts);
    const back = steps.toReversed().map((step) => ({ ...step, from: 1 - step.from }));
    assert.deepEqual(follow(back, end)[0], counts);
  }
});
