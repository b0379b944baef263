// fewbits devices

import { ADAPTER_REMEDY, listAdapters } from "../gpu/adapters.ts";
import { textTable } from "../base/text.ts";
import type { Command } from "./arguments.ts";
import { toJson } from "./records.ts";
import { sizeText } from "./terminal.ts";

export const devicesCommand: Command = {
  name: "devices",
  summary: "List what --device can name, the default first",
  operands: [],
  flags: { json: { help: "Print the adapters as JSON" } },
  examples: ["devices"],
  async run(args) {
    const adapters = await listAdapters();
    if (args.has("json")) return toJson(adapters);
    const devices = textTable(["device", "name", "kind", ">largest binding"], [
      ...adapters.map(({ index, name, software, bindingBytes }) => [
        String(index),
        name,
        software ? "software" : "GPU",
        sizeText(bindingBytes),
      ]),
      ["cpu", "plain TypeScript", "CPU", ""],
    ]);
    return adapters.length > 0 ? devices : `${devices}\n\nNo WebGPU adapter. ${ADAPTER_REMEDY}.`;
  },
};
