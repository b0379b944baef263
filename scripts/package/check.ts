// `deno task package`: uses the last commit as its users would, from projects outside the checkout.
// It needs git and npm, and the npm registry, since each project starts with an empty Deno cache.

import assert from "node:assert/strict";
import { basename, join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { writeTinyModel } from "../../tests/model/tiny_model.ts";

const ROOT = join(import.meta.dirname!, "../..");
const PROGRAM = "scripts/package/user_program.ts";
const INPUTS = [
  "tests/io/fixtures/stored.npz",
  "tests/io/fixtures/lone_offset64.nc",
  "tests/io/fixtures/lone_netcdf4.nc",
  "examples/data/coads.nc",
];

const scratch = await Deno.realPath(await Deno.makeTempDir({ prefix: "fewbits-package-" }));
addEventListener("unload", () => Deno.removeSync(scratch, { recursive: true }));
const clone = join(scratch, "fewbits");
await run(scratch, ["git", "clone", pathToFileURL(ROOT).href, clone]);
const manifest = JSON.parse(await Deno.readTextFile(join(clone, "deno.json")));
const exported: [name: string, path: string][] = Object.entries(manifest.exports);

await check("JSR would get the exports, what they import, and no other code", checkPublishedFiles);
await check("It runs from the tarball", () => useInProject("tarball", installTarball));
await check("It runs from a clone", () => useInProject("linked", linkClone));
await check("It runs over HTTP", async () => {
  await using server = serveClone();
  await useInProject(
    "http",
    (project) => importFrom(`http://127.0.0.1:${server.addr.port}`, project),
  );
});

async function check(claim: string, work: () => Promise<void>): Promise<void> {
  const start = performance.now();
  await work();
  console.log(`${claim}: ok, ${Math.round((performance.now() - start) / 1000)} s`);
}

/** Runs a command that must succeed. */
async function run(
  cwd: string,
  [program, ...args]: string[],
  env: Record<string, string> = {},
): Promise<{ out: string; err: string }> {
  const command = new Deno.Command(program, { args, cwd, env: { ...env, NO_COLOR: "1" } });
  const { success, stdout, stderr } = await command.output();
  const [out, err] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert(success, `${program} ${args.join(" ")} failed in ${cwd}:\n${out}${err}`);
  return { out, err };
}

async function checkPublishedFiles(): Promise<void> {
  const inClone = (url: string): string => relative(clone, fileURLToPath(url));
  const { err: listing } = await run(clone, ["deno", "publish", "--dry-run"]);
  const published = listing.match(/(?<=^ +)file:\S+/gm)!.map(inClone);

  const needed = new Set(["LICENSE", "README.md", "deno.json"]);
  for (const [, path] of exported) {
    const { out } = await run(clone, ["deno", "info", "--json", path]);
    for (const { specifier } of JSON.parse(out).modules) {
      if (specifier.startsWith("file:")) needed.add(inClone(specifier));
    }
  }
  assert.deepEqual(published.sort(), [...needed].sort());
}

/** `install` makes a project depend on fewbits, and returns how Deno then finds the command line. */
async function useInProject(
  name: string,
  install: (project: string) => Promise<string>,
): Promise<void> {
  const project = join(scratch, name);
  await Deno.mkdir(project);
  for (const path of [PROGRAM, ...INPUTS]) {
    await Deno.copyFile(join(clone, path), join(project, basename(path)));
  }
  const cli = await install(project);
  const deno = async (...args: string[]): Promise<string> =>
    (await run(project, ["deno", "run", "--allow-all", ...args], {
      DENO_DIR: join(project, "cache"),
    })).out;
  const fewbits = (line: string): Promise<string> => deno(cli, ...line.split(" "));

  await deno("--check", basename(PROGRAM));
  assert.equal(await fewbits("--version"), `fewbits ${manifest.version}\n`);
  assert.match(await fewbits("inspect weights.gguf"), /weights +q8_0 +64x256/);

  // The README's two commands, with a made-up model in place of the Hub's.
  await writeTinyModel(join(project, "llama"), "llama", { width: 32, layers: 1 });
  assert.match(
    await fewbits("quantize llama out.gguf --mix q4_k_m --calibrate --tokens 64"),
    /Wrote out\.gguf: 11 tensors/,
  );
  assert.match(await fewbits("compress coads.nc out.zarr --rel 1e-3"), /SST +abs 1\.38e-2/);
  assert.match(await fewbits("decompress out.zarr back.nc"), /back\.nc/);
}

async function installTarball(project: string): Promise<string> {
  await run(clone, ["deno", "pack", "--output", join(project, "fewbits.tgz")]);
  await Deno.writeTextFile(join(project, "package.json"), JSON.stringify({ type: "module" }));
  await run(project, ["npm", "install", "./fewbits.tgz"]);
  return `npm:${manifest.name}/cli`;
}

async function linkClone(project: string): Promise<string> {
  await Deno.writeTextFile(join(project, "deno.json"), JSON.stringify({ links: ["../fewbits"] }));
  return `${manifest.name}/cli`;
}

async function importFrom(origin: string, project: string): Promise<string> {
  const imports = Object.fromEntries(
    exported.map(([name, path]) => [manifest.name + name.slice(1), new URL(path, origin)]),
  );
  await Deno.writeTextFile(join(project, "deno.json"), JSON.stringify({ imports }));
  return `${manifest.name}/cli`;
}

/** Serves plain text, as a git host serves its raw files. */
function serveClone(): Deno.HttpServer<Deno.NetAddr> {
  return Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async ({ url }) => new Response(await Deno.readTextFile(join(clone, new URL(url).pathname))),
  );
}
