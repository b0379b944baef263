// Draws docs/images/accuracy-against-bits.svg from the example weights.

import { describeFormat, formatNames } from "@fewbits/fewbits";
import { plotAccuracy, sweepFormats } from "@fewbits/fewbits/notebook";
import { loadWeights } from "../../examples/weights.ts";

const formats = formatNames.filter((name) => describeFormat(name).family !== "float");
const table = await sweepFormats(await loadWeights(), { formats });
const title = "Accuracy against bits, on a trained 384 × 1,536 matrix of all-MiniLM-L6-v2";
const picture = new URL("../../docs/images/accuracy-against-bits.svg", import.meta.url);
await plotAccuracy(table, { title }).save(picture, { overwrite: true });
