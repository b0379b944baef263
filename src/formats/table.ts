// The one table of formats. Operations, sweeps and tests all take their formats from here.

import type { Traits } from "./traits.ts";
import { bf16, f16, f32 } from "./floats.ts";
import { f8_e4m3, f8_e5m2 } from "./fp8.ts";
import { iq1_m } from "./ggml/iq1_m.ts";
import { iq1_s } from "./ggml/iq1_s.ts";
import { iq2_s } from "./ggml/iq2_s.ts";
import { iq2_xs } from "./ggml/iq2_xs.ts";
import { iq2_xxs } from "./ggml/iq2_xxs.ts";
import { iq3_s } from "./ggml/iq3_s.ts";
import { iq3_xxs } from "./ggml/iq3_xxs.ts";
import { iq4_nl } from "./ggml/iq4_nl.ts";
import { iq4_xs } from "./ggml/iq4_xs.ts";
import { mxfp4 } from "./ggml/mxfp4.ts";
import { nvfp4 } from "./ggml/nvfp4.ts";
import { q1_0 } from "./ggml/q1_0.ts";
import { q2_0 } from "./ggml/q2_0.ts";
import { q2_k } from "./ggml/q2_k.ts";
import { q3_k } from "./ggml/q3_k.ts";
import { q4_0 } from "./ggml/q4_0.ts";
import { q4_1 } from "./ggml/q4_1.ts";
import { q4_k } from "./ggml/q4_k.ts";
import { q5_0 } from "./ggml/q5_0.ts";
import { q5_1 } from "./ggml/q5_1.ts";
import { q5_k } from "./ggml/q5_k.ts";
import { q6_k } from "./ggml/q6_k.ts";
import { q8_0 } from "./ggml/q8_0.ts";
import { tq1_0 } from "./ggml/tq1_0.ts";
import { tq2_0 } from "./ggml/tq2_0.ts";
import { BadFormat, type Definition, fixed } from "./parameters.ts";
import { parseFormat } from "./parse.ts";
import { dynamic8, fp4, nf4 } from "./planar/bitsandbytes.ts";
import { codebook } from "./planar/codebook.ts";
import { integerFormat } from "./planar/integer.ts";
import { q8_split } from "./planar/q8_split.ts";
import { scaled } from "./planar/scaled.ts";
import type { Format } from "./types.ts";

const TABLE: readonly Definition[] = [
  fixed(f32),
  fixed(f16),
  fixed(bf16),
  fixed(f8_e4m3),
  fixed(f8_e5m2),
  fixed(q1_0),
  fixed(q2_0),
  fixed(q4_0),
  fixed(q4_1),
  fixed(q5_0),
  fixed(q5_1),
  fixed(q8_0),
  fixed(q2_k),
  fixed(q3_k),
  fixed(q4_k),
  fixed(q5_k),
  fixed(q6_k),
  fixed(iq1_s),
  fixed(iq1_m),
  fixed(iq2_xxs),
  fixed(iq2_xs),
  fixed(iq2_s),
  fixed(iq3_xxs),
  fixed(iq3_s),
  fixed(iq4_nl),
  fixed(iq4_xs),
  fixed(mxfp4),
  fixed(nvfp4),
  fixed(tq1_0),
  fixed(tq2_0),
  nf4,
  fp4,
  dynamic8,
  codebook,
  ...[2, 3, 4, 5, 6, 7, 8].map(integerFormat),
  fixed(q8_split),
  scaled,
];

/**
 * Every format that its name alone describes: all but `codebook` and `scaled`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { formatNames } from "@fewbits/fewbits";
 *
 * assert(formatNames.includes("q4_k"));
 * ```
 */
export const formatNames: readonly string[] = Object.freeze(
  TABLE.filter((row) => row !== codebook && row !== scaled).map((row) => row.name),
);

/** The traits for a format as a caller gave it. */
export function traitsOf(action: string, format: Format): Traits {
  if (typeof format !== "string" && typeof format?.name !== "string") {
    throw new TypeError(`Cannot ${action}: a format is a name, or an object with a name`);
  }
  try {
    const spec = typeof format === "string" ? parseFormat(format) : format;
    const row = TABLE.find(({ name }) => name === spec.name.toLowerCase());
    if (!row) {
      const known = TABLE.map(({ name }) => name).join(", ");
      throw new BadFormat(`unknown format ${JSON.stringify(spec.name)}. The formats are ${known}`);
    }
    for (const [key, value] of Object.entries(spec)) {
      if (key === "name" || value === undefined || row.parameters.some((p) => p === key)) continue;
      throw new BadFormat(
        `${row.name} has no parameter ${key}, only ${row.parameters.join(" and ")}`,
      );
    }
    return row.traits(spec);
  } catch (error) {
    throw error instanceof BadFormat ? new RangeError(`Cannot ${action}: ${error.message}`) : error;
  }
}
