// What notebook 4 takes from a field, whatever its shape and mask.

import type { Field } from "@fewbits/fewbits/io";

function isMissing({ fillValue }: Field, value: number): boolean {
  return !Number.isFinite(value) || value === fillValue;
}

/** The first `count` valid values in a row from the middle of a field on, or its longest run. */
export function validRun(field: Field, count: number): Field["data"] {
  const { data } = field;
  let best = { start: 0, length: 0 };
  let length = 0;
  for (let step = 0; step < data.length && best.length < count; step++) {
    const index = (step + (data.length >> 1)) % data.length;
    if (index === 0) length = 0;
    length = isMissing(field, data[index]) ? 0 : length + 1;
    if (length > best.length) best = { start: index + 1 - length, length };
  }
  return data.slice(best.start, best.start + best.length);
}

/** The field with `marker` where values are missing, and no fill value declared. */
export function markedWith(field: Field, marker: number): Field {
  const data = field.data.map((value) => isMissing(field, value) ? marker : value);
  return { data, shape: field.shape };
}
