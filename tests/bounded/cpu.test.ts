// The CPU path's WebAssembly and its workers.

import assert from "node:assert/strict";
import { compress, decompress, defaultDevice, upload } from "../../mod.ts";
import { sourceDigest } from "../../scripts/build_wasm.ts";
import { overlapping } from "../../src/base/overlap.ts";
import { Threads, VALUES_PER_THREAD } from "../../src/bounded/cpu/threads.ts";
import { SOURCE_DIGEST } from "../../src/bounded/cpu/wasm.generated.ts";
import { Grid } from "../../src/bounded/grid.ts";
import { fromLimbs, toLimbs } from "../../src/bounded/limbs.ts";
import { typeOf } from "../../src/tensors/float_types.ts";
import { SMALL_WORKLOAD } from "../../src/tensors/placement.ts";
import { scratch } from "../io/support.ts";
import { deno, entryOf } from "../package/support.ts";
import { testOnGpu } from "../support/backends.ts";
import { assertSameBytes, hills, rawBits, TYPES, withNeighbours } from "./support.ts";

Deno.test("the WebAssembly is built from the C in wasm/", () => {
  assert.equal(SOURCE_DIGEST, sourceDigest(), "Run `deno task wasm`");
});

Deno.test("the WebAssembly's grid is the class Grid", () => {
  const specs = [
    { bound: 0 },
    { bound: 0, fillValue: -999 },
    { bound: 1e-3, fillValue: 0 },
    { bound: 0.3, fillValue: 3 },
    { bound: 0.3, range: { min: -2.9, max: 3.1 } },
    { bound: 0.3, finer: 5 },
    { bound: 1e-40 },
    { bound: 1e36 },
    { bound: 1e-2, floor: 0.5 },
  ];
  for (const Type of TYPES) {
    const type = typeOf(new Type());
    const near = Array.from({ length: 200 }, (_, i) => (i % 2 ? 1.2 : -1.2) ** (i - 80));
    const special = [0, -0, 3, -999, NaN, Infinity, -Infinity];
    const values = withNeighbours(Type.from([...rawBits(Type, 200, 1), ...near, ...special]));
    for (const spec of specs) {
      const grid = new Grid({ type, ...spec });
      const limbs = toLimbs(grid, values);
      const back = new Type(values.length);
      fromLimbs(grid, limbs, back);
      const [given, found] = [type.patterns(values), type.patterns(back)];
      for (let i = 0; i < values.length; i++) {
        const index = grid.index(given.get(i));
        const own = BigInt(limbs[0][i]) + (BigInt(limbs[1]?.[i] ?? 0) << 32n);
        const what = `${values[i]} in ${type.name} on ${JSON.stringify(spec)}`;
        assert.equal(BigInt.asIntN(64, own), BigInt.asIntN(64, index), what);
        assert.equal(found.get(i), grid.value(index), what);
      }
    }
  }
});

Deno.test("workers need no permission, and give what one thread gives", async () => {
  using dir = scratch();
  const program = dir.write(
    "program.js",
    `const { compress, decompress } = await import("fewbits");
    const data = new Float32Array(${2 * VALUES_PER_THREAD}).map((_, i) => i % 1000 * (i >> 15));
    const Real = Worker;
    async function trip(cores, { forbidden } = {}) {
      Object.defineProperty(navigator, "hardwareConcurrency", { value: cores, configurable: true });
      let workers = 0;
      globalThis.Worker = function (...args) {
        if (forbidden) throw new Error("Workers are forbidden");
        workers++;
        return new Real(...args);
      };
      const options = { abs: 4, device: "cpu" };
      const bytes = await compress({ data, shape: [data.length / 1024, 1024] }, options);
      const back = await decompress(bytes, { device: "cpu" });
      const digest = async (array) => new Uint8Array(await crypto.subtle.digest("SHA-1", array));
      return { workers, digests: [await digest(bytes), await digest(back.data)].join() };
    }
    console.log(JSON.stringify([await trip(1), await trip(2), await trip(2, { forbidden: true })]));`,
  );
  const config = dir.write("deno.json", JSON.stringify({ imports: { fewbits: entryOf(".") } }));
  const env = { DENO_AUDIT_PERMISSIONS: dir.path("audit") };
  const trips = JSON.parse(await deno(["run", "--no-prompt", "--config", config, program], env));
  assert.deepEqual(trips.map(({ workers }) => workers > 0), [false, true, false]);
  for (const { digests } of trips) assert.equal(digests, trips[0].digests);
  assert.equal(Deno.readTextFileSync(dir.path("audit")), "");
});

Deno.test("a call that outlives its pass starts no worker", async () => {
  const threads = Object.assign(new Threads(0), { count: 2 });
  threads[Symbol.dispose]();
  const args = [4, Float32Array.of(NaN), Float32Array.of(3, -2), 2];
  let extremes;
  const call = threads.call({ name: "findExtremes", args, room: 12 }, (result) => {
    extremes = new Float32Array(result.slice().buffer);
  });
  // A worker could not have answered yet.
  assert.deepEqual(extremes, Float32Array.of(-2, 3, 2));
  await call;
});

testOnGpu("a small field goes to the CPU, unless a device is named or holds it", async (device) => {
  const shared = await defaultDevice();
  async function usesGpu(call) {
    let submitted = false;
    for (const { queue } of [shared, device]) {
      queue.submit = (buffers) => {
        submitted = true;
        return GPUQueue.prototype.submit.call(queue, buffers);
      };
    }
    await call();
    for (const { queue } of [shared, device]) delete queue.submit;
    return submitted;
  }
  const [small, large] = [0, 1].map((more) => new Float32Array(SMALL_WORKLOAD + more));
  const options = { abs: 0.1, mode: "fast" };
  const [few, many] = [await compress(small, options), await compress(large, options)];
  using resident = await upload(small, { device });
  assert(!await usesGpu(() => compress(small, options)));
  assert(!await usesGpu(() => decompress(few)));
  assert(!await usesGpu(() => decompress(many, { region: [[0, 10]] })));
  assert(await usesGpu(() => compress(large, options)));
  assert(await usesGpu(() => decompress(many)));
  assert(await usesGpu(() => compress(small, { ...options, device })));
  assert(await usesGpu(() => compress(resident, options)));
  using kept = await decompress(few, { resident: true });
  assert.equal(kept.device, shared);
});

Deno.test("calls that interleave on the CPU do not disturb each other", async () => {
  const fields = [hills([600, 900]), hills([70, 80, 90], { seed: 2 })];
  const trip = async (field) => {
    const bytes = await compress(field, { abs: 1e-3, device: "cpu" });
    return [bytes, (await decompress(bytes, { device: "cpu" })).data];
  };
  const together = (await Promise.all(fields.map(trip))).flat();
  const apart = [...await trip(fields[0]), ...await trip(fields[1])];
  apart.forEach((expected, i) => assertSameBytes(together[i], expected));
});

Deno.test("overlapping keeps the order and the width, and throws the first error", async () => {
  let [running, most] = [0, 0];
  const results = [];
  const work = async (item) => {
    most = Math.max(most, ++running);
    for (let turn = item; turn < 9; turn++) await null;
    running--;
    if (item >= 5) throw new Error(`item ${item}`);
    return item;
  };
  await assert.rejects(async () => {
    for await (const item of overlapping([0, 1, 2, 3, 4, 5, 6], 3, work)) results.push(item);
  }, /item 5/);
  assert.deepEqual([results, most], [[0, 1, 2, 3, 4], 3]);
});
