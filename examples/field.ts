// Loads the real field that ships with the examples. data/coads_sst.md credits it.

import { fileURLToPath } from "node:url";
import { readNpy } from "../src/io/numpy/npy.ts";
import type { Tensor } from "../src/tensors/types.ts";

/** Where the field is. */
export const FIELD_PATH: string = fileURLToPath(new URL("data/coads_sst.npy", import.meta.url));

/** What the field holds over land, and where no ship reported. */
export const FIELD_FILL = -1e34;

/** Sea surface temperature in °C: 12 months by 90 latitudes by 180 longitudes. */
export async function loadField(): Promise<Tensor & { fillValue: number }> {
  return { ...await readNpy(FIELD_PATH), fillValue: FIELD_FILL };
}
