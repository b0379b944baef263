// Linear layers of a real model's size, which only a real GPU does in good time.

import assert from "node:assert/strict";
import { gemm, quantize } from "../../mod.ts";
import { normalValues, productError } from "../../src/metrics/timing/speed.ts";
import { gpu as device, hardware } from "../support/backends.ts";
import { productBudget } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";

const SIDE = 4096;

for (const [samples, symmetric] of [[SIDE, true], [4, false]]) {
  const name = `${samples}×${SIDE}×${SIDE} in ${
    symmetric ? "" : "a"
  }symmetric int4 with a bias is right (GPU)`;
  Deno.test({ name, ignore: !hardware }, async () => {
    const weights = { data: normalValues(SIDE * SIDE, 0.02), shape: [SIDE, SIDE] };
    const q = await quantize(weights, { name: "int4", blockSize: 128, symmetric }, { device });
    const x = {
      data: new Float16Array(normalValues(samples * SIDE, 1).reverse()),
      shape: [samples, SIDE],
    };
    const bias = new Float16Array(gaussian(SIDE));
    const { data } = await gemm(q, x, { device, bias });
    const error = productError(q, new Float32Array(x.data), data.map((y, i) => y - bias[i % SIDE]));
    assert(error < productBudget(q, samples), `${error}`);
  });
}
