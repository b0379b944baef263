// Checks in Chromium, with all but the local server blocked, that a chart in stock JupyterLab draws,
// answers a hover and follows the page's width and theme, that maps zoom together, that a wide table
// scrolls, and that a committed notebook shows its pictures before it is trusted.
// It needs jupyter-lab on the PATH, and the browser's path as its argument.

import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium } from "playwright-core";

const ROOT = join(import.meta.dirname!, "../..");
const NAME = '<b>q</b> $x$ & "co"';
const POINT = { format: NAME, family: "ggml", bitsPerWeight: 4.5, sqnr: 21 };
const CELL = `
  import { plotAccuracy, plotField, tableOf } from "@fewbits/fewbits/notebook";
  const field = { data: new Float32Array(600).map((_, i) => i), shape: [20, 30] };
  await Deno.jupyter.display(plotAccuracy([${JSON.stringify(POINT)}]));
  await Deno.jupyter.display(await plotField(field, field));
  tableOf([{ words: "word ".repeat(60) }]);`;

/** A folder for JupyterLab's state, with the tour and a notebook that has not been run. */
async function makeFolder(): Promise<string> {
  const folder = await Deno.makeTempDir();
  const tour = await Deno.readTextFile(join(ROOT, "notebooks/1-tour.ipynb"));
  const cell = { id: "chart", cell_type: "code", source: CELL, metadata: {}, outputs: [] };
  const fresh = { ...JSON.parse(tour), cells: [{ ...cell, execution_count: null }] };
  await Deno.writeTextFile(join(folder, "tour.ipynb"), tour);
  await Deno.writeTextFile(join(folder, "fresh.ipynb"), JSON.stringify(fresh));
  await Deno.writeTextFile(join(folder, "deno.json"), JSON.stringify({ links: [ROOT] }));
  return folder;
}

/** Starts JupyterLab, and waits for the file in which it writes its address. */
async function startLab(folder: string) {
  const flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--log-level=ERROR"];
  const offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"];
  const process = new Deno.Command("jupyter-lab", {
    args: [...flags, ...offline, "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"],
    cwd: folder,
    env: {
      JUPYTER_PATH: import.meta.dirname!,
      JUPYTER_DATA_DIR: folder,
      JUPYTER_CONFIG_DIR: folder,
      JUPYTER_RUNTIME_DIR: folder,
    },
  }).spawn();
  for (let second = 0; second < 90; second++) {
    await new Promise((resume) => setTimeout(resume, 1000));
    const info = await Deno.readTextFile(join(folder, `jpserver-${process.pid}.json`))
      .catch(() => undefined);
    if (info) return { process, ...JSON.parse(info) as { url: string; token: string } };
  }
  process.kill();
  throw new Error("Cannot check the browser: JupyterLab did not start");
}

await using cleanup = new AsyncDisposableStack();
const folder = await makeFolder();
cleanup.defer(() => Deno.remove(folder, { recursive: true }));
const lab = await startLab(folder);
cleanup.use(lab.process);
const browser = await chromium.launch({ executablePath: Deno.args[0] });
cleanup.defer(() => browser.close());

const page = await browser.newPage({ viewport: { width: 1300, height: 1800 } });
page.setDefaultTimeout(120_000);
const blocked: string[] = [];
await page.route((url) => !url.href.startsWith(lab.url), (route) => {
  blocked.push(route.request().url());
  return route.abort();
});

await page.goto(`${lab.url}lab/tree/fresh.ipynb?token=${lab.token}`);
await page.getByText("Deno | Idle").waitFor();
await page.locator(".jp-CodeCell .cm-content").click();
await page.keyboard.press("Control+Enter");
await page.locator(".js-plotly-plot .scatterlayer .point").hover({ force: true });
const label = await page.locator(".hoverlayer .hovertext").textContent();
assert(label?.includes(`format: ${NAME}`) && label.includes("sqnr: 21"), `The hover says ${label}`);

/** Waits until an expression holds in the page, where `plots` are the live charts. */
async function until(condition: string): Promise<void> {
  const plots = '[...document.querySelectorAll(".js-plotly-plot")]';
  await page.waitForFunction(`((plots) => ${condition})(${plots})`);
}

const map = (await page.locator(".js-plotly-plot .x3y .nsewdrag").boundingBox())!;
await page.mouse.move(map.x + 20, map.y + 20);
await page.mouse.down();
await page.mouse.move(map.x + 80, map.y + 80, { steps: 4 });
await page.mouse.up();
const ZOOMED = `["xaxis", "xaxis2", "xaxis3"].every((name) => plots[1].layout[name].range[1] < 15)`;
await until(ZOOMED);

await page.getByRole("menuitem", { name: "Settings" }).click();
await page.locator(".lm-Menu-itemLabel", { hasText: /^Theme$/ }).click();
await page.getByText("JupyterLab Dark", { exact: true }).click();
await until('plots.every(({ layout }) => layout.template.layout.paper_bgcolor === "#111111")');
await until(ZOOMED);

await page.setViewportSize({ width: 800, height: 1800 });
await until(`plots.every((plot) =>
  plot.getBoundingClientRect().width <= Math.min(plot.parentElement.clientWidth + 1, 700))`);
await until(`[...document.querySelectorAll(".jp-OutputArea table")].some((table) =>
  table.parentElement.scrollWidth > table.parentElement.clientWidth && table.clientHeight < 90)`);

await page.goto(`${lab.url}lab/tree/tour.ipynb`);
const picture = page.locator('.jp-OutputArea img[alt="Accuracy against bits"]');
await picture.waitFor({ state: "attached" });
assert.equal(await picture.evaluate((image) => Reflect.get(image, "naturalWidth")), 780);

assert.deepEqual(blocked, []);
console.log("Charts and tables work in JupyterLab, narrow and dark too, with no network.");
