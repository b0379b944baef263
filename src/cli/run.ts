// Finds the command, runs it, and turns what goes wrong into one line and an exit code.

import { messageOf } from "../io/errors.ts";
import { printable } from "../base/text.ts";
import { type Command, parseArguments, UsageError } from "./arguments.ts";
import { compareCommand } from "./compare.ts";
import { compressCommand } from "./compress.ts";
import { decompressCommand } from "./decompress.ts";
import { devicesCommand } from "./devices.ts";
import { evaluateCommand } from "./evaluate.ts";
import { commandHelp, overview } from "./help.ts";
import { inspectCommand } from "./inspect.ts";
import { quantizeCommand } from "./quantize.ts";
import { inFlags } from "./remedies.ts";
import { type Outcome, runWithStreams } from "./streams.ts";
import { sweepCommand } from "./sweep.ts";
import { clearProgress } from "./terminal.ts";

/** As in deno.json, which `deno pack` leaves out of its tarball. A test keeps the two equal. */
const VERSION = "0.1.0";

const COMMANDS: readonly Command[] = [
  inspectCommand,
  sweepCommand,
  quantizeCommand,
  compareCommand,
  evaluateCommand,
  compressCommand,
  decompressCommand,
  devicesCommand,
];

/** Runs a command line. Returns 0 on success, 1 if the work failed, and 2 if the line is wrong. */
export async function run(args: readonly string[]): Promise<number> {
  const [name, ...rest] = args[0] === "help" ? [...args.slice(1), "--help"] : args;
  const command = COMMANDS.find((each) => each.name === name);
  try {
    const { report, isPiped } = command
      ? await runCommand(command, rest)
      : { report: answerWithoutCommand(name) };
    clearProgress();
    console[isPiped ? "error" : "log"]("%s", printableLines(report));
    return 0;
  } catch (error) {
    clearProgress();
    const message = inFlags(messageOf(error), command);
    const help = `. See "fewbits ${command ? `${command.name} ` : ""}--help"`;
    console.error("%s", `fewbits: ${printable(message)}${error instanceof UsageError ? help : ""}`);
    return error instanceof UsageError ? 2 : 1;
  }
}

/** Prints a warning of the library, clear of the progress bar. */
export function warn(message: string): void {
  clearProgress();
  console.error("%s", printable(inFlags(message)));
}

async function runCommand(command: Command, args: string[]): Promise<Outcome> {
  if (args.includes("--help") || args.includes("-h")) return { report: commandHelp(command) };
  return await runWithStreams(command, parseArguments(command, args));
}

/** Whatever names a command has put in its report, no escape sequence reaches the terminal. */
function printableLines(report: string): string {
  return report.split("\n").map(printable).join("\n");
}

function answerWithoutCommand(word: string | undefined): string {
  if (word === "--help" || word === "-h") return overview(COMMANDS);
  if (word === "--version") return `fewbits ${VERSION}`;
  const cause = word === undefined ? "no command is given" : `there is no command "${word}"`;
  throw new UsageError(
    `Cannot run: ${cause}. Choose from ${COMMANDS.map(({ name }) => name).join(", ")}`,
  );
}
