// Records and pairings against a stack, as in _model/evaluate.py.
compatcheck.entries = (() => {
  const { versions, wording } = compatcheck;
  const { allOf, clauseFrom, hasPrefix, isPackage, subjectOf } = compatcheck.facts;
  const { sortedBy, unique } = compatcheck.tools;
  const core = compatcheck.loading.core();
  const EVIDENCE_ORDER = ["reproduced", "derived", "confirmed", "reported"];

  const clauses = core.clauses.map(clauseFrom);
  const numbered = (numbers = []) => numbers.map((number) => clauses[number]);
  const entries = core.entries.map((entry) => {
    const rows = entry.rows?.map((row) => ({ ...row, when: numbered(row.when), needs: numbered(row.needs) }));
    return {
      ...{ subjects: [], signatures: [], context: [], unless: [], conclusive: false, needsLog: false },
      ...entry,
      href: `records/${entry.id}.html`,
      when: numbered(entry.when),
      rows,
      clauses: rows ? rows.flatMap((row) => [...row.when, ...row.needs]) : numbered(entry.when),
      fixes: (entry.fixes ?? []).map((fix) => ({ ...fix, require: numbered(fix.require) })),
    };
  });

  const unknownOf = (list, stack) => list.filter((clause) => stack.holds(clause) === null);
  const isMet = (need, stack) => stack.fact(need.subject).isAbsent || stack.holds(need);
  const meets = (row, stack) => allOf(row.needs.map((need) => isMet(need, stack)));

  // Whether an entry's condition holds, with its unknown clauses and, of a pairing, the row that fires or may fire.
  function judge(entry, stack) {
    if (entry.rows) return judgePairing(entry, stack);
    const truth = entry.when.length ? stack.holdsAll(entry.when) : null;
    return { truth, unknown: truth === null ? unknownOf(entry.when, stack) : [] };
  }

  function judgePairing(pairing, stack) {
    const covering = pairing.rows.filter((row) => stack.holdsAll(row.when) !== false);
    const possible = covering.filter((row) => !meets(row, stack));
    const applying = possible.filter((row) => stack.holdsAll(row.when));
    const fired = applying.find((row) => meets(row, stack) === false);
    if (fired) return { truth: true, unknown: [], row: fired };
    if (!possible.length) return { truth: covering.length ? false : null, unknown: [] };
    const nearest = applying[0] ?? possible[0];
    return { truth: null, unknown: unknownOf([...nearest.when, ...nearest.needs], stack), row: applying[0] };
  }

  // Move the main subject to the newest row that is met, or move the others to meet this row.
  function rowFixes(pairing, row, stack) {
    const main = row.when[0].subject;
    const fitting = pairing.rows
      .filter((other) => other.when[0].subject === main && stack.holdsAll(other.when.slice(1)) && meets(other, stack))
      .map((other) => other.when[0]);
    const newest = sortedBy(fitting, (clause) => [clause.edges.map((edge) => edge.key).sort().join(" ")]).at(-1);
    const unmet = row.needs.filter((need) => !isMet(need, stack));
    const fixes = newest && isPackage(main) ? [{ require: [newest] }] : [];
    return unmet.some((need) => hasPrefix(need.subject)) ? fixes : [...fixes, { require: unmet }];
  }

  // An entry as it applies here.
  function finding(entry, { row, unknown }, severity, stack) {
    const { id, title, href, evidence, strikes } = { ...entry, ...row };
    const involved = row ? [...row.when, ...row.needs].map((clause) => clause.subject) : entry.subjects;
    const facts = unique(involved).flatMap((subject) => stack.about(subject));
    const fixes = row ? [...rowFixes(entry, row, stack), ...entry.fixes] : entry.fixes;
    return {
      ...{ id, title, href, evidence, strikes, severity },
      cause: row ? `${entry.cause} ${wording.row(row)}` : entry.cause,
      subjects: unique(facts.map((fact) => fact.subject)),
      seen: unique(facts.filter((fact) => fact.present || fact.isAbsent).map(wording.fact)),
      applies: severity === "undecided" && !entry.rows ? wording.condition(entry.when) : "",
      unknown,
      fixes: fixes.map((fix) => wording.fix(fix, stack)).filter(Boolean),
    };
  }

  // The finding of an entry whose condition holds, with no log to go by.
  function found(entry, judgement, stack) {
    const { severity, unproved } = { ...entry, ...judgement.row };
    const made = finding(entry, judgement, severity, stack);
    return unproved ? { ...made, cause: `${made.cause} ${core.notProved}` } : made;
  }

  // False for what only a log shows, and for a clash of compiled code among packages that conda built.
  function canBeJudged(entry, stack) {
    const main = entry.clauses[0]?.subject;
    if (entry.needsLog || !main || !stack.fact(main).present) return false;
    return !(entry.compiled && entry.subjects.filter(isPackage).every((name) => stack.fact(name).conda));
  }

  // True if the top of what the subject may be satisfies the clause: installers take the newest allowed.
  function isLikely(clause, stack) {
    if (hasPrefix(clause.subject)) return false;
    const fact = stack.fact(clause.subject);
    if (fact.version || !clause.edges.length) return fact.present;
    const inside = versions.both(fact.versions, clause.versions);
    const outside = versions.without(fact.versions, clause.versions);
    return [versions.ANY, ...clause.edges.map(versions.from)].some(
      (above) => !versions.isDisjoint(inside, above) && versions.isDisjoint(outside, above),
    );
  }

  function isWorthListing(entry, { row, unknown }, stack) {
    if (entry.rows) return Boolean(row) && unknown.every(({ subject }) => isPackage(subject) && stack.fact(subject).present);
    return !entry.bounded && unknown.every((clause) => isLikely(clause, stack));
  }

  // The main subject's fact, if it is newer than every row and its partners are there to be compared with it.
  function beyond(pairing, stack) {
    const mains = pairing.rows.map((row) => row.when[0]);
    const fact = stack.fact(mains[0].subject);
    const isNewer = (main) => fact.satisfies(main) === false && main.edges.every((edge) => fact.version.key > edge.key);
    const partners = pairing.rows.flatMap((row) => row.needs).filter((need) => need.subject !== "python");
    return fact.version && mains.every(isNewer) && partners.some((need) => stack.fact(need.subject).present) && fact;
  }

  const ranked = (findings) =>
    sortedBy(findings, (each) => [core.verdicts.indexOf(each.severity), EVIDENCE_ORDER.indexOf(each.evidence), each.id]);

  // The findings, leads and notes that a stack gives with no log to go by.
  function evaluate(stack) {
    const [findings, leads, notes, unlisted] = [[], [], [], []];
    for (const entry of entries.filter((each) => canBeJudged(each, stack))) {
      const judgement = judge(entry, stack);
      if (entry.onlyANote) {
        if (judgement.truth) notes.push(`${entry.title}. ${wording.row(judgement.row)} Other versions may work.`);
      } else if (judgement.truth) {
        findings.push(found(entry, judgement, stack));
      } else if (judgement.truth === null && isWorthListing(entry, judgement, stack)) {
        // A feature that may not be used, of a package that may not be there, is too remote for doubt.
        const remote = judgement.unknown.map((clause) => clause.subject).filter((name) => !stack.fact(name).present);
        if ({ ...entry, ...judgement.row }.onlyInUse && remote.length) unlisted.push(...remote);
        else leads.push(finding(entry, judgement, "undecided", stack));
      } else if (entry.rows && beyond(entry, stack)) {
        notes.push(`${wording.fact(beyond(entry, stack))} is newer than every row of the table “${entry.title}”.`);
      }
    }
    if (unlisted.length) {
      const names = unique(unlisted).sort().map(wording.label);
      notes.push(`Some features were not checked, since these are not listed: ${names.join(", ")}.`);
    }
    return { findings: ranked(findings), leads: ranked(leads), notes };
  }

  const covered = new Set(entries.flatMap((entry) => entry.subjects).map(subjectOf));
  const isCovered = (name) => covered.has(subjectOf(name));
  return { all: entries, canBeJudged, evaluate, finding, found, isCovered, judge, ranked };
})();
