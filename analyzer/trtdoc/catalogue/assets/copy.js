// The copy button of a block of lines to paste.
"use strict";

const Copy = (() => {
  async function copy(code) {
    try {
      await navigator.clipboard.writeText(code.textContent);
      return true;
    } catch {
      // A site that is served over plain HTTP has no clipboard API.
      getSelection().selectAllChildren(code);
      return document.execCommand("copy");
    }
  }

  // `block` is a `.paste` element with a `code` in it.
  function add(block) {
    const button = block.appendChild(document.createElement("button"));
    Object.assign(button, { type: "button", textContent: "Copy" });
    button.setAttribute("aria-live", "polite");
    button.addEventListener("click", async () => {
      button.textContent = (await copy(block.querySelector("code"))) ? "Copied" : "Selected";
      setTimeout(() => (button.textContent = "Copy"), 2000);
    });
  }

  return { add };
})();
