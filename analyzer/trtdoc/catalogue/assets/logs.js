// Finds the entries in a pasted log, the errors first.
"use strict";

const Logs = (() => {
  const LONGEST = 6000; // characters of a line that are read, half from each end
  const WRAPS = 3; // lines over which a console may have wrapped one message
  const COLOUR = /\x1b\[[\d;?]*[A-Za-z]|\0/g;
  const LEVEL = /\[([EFWIVXD!])(?:\]|:onnxruntime)|\b(ERROR|FATAL|WARN|INFO|VERBOSE|DEBUG)(?:ING)?\b|\[(error|warn|info|verbose|debug)(?:ing)?\]|^([EFWI])\d{4} /g;
  const THROWN = /In function (\S+):\s*$/;
  const IN_NODE = /\((\w+)\): [A-Z_]+: */;
  const UNCAUGHT = /throwing an instance of '(.+)'$/;
  const WHAT = /^.*?what\(\): */;
  const STATUS = /^.{0,200}?\[\d{1,3}\] +/;
  const STATED = /Error Code|Error\[\d+\]|In function |\w(Error|Exception): /;
  const VERDICT = /&&&& (PASSED|FAILED) |\] (PASSED|FAILED) \| /;
  const [CAUSE, CAUSE_AS_NOTICE, FOLLOW_ON, CATCH_ALL, CLOSING, WARNING, HARMLESS, LOOK_ALIKE] = Array(8).keys();

  // The innermost logger's level counts, but a word in the message itself does not.
  function levelOf(line) {
    let level = "";
    let end = 0;
    for (const found of line.slice(0, 200).matchAll(LEVEL)) {
      if (level && found.index - end > 40) break;
      level = found.slice(1).find(Boolean)[0].toUpperCase();
      end = found.index + found[0].length;
    }
    return { W: "notice", I: "notice", V: "verbose", X: "verbose", D: "verbose", "": "" }[level] ?? "error";
  }

  function linesOf(log) {
    const lines = [];
    log.split("\n").forEach((raw, at) => {
      const whole = raw.length > LONGEST ? `${raw.slice(0, LONGEST / 2)} ${raw.slice(-LONGEST / 2)}` : raw;
      const text = whole.replace(COLOUR, "").trim();
      if (text) lines.push({ number: at + 1, text, level: levelOf(text) });
    });
    return lines;
  }

  // A parser error of any generation reads "In function NAME: TEXT", and a C++ exception "TYPE: TEXT".
  function messageAt(lines, at) {
    const { text } = lines[at];
    const thrown = at > 0 && THROWN.exec(lines[at - 1].text);
    if (thrown) return `In function ${thrown[1]}: ${text.replace(STATUS, "")}`;
    const uncaught = at > 0 && UNCAUGHT.exec(lines[at - 1].text);
    if (uncaught) return `${uncaught[1]}: ${text.replace(WHAT, "")}`;
    const node = IN_NODE.exec(text);
    return node ? `In function ${node[1]}: ${text.slice(node.index + node[0].length)}` : text;
  }

  function hitsAt(lines, at, match) {
    const message = messageAt(lines, at);
    const hits = match(message);
    if (hits.length && Signatures.specific(hits[0].entry)) return hits;
    let joined = message;
    for (const next of lines.slice(at + 1, at + WRAPS)) {
      if (next.level || joined.length > LONGEST) break;
      joined += ` ${next.text}`;
    }
    if (joined === message || THROWN.test(message)) return hits;
    const length = Signatures.squash(message).length;
    const wrapped = match(joined).filter((hit) => hit.start < length);
    return wrapped.length ? wrapped : hits;
  }

  function tierOf(entry, line) {
    if (entry.severity === "harmless") return HARMLESS;
    if (entry.severity === "warning") return WARNING;
    if (entry.severity === "consequence") return CLOSING;
    const soft = line.level === "notice" && !STATED.test(line.text);
    if (entry.generic) return soft ? WARNING : CATCH_ALL;
    return soft ? CAUSE_AS_NOTICE : CAUSE;
  }

  // Gives the entries `found`, each with its line; how many of them, at the front, are `errors`; whether one of
  // those says why (`explained`); the `unknown` error lines, which no specific entry has; and whether the tool's
  // own last line says that the build `passed`.
  function read(log, matcher) {
    const known = new Map();
    const match = (message) => known.get(message) ?? known.set(message, matcher.hits(message)).get(message);
    const all = linesOf(log);
    const spoken = all.filter((line) => line.level !== "verbose");
    const lines = spoken.length ? spoken : all;
    const best = new Map();
    const unknown = [];
    lines.forEach((line, at) => {
      const hits = hitsAt(lines, at, match);
      if (line.level !== "notice" && !hits.some((hit) => Signatures.specific(hit.entry))) unknown.push(line);
      hits.forEach(({ entry }, place) => {
        if (place && entry.generic) return;
        const tier = place ? LOOK_ALIKE : tierOf(entry, line);
        if (tier < (best.get(entry)?.tier ?? Infinity)) best.set(entry, { entry, line, tier });
      });
    });
    const found = [...best.values()];
    const errors = found.filter(({ tier }) => tier === CAUSE || tier === CATCH_ALL);
    for (const item of found.filter(({ tier, entry }) => tier === CAUSE && entry.follows)) {
      const follows = (other) =>
        item.entry.follows.includes(other.id) || (item.entry.follows.includes("*") && !other.follows?.includes("*") && !other.generic);
      if (errors.some((other) => other !== item && follows(other.entry))) item.tier = FOLLOW_ON;
    }
    found.sort((a, b) => a.tier - b.tier || a.line.number - b.line.number);
    const stated = unknown.filter((line) => line.level === "error" || STATED.test(line.text));
    const verdicts = lines.filter((line) => VERDICT.test(line.text));
    const isPass = (line) => line.text.includes(" PASSED ");
    const failsLater = ({ tier, line }) => tier < WARNING && line.number > verdicts.at(-1).number;
    return {
      found,
      passed: verdicts.length > 0 && verdicts.every(isPass) && !found.some(failsLater),
      errors: found.filter(({ tier }) => tier < WARNING).length,
      explained: found.some(({ tier }) => tier <= FOLLOW_ON),
      unknown: (stated.length || lines.length > WRAPS ? stated : unknown).map((line) => line.text),
    };
  }

  return { read };
})();
