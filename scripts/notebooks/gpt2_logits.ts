// Saves the logits of the notebook's GPT-2 for check_gpt2.py, and prints the tokens.
// Usage: gpt2_logits.ts MODEL TEXT_FILE TOKENS OUTPUT.npy

import { saveTensors } from "@fewbits/fewbits/io";
import { loadGpt2 } from "../../notebooks/gpt2/model.ts";

const [name, textFile, count, output] = Deno.args;
const model = await loadGpt2(name);
const tokens = model.tokenize(await Deno.readTextFile(textFile), Number(count));
await saveTensors(output, await model.logits(tokens));
console.log(JSON.stringify(tokens));
