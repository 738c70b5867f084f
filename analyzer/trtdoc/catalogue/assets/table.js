// Narrows a reference table to the rows that hold every word typed. The words live in the address, as `q`.
"use strict";

(() => {
  Reader.carry(Reader.chosen());
  const input = document.getElementById("narrow");
  if (!input) return;
  const [status, more] = [input.nextElementSibling, input.parentElement.lastElementChild];
  const lower = (element) => element.textContent.toLowerCase();
  const rows = [...document.querySelectorAll("tbody tr:not(.group)")].map((row) => ({
    row,
    text: [...row.cells].map(lower).join(" "),
    // What a row is about stands in its first two cells.
    names: [...row.querySelectorAll("th, :is(th, td:nth-child(2)) code")].map(lower),
    globs: row.dataset.globs?.split("|").map(pattern) ?? [],
  }));

  function pattern(glob) {
    const escaped = glob.replace(/[.+^${}()\\]/g, "\\$&").replaceAll("[!", "[^");
    try {
      return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".")}$`, "i");
    } catch {
      return /$^/; // a bracket that is not closed
    }
  }

  // The rows that have the very name come alone, unless `loosely`.
  function narrow(loosely) {
    const typed = input.value.trim().toLowerCase();
    // `Builder.build_engine` and `IBuilder::destroy()` name a class and a member, but `8.6` is one word.
    const words = typed.split(/\s+|::|\(\)|(?<=[a-z]{3}\d*)\.(?=[a-z_]{3})/).filter(Boolean);
    const fitting = rows.filter(({ globs }) => globs.some((glob) => glob.test(typed)));
    const found = rows.filter((one) => fitting.includes(one) || words.every((word) => one.text.includes(word)));
    const exact = found.filter(({ names }) => words.every((word) => names.includes(word)));
    const shown = new Set(exact.length && !loosely ? exact : found);
    for (const one of rows) one.row.hidden = !shown.has(one);
    for (const body of document.querySelectorAll("tbody")) body.hidden = !body.querySelector("tr:not(.group, [hidden])");
    status.textContent = typed ? `${shown.size} of ${rows.length} rows` : "";
    more.textContent = `Show ${found.length - shown.size} more that mention it`;
    more.hidden = found.length === shown.size;
  }

  function search() {
    const address = new URL(location.href);
    if (input.value) address.searchParams.set("q", input.value);
    else address.searchParams.delete("q");
    history.replaceState(history.state, "", address);
    narrow(false);
  }

  input.value = new URLSearchParams(location.search).get("q") ?? "";
  input.addEventListener("input", search);
  more.addEventListener("click", () => {
    narrow(true);
    input.focus();
  });
  // A link to a group of rows must find it shown.
  document.querySelector("nav.areas")?.addEventListener("click", () => {
    input.value = "";
    search();
  });
  input.parentElement.hidden = rows.length < 10 && !input.value;
  narrow(false);
})();
