// SZ3, SPERR and zfp, through a Python that has hdf5plugin.

import { runScript } from "./python.ts";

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

/** The results for each case. */
export function runPeers(python: string, cases: Case[]): Promise<Results[]> {
  return runScript(python, "hdf5_filters.py", cases);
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
