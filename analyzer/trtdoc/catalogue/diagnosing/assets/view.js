// Draws the rows that trtdoc wrote for a log. Every word of them goes into the page as text, never as markup.
"use strict";

const Diagnosis = (() => {
  const REMEDIES = ["fix", "or", "ok", "not"];
  const COLOURS = { red: "error", yellow: "warning", green: "passed" };

  function add(parent, tag, className, text) {
    const element = parent.appendChild(document.createElement(tag));
    if (className) element.className = className;
    if (text) element.textContent = text;
    return element;
  }

  // What stands between backticks is set as code.
  function words(parent, { text, href }, choice) {
    if (href) {
      parent = add(parent, "a");
      if (href === text) Object.assign(parent, { href, rel: "noreferrer" });
      else parent.href = Reader.address(href, choice);
    }
    text.split(/`([^`]+)`/).forEach((part, at) => (at % 2 ? add(parent, "code", "", part) : parent.append(part)));
  }

  function sentence(parent, row, choice) {
    const line = add(parent, "p", row.style === "dim" ? "remark" : /^\d+\.$/.test(row.lead) ? "candidate" : "");
    if (row.lead) line.append(add(line, "b", "", row.lead.replace(" │", ":")), " ");
    words(line, row, choice);
  }

  function paste(parent, text, lead) {
    if (lead) parent = add(parent, "div", "step");
    if (lead) add(parent, "b", "", lead);
    const block = add(parent, "div", "paste");
    const code = add(add(block, "pre"), "code");
    // A browser would wrap a line between an option's two hyphens.
    if (text.includes("\n")) code.append(text);
    else for (const part of text.split(/(?<= )(?=-)/)) add(code, "span", "", part);
    Copy.add(block);
  }

  function quote(parent, { lead, text }) {
    const last = parent.lastElementChild;
    const line = add(last?.className === "quotes" ? last : add(parent, "div", "quotes"), "div");
    add(line, "span", "", lead.replace(" │", ""));
    add(line, "samp", "", text);
  }

  function remedy(parent, row, choice) {
    const card = add(parent, "div", `remedy ${row.lead}`);
    add(card, "b", "", row.lead);
    const body = add(card, "div");
    const title = add(body, "p", "what");
    words(add(title, "span"), row, choice);
    if (row.tail) add(title, "span", `evidence ${row.tail.match(/reproduced|reported|documented/)?.[0] ?? ""}`, row.tail);
    return body;
  }

  // The rows after a remedy belong to it, up to the next one that has a lead of its own.
  function rows(parent, list, choice) {
    let into = parent;
    for (const row of list) {
      if (row.lead) into = parent;
      if (row.kind === "quote") quote(parent, row);
      else if (row.kind === "paste") paste(into, row.text, row.lead);
      else if (row.kind === "place") add(into, "p", "place", row.text);
      else if (REMEDIES.includes(row.lead)) into = remedy(parent, row, choice);
      else sentence(into, row, choice);
    }
  }

  function finding(parent, [headline, ...rest], choice) {
    const article = add(parent, "article", "finding");
    const heading = add(article, "h3");
    heading.append(add(heading, "span", `label ${COLOURS[headline.colour] ?? ""}`, headline.lead.replace(/:$/, "")), " ");
    if (headline.href) words(heading, headline, choice);
    else heading.append(headline.text); // an unknown error's headline is the log's own text
    rows(article, rest, choice);
  }

  function build(parent, { outcome, head: [title, ...remarks], findings, steps, choice }, chosen) {
    const section = add(parent, "section", `build ${outcome}`);
    const heading = add(section, "h2");
    heading.append(add(heading, "span", `outcome ${COLOURS[title.colour]}`, title.lead), " ", title.text);
    const reader = { ...chosen, ...choice };
    if (remarks.length) rows(add(section, "div", "finding"), remarks, reader);
    for (const one of findings) finding(section, one, reader);
    if (!steps.length) return;
    const footer = add(section, "div", "steps");
    if (steps.some(({ kind }) => kind === "paste")) add(footer, "div", "where", "With trtdoc installed");
    rows(footer, steps, reader);
  }

  // `chosen` is the reader's tool, release and platform, which the links carry where the log shows none.
  function draw(parent, answer, chosen) {
    parent.replaceChildren();
    if (answer.refused) return add(parent, "p", "refused error", answer.refused.replace(/^-: /, ""));
    for (const note of answer.notes) add(parent, "p", "callout", `note: ${note}`);
    const builds = add(parent, "div", "builds");
    const show = (list) => (builds.replaceChildren(), list.forEach((one) => build(builds, one, chosen)));
    show(answer.builds);
    const more = add(parent, "div", "more");
    if (answer.all) {
      const label = add(more, "label");
      const all = Object.assign(add(label, "input"), { type: "checkbox" });
      label.append(" Show follow-on errors, warnings and every remedy (--all)");
      all.addEventListener("change", () => show(all.checked ? answer.all : answer.builds));
    }
    const json = add(more, "details", "json");
    add(json, "summary", "", "The report as JSON");
    json.addEventListener("toggle", () => paste(json, answer.json), { once: true });
  }

  return { draw };
})();
