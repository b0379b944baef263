// The first few inputs of the run that scripts/fuzz.ts makes in full.

import assert from "node:assert/strict";
import { scratch } from "../io/support.ts";
import { attempt } from "./attempt.ts";
import { INPUTS, PARSERS } from "./parsers.ts";

const SHARE = 1 / 200;

for (const [name, parser] of Object.entries(PARSERS)) {
  Deno.test(`${name}: mutated input is read, or refused with a cause`, async () => {
    using dir = scratch();
    const outcomes = new Set();
    for (let seed = 0; seed < SHARE * INPUTS[name]; seed++) {
      outcomes.add(await attempt(name, parser, seed, dir));
    }
    assert.deepEqual(outcomes, new Set(["read", "refused"]));
  });
}

Deno.test("the fuzzer fails a leaked error, one of the wrong class and a huge allocation", async () => {
  const judge = (read) => attempt("planted", { refusals: ["TypeError"], mutate() {}, read }, 7);
  await assert.rejects(judge((input) => input.length), /planted, seed 7: TypeError/);
  await assert.rejects(judge(() => Promise.reject(new Error("Cannot read: no"))), /seed 7: Error/);
  await assert.rejects(judge(() => new Uint8Array(2 ** 30)), /it took \d+ bytes/);
});
