// The records and the rows of pairings that bear on a typed question, most relevant first.
compatcheck.relevance = (() => {
  const { entries, versions, wording } = compatcheck;
  const { hasPrefix, isPackage, subjectOf } = compatcheck.facts;
  const { counted, sortedBy } = compatcheck.tools;

  const isAbout = (term, subject) => term.facts.some((fact) => subjectOf(fact.subject) === subjectOf(subject));
  const speaksOf = (entry, term) => entry.subjects.some((subject) => isAbout(term, subject));
  // A bare `torch` says nothing of the version that was asked about.
  const isAsked = (clause, terms) => clause.range !== "" && terms.some((term) => term.version && isAbout(term, clause.subject));
  const lowest = (clause) => clause?.versions[0]?.[0] ?? "";
  const isBoundedAbove = (clause) => clause.versions.length > 0 && !versions.contains(clause.versions, versions.FAR_FUTURE);
  const newestFirst = (items, clauseOf) => sortedBy([...items].reverse(), (item) => [lowest(clauseOf(item))]).reverse();

  // A word must begin one of the entry's. A dotted name must be whole, so that `np.float` does not find `np.float_`.
  function holdsWord(entry, word) {
    const parts = [entry.id, entry.title, entry.cause, ...entry.signatures].join(" ").toLowerCase().split(word.toLowerCase());
    const isDotted = /\w\.[a-z]/i.test(word);
    return parts.slice(1).some((after, place) => !/[a-z\d]/.test(parts[place].slice(-1)) && !(isDotted && /^\w/.test(after)));
  }

  // Each word, and each name without a version, narrows the search. Each version widens it, but beside a package's
  // those of Python and the machine only rule entries out.
  function isWanted(entry, { terms, words }) {
    const versioned = terms.filter((term) => term.version);
    const packages = versioned.filter((term) => isPackage(term.facts[0].subject));
    const isOneName = terms.length + words.length === 1;
    return (
      terms.every((term) => term.version || speaksOf(entry, term) || (!isOneName && holdsWord(entry, term.address))) &&
      (!versioned.length || (packages.length ? packages : versioned).some((term) => speaksOf(entry, term))) &&
      words.every((word) => holdsWord(entry, word))
    );
  }

  // Entries that name more of the terms come first, then those on a term's first meaning. Then come those that a
  // later release mended, and then the failures that began nearest to the version.
  function inOrder(found, terms) {
    const meanings = terms.map((term) => subjectOf(term.facts[0].subject));
    const asked = (entry) => entry.when.filter((clause) => isAsked(clause, terms));
    const wellProved = sortedBy(found, (entry) => [entry.evidence !== "reproduced"]);
    return sortedBy(newestFirst(wellProved, (entry) => asked(entry)[0]), (entry) => [
      -terms.filter((term) => speaksOf(entry, term)).length,
      !meanings.includes(subjectOf(entry.subjects[0])),
      !entry.subjects.some((subject) => meanings.includes(subjectOf(subject))),
      !asked(entry).some(isBoundedAbove),
    ]);
  }

  function brief({ id, title, href, evidence, when }) {
    return { id, title, href, evidence, isBrief: true, applies: wording.condition(when) };
  }

  // A row for the version itself, or else the newest that accepts it. Of a machine, a row that it falls short of.
  function bestRow(pairing, terms, stack) {
    const isOpen = (clause) => clause.range !== "" && stack.holds(clause) === null && !isAsked(clause, terms);
    const tells = (need) => isAsked(need, terms) && (stack.holds(need) === false) === hasPrefix(need.subject);
    const possible = pairing.rows.filter((row) => stack.holdsAll(row.when) !== false);
    const own = possible.filter((row) => row.when.some((clause) => isAsked(clause, terms)) && !row.when.some(isOpen));
    const others = possible.filter((row) => row.needs.some(tells) && !row.when.some((clause) => /^(file|git):/.test(clause.subject)));
    const rows = newestFirst(own.length ? own : others, (row) => row.when.find((clause) => clause.range));
    if (!rows.length) return [];
    const details = rows.length > 1 ? [`The table has ${counted(rows.length - 1, "more row")} for it.`] : [];
    const item = { id: pairing.id, href: pairing.href, title: wording.row(rows[0]), details, isBrief: true };
    return [{ ...item, needs: rows[0].needs, isOwn: own.length > 0, count: rows.length, tableLength: pairing.rows.length }];
  }

  // `findings` hold by these versions alone. `own` are the other records on what was asked about, and `others` those on
  // what uses it. `rows` say what goes with it.
  function itemsFor(question, stack) {
    const { terms, words } = question;
    const wanted = terms.length + words.length ? inOrder(entries.all.filter((entry) => isWanted(entry, question)), terms) : [];
    if (!terms.some((term) => term.version)) return { findings: [], rows: [], own: wanted.map(brief), others: [] };
    const holds = (entry) => !entry.onlyANote && entries.canBeJudged(entry, stack) && entries.judge(entry, stack).truth;
    const rest = wanted.filter((entry) => !holds(entry));
    const isOfTheVersion = (clause) =>
      isAsked(clause, terms) || (!hasPrefix(clause.subject) && terms.some((term) => isAbout(term, clause.subject)));
    // The version of onnxruntime that was asked about is meant of onnxruntime-gpu too.
    const rulesOut = (clause, fact) => subjectOf(fact.subject) === subjectOf(clause.subject) && !clause.absent && fact.satisfies(clause) === false;
    const mayHold = (clause) => stack.holds(clause) !== false && !stack.facts.some((fact) => rulesOut(clause, fact));
    const records = rest.filter((entry) => entry.when.every(mayHold) && entry.when.some(isOfTheVersion));
    const isOwn = (entry) => terms.some((term) => isAbout(term, entry.subjects[0]) || hasPrefix(term.facts[0].subject));
    return {
      findings: entries.ranked(wanted.filter(holds).map((entry) => entries.found(entry, entries.judge(entry, stack), stack))),
      rows: sortedBy(rest.flatMap((entry) => (entry.rows ? bestRow(entry, terms, stack) : [])), (item) => [!item.isOwn, item.count, -item.tableLength]),
      own: records.filter(isOwn).map(brief),
      others: records.filter((entry) => !isOwn(entry)).map(brief),
    };
  }

  return { itemsFor };
})();
