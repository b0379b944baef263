import assert from "node:assert/strict";
import { ColumnTable } from "arquero";
import { tableOf, withProgress } from "../../src/notebook/mod.ts";
import { DISPLAY, MARKUP } from "./support.ts";

Deno.test("a table is arquero's, and what its verbs return still shows itself", () => {
  const table = tableOf([{ kind: "a", n: 1 }, { kind: "a", n: 2 }, { kind: "b", n: 4 }]);
  assert(table instanceof ColumnTable);
  const sums = table.groupby("kind").rollup({ sum: "op.sum(d.n)" }).join(table.dedupe("kind"));
  assert.equal(Deno.inspect(sums.select("kind", "sum")), "kind  sum\na       3\nb       4");
  assert.match(sums[DISPLAY]()["text/html"], /<td[^>]*>3<\/td>/);
});

Deno.test("a column that only some rows have is kept", () => {
  assert.equal(`${tableOf([{ a: 1 }, { a: 2, b: "x" }])}`, "a  b\n1\n2  x");
});

Deno.test("small numbers keep three digits", () => {
  const table = tableOf([{ a: 0.01234, b: 1.5e-19 }, { a: 20, b: Infinity }]);
  assert.deepEqual(`${table}`.split(/\s+/).slice(3), ["0.0123", "1.50e-19", "20.0000", "Infinity"]);
});

Deno.test("markup in cells and headings stays text", () => {
  const html = tableOf([{ [MARKUP]: MARKUP }])[DISPLAY]()["text/html"];
  assert.doesNotMatch(html, /<a |<\/script>|&amp;/);
  assert.equal(html.match(/&#60;a href/g).length, 2);
});

Deno.test("a long table says how many rows it leaves out", () => {
  const table = tableOf(Array.from({ length: 100 }, (_, n) => ({ n })));
  assert.match(`${table}`, /59\n… and 40 more$/);
});

/** The messages that `run` sends to a stand-in for the kernel. */
async function broadcastsOf(run) {
  const sent = [];
  const broadcast = (kind, { data, transient }) => void sent.push({ kind, ...data, ...transient });
  Deno.jupyter = { broadcast };
  try {
    await run();
  } finally {
    Deno.jupyter = undefined;
  }
  return sent;
}

Deno.test("progress in a notebook is one output, which ends by naming the device", async () => {
  const work = async (report) => {
    await new Promise((resume) => setTimeout(resume, 250));
    report({ done: 1, total: 4 });
  };
  const sent = await broadcastsOf(() => withProgress("Working", work, { device: "cpu" }));
  assert.deepEqual(sent.map(({ kind }) => kind), [
    "display_data",
    "update_display_data",
    "update_display_data",
  ]);
  assert.equal(new Set(sent.map(({ display_id }) => display_id)).size, 1);
  assert.match(sent[1]["text/html"], /aria-valuenow="25".*currentColor 25%/);
  assert.match(sent[2]["text/plain"], /^Working: [\d.]+ s on the CPU$/);
});

Deno.test("progress says so when the work fails", async () => {
  const fail = () => Promise.reject(new Error("broken"));
  const sent = await broadcastsOf(() =>
    assert.rejects(withProgress("Working", fail, { device: "cpu" }), /broken/)
  );
  assert.match(sent.at(-1)["text/plain"], /stopped after/);
});
