// SZ3, SPERR and zfp, through a Python that has hdf5plugin.

import { fileURLToPath } from "node:url";

/** The compressors that can be run. */
export const PEERS = ["SZ3", "SPERR", "zfp"] as const;

/** A field to compress, and the bound. */
export interface Case {
  path: string;
  /** Which to run. SPERR leaves out a field that has one axis or missing values. */
  peers: readonly typeof PEERS[number][];
  abs: number;
  fillValue?: number;
  /** How many copies of the field to join along its first axis. Default 1. */
  repeat?: number;
  /** How many times to run each peer. Default 1. */
  passes?: number;
  /** A .npy file for the values that the last peer decodes. */
  saveAs?: string;
}

/** By peer, the bytes that it stored, its worst error, and its least processor seconds each way. */
export type Results = Record<string, Record<"bytes" | "worst" | "compress" | "decompress", number>>;

const SCRIPT = fileURLToPath(new URL("hdf5_filters.py", import.meta.url));

/** The results for each case. */
export async function runPeers(python: string, cases: Case[]): Promise<Results[]> {
  const { success, stdout, stderr } = await new Deno.Command(python, {
    args: [SCRIPT, JSON.stringify(cases)],
  }).output();
  const lines = (bytes: Uint8Array): string[] => new TextDecoder().decode(bytes).trim().split("\n");
  if (!success) throw new Error(lines(stderr).at(-1) || "a peer crashed");
  return lines(stdout).filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}

/** Whether `python` can run the peers. If not, it says why. */
export async function hasPeers(python: string): Promise<boolean> {
  try {
    await runPeers(python, []);
    return true;
  } catch (error) {
    console.warn(
      `The other compressors are left out: ${(error as Error).message}\n` +
        "Run `pip install hdf5plugin`, or name another Python with --python.",
    );
    return false;
  }
}
