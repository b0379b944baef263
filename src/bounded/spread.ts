// Where to sample a field.

/** Even positions below `total`, with a jitter that keeps them off any period of the data. */
export function spread(points: number, total: number): Uint32Array {
  return Uint32Array.from({ length: points }, (_, point) => {
    const jitter = (Math.imul(point, 0x9e3779b9) >>> 0) / 2 ** 32;
    return Math.floor((point + jitter) * total / points);
  });
}
