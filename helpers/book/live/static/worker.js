// Loads Python, and runs the cells that the page sends. To stop it, the page ends this worker.
import { loadPyodide } from "./pyodide/pyodide.mjs";

let run;
const fail = (error) => postMessage({ failed: `Python ${run ? "crashed" : "could not be loaded"} (${error.message}).` });

async function download(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name}: ${response.status} ${response.statusText}`);
  return response.arrayBuffer();
}

async function load(family) {
  // Pyodide waits for ever if this file is missing, has another type or breaks off.
  const { headers } = await fetch("pyodide/pyodide.asm.wasm", { method: "HEAD" });
  if (headers.get("Content-Type") !== "application/wasm") throw new Error("its .wasm file is not served as application/wasm");
  onunhandledrejection = ({ reason }) => fail(reason);

  const [python, ...archives] = await Promise.all([loadPyodide(), download("numpy.whl"), download(`${family}.zip`)]);
  postMessage({ progress: "Loading NumPy…" });
  for (const archive of archives) python.unpackArchive(archive, "zip");
  return python.runPython(`
import json, numpy
from helpers.book.live.runner import run_in_page
sample = dict(numpy.load("sample.npz"))
lambda family, cells, show, exercise, beside: json.dumps(
    run_in_page(family, dict(json.loads(cells)), None if exercise else sample, show, exercise, beside)
)`);
}

onmessage = async ({ data: { family, cells, exercise, beside } }) => {
  try {
    run ??= await load(family);
    postMessage({ progress: "Running…" });
    const show = (print) => postMessage({ print });
    postMessage({ reply: JSON.parse(run(family, JSON.stringify(cells), show, exercise, beside)) });
  } catch (error) {
    fail(error);
  }
};
