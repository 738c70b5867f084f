// Asks the worker about a log. Only the newest question is answered.
"use strict";

const Explainer = (() => {
  const PATIENCE = 0.2; // as a share of the time that a start takes on this machine
  const files = JSON.parse(document.currentScript.dataset.files);
  for (const file of Object.values(files)) file.href = new URL(file.href, location.href).href;
  let worker, ready, timer, progress, began;
  let patience; // how long the worker has to let an unwanted log go, before it is ended and another is started
  let wanted; // the question that the page waits for
  let running; // the question that the worker is on

  function start() {
    // A worker that is made from a blob is bound by the page's security policy. One from a file is not.
    const script = new Blob([`import ${JSON.stringify(files["worker.js"].href)};`], { type: "text/javascript" });
    worker = new Worker(URL.createObjectURL(script), { type: "module" });
    worker.onmessage = ({ data }) => receive(data);
    worker.onerror = (event) => receive({ failed: event.message || "worker.js could not be run" });
    worker.postMessage({ files });
    progress = { stage: "loading" };
    began = performance.now();
  }

  function stop() {
    if (worker) worker.onmessage = worker.onerror = null;
    worker?.terminate();
    worker = ready = running = null;
  }

  function advance() {
    clearTimeout(timer);
    if (running) {
      worker.postMessage({ unwanted: true });
      timer = setTimeout(() => (stop(), advance()), patience);
    }
    if (!wanted) return;
    if (!worker) start();
    if (!ready) return wanted.onProgress(progress);
    wanted.onProgress({ stage: "reading" });
    if (running) return;
    running = wanted;
    worker.postMessage(running.question);
  }

  function receive(message) {
    const current = !running || running === wanted ? wanted : null;
    if (message.stage) {
      progress = message;
      return current?.onProgress(message);
    }
    if (message.ready) patience = (performance.now() - began) * PATIENCE;
    if ("failed" in message) stop();
    else [ready, running] = [true, null];
    if (current && !message.ready) {
      wanted = null;
      if (message.answer) current.resolve(message.answer);
      else current.reject(new Error(message.failed));
    }
    advance();
  }

  // `question` is {blob, name, tool, release}. The promise of a question that a newer one replaces never settles.
  function ask(question, onProgress) {
    return new Promise((resolve, reject) => {
      wanted = { question, onProgress, resolve, reject };
      advance();
    });
  }

  function prepare() {
    if (!worker) start();
  }

  function cancel() {
    wanted = null;
    advance();
  }

  // `version` changes with trtdoc's code and knowledge. A page that is opened from a file may start no worker.
  return { ask, prepare, cancel, version: files["trtdoc.zip"].href, usable: location.protocol !== "file:" };
})();
