// The reader's tool, release and platform, which travel from page to page in the address.
"use strict";

const Reader = (() => {
  const KEYS = ["tool", "release", "platform"];

  // A browser may refuse storage, and then only the address holds the choice.
  function stored(key, value) {
    try {
      if (value !== undefined) localStorage.setItem(`trtdoc-${key}`, value);
      return localStorage.getItem(`trtdoc-${key}`);
    } catch {
      return null;
    }
  }

  // An address that names any of the three is taken whole, so that a shared link shows everyone the same page.
  function chosen() {
    const given = new URLSearchParams(location.search);
    const read = KEYS.some((key) => given.has(key)) ? (key) => given.get(key) : stored;
    return Object.fromEntries(KEYS.map((key) => [key, read(key) ?? ""]));
  }

  function address(href, choice) {
    const url = new URL(href, location.href);
    for (const key of KEYS) {
      if (choice[key]) url.searchParams.set(key, choice[key]);
      else url.searchParams.delete(key);
    }
    return url.href;
  }

  function remember(choice) {
    for (const key of KEYS) stored(key, choice[key] ?? "");
  }

  // Puts the choice in this page's address and in its links to the site's other pages.
  function carry(choice) {
    history.replaceState(history.state, "", address(location.href, choice));
    for (const link of document.querySelectorAll('a[href]:not([href^="#"], [rel~="noreferrer"])')) {
      link.href = address(link.href, choice);
    }
  }

  return { chosen, address, remember, carry };
})();
