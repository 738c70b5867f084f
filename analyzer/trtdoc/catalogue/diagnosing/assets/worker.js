// Runs trtdoc under Pyodide, away from the page's own thread. It is sent the files' addresses, and then one log at a time.

const PIECE = 1 << 16;
// Where WebAssembly can wait for a promise, the worker hears between two pieces that a log is no longer wanted.
const CAN_WAIT = "Suspending" in WebAssembly;
const SETUP = `
from pyodide.ffi import run_sync
from trtdoc.catalogue.diagnosing.answer import answer
from trtdoc.knowledge.base import open_knowledge

kb = open_knowledge()

def explain(read, waits, *question):
    return answer(kb, iter(lambda: (run_sync(read()) if waits else read()).to_bytes(), b""), *question)

explain`;
// Reading it imports what a diagnosis imports only at need, so that no later log waits for that.
const SAMPLE = "&&&& RUNNING TensorRT.trtexec # trtexec --onnx=a.onnx\n[E] Error[1]: an error that no entry has\n";

const fail = (error) => postMessage({ failed: String(error?.message ?? error).trim().split("\n").at(-1) });

async function download({ href, size }, count) {
  const name = new URL(href).pathname.split("/").at(-1);
  const response = await fetch(href).catch(() => Promise.reject(new Error(`${name} could not be fetched`)));
  if (!response.ok) throw new Error(`${name}: HTTP status ${response.status}`);
  const counter = new TransformStream({
    transform(piece, onward) {
      count(piece.length);
      onward.enqueue(piece);
    },
  });
  const bytes = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
  if (bytes.byteLength !== size) throw new Error(`${name} is not the file that this page was written with`);
  return bytes;
}

async function load(files) {
  const wanted = ["pyodide/pyodide.asm.wasm", "pyodide/python_stdlib.zip", "trtdoc.zip"].map((name) => files[name]);
  const total = wanted.reduce((sum, { size }) => sum + size, 0);
  let done = 0;
  const count = (bytes) => postMessage({ stage: "loading", done: (done += bytes), total });
  const [{ loadPyodide }, { default: createPyodideModule }, lock, wasm, library, archive] = await Promise.all([
    import(files["pyodide/pyodide.js"].href),
    import(files["pyodide/pyodide.asm.js"].href),
    download(files["pyodide/pyodide-lock.json"], () => {}),
    ...wanted.map((file) => download(file, count)),
  ]);
  postMessage({ stage: "starting" });
  // Pyodide would fetch its two large files again, with no version in their addresses, and would wait for ever if
  // the browser refused its code. So it is given the bytes, and from here on this worker can fetch nothing.
  self.fetch = async (address) => new Response(String(address).endsWith(".zip") ? library : null);
  WebAssembly.instantiateStreaming = (_, imports) => WebAssembly.instantiate(wasm, imports).catch(fail);
  const indexURL = new URL(".", files["pyodide/pyodide.js"].href).href;
  const python = await loadPyodide({ indexURL, createPyodideModule, lockFileContents: new TextDecoder().decode(lock) });
  python.unpackArchive(archive, "zip");
  return python.runPython(SETUP);
}

let explain, unwanted;

// The log is read piece by piece, so that a file of any size takes little memory. An unwanted one ends at once.
async function answer({ blob, name, release, tool }, report) {
  let done = 0;
  function read() {
    if (done && done < blob.size) report({ stage: "reading", done, total: blob.size });
    const piece = unwanted ? new Blob() : blob.slice(done, (done += PIECE));
    return CAN_WAIT ? piece.arrayBuffer() : new FileReaderSync().readAsArrayBuffer(piece);
  }
  unwanted = false;
  const question = [read, CAN_WAIT, name, release, tool];
  return JSON.parse(await (CAN_WAIT ? explain.callPromising(...question) : explain(...question)));
}

self.onmessage = async ({ data }) => {
  try {
    if (data.files) {
      explain = await load(data.files);
      await answer({ blob: new Blob([SAMPLE]), name: "-", release: "", tool: "" });
      postMessage({ ready: true });
    } else if (data.unwanted) {
      unwanted = true;
    } else {
      postMessage({ answer: await answer(data, (progress) => postMessage(progress)) });
    }
  } catch (error) {
    fail(error);
  }
};
