// The index's list of results: the entries for typed words, for the filters, or for the messages of a log.
"use strict";

const Finder = (() => {
  const TYPED = 120; // characters up to which one line is searched for as words, too
  const FEW_WORDS = 6; // a recognised message that is longer was pasted, and its words are not searched for
  const GUESSES = 3;
  const results = document.getElementById("results");
  const references = document.getElementById("references");
  const byId = new Map(ENTRIES.map((entry) => [entry.id, entry]));
  const entries = [...document.querySelectorAll("#browse section li")].map((row) =>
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
    const isMessage = explained && Spelling.split(text).length > FEW_WORDS;
    const { hits, readAs = "" } = typed && !isMessage ? words.search(text) : { hits: [] };
    const guessing = !explained && hits.every(({ lacks }) => lacks.length) && !passed;
    const close = guessing ? words.closest(unknown.slice(0, 8)).slice(0, GUESSES) : [];
    const matched = new Set(found.map(({ entry }) => entry));
    const guesses = close.filter((entry) => !matched.has(entry));
    // Beside a whole message that was recognised, an entry with some of its words is of no interest.
    const searched = hits.filter(({ entry, lacks }) => !matched.has(entry) && !guesses.includes(entry) && !(explained && lacks.length));
    const items = found.map(({ entry, line }) => ({ entry, line: typed ? null : line, error: !passed && errors > 0 }));
    // A guess at an error stands below the errors that match, and above the log's warnings.
    items.splice(errors, 0, ...guesses.map((entry) => ({ entry, guess: ["Not a match.", "Its wording is close to an error of yours."] })));
    items.push(...searched.map(({ entry, lacks }) => ({ entry, guess: lacks.length ? ["Lacks:", lacks.join(", ")] : null })));
    return { items, passed, readAs: explained ? "" : readAs, named: typed ? Words.references(`${text} ${readAs}`) : [] };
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
      label.textContent = guess?.[0] ?? `Line ${line.number}`;
      why.append(" ", guess?.[1] ?? line.text.slice(0, 400));
    }
    return row;
  }

  function referenceFor({ name, says, href }, chosen) {
    const row = document.createElement("li");
    row.append(Object.assign(document.createElement("a"), { href: Reader.address(href, chosen), textContent: name }), " ", says);
    return row;
  }

  // Fills the list, and gives the sentence that says what it holds.
  function show(text, chosen) {
    if (text !== last?.text) last = { text, ...find(text) };
    const { kept, remark } = narrow(last.items, chosen, text.trim());
    results.replaceChildren(...kept.map((item) => rowFor(item, chosen)));
    results.hidden = false;
    references.replaceChildren(...(last.named ?? []).map((row) => referenceFor(row, chosen)));
    references.hidden = !references.firstChild;
    const hidden = text.trim() ? last.items.length - kept.length : 0;
    const sure = kept.filter(({ guess }) => !guess);
    const sentences = [sure.length ? `${counted(sure.length)}${sure[0].line ? " in this log" : remark}` : "No entry matches"];
    if (kept.length && !sure.length && isShort(text)) sentences[0] += " in full. These come closest";
    if (last.readAs && kept.length) sentences.push(`Read as: ${last.readAs}`);
    if (last.passed) sentences.unshift("The log says that the build passed");
    if (hidden) sentences.push(`The filters hide ${hidden}`);
    else if (!kept.length && text.trim() && isShort(text)) sentences.push("Try fewer words, or paste the whole log");
    if (sure[0]?.error) sentences.push("This finds the entry, not the cause: trtdoc explain names that from the log");
    return `${sentences.join(". ")}.`;
  }

  function hide() {
    results.replaceChildren();
    results.hidden = references.hidden = true;
  }

  return { show, hide, isShort };
})();
