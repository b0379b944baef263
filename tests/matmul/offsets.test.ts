// Products in the formats with an offset, on activations that are hard for integer limbs.

import assert from "node:assert/strict";
import { gemm, gemv, quantize } from "../../mod.ts";
import { gpu, plainDevice, testOnGpu } from "../support/backends.ts";
import { assertProduct, matrix } from "../support/checks.ts";
import { gaussian, heavyTailed, randomBytes } from "../support/inputs.ts";

const [ROWS, COLS] = [45, 512];
const cpu = { device: "cpu" };
const usual = gaussian(COLS, 2);
const withoutLimbs = gpu && await plainDevice({ packedDots: false });

/** Just before a record is multiplied again in floats, limbs err by about this much. */
const LIMBS_AT_WORST = 3e-5;

/** Checks `x` in limbs, in floats, and as one of a batch. */
async function assertEachKernel(q, x, device, what, limbBudget) {
  const pair = { data: Float32Array.of(...x, ...x), shape: [2, COLS] };
  const [limbs, floats, batch] = await Promise.all([
    gemv(q, x, { device }),
    gemv(q, x, { device: withoutLimbs }),
    gemm(q, pair, { device }),
  ]);
  await assertProduct(limbs, q, x, { budget: limbBudget }, `limbs, ${what}`);
  await assertProduct(floats, q, x, {}, `floats, ${what}`);
  await assertProduct(batch, q, pair.data, {}, `batch, ${what}`);
}

for (const format of ["q2_k", "q4_1"]) {
  testOnGpu(
    `${format} is accurate on activations of any size and spread`,
    async (device) => {
      const q = await quantize(matrix(ROWS, COLS), format, cpu);
      const cases = {
        "heavy tails": heavyTailed(COLS),
        "squared ReLU": usual.map((x) => Math.max(x, 0) ** 2),
        "a large mean": usual.map((x) => x + 1000),
        "an outlier": usual.with(7, 1e5),
        "groups of unlike size": usual.map((x, i) => x * 10 ** -(i >> 5)),
        "just below a power of two": usual.map((x) => Math.sign(x) * (1 - 2 ** -24)),
        "near the largest float": usual.map((x) => 1e36 * x),
      };
      for (const [name, x] of Object.entries(cases)) await assertEachKernel(q, x, device, name);

      // A GPU may flush subnormals, so no activation and no term may be one.
      const data = gaussian(ROWS * COLS).map((weight) => 1000 * weight);
      const large = await quantize({ data, shape: [ROWS, COLS] }, format, cpu);
      for (const size of [1e-25, 1e-33, 1e-35]) {
        const x = usual.map((x) => size * (x + Math.sign(x)));
        await assertEachKernel(large, x, device, size, LIMBS_AT_WORST);
      }
    },
  );

  testOnGpu(`${format} gives zeros for zeros, and hides no NaN or infinity`, async (device) => {
    const q = await quantize(matrix(ROWS, COLS), format, cpu);
    assert((await gemv(q, new Float32Array(COLS), { device })).data.every((y) => y === 0));
    for (const bad of [NaN, Infinity]) {
      assert(!(await gemv(q, usual.with(40, bad), { device })).data.some(Number.isFinite));
    }
  });
}

/** q4_1 in which `zeroCode` stands for exactly zero, and is the code of the `dead` columns. */
function withDeadColumns(zeroCode, dead) {
  const codes = randomBytes(ROWS * COLS).map((byte, i) => dead(i % COLS) ? zeroCode : byte % 16);
  const data = new Uint8Array(ROWS * COLS / 32 * 20);
  for (let block = 0; 32 * block < codes.length; block++) {
    const scale = (64 + block % 61) / 8192;
    data.set(new Uint8Array(Float16Array.of(scale, -zeroCode * scale).buffer), 20 * block);
    for (let i = 0; i < 16; i++) {
      data[20 * block + 4 + i] = codes[32 * block + i] | codes[32 * block + 16 + i] << 4;
    }
  }
  return { format: "q4_1", shape: [ROWS, COLS], data };
}

const OUTLIERS = {
  "a few": (col) => [7, 17, 300].includes(col),
  "one in every quad of a group": (col) => col < 32 && col % 4 === 0,
  "one in every quad": (col) => col % 4 === 0,
  "a whole group": (col) => col >> 5 === 3,
  "all but one column": (col) => col !== 100,
};

for (const [name, dead] of Object.entries(OUTLIERS)) {
  testOnGpu(`outliers against zero weights cost little accuracy: ${name}`, async (device) => {
    for (const zeroCode of [0, 7]) {
      const q = withDeadColumns(zeroCode, dead);
      for (const size of [30, 300, 1e3, 1e4, 1e30]) {
        // Equal activations all round the same way, so their errors add up.
        for (const others of [usual, new Float32Array(COLS).fill(0.3)]) {
          const x = others.map((x, col) => dead(col) ? size * (1 + usual[col] / 10) : x);
          await assertEachKernel(q, x, device, `${size} at code ${zeroCode}`, LIMBS_AT_WORST);
        }
      }
    }
  });
}
