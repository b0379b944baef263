// Opens the notebooks in JupyterLab, which gets any further arguments. The Deno kernel comes from
// kernels/ beside this file, so nothing is installed.

import { delimiter, dirname, join } from "node:path";

function prefixed(variable: string, folder: string): string {
  return [folder, Deno.env.get(variable) ?? []].flat().join(delimiter);
}

const here = import.meta.dirname!;
const lab = new Deno.Command("jupyter-lab", {
  args: ["notebooks/1-tour.ipynb", "--ServerApp.root_dir=.", ...Deno.args],
  cwd: join(here, "../.."),
  env: {
    JUPYTER_PATH: prefixed("JUPYTER_PATH", here),
    // The kernel must be Deno itself: the stop button would kill a launcher script around it.
    PATH: prefixed("PATH", dirname(Deno.execPath())),
  },
});

// Ctrl-C is for JupyterLab, which asks before it stops.
Deno.addSignalListener("SIGINT", () => {});
try {
  Deno.exit((await lab.spawn().status).code);
} catch (error) {
  if (!(error instanceof Deno.errors.NotFound)) throw error;
  console.error(
    "Cannot open the notebooks: jupyter-lab is not on the PATH. Install it with one of\n" +
      "  pipx install jupyterlab\n  pip install jupyterlab\n  conda install -c conda-forge jupyterlab",
  );
  Deno.exit(1);
}
