// Finds signatures in a pasted text by the rules of `compatcheck diagnose`, which docs/internals.md states.
compatcheck.match = (() => {
  const data = compatcheck.loading.core().logs;
  const { all: entries } = compatcheck.entries;
  const MOST_HITS = 20;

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
    [...entries.flatMap((entry) => entry.signatures), ...data.operators.map((wording) => wording.signature)]
      .map((signature) => tidy(signature).trim().split(/\s+/))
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

  // Where the parts begin. A part may run over a line break; the wildcard between two may not.
  // Letter case counts only in names: what is quoted, dotted or has an underscore.
  function findParts(written, loose, text, flat) {
    const parts = written.map((part) => folded(part, loose));
    const names = loose ? [] : written.flatMap((part) => part.match(/(?<=['.])\w+|\w+(?=[.(]\S)|\b[A-Za-z0-9]*_\w*/g) ?? []);
    const starts = [];
    let start = parts.length ? flat.indexOf(parts[0]) : -1;
    while (start >= 0 && starts.length < MOST_HITS) {
      let position = start + parts[0].length;
      const end = lineEnd(text, position);
      const all = parts.slice(1).every((part) => {
        const found = flat.slice(position, lineEnd(text, position) + part.length).indexOf(part);
        position += found + part.length;
        return found >= 0;
      });
      if (all && names.every((name) => text.slice(start, position).replaceAll("-", "_").includes(name))) starts.push(start);
      start = flat.indexOf(parts[0], Math.max(start, end - parts[0].length) + 1);
    }
    return starts;
  }

  // A cleaned text. Positions are offsets in `text`.
  class Searchable {
    #exact;
    #loose;
    #breaks;

    constructor(text) {
      this.text = text;
      this.#exact = folded(text, false);
      this.#loose = folded(text, true);
      this.#breaks = [...text.matchAll(/\n/g)].map((found) => found.index);
    }

    find(pattern, loose = false) {
      return [...new Set([pattern, pattern.replace(/__([a-z]\w*?)__/g, "$1")])]
        .map((spelling) => tidy(spelling).split(/\.{3,}/).filter(Boolean))
        .flatMap((parts) => findParts(parts, loose, this.text, loose ? this.#loose : this.#exact));
    }

    mentions = (pattern) => this.find(pattern, true).length > 0;

    // Where an entry's signatures show, unless the text also shows what rules it out. Its `context` is not asked for.
    hits(entry) {
      const starts = entry.signatures.flatMap((signature) => this.find(signature)).sort((one, other) => one - other);
      return starts.length && entry.unless.some(this.mentions) ? [] : starts;
    }

    lineNumber(position) {
      let [low, high] = [0, this.#breaks.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (this.#breaks[middle] <= position) low = middle + 1;
        else high = middle;
      }
      return low;
    }

    // The line at a position; of a very long one, the part around it.
    line(position) {
      const number = this.lineNumber(position);
      const [start, end] = [(this.#breaks[number - 1] ?? -1) + 1, this.#breaks[number] ?? this.text.length];
      const first = Math.max(start, Math.min(position - 100, end - 300));
      return this.text.slice(first, Math.min(end, first + 300));
    }
  }

  function cleaned(pasted) {
    const plain = rewritten(unwrapped(unescaped(pasted)), codes);
    return new Searchable(tidy(rewritten(tidy(plain).trim(), margins)).trim());
  }

  // True if some signature of the entry holds this piece of a message.
  function holdsPiece(entry, piece) {
    const wanted = folded(piece, false);
    return entry.signatures.some((signature) => folded(tidy(signature), false).includes(wanted));
  }

  return { Searchable, cleaned, holdsPiece };
})();
