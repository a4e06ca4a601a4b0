// The versions that a log or a bug report states. See _inputs/logs/text/.
compatcheck.stated = (() => {
  const { builds, conda, versions } = compatcheck;
  const { Fact, Stack, membersOf, normalize, subjectOf } = compatcheck.facts;
  const { grouped, pattern } = compatcheck.tools;
  const tables = compatcheck.loading.core().logs;
  const patterns = compatcheck.tools.patterns(tables.patterns);
  const readers = tables.readers.map((reader) => ({ ...reader, pattern: pattern(reader.pattern) }));
  const unsaid = tables.unsaid.map(pattern);
  const [REACH, LONGEST_NAME, LONGEST_ROW, MOST_ALTERNATIVES] = [80, 3, 300, 8];

  const squashed = (name) => name.toLowerCase().replace(/[ _./-]/g, "");
  const asPeopleMeanIt = (subject, text) => Fact.stated(subject, text, tables.fourPart.includes(subject) ? 4 : 3);

  // The longest name wins: an RTX 6000 Ada is no Quadro RTX 6000.
  const gpuNames = Object.keys(tables.gpus).sort((one, other) => other.length - one.length);
  const gpuByLetters = new Map(gpuNames.map((name) => [squashed(name), name]));
  const anyGpu = gpuNames.map((name) => name.replaceAll(" ", "[ _-]?")).join("|");
  const gpuPattern = pattern([`(?:(?<![\\w.])|(?<=\\dx))(${anyGpu})(?: ?ti|s|m)?(?![a-z0-9]|\\.\\d)`, "i"]);

  // Each GPU that a text names: as it is `written`, by its listed `name`, and its `capability`.
  function gpusIn(text) {
    const found = gpuPattern.all(text).map(([written, letters]) => ({ written, name: gpuByLetters.get(squashed(letters)) }));
    return found.map((gpu) => ({ ...gpu, capability: tables.gpus[gpu.name] }));
  }

  function readerFact(subject, value) {
    if (value === "absent") return Fact.absent(subject);
    if (/^[<>=]/.test(value)) return Fact.within(subject, value);
    return /^\d/.test(value) ? Fact.stated(subject, value) : Fact.named(subject, value);
  }

  function readerFacts(reader, text) {
    const matches = new Map(reader.pattern.all(text).map((found) => [found.slice(1).join(" "), found]));
    return [...matches.values()].flatMap((groups) =>
      Object.entries(reader.facts).flatMap((templates) => {
        const [name, written] = templates.map((template) => template.replace(/\{(\d)\}/g, (_, number) => groups[number] ?? ""));
        const value = reader.values ? reader.values[written.toLowerCase()] : written;
        return (tables.names[squashed(name)] ?? [normalize(name)]).flatMap((subject) => (value && readerFact(subject, value)) || []);
      }),
    );
  }

  // A pin, a row of conda's, or a row of pip's that has a known name and a whole version.
  function listedFacts(line) {
    const pinned = patterns.pinned.fullmatch(line);
    if (pinned) return [Fact.exact(pinned[1], pinned[2])];
    const row = conda.parseRow(line.replace(/^\[conda\] |^- /, "").replace(/(?<=\w)=(?=\w)/g, " "));
    if (row?.hasBuildString) return conda.packageFacts(row.name, row.version, row.rest[0]).filter((fact) => fact.present);
    const isKnown = row && tables.names[squashed(row.name)]?.includes(normalize(row.name));
    return isKnown && !row.rest.length && row.version.split(".").length > 2 ? [Fact.exact(row.name, row.version)] : [];
  }

  // The subjects of the name that a text ends in, fillers apart.
  function namedLast(text) {
    const words = patterns.word.all(text).map(([word]) => word);
    while (words.length) {
      words.push(patterns.glued.sub(words.pop(), ""));
      if (!tables.fillers.includes(words.at(-1))) break;
      words.pop();
    }
    for (let length = Math.min(LONGEST_NAME, words.length); length > 0; length--) {
      const found = !words.at(-length).startsWith("/") && tables.names[squashed(words.slice(-length).join(""))];
      if (found) return found;
    }
    return [];
  }

  function proseFacts(text) {
    return patterns.version.all(text).flatMap(({ 0: version, index }) => {
      const [before, above = ""] = text.slice(Math.max(0, index - REACH), index).toLowerCase().split("\n").reverse();
      const isUnderHeading = /^v?$/.test(before) && /^(#|\*\*)/.test(above);
      return namedLast(isUnderHeading ? above : before)
        .filter((subject) => subject !== "python" || /^(2\.7|3\.)/.test(version))
        .map((subject) => asPeopleMeanIt(subject, version));
    });
  }

  const isWithin = (fact, other) => fact.present && versions.isSubset(fact.versions, other.versions);
  const refines = (fact, other) => isWithin(fact, other) || fact.text.startsWith(`${other.text}+`);

  // What several facts on one subject say together: 3.10 and 3.10.12 agree, and those that disagree each stay possible.
  function together(facts) {
    const present = [...new Map(facts.filter((fact) => fact.present).map((fact) => [fact.text, fact])).values()];
    if (!present.length) return facts[0];
    if (present.length > MOST_ALTERNATIVES || new Set(present.map((fact) => fact.word)).size > 1) {
      return new Fact(facts[0].subject, "version unknown");
    }
    const narrowed = (kept, fact) =>
      kept.some((other) => refines(other, fact)) ? kept : [...kept.filter((other) => !refines(fact, other)), fact];
    return Fact.anyOf(present.reduce(narrowed, []));
  }

  // One fact for each member of a family. The most trusted rank decides, and a lower one only makes it more exact.
  function settled(statements) {
    const [best, ...lower] = tables.ranks
      .map((rank) => statements.filter((each) => each.rank === rank).map((each) => each.fact))
      .filter((facts) => facts.length)
      .map((facts) => grouped(facts, (fact) => fact.subject));
    const refined = (fact, other) => (!fact.version && !fact.word && fact.present && isWithin(other, fact) ? other : fact);
    return [...best].map(([subject, facts]) =>
      lower.filter((rank) => rank.has(subject)).map((rank) => together(rank.get(subject))).reduce(refined, together(facts)),
    );
  }

  function stackOf(log) {
    const said = unsaid.reduce((text, each) => each.sub(text, ""), log.text);
    const ranking = (rank, facts) => facts.map((fact) => ({ rank, fact }));
    const traced = log.tracebacks.flatMap((traceback) => traceback.packages);
    const statements = [
      ...readers.flatMap((reader) => ranking(reader.rank, readerFacts(reader, reader.rank === "written" ? said : log.text))),
      ...ranking("printed", log.text.split("\n").filter((line) => line.length <= LONGEST_ROW).flatMap(listedFacts)),
      ...ranking("written", proseFacts(said)),
      ...ranking("written", gpusIn(said).map((gpu) => Fact.exact("gpu:capability", gpu.capability))),
      ...ranking("implied", traced.map((name) => new Fact(membersOf(name)[0], "version unknown"))),
    ];
    const families = grouped(statements, ({ fact }) => subjectOf(fact.subject));
    return builds.withBuilds(new Stack([...families.values()].flatMap(settled)), { onLinux: false });
  }

  return { asPeopleMeanIt, gpusIn, squashed, stackOf };
})();
