// Turns the signals that would kill the command into an exit, which removes a half-written file.

/** Makes each signal end the process with the code that a shell would report for it. */
export function exitOnSignals(): void {
  const exit = (signalNumber: number) => () => Deno.exit(128 + signalNumber);
  if (Deno.build.os !== "windows") {
    // With any listener, Deno stops ignoring SIGHUP. So this comes first, and keeps nohup working.
    Deno.addSignalListener("SIGHUP", isUnderNohup() ? () => {} : exit(1));
    Deno.addSignalListener("SIGTERM", exit(15));
  }
  Deno.addSignalListener("SIGINT", exit(2));
}

/** Deno cannot ask whether SIGHUP is ignored. But a child inherits that, and survives the signal. */
function isUnderNohup(): boolean {
  if (Deno.permissions.querySync({ name: "run" }).state !== "granted") return false;
  try {
    return new Deno.Command("/bin/sh", { args: ["-c", "kill -HUP $$"] }).outputSync().success;
  } catch {
    return false; // Some containers have no shell.
  }
}
