// Finds signatures in a pasted text by the rules of `compatcheck diagnose`, which docs/internals.md states.
// tests/test_site.py checks that the two agree.
(() => {
  const data = window.compatcheck;

  const compiled = (pairs) =>
    pairs.map(([pattern, replacement]) => [new RegExp(pattern, "gm"), replacement.replace(/\\(\d)/g, "$$$1")]);
  const codes = compiled(data.codes);
  const margins = compiled(data.margins);
  const rewritten = (text, pairs) => pairs.reduce((done, [pattern, by]) => done.replace(pattern, by), text);

  const tidy = (text) =>
    text
      .replaceAll("`", "")
      .replaceAll("\r", "\n")
      .replace(/[\t\u00a0]/g, " ")
      .replaceAll("\\", "/")
      .replace(/["\u2018\u2019\u201c\u201d]/g, "'")
      .replace(/  +/g, " ")
      .replace(/\n[ \n]+/g, "\n")
      .replaceAll(" \n", "\n");

  // These two repeat _inputs/logs/line_breaks.py, which explains them.
  function unescaped(text) {
    const string = /(^[ \t]{0,80}|[:,=[] ?)("(?![A-Za-z]:\\[^\\])[^"\\\n]*(?:\\.[^"\\\n]*)+")/gm;
    const decoded = (whole, before, json) => {
      try {
        return `${before}\n${JSON.parse(json)}\n`;
      } catch {
        return whole;
      }
    };
    for (let depth = 0; depth < 3; depth++) text = text.replace(string, decoded);
    return text;
  }

  const wordPairs = new Set(
    data.entries
      .flatMap((entry) => entry.signatures.map((signature) => tidy(signature).trim().split(/\s+/)))
      .flatMap((words) => words.slice(1).map((word, number) => `${words[number]} ${word}`)),
  );

  function unwrapped(text) {
    const lines = text.split(/\r?\n/);
    const widths = lines.map((line) => [...line].length);
    const paragraphs = [[]];
    lines.forEach((line, n) => (/^\s*(?:$|```|~~~)/.test(line) ? paragraphs.push([]) : paragraphs.at(-1).push(n)));
    const mayContinue = (line, following) =>
      line.slice(0, 2) !== following.slice(0, 2) &&
      !/^(?:  |Traceback |File |(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Warning)\b)/.test(following) &&
      !/\S {3}|  $|[|\u2500-\u259f]$|[-=*#~^+]{4}$|_ _ /.test(line);
    const cuts = paragraphs.flatMap((numbers) => {
      const width = numbers.reduce((widest, n) => Math.max(widest, widths[n]), 40);
      return numbers.slice(0, -1).filter((n) => widths[n] === width && mayContinue(lines[n], lines[n + 1]));
    });
    const counts = new Map();
    for (const n of cuts) counts.set(widths[n], (counts.get(widths[n]) ?? 0) + 1);
    const joined = new Set(
      cuts
        .filter((n) => counts.get(widths[n]) > 1 || [80, 100, 120, 132].includes(widths[n]))
        .filter((n) => !wordPairs.has(`${tidy(lines[n]).split(" ").at(-1)} ${tidy(lines[n + 1]).split(" ")[0]}`)),
    );
    return lines.map((line, n) => (joined.has(n) ? line : `${line}\n`)).join("");
  }

  function folded(text, loose) {
    const flat = text.replaceAll("\n", " ").replaceAll("-", "_").replaceAll("\u0130", "i").toLowerCase();
    return loose ? flat.replaceAll(".", "/") : flat;
  }

  function lineEnd(text, position) {
    const end = text.indexOf("\n", position);
    return end < 0 ? text.length : end;
  }

  // Where the parts begin, or -1. A part may run over a line break; the wildcard between two may not.
  // Letter case counts only in names: what is quoted, dotted or has an underscore.
  function findParts(written, loose, text, flat) {
    const parts = written.map((part) => folded(part, loose));
    const names = loose ? [] : written.flatMap((part) => part.match(/(?<=['.])\w+|\w+(?=[.(]\S)|\b[A-Za-z0-9]*_\w*/g) ?? []);
    let start = parts.length ? flat.indexOf(parts[0]) : -1;
    while (start >= 0) {
      let position = start + parts[0].length;
      const end = lineEnd(text, position);
      const all = parts.slice(1).every((part) => {
        const found = flat.slice(position, lineEnd(text, position) + part.length).indexOf(part);
        position += found + part.length;
        return found >= 0;
      });
      if (all && names.every((name) => text.slice(start, position).replaceAll("-", "_").includes(name))) return start;
      start = flat.indexOf(parts[0], Math.max(start, end - parts[0].length) + 1);
    }
    return -1;
  }

  // Every entry that the text shows, with the line that shows it.
  data.match = (pasted) => {
    const plain = rewritten(unwrapped(unescaped(pasted)), codes);
    const text = tidy(rewritten(tidy(plain).trim(), margins)).trim();
    const flat = { false: folded(text, false), true: folded(text, true) };
    const find = (pattern, loose) =>
      [...new Set([pattern, pattern.replace(/__([a-z]\w*?)__/g, "$1")])]
        .map((spelling) => tidy(spelling).split(/\.{3,}/).filter(Boolean))
        .map((parts) => findParts(parts, loose, text, flat[loose]))
        .filter((start) => start >= 0);
    const mentions = (pattern) => find(pattern, true).length > 0;
    return data.entries.flatMap((entry) => {
      const starts = entry.signatures.flatMap((signature) => find(signature, false));
      if (!starts.length) return [];
      const start = Math.min(...starts);
      const line = text.slice(text.lastIndexOf("\n", start) + 1, lineEnd(text, start + 1));
      const complete = entry.context.every(mentions);
      return entry.unless.some(mentions) ? [] : [{ entry, line, complete, named: mentions(entry.subjects[0] ?? "") }];
    });
  };
})();
