// An entry's page: tabs for the tools, and copy buttons. Without this, every tool's lines are shown.
"use strict";

(() => {
  const STORED = "trtdoc-tool";
  const groups = [...document.querySelectorAll(".tabs")];

  function show(tool) {
    for (const group of groups) {
      const panels = [...group.querySelectorAll(".panel")];
      if (!panels.some((panel) => panel.dataset.tool === tool)) continue;
      for (const panel of panels) select(panel, panel.dataset.tool === tool);
    }
  }

  function select(panel, selected) {
    const tab = document.getElementById(panel.getAttribute("aria-labelledby"));
    panel.hidden = !selected;
    tab.tabIndex = selected ? 0 : -1;
    tab.setAttribute("aria-selected", selected);
  }

  // A browser may refuse storage, and then the choice lasts for this page.
  function remembered(tool) {
    try {
      if (tool) localStorage.setItem(STORED, tool);
      return localStorage.getItem(STORED);
    } catch {
      return null;
    }
  }

  function choose(tab, tool) {
    const top = tab.getBoundingClientRect().top;
    show(tool);
    remembered(tool);
    // The panels above have changed their height too.
    window.scrollBy(0, tab.getBoundingClientRect().top - top);
    tab.focus();
  }

  function button(parent, text) {
    return Object.assign(parent.appendChild(document.createElement("button")), { type: "button", textContent: text });
  }

  groups.forEach((group, number) => {
    const panels = [...group.querySelectorAll(".panel")];
    const list = document.createElement("div");
    list.setAttribute("role", "tablist");
    list.setAttribute("aria-label", "Tool");
    group.prepend(list);
    panels.forEach((panel, at) => {
      const label = panel.querySelector(".tool");
      const tab = button(list, label.textContent);
      label.remove();
      panel.id = `panel-${number}-${at}`;
      tab.id = `tab-${number}-${at}`;
      tab.setAttribute("role", "tab");
      tab.setAttribute("aria-controls", panel.id);
      panel.setAttribute("role", "tabpanel");
      panel.setAttribute("aria-labelledby", tab.id);
      select(panel, at === 0);
      tab.addEventListener("click", () => choose(tab, panel.dataset.tool));
      tab.addEventListener("keydown", (event) => {
        const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
        if (to === undefined || event.altKey) return;
        event.preventDefault();
        list.children[(to + panels.length) % panels.length].click();
      });
    });
  });
  show(remembered());
  document.querySelectorAll(".paste").forEach(Copy.add);
})();
