import assert from "node:assert/strict";
import { dequantize, download, quantize, upload } from "../../mod.ts";
import { activate } from "../../src/model/operations/activate.ts";
import { add } from "../../src/model/operations/add.ts";
import { attend, blankCache } from "../../src/model/operations/attend.ts";
import { lookUp } from "../../src/model/operations/look_up.ts";
import { normalize } from "../../src/model/operations/normalize.ts";
import { angleTable, rotate } from "../../src/model/operations/rotate.ts";
import { sample } from "../../src/model/operations/sample.ts";
import { score } from "../../src/model/operations/score.ts";
import { takeColumns, takeRows } from "../../src/model/operations/slices.ts";
import { sumSquares } from "../../src/model/operations/sum_squares.ts";
import { cramped, testOnBoth, testOnGpu } from "../support/backends.ts";
import { assertSame, matrix } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";

/** The largest difference that f32 arithmetic in another order makes, for values of about 1. */
const BUDGET = 2e-5;

function assertClose(actual, expected, what = "") {
  assert.equal(actual.length, expected.length);
  const at = actual.findIndex((value, i) => !(Math.abs(value - expected[i]) <= BUDGET));
  assert(at < 0, `${what} [${at}] is ${actual[at]}, not ${expected[at]}`);
}

const resident = (device, shape, data) =>
  upload({ data: Float32Array.from(data), shape }, { device });
const valuesOf = async (result) => (await download(await result)).data;

/** Gives Gaussian tensors on a device, the same ones on each. */
function randomOn(device) {
  let seed = 0;
  return (...shape) => resident(device, shape, gaussian(shape.reduce((a, b) => a * b), ++seed));
}

/** On the CPU, and on one GPU device for all the tests, so that each kernel compiles once. */
function testWhenCramped(name, run) {
  testOnBoth(name, (device) => run(device === "cpu" ? device : cramped));
}

// Each has more than one binding of the cramped device holds, in rows that do not divide it.
const CASES = {
  add: async (random) => add(await random(300, 70), await random(300, 70)),
  swiglu: async (random) => activate("silu", await random(300, 70), await random(300, 70)),
  gelu: async (random) => activate("gelu", await random(300, 70)),
  rows: async (random) => takeRows(await random(3, 100, 70), 17, 260),
  "sums of squares": async (random) => sumSquares(await random(90, 3, 70)),
  columns: async (random) => takeColumns(await random(300, 70), 9, 33),
  "RMS norm of heads": async (random) =>
    normalize(await random(150, 140), { centred: false, epsilon: 0.1, gain: await random(70) }),
  "layer norm": async (random) =>
    normalize(await random(300, 70), {
      centred: true,
      epsilon: 1e-5,
      gain: await random(70),
      bias: await random(70),
    }),
  "RoPE on neighbours": async (random, device) =>
    rotate(await random(9, 37, 60), {
      angles: await random(50, 20),
      neighbours: true,
      start: await resident(device, [1], [13]),
    }),
  "RoPE on halves": async (random) =>
    rotate(await random(9, 37, 60), { angles: await random(37, 20), neighbours: false }),
  "grouped attention in a window": async (random) =>
    attend(
      await random(7, 37, 96),
      { keys: await random(7, 37, 32), values: await random(7, 37, 32) },
      { headSize: 16, window: 20 },
    ),
  scores: async (random) =>
    score(await random(30, 700), await random(30, 700), new Float32Array(30).map((_, i) => 23 * i)),
  samples: async (random) =>
    sample(await random(30, 700), new Float32Array(30).map((_, i) => (i + 0.5) / 30)),
};

testOnGpu("each kernel agrees with its definition, though it must split its work", async () => {
  for (const [name, run] of Object.entries(CASES)) {
    const on = (device) => valuesOf(run(randomOn(device), device));
    assertClose(await on(cramped), await on("cpu"), name);
  }
});

testWhenCramped("lookUp gives the rows that dequantize does", async (device) => {
  const ids = new Float32Array(300).map((_, i) => i * 1999 % 2100);
  using table = await upload(await quantize(matrix(2100, 70), "q4_0", { device: "cpu" }), {
    device,
  });
  const { data } = await dequantize(await download(table), { device: "cpu" });
  const rows = [...ids].flatMap((id) => [...data.subarray(70 * id, 70 * (id + 1))]);
  assertClose(await valuesOf(lookUp(table, ids)), rows);
});

testWhenCramped(
  "attention a token at a time, through a cache, equals attention at once",
  async (device) => {
    const [sequences, length] = [3, 20];
    const random = randomOn(device);
    const all = await Promise.all([64, 32, 32].map((width) => random(sequences, length * width)));
    const tokens = async (first, count) => {
      const [queries, keys, values] = await Promise.all(all.map(async (tensor) => {
        const width = tensor.shape[1] / length;
        const data = await valuesOf(takeColumns(tensor, first * width, count * width));
        return resident(device, [sequences, count, width], data);
      }));
      return [queries, { keys, values }];
    };
    const whole = await valuesOf(attend(...await tokens(0, length), { headSize: 16 }));

    const blank = () => blankCache([sequences, length, 32], device);
    const cache = { keys: await blank(), values: await blank() };
    for (const [start, count] of [[0, 1], [1, 17], [18, 1], [19, 1]]) {
      const some = await valuesOf(
        attend(...await tokens(start, count), {
          headSize: 16,
          cache,
          start: await resident(device, [1], [start]),
        }),
      );
      const expected = whole.filter((_, at) => {
        const position = Math.floor(at / 64) % length;
        return position >= start && position < start + count;
      });
      assertClose(some, expected, `from ${start}`);
    }
  },
);

testWhenCramped("RoPE turns a pair by its position times its frequency", async (device) => {
  const angles = await upload(angleTable(Float64Array.of(1, 0.25), 1001), { device });
  const head = await resident(device, [1, 1, 4], [1, 0, 0, 2]);
  assertClose(
    await valuesOf(
      rotate(head, { angles, neighbours: true, start: await resident(device, [1], [1000]) }),
    ),
    [Math.cos(1000), Math.sin(1000), -2 * Math.sin(250), 2 * Math.cos(250)],
  );
});

testWhenCramped(
  "tokens are drawn as often as they are likely, and an impossible one never",
  async (device) => {
    const row = [-1e4, 500, -1e4, 500 + Math.log(3), -1e4];
    const logits = await resident(device, [8, 5], Array(8).fill(row).flat());
    const draws = new Float32Array(8).map((_, i) => (i + 0.5) / 8);
    assertSame(await valuesOf(sample(logits, draws)), Float32Array.of(1, 1, 3, 3, 3, 3, 3, 3));
  },
);

testWhenCramped("scores are the divergence, both surprises and the agreement", async (device) => {
  const { log } = Math;
  const reference = await resident(device, [2, 2], [log(3), 0, log(3), 0]);
  const logits = await resident(device, [2, 2], [9, 9 + log(4), 9 + log(3), 9]);
  const divergence = 0.75 * log(0.75 / 0.2) + 0.25 * log(0.25 / 0.8);
  assertClose(
    await valuesOf(score(reference, logits, Float32Array.of(1, 0))),
    [divergence, -log(0.25), -log(0.8), 0, 0, -log(0.75), -log(0.75), 1],
  );
});
