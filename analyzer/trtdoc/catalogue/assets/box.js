// The index's one box, which holds either typed words or a log: pasted, dropped or chosen as a file.
"use strict";

const Box = (() => {
  const LONGEST = 200_000; // a longer log is not put in the box, which would take seconds to lay it out
  const WORDS = /^[^[\]:/\\]{0,40}$/;
  const [finder, query, file, choose] = ["finder", "query", "file", "choose"].map((id) => document.getElementById(id));
  const prompt = query.placeholder;
  // Null for typed words. A log that is in the box has its `text`. Any other has a `label`, and a `key` in Memory.
  let log = null;
  let changed, replacing;

  function set(next, words = "") {
    if (log?.key && log.key !== next?.key) Memory.forget(log.key);
    log = next;
    const text = log ? (log.text ?? "") : words;
    if (query.value !== text) query.value = text;
    query.placeholder = log?.label ? `${log.label}. Type to search again, or paste another.` : prompt;
  }

  function hold(blob, name) {
    const size = blob.size < 1e6 ? `${Math.ceil(blob.size / 1e3)} kB` : `${(blob.size / 1e6).toFixed(1)} MB`;
    return { blob, name, label: `${name ?? "A pasted log"} (${size})`, key: Memory.keep(blob) };
  }

  function take(content, ...others) {
    if (content instanceof File) set({ ...hold(content, content.name), others: others.length });
    else set(content.length < LONGEST ? { text: content } : hold(new Blob([content])));
    query.focus();
    changed(0);
  }

  // A phone's keyboard pastes without saying so, but only a paste brings more than a few plain words at once.
  function isTyped({ inputType = "insertText", data }) {
    return Finder.isShort(query.value) && !/Paste|Drop|Yank|history/.test(inputType) && (data?.length === 1 || WORDS.test(data ?? ""));
  }

  query.addEventListener("beforeinput", () => (replacing = query.selectionEnd - query.selectionStart === query.value.length));
  query.addEventListener("input", (event) => {
    const edited = log?.text && !replacing;
    replacing = false;
    const isLog = query.value.trim() && (edited || !isTyped(event));
    set(isLog ? { text: query.value } : null, query.value);
    changed(isLog && edited ? 300 : 40);
  });
  // A new log takes the place of the old, wherever the keyboard is. A few words may join a typed search.
  document.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text");
    const content = event.clipboardData.files[0] ?? text;
    const joins = event.target === query && !log && query.value && content === text && WORDS.test(text) && Finder.isShort(text);
    if (joins || !(content instanceof File || text.trim())) return;
    event.preventDefault();
    take(content);
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    finder.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => finder.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    finder.classList.remove("dropping");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    take(...event.dataTransfer.files);
  });
  choose.addEventListener("click", () => file.click());
  file.addEventListener("change", () => {
    if (file.files.length) take(file.files[0]);
    file.value = "";
  });

  return {
    set,
    log: () => log,
    words: () => (log ? "" : query.value),
    // `listener` is given the milliseconds for which it may wait for more typing.
    watch: (listener) => (changed = listener),
  };
})();
