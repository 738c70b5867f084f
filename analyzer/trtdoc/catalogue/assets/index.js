// The index page: it shows what the box and the filters ask for, and keeps them for Back and for a reload.
"use strict";

(() => {
  const ids = ["finder", "query", "status", "notice", "progress", "diagnosis", "results", "browse", "clear"];
  const [finder, query, status, notice, progress, diagnosis, results, browse, clear] = ids.map((id) => document.getElementById(id));
  const filters = [...finder.querySelectorAll("select")];
  const explainer = typeof Explainer === "undefined" ? null : Explainer;
  const STAGES = { loading: "Loading trtdoc, for the first log only…", starting: "Starting trtdoc…", reading: "Reading the log…" };
  const choices = () => Object.fromEntries(filters.map((select) => [select.id, select.value]));
  let timer, drawn;
  let answer = null; // the diagnosis of the log in the box, and what it was `asked` with
  let waiting = false; // Enter was pressed, and the result has not come yet

  function say(element, text) {
    if (element.textContent !== text) element.textContent = text;
  }

  function warn(text) {
    say(notice, text);
    notice.hidden = !text;
  }

  function save() {
    const log = Box.log();
    const address = new URL(location.href);
    const q = Finder.isShort(Box.words()) && Box.words().trim();
    for (const [key, value] of Object.entries({ q, ...choices() })) {
      if (value) address.searchParams.set(key, value);
      else address.searchParams.delete(key);
    }
    Memory.save(address, log && { log: { ...log, blob: null }, answer });
  }

  function restore() {
    const given = new URLSearchParams(location.search);
    const reader = Reader.chosen();
    for (const select of filters) {
      select.value = reader[select.id] ?? given.get(select.id) ?? "";
      select.value ||= "";
    }
    Box.set(history.state?.log ?? null, given.get("q") ?? "");
    answer = history.state?.answer ?? null;
    drawn = { log: Box.log() };
  }

  async function contentOf(log) {
    if (!log.key) return new Blob([log.text]);
    log.blob ??= await Memory.recall(log.key);
    if (!log.blob) throw new Error("The browser has not kept this log. Paste it again.");
    // A folder, or a file that has gone, is found out only by reading.
    await log.blob.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Error(`${log.name} cannot be read as a file.`)));
    return log.blob;
  }

  function showProgress({ stage, done, total }) {
    say(status, STAGES[stage]);
    progress.hidden = false;
    if (total) progress.value = done / total;
    else progress.removeAttribute("value");
  }

  async function findEntries(log, chosen, isCurrent) {
    const text = log.text ?? (await (await contentOf(log)).text());
    if (!isCurrent()) return;
    if (/[\x01-\x06]/.test(text.slice(0, 2000))) throw new Error(`${log.name ?? "This"} is not plain text, which is all that the finder reads.`);
    say(status, Finder.show(text, chosen));
  }

  async function diagnose(log, chosen, isCurrent) {
    const { tool, release } = chosen;
    const asked = JSON.stringify([tool, release, explainer.version]);
    // One short line may as well be words to search for, and those need no waiting.
    const summary = log.text && Finder.isShort(log.text) ? Finder.show(log.text, { ...chosen, area: "", severity: "" }) : null;
    if (answer?.asked !== asked) {
      const blob = await contentOf(log);
      if (!isCurrent()) return;
      try {
        answer = { ...(await explainer.ask({ blob, name: log.name ?? "-", tool, release }, showProgress)), asked };
      } catch (error) {
        progress.hidden = true;
        finder.classList.remove("diagnosing");
        warn(`The diagnosis could not run (${error.message}), so this is only a search of the entries. Reload the page to try again.`);
        return findEntries(log, chosen, isCurrent);
      }
      save();
    }
    explainer.prepare(); // after Back the answer came from the history, and the next log should not wait for a start
    progress.hidden = true;
    if (answer.known) Finder.hide();
    Diagnosis.draw(diagnosis, answer, chosen);
    diagnosis.hidden = false;
    const options = [tool && `--tool ${tool}`, release && `--tensorrt ${release}`].filter(Boolean);
    say(status, `What ${["trtdoc explain", ...options].join(" ")} says of ${log.name ?? "this log"}:`);
    if (summary && results.firstChild) {
      diagnosis.appendChild(document.createElement("p")).textContent = `As words to search for: ${summary}`;
    }
  }

  async function showLog(log, chosen) {
    const mine = drawn;
    const isCurrent = () => drawn === mine;
    if (log.others) warn(`One file is read at a time, and this is the first of ${log.others + 1}.`);
    else if (explainer && !explainer.usable) warn("Opened from a file, this page can only search the entries. Served over HTTP, it gives the whole diagnosis.");
    try {
      await (explainer?.usable ? diagnose : findEntries)(log, chosen, isCurrent);
    } catch (error) {
      if (isCurrent()) say(status, error.message);
    }
    if (!isCurrent()) return;
    drawn.pending = false;
    if (waiting && document.activeElement === query) goToResult();
  }

  function update() {
    clearTimeout(timer);
    const [log, words, chosen] = [Box.log(), Box.words(), choices()];
    // Drawing the same results again would take the keyboard's focus from one of them.
    const search = JSON.stringify([words, chosen]);
    if (log === drawn.log && search === drawn.search) return;
    if (log !== drawn.log) answer = null;
    drawn = { log, search, pending: Boolean(log) };
    waiting = false;
    save();
    explainer?.cancel();
    Finder.hide();
    say(status, "");
    warn("");
    diagnosis.hidden = progress.hidden = true;
    diagnosis.replaceChildren();
    const asking = Boolean(log || words.trim() || chosen.area || chosen.severity);
    // An entry's link to its area carries the reader's tool and release, and must still arrive at that area.
    browse.hidden = asking || Boolean((chosen.tool || chosen.release) && !location.hash.startsWith("#area-"));
    clear.hidden = !asking && !Object.values(chosen).some(Boolean);
    finder.classList.toggle("diagnosing", Boolean(log && explainer?.usable));
    if (log) showLog(log, chosen);
    else if (browse.hidden) say(status, Finder.show(words, chosen));
  }

  function goToResult() {
    waiting = drawn.pending;
    if (waiting) return;
    const link = diagnosis.querySelector("h3 a") ?? results.querySelector("a");
    if (!diagnosis.hidden) status.scrollIntoView();
    (link ?? diagnosis).focus();
  }

  Box.watch((pause) => {
    clearTimeout(timer);
    if (pause) timer = setTimeout(update, pause);
    else update();
  });
  query.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    update();
    goToResult();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("textarea, select")) return;
    event.preventDefault();
    query.focus();
  });

  function chooseAgain({ target }) {
    if (!target.closest(".entries")) {
      Reader.remember(choices());
      Reader.carry(choices());
    }
    if (location.hash) Memory.save(location.pathname + location.search, history.state);
    update();
  }

  for (const select of filters) select.addEventListener("change", chooseAgain);
  clear.addEventListener("click", (event) => {
    for (const select of filters) select.value = "";
    Box.set(null);
    chooseAgain(event);
    query.focus();
  });
  // A link within the page makes an entry in the history that has no state.
  window.addEventListener("hashchange", save);
  restore();
  Reader.carry(choices());
  finder.hidden = false;
  update();
})();
