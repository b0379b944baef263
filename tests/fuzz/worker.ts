// The long run, which scripts/fuzz.ts starts and watches. It announces each input before it tries
// it, so that one which never ends is known.

import { scratch } from "../io/support.ts";
import { attempt } from "./attempt.ts";
import { INPUTS, PARSERS } from "./parsers.ts";

const asked = new URL(import.meta.url).searchParams;
const firstSeed = Number(asked.get("seed") ?? 0);

const dir = scratch();
for (const name of asked.get("only")?.split(",") ?? Object.keys(PARSERS)) {
  const tally = { name, read: 0, refused: 0, failed: 0 };
  const inputs = Number(asked.get("inputs") ?? INPUTS[name]);
  for (let seed = firstSeed; seed < firstSeed + inputs; seed++) {
    postMessage({ trying: `${name}, seed ${seed}` });
    try {
      tally[await attempt(name, PARSERS[name], seed, dir)]++;
    } catch (error) {
      if (tally.failed++ < 10) console.error(error);
    }
  }
  postMessage({ tally });
}
dir[Symbol.dispose]();
postMessage({});
