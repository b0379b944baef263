// Gives one mutated input to a parser, and judges what happens.
//
// A parser is `{ refusals, mutate(mutator), read(input, dir) }`. `mutate` makes an input, `read`
// gives it to fewbits with a scratch folder at hand, and `refusals` names the classes of error that
// fit a bad one.

import { Mutator } from "./mutations.ts";

/** No input is longer than 64 kB. The packages behind GGUF and HDF5 take tens of MB for any. */
const MOST_BYTES = 2 ** 27;

/** The project's wording. The engine's own "Cannot read properties of…" names no cause. */
const REFUSAL = /^Cannot (?!read properties|convert|destructure|use 'in'|mix)[^]+?: \S/;

/** Returns "read" or "refused". Throws for anything else, naming the seed that repeats it. */
export async function attempt(name, { refusals, mutate, read }, seed, dir) {
  const input = await mutate(new Mutator(seed));
  const failure = (what, cause) => new Error(`${name}, seed ${seed}: ${what}`, { cause });
  const before = bytesHeld();
  let outcome = "read";
  try {
    await read(input, dir);
  } catch (error) {
    if (!refusals.includes(error?.name) || !REFUSAL.test(error.message)) {
      throw failure(String(error), error);
    }
    outcome = "refused";
  }
  const taken = bytesHeld() - before;
  if (taken > MOST_BYTES) throw failure(`it took ${taken} bytes`);
  return outcome;
}

/** Unlike resident memory, this counts an array that was allocated and never written. */
function bytesHeld() {
  const { heapTotal, external } = Deno.memoryUsage();
  return heapTotal + external;
}
