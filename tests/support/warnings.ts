/** What `call` gave to `console.warn`, which prints none of it. */
export async function warningsOf(call) {
  const { warn } = console;
  const warnings = [];
  console.warn = (message) => warnings.push(message);
  try {
    await call();
  } finally {
    console.warn = warn;
  }
  return warnings;
}
