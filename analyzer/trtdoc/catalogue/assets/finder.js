// The index's list of results: the entries for typed words, for the filters, or for the messages of a log.
"use strict";

const Finder = (() => {
  const TYPED = 120; // characters up to which one line is searched for as words, too
  const GUESSES = 3;
  const results = document.getElementById("results");
  const byId = new Map(ENTRIES.map((entry) => [entry.id, entry]));
  const entries = [...document.querySelectorAll("#browse li")].map((row) =>
    Object.assign(byId.get(row.dataset.id), { row, title: row.firstChild.textContent, area: row.closest("section").id }),
  );
  const counted = (count) => `${count} ${count === 1 ? "entry" : "entries"}`;
  const isShort = (text) => text.length <= TYPED && !text.trim().includes("\n");
  let matcher, words, last;

  function find(text) {
    if (!text.trim()) return { items: entries.map((entry) => ({ entry })) };
    matcher ??= new Signatures.Matcher(entries);
    words ??= new Words.Index(entries);
    const { found, errors, explained, unknown, passed } = Logs.read(text, matcher);
    const typed = isShort(text);
    const searched = typed ? words.search(text) : [];
    const guessing = !explained && !searched.length && !passed;
    const close = guessing ? words.closest(unknown.slice(0, 8)).slice(0, GUESSES) : [];
    const partial = guessing && typed && !found.length && !close.length ? words.search(text, 1).slice(0, GUESSES) : [];
    const matched = new Set(found.map(({ entry }) => entry));
    const more = (list, guess) => list.filter((entry) => !matched.has(entry)).map((entry) => ({ entry, guess }));
    const items = found.map(({ entry, line }) => ({ entry, line: typed ? null : line, error: !passed && errors > 0 }));
    // A guess at an error stands below the errors that match, and above the log's warnings.
    items.splice(errors, 0, ...more(close, "Its wording is close to an error of yours."));
    return { items: [...items, ...more(searched), ...more(partial, "It has all but one of your words.")], passed };
  }

  // An entry that names no tool or release is not ruled out by one, but those that name it come first.
  function narrow(items, { area, severity, tool, release }, ordered) {
    const hasTool = (entry) => entry.tools?.includes(tool);
    const hasRelease = (entry) => entry.releases?.split(" ").includes(release);
    const kept = items.filter(
      ({ entry }) =>
        (!area || entry.area === area) &&
        (!severity || entry.severity === severity) &&
        (!tool || !entry.tools || hasTool(entry)) &&
        (!release || !entry.ranged || hasRelease(entry)),
    );
    if (ordered || !(tool || release)) return { kept, remark: "" };
    const names = ({ entry }) => Boolean(hasTool(entry)) * 2 + Boolean(hasRelease(entry));
    const what = [tool && "tool", release && "release"].filter(Boolean).join(" or ");
    const own = kept.filter(names).length;
    const remark = own ? `, first the ${own} about this ${what}. The rest are not limited to one` : `, none of them limited to a ${what}`;
    return { kept: kept.sort((a, b) => names(b) - names(a)), remark };
  }

  function rowFor({ entry, line, guess }, chosen) {
    const row = entry.row.cloneNode(true);
    row.firstChild.href = Reader.address(row.firstChild.href, chosen);
    if (line || guess) {
      const why = row.appendChild(document.createElement("p"));
      const label = why.appendChild(document.createElement("b"));
      why.className = guess ? "why guess" : "why";
      label.textContent = guess ? "Not a match." : `Line ${line.number}`;
      why.append(" ", guess ?? line.text.slice(0, 400));
    }
    return row;
  }

  // Fills the list, and gives the sentence that says what it holds.
  function show(text, chosen) {
    if (text !== last?.text) last = { text, ...find(text) };
    const { kept, remark } = narrow(last.items, chosen, text.trim());
    results.replaceChildren(...kept.map((item) => rowFor(item, chosen)));
    results.hidden = false;
    const hidden = text.trim() ? last.items.length - kept.length : 0;
    const sure = kept.filter(({ guess }) => !guess);
    const sentences = [sure.length ? `${counted(sure.length)}${sure[0].line ? " in this log" : remark}` : "No entry matches"];
    if (last.passed) sentences.unshift("The log says that the build passed");
    if (hidden) sentences.push(`The filters hide ${hidden}`);
    else if (!kept.length && text.trim() && isShort(text)) sentences.push("Try fewer words, or paste the whole log");
    if (sure[0]?.error) sentences.push("This finds the entry, not the cause: trtdoc explain names that from the log");
    return `${sentences.join(". ")}.`;
  }

  function hide() {
    results.replaceChildren();
    results.hidden = true;
  }

  return { show, hide, isShort };
})();
