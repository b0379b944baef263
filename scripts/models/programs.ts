// Runs llama.cpp's programs, and others, from the PATH.

/** What a program printed. Throws, with all of that, if it fails. */
export async function run(
  program: string,
  ...args: string[]
): Promise<{ out: string; log: string }> {
  const { success, stdout, stderr } = await new Deno.Command(program, { args }).output();
  const [out, err] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!success) throw new Error(`Cannot run ${program} ${args.join(" ")}:\n${out}${err}`);
  return { out, log: out + err };
}
