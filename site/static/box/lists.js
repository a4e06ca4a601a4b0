// A pasted list of packages as facts: which form it has, and its rows. See _inputs/lockfiles/lists.py.
compatcheck.lists = (() => {
  const { conda, entries, requirements, versions } = compatcheck;
  const { isPackage } = compatcheck.facts;
  const tables = compatcheck.loading.core().lists;
  const patterns = compatcheck.tools.patterns(tables.patterns);
  const LONGEST_LINE = 2000;
  const OF_AN_ENVIRONMENT = /^(name:|prefix:|channels:|dependencies:$)/;
  const JSON_START = /^\s*(\{|\[\s*[{\]])/;

  // What was read. `skipped` lines are those that `lock` skips too, and `refused` ones those that would stop it.
  // `content` is the text without comments. An `installed` listing shows what is there already.
  class Listing {
    kind = "";
    content = "";
    facts = [];
    skipped = [];
    refused = [];
    installed = false;
    assumedPython = null;
    assumedLinux = false;

    skip(line, reason) {
      this.skipped.push({ ...line, reason });
    }

    refuse(line, reason) {
      this.refused.push({ ...line, reason });
    }
  }

  // Lines without comments and hashes, and with continued ones joined.
  function logicalLines(lines) {
    const found = [];
    let parts = [];
    [...lines, ""].forEach((line, place) => {
      const text = line.split(/(?:^|\s)#/, 1)[0].trimEnd();
      parts.push(text.endsWith("\\") ? text.slice(0, -1) : text);
      if (text.endsWith("\\")) return;
      const joined = parts.join("").split(/\s--hash[= ]\S*/).map((part) => part.trimEnd()).join("");
      if (joined.trim()) found.push({ number: place + 2 - parts.length, text: joined.trim(), indent: joined.search(/\S/) });
      parts = [];
    });
    return found;
  }

  // The lines that can be taken at their word. The two sides of a merge conflict are never installed together.
  function readableOf(lines, listing) {
    const readable = [];
    let inConflict = false;
    for (const line of lines) {
      inConflict ||= line.text.startsWith("<<<<<<<");
      if (inConflict) listing.refuse(line, "is part of an unresolved merge conflict");
      else if (line.text.length > LONGEST_LINE) listing.refuse(line, "is too long");
      else readable.push(line);
      inConflict &&= !line.text.startsWith(">>>>>>>");
    }
    return readable;
  }

  // The Python that markers are evaluated for: the newest patch of a usual release that is allowed.
  function pythonFor(stated) {
    if (stated?.version) return stated.text;
    const candidates = tables.pythonsToTry.flatMap((minor) => [99, ...Array(31).keys()].map((patch) => `${minor}.${patch}`));
    return candidates.find((text) => !stated || versions.contains(stated.versions, versions.parse(text))) ?? "2.7.18";
  }

  function readRequirements(lines, listing) {
    Object.assign(listing, { kind: "requirements", facts: requirements.read(lines, listing, pythonFor()) });
  }

  function readTable(lines, listing, isConda) {
    Object.assign(listing, { kind: isConda ? "conda list" : "pip list", installed: true });
    for (const line of lines) {
      const row = conda.parseRow(line.text);
      const isFrame = patterns.rule.fullmatch(line.text) || patterns.pipHeader.match(line.text) || patterns.condaHeader.match(line.text);
      if (row) listing.facts.push(...conda.packageFacts(row.name, row.version, isConda ? (row.rest[0] ?? "") : "pypi"));
      else if (patterns.pin.match(line.text)) listing.refuse(line, "is a requirement in a table of packages");
      else if (!isFrame) listing.skip(line, "which is no package and version");
    }
  }

  function condaFacts(lines, listing) {
    return lines.flatMap((line, position) => {
      if (line.text.startsWith("@")) return [];
      const facts = line.text.includes("/") && !line.text.includes("::") ? conda.archiveFacts(line.text) : conda.specFacts(line.text);
      if (!facts && position === 0 && requirements.isHeading(line.text)) listing.skip(line, "a heading");
      else if (!facts) listing.refuse(line, "is not a conda package");
      return facts ?? [];
    });
  }

  function readCondaList(lines, listing) {
    Object.assign(listing, { kind: "conda list", installed: true, facts: condaFacts(lines, listing) });
  }

  // The lines under `dependencies:`, as conda's specs and pip's requirements.
  function environmentItems(lines, listing) {
    const [specs, pipLines] = [[], []];
    let [key, pipIndent] = ["", Infinity];
    for (const line of lines) {
      const item = /^-\s+(?:"(.*)"|'(.*)'|(.*))$/.exec(line.text)?.slice(1).find(Boolean);
      if (OF_AN_ENVIRONMENT.test(line.text)) key = line.text;
      else if (item && key === "channels:") continue;
      else if (!item || key !== "dependencies:" || /^pip:./.test(item)) listing.refuse(line, "is YAML that only the command reads");
      else if (item === "pip:") pipIndent = line.indent;
      else (line.indent > pipIndent ? pipLines : specs).push({ ...line, text: item });
    }
    return { specs, pipLines };
  }

  // Conda's packages, and over them each of pip's that they do not satisfy already.
  function readEnvironmentFile(lines, listing) {
    const { specs, pipLines } = environmentItems(lines, listing);
    const facts = new Map(condaFacts(specs, listing).map((fact) => [fact.subject, fact]));
    for (const fact of requirements.read(pipLines, listing, pythonFor(facts.get("python")))) {
      const earlier = facts.get(fact.subject);
      if (earlier && (!fact.present || versions.isSubset(earlier.versions, fact.versions))) continue;
      if (earlier?.conda) facts.delete(tables.cudaBuilds[fact.subject]);
      facts.set(fact.subject, fact);
    }
    Object.assign(listing, { kind: "environment.yml", facts: [...facts.values()] });
  }

  // `pip list --format json` and `conda list --json`. Empty for any other text.
  function jsonRows(text) {
    try {
      const rows = JSON.parse(text);
      const isRow = (row) => /^[\w.-]{1,100}$/.test(row.name) && [row.name, row.version, row.build_string ?? ""].every((each) => typeof each === "string");
      return rows.every(isRow) ? rows : [];
    } catch {
      return [];
    }
  }

  function readJson(rows, listing) {
    const facts = rows.flatMap((row) => conda.packageFacts(row.name, row.version, row.build_string ?? "pypi"));
    Object.assign(listing, { kind: rows.some((row) => row.build_string) ? "conda list" : "pip list", installed: true, facts });
  }

  function refuseTwoPythons(lines, listing) {
    const ranges = listing.facts.filter((fact) => fact.subject === "python").map((fact) => fact.versions);
    if (ranges.reduce(versions.both, versions.ANY).length) return;
    listing.refuse(lines.findLast((line) => /python/i.test(line.text)), "contradicts another line on Python");
  }

  // The reader that a header, a build string or a pin calls for. Null for a text that has no such mark.
  function readerByMarks(lines, wholeLines) {
    const texts = lines.map((line) => line.text);
    const tableOf = (isConda) => (all, listing) => readTable(all, listing, isConda);
    const rows = texts.filter((text) => !patterns.rule.fullmatch(text)).map(conda.parseRow);
    if (lines.some(({ text, indent }) => text === "dependencies:" && indent <= lines[0].indent)) return readEnvironmentFile;
    if (texts.some((text) => text.toUpperCase() === "@EXPLICIT")) return readCondaList;
    if (rows.some(Boolean) && wholeLines.some(patterns.condaHeader.match)) return tableOf(true);
    if (rows.some(Boolean) && texts.some(patterns.pipHeader.match)) return tableOf(false);
    if (wholeLines.some(patterns.exportHeader.match) && texts.some(patterns.condaSpec.match)) return readCondaList;
    if (texts.some(patterns.pin.match)) return readRequirements;
    if (texts.some(patterns.condaOnlySpec.fullmatch)) return readCondaList;
    return rows.at(-1) && rows.slice(1).every(Boolean) ? tableOf(rows.some((row) => row?.hasBuildString)) : null;
  }

  // The listing of a text, or null if it is no list that the box reads, as a lockfile or a setup.py is not.
  function read(text) {
    const listing = new Listing();
    const physical = text.replaceAll("\u00a0", " ").replace(/^\ufeff/, "").split(/\r\n?|\n/);
    const kept = physical.map((line) => (patterns.terminalLine.match(line.slice(0, LONGEST_LINE)) ? "" : line));
    const hasPackages = () => listing.facts.some((fact) => isPackage(fact.subject));
    if (JSON_START.test(kept.join("\n"))) {
      readJson(jsonRows(kept.join("\n")), listing);
      return hasPackages() ? listing : null;
    }
    const all = logicalLines(kept);
    const lines = readableOf(all, listing);
    if (lines.some((line) => patterns.toml.match(line.text) || patterns.setup.match(line.text))) return null;
    listing.content = all.map((line) => line.text).join("\n");
    const marked = readerByMarks(lines, kept.map((line) => line.slice(0, LONGEST_LINE).trim()));
    (marked ?? readRequirements)(lines, listing);
    refuseTwoPythons(lines, listing);
    const isEmpty = !hasPackages() && !listing.refused.length;
    // Any word could be a package's name, so words alone must show a known one.
    const isDoubtful = !marked && (listing.refused.length || !listing.facts.some((fact) => entries.isCovered(fact.subject)));
    return isEmpty || isDoubtful ? null : listing;
  }

  return { read };
})();
