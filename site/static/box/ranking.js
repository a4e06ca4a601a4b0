// The entries whose signatures show in a log, in the order of `diagnose`. See _checks/errors/matches.py and ranking.py.
compatcheck.ranking = (() => {
  const { entries, wording } = compatcheck;
  const { subjectOf } = compatcheck.facts;
  const { sortedBy, unique } = compatcheck.tools;

  const overlap = (one, other) => one.lines.some((line) => other.lines.includes(line));
  const isSpecific = (match) => !match.general && !match.unconnected;
  const covers = (match, other) => isSpecific(match) && other.subjects.every((name) => match.subjects.includes(name));

  // The hit in an exception that has frames, if there is one, with its traceback.
  function mainHit(hits, log) {
    const traced = hits.map((position) => [position, log.tracebackAt(position)]).filter(([, found]) => found?.frames.length);
    return traced.find(([position, found]) => position >= found.position) ?? traced[0] ?? [hits[0], null];
  }

  // Whether the log ties the entry's main subject to the error.
  function isInvolved(entry, subject, packages, log, stack) {
    if (entry.context.length && packages.length) return packages.includes(subject) || entry.context.every(log.traced.mentions);
    return entry.context.length > 0 || stack.fact(subject).present || log.searchable.mentions(subject.split(/[:/]/).at(-1));
  }

  function contradiction(entry, stack) {
    const ruledOut = unique(entry.clauses.filter((clause) => stack.holds(clause) === false).map((clause) => clause.subject));
    const stated = ruledOut.map((subject) => wording.fact(stack.fact(subject))).join(" and ");
    return `The error points to this cause, but ${stated} would rule it out: check what the failing process loads.`;
  }

  // How well an entry fits, or null. Of two `distance`s the first item that differs decides, and lower is nearer.
  function matchOf(entry, hits, log, stack) {
    const judgement = entries.judge(entry, stack);
    if (judgement.truth === false && !entry.conclusive) return null;
    const proved = Boolean(judgement.truth) && !entry.onlyANote;
    const established = proved || (entry.conclusive && judgement.truth !== false);
    const [position, traceback] = mainHit(hits, log);
    const finding = entries.finding(entry, judgement, established ? "broken" : "undecided", stack);
    const [general, subjects, packages] = [entry.needsLog, entry.subjects.map(subjectOf), traceback?.packages ?? []];
    const caller = general && !entry.pitfall ? traceback?.caller(subjects) : undefined;
    const unconnected = !(general || proved || isInvolved(entry, subjects[0] ?? "", packages, log, stack));
    const fromError = packages.includes(subjects[0]) && !general ? packages.indexOf(subjects[0]) : Infinity;
    const details = judgement.truth === false ? [contradiction(entry, stack)] : [];
    return {
      ...{ established, proved, general, unconnected, caller },
      finding: { ...finding, details, line: log.searchable.line(position) },
      subjects: caller ? [...finding.subjects, stack.fact(caller).subject] : finding.subjects,
      lines: unique(hits.map((hit) => log.searchable.lineNumber(hit))),
      onlyWarned: hits.every((hit) => /warning/i.test(log.searchable.line(hit))),
      distance: [unconnected, general, fromError, !proved, !entry.conclusive, -entry.context.length, entry.evidence !== "reproduced", entry.id],
    };
  }

  // The nearest match for each error, in the order of the log, which puts a root cause first. Warnings come last.
  function oneForEachError(matches) {
    const winners = [];
    for (const match of sortedBy(matches, (each) => each.distance)) {
      const isSameFailure = (nearer) => overlap(nearer, match) || ((match.caller || match.onlyWarned) && covers(nearer, match));
      const rival = winners.find(isSameFailure);
      if (rival) rival.firstLine = Math.min(rival.firstLine, match.lines[0]);
      if (!rival || (match.proved && !match.general && !rival.proved)) winners.push({ ...match, firstLine: match.lines[0] });
    }
    const place = (winner) => [winner.onlyWarned, winner.firstLine];
    // A specific finding moves up to a general one about the same library.
    const earliest = (winner) => sortedBy([winner, ...winners.filter((other) => other.general && covers(winner, other))], place)[0];
    return sortedBy(winners, (winner) => place(earliest(winner)));
  }

  // The leads whose error is not explained, or that could make a general answer specific. Likeliest first.
  function openLeads(leads, established) {
    const isOpen = (lead) => established.filter((each) => overlap(each, lead)).every((rival) => rival.general && isSpecific(lead));
    return sortedBy(leads.filter(isOpen), (lead) => [lead.unconnected, lead.onlyWarned, lead.lines[0], ...lead.distance]);
  }

  // The `established` matches and the `possible` ones. `lackingContext` holds the entries whose signature shows
  // while the text does not mention what tells them from others with that signature.
  function matchesIn(log, stack) {
    const [matches, lackingContext] = [[], []];
    for (const entry of entries.all) {
      const hits = log.searchable.hits(entry);
      if (hits.length && entry.context.every(log.searchable.mentions)) matches.push(matchOf(entry, hits, log, stack));
      else if (hits.length) lackingContext.push(entry);
    }
    const established = oneForEachError(matches.filter((match) => match?.established));
    const possible = openLeads(matches.filter((match) => match && !match.established), established);
    return { established, possible, lackingContext };
  }

  return { matchesIn };
})();
