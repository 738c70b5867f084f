// An entry's page for one reader: it puts away what is for others, and shows each fix in their tool.
// Who a part is for is in its `data-for`, which catalogue/readers.py writes. Without this script, all is shown.
"use strict";

(() => {
  const LABELS = { tool: "Tool", release: "TensorRT", platform: "Platform" };
  const TABBED = ["trtexec", "polygraphy", "python"];
  const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
  const add = (parent, tag, properties) => Object.assign(parent.appendChild(document.createElement(tag)), properties);
  const values = (key) => CHOICES[key].map(([value]) => value);
  const bar = document.getElementById("reader");
  const selects = {};
  let everything = false;
  let tab = "";

  // The choice

  // A release that is not listed counts as the nearest one below it.
  function listed(key, value) {
    if (key !== "release" || values(key).includes(value)) return values(key).includes(value) ? value : "";
    if (/^(rtx|1\.)/i.test(value)) return "rtx";
    const rank = (release) => release.split(".").slice(0, 2).reduce((sum, part, at) => sum + part / 1000 ** at, 0);
    return values(key).find((release) => rank(release) <= rank(value)) ?? "";
  }

  const chosen = () => Object.fromEntries(Object.entries(selects).map(([key, select]) => [key, select.value]));

  function passes(test, choice) {
    const [, key, negated, names] = test.match(/(\w+)(!?)=(.*)/);
    if (!choice[key]) return true;
    const place = (value) => values(key).indexOf(value);
    const holds = (name) => {
      if (key !== "release" || !name.includes("-")) return name === choice[key];
      const [oldest, newest] = name.split("-");
      return place(newest) <= place(choice[key]) && place(choice[key]) <= place(oldest);
    };
    return names.split(",").some(holds) !== Boolean(negated);
  }

  function isFor(part, choice) {
    if (!Object.values(choice).some(Boolean)) return true;
    const alternatives = part.dataset.for.split(" ").filter(Boolean);
    return alternatives.some((tests) => tests.split(";").every((test) => passes(test, choice)));
  }

  // The page for a choice

  const linked = () => all(".cause").find((cause) => `#${cause.id}` === location.hash);

  function draw() {
    const choice = everything ? {} : chosen();
    for (const part of all("[data-for]")) part.hidden = !isFor(part, choice);
    document.getElementById("not-yours")?.remove();
    if (linked()?.hidden) {
      const textContent = "This cause is for another tool, release or platform than yours.";
      const note = Object.assign(document.createElement("p"), { id: "not-yours", className: "callout", textContent });
      linked().querySelector(".body").prepend(note);
      linked().hidden = false;
    }
    for (const others of all(".others")) {
      others.open = Boolean(choice.release);
      others.firstElementChild.hidden = others.open;
    }
    for (const group of all(".tabs")) drawTabs(group, tab || chosen().tool);
    for (const list of all(".fixes")) list.nextElementSibling.hidden = Boolean(list.querySelector(":scope > :not([hidden])"));
    for (const group of all(".group")) group.hidden = !group.querySelector(":is(.cause, .myths > li):not([hidden])");
    document.body.dataset.platform = choice.platform ?? "";
    labelReleases();
    tally();
  }

  function labelReleases() {
    for (const [value, label] of CHOICES.release) {
      const jetpacks = selects.platform.value === "jetson" && CHOICES.jetpack[value];
      const option = [...selects.release.options].find((one) => one.value === value);
      option.text = jetpacks ? `${label} (JetPack ${jetpacks.join(", ")})` : label;
    }
  }

  function tally() {
    const others = (selector) => all(`${selector}[data-for]`).filter((part) => !isFor(part, chosen()));
    const causes = others(".cause").filter((cause) => cause !== linked());
    const fixes = others(".fixes > li").filter((fix) => !causes.includes(fix.closest(".cause")));
    const counted = (parts, one, many) => parts.length && `${parts.length} ${parts.length > 1 ? many : one}`;
    const what = [counted(causes, "cause", "causes"), counted(fixes, "fix", "fixes")].filter(Boolean).join(" and ");
    const verb = causes.length + fixes.length > 1 ? "are" : "is";
    const unchosen = Object.values(chosen()).some(Boolean) ? "" : "Choose yours to see only what applies to you.";
    status.textContent = what ? `${what} that cannot apply to you ${verb} ${everything ? "shown too" : "put away"}.` : unchosen;
    toggle.textContent = everything ? "Put away" : "Show all";
    toggle.hidden = !what && !everything;
  }

  function choose(changes) {
    for (const [key, value] of Object.entries(changes)) selects[key].value = value;
    tab = "";
    everything = false;
    Reader.remember(chosen());
    Reader.carry(chosen());
    draw();
  }

  // The tools' tabs

  const tabOf = (panel) => document.getElementById(panel.getAttribute("aria-labelledby"));

  function drawTabs(group, tool) {
    const panels = all(".panel", group);
    const offered = panels.filter((panel) => panel.querySelector(".lines:not([hidden])"));
    const of = (name) => offered.find((panel) => panel.dataset.tool === name);
    const shown = tool ? (of(tool) ?? of("python") ?? offered[0]) : offered[0];
    group.hidden = !shown;
    for (const panel of panels) {
      panel.hidden = panel !== shown;
      Object.assign(tabOf(panel), { hidden: !offered.includes(panel), tabIndex: panel.hidden ? -1 : 0 });
      tabOf(panel).setAttribute("aria-selected", !panel.hidden);
    }
  }

  // A reader of another tool, such as DeepStream, stays one while looking at a tab.
  function showTab(button, tool) {
    const top = button.getBoundingClientRect().top;
    const stays = everything || (selects.tool.value && !TABBED.includes(selects.tool.value));
    if (!stays) choose({ tool });
    else {
      tab = tool;
      draw();
    }
    // What stands above has changed its height too.
    window.scrollBy(0, button.getBoundingClientRect().top - top);
    button.focus();
  }

  function addTabs(group, number) {
    const list = document.createElement("div");
    list.setAttribute("role", "tablist");
    list.setAttribute("aria-label", "Tool");
    all(".panel", group).forEach((panel, at) => {
      const label = panel.querySelector(".tool");
      const button = add(list, "button", { type: "button", id: `tab-${number}-${at}`, textContent: label.textContent });
      label.remove();
      panel.id = `panel-${number}-${at}`;
      button.setAttribute("role", "tab");
      button.setAttribute("aria-controls", panel.id);
      panel.setAttribute("role", "tabpanel");
      panel.setAttribute("aria-labelledby", button.id);
      button.addEventListener("click", () => showTab(button, panel.dataset.tool));
    });
    list.addEventListener("keydown", (event) => {
      const buttons = all("button:not([hidden])", list);
      const at = buttons.indexOf(event.target);
      const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
      if (to === undefined || event.altKey) return;
      event.preventDefault();
      buttons.at(to % buttons.length).click();
    });
    group.prepend(list);
  }

  // The start

  function openLinked() {
    draw();
    if (!linked()) return;
    linked().open = true;
    linked().scrollIntoView();
  }

  const given = Reader.chosen();
  for (const [key, text] of Object.entries(LABELS)) {
    const field = add(bar, "div");
    add(field, "label", { htmlFor: key, textContent: text });
    const select = (selects[key] = add(field, "select", { id: key }));
    select.append(...[["", "Any"], ...CHOICES[key]].map(([value, label]) => new Option(label, value)));
    select.value = listed(key, given[key]);
    select.addEventListener("change", () => choose({}));
  }
  const line = add(bar, "p");
  const status = add(line, "span");
  const toggle = add(line, "button", { type: "button" });
  status.setAttribute("role", "status");
  toggle.addEventListener("click", () => {
    everything = !everything;
    draw();
  });
  for (const list of all(".fixes")) {
    const none = Object.assign(document.createElement("p"), { className: "note" });
    none.textContent = "None of these fixes applies to your tool, release and platform.";
    list.after(none);
  }
  all(".tabs").forEach(addTabs);
  all(".paste").forEach(Copy.add);
  document.body.classList.add("scripted");
  bar.hidden = false;
  Reader.carry(chosen());
  openLinked();
  window.addEventListener("hashchange", openLinked);
})();
