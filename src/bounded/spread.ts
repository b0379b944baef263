// Where to sample a field.

/** Even positions below `total`, with a jitter that keeps them off any period of the data. */
export function spread(points: number, total: number): Uint32Array {
  return new Uint32Array(points).map((_, point) => {
    const jitter = (Math.imul(point, 0x9e3779b9) >>> 0) / 2 ** 32;
    return Math.floor((point + jitter) * total / points);
  });
}
