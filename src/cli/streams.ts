// Lets `-` name standard input or output. Readers and writers need to seek, so each stream passes
// through a temporary file, and a command that fails has written nothing to its pipe.

import { join } from "node:path";
import { explainSystemError } from "../io/errors.ts";
import { assertNotInput, removedAfterUse } from "../io/output.ts";
import type { Arguments, Command } from "./arguments.ts";

/** What a command had to say, and whether its output file took standard output for itself. */
export interface Outcome {
  report: string;
  isPiped?: boolean;
}

/** Runs a command, with a file in the place of each `-`. Its output may be none of its inputs. */
export async function runWithStreams(command: Command, args: Arguments): Promise<Outcome> {
  const { inputs, output } = args.files();
  const isPiped = output === "-";
  if (output !== undefined && !isPiped) {
    await assertNotInput(output, inputs.map((path) => path === "-" ? "/dev/stdin" : path));
  }
  if (!isPiped && !inputs.includes("-")) return { report: await command.run(args), isPiped };
  if (isPiped && Deno.stdout.isTerminal()) {
    throw args.mistake("it writes no binary data to a terminal. Name a file, or use a pipe");
  }

  using folder = removedAfterUse(await Deno.makeTempDir({ prefix: "fewbits-" }));
  const stdin = join(folder.path, "stdin");
  const stdout = join(folder.path, `stdout${command.pipedExtension ?? ""}`);
  const asTyped = (text: string): string => text.replaceAll(stdin, "-").replaceAll(stdout, "-");
  try {
    if (inputs.includes("-")) await saveStandardInput(stdin);
    const report = await command.run(args.withStreamsAt(stdin, stdout));
    if (isPiped) await sendToStandardOutput(stdout);
    return { report: asTyped(report), isPiped };
  } catch (error) {
    if (error instanceof Error) error.message = asTyped(error.message);
    throw error;
  }
}

async function saveStandardInput(path: string): Promise<void> {
  await Deno.writeFile(path, Deno.stdin.readable).catch((error) => {
    throw explainSystemError("copy standard input to a temporary file", error);
  });
}

async function sendToStandardOutput(path: string): Promise<void> {
  const file = await Deno.open(path);
  await file.readable.pipeTo(Deno.stdout.writable, { preventClose: true }).catch((error) => {
    throw explainSystemError("write to standard output", error);
  });
}
