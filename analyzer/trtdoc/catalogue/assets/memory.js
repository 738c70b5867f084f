// What the index keeps for Back and for a reload. A log goes with the history's entry, and never into the address.
"use strict";

const Memory = (() => {
  const DAY = 24 * 60 * 60 * 1000;
  const LOGS = "logs";

  // A browser limits how often this is done, and how large the state is.
  function save(address, state) {
    for (const kept of [state, state && { ...state, answer: null }]) {
      try {
        return history.replaceState(kept, "", address);
      } catch {
        continue;
      }
    }
  }

  // A log that is too large for the history is in the browser's database, under the time at which it came.
  // Where storage is refused, the promise gives nothing.
  function inStore(use) {
    return new Promise((resolve, reject) => {
      const opening = indexedDB.open("trtdoc");
      opening.onupgradeneeded = () => opening.result.createObjectStore(LOGS);
      opening.onerror = reject;
      opening.onsuccess = () => {
        const transaction = opening.result.transaction(LOGS, "readwrite");
        const request = use(transaction.objectStore(LOGS));
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = reject;
        opening.result.close();
      };
    }).catch(() => undefined);
  }

  function keep(blob) {
    const key = Date.now() + Math.random();
    inStore((logs) => logs.put(blob, key));
    return key;
  }

  const recall = (key) => inStore((logs) => logs.get(key));
  const forget = (key) => inStore((logs) => logs.delete(key));
  forget(IDBKeyRange.upperBound(Date.now() - DAY));
  return { save, keep, recall, forget };
})();
