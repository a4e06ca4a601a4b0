// The answer to an error. It comes from the error's own words, and never from a search for them one by one.
compatcheck.errors = (() => {
  const { entries, guards, match, missing, operators, ranking, stated, wording } = compatcheck;
  const { counted, grouped, sortedBy, unique } = compatcheck.tools;
  const { installFailed, pipsNotice, vendored } = compatcheck.tools.patterns(compatcheck.loading.core().logs.patterns);
  const SHORTEST_PIECE = 12;
  const UNJUDGED = "The versions in this text served only to explain the error. To check a list of packages, paste it alone.";

  // Whether a text shows a failure, or an error's message with nothing around it.
  function isError(log) {
    const hasSignature = () => entries.all.some((entry) => log.searchable.hits(entry).length);
    const lacksAName = () => missing.namesIn(log).length > 0 || Boolean(operators.namesIn(log));
    return log.showsAFailure || guards.isRefused(log) || lacksAName() || hasSignature();
  }

  // Whether the text is a part of one of the entry's messages, as when it was cut short.
  function isPieceOf(entry, log) {
    const piece = log.text.replace(/^[\w.]*(Error|Exception|Warning): /, "").replace(/(\.{3}|…)$/, "").trim();
    return piece.length >= SHORTEST_PIECE && match.holdsPiece(entry, piece);
  }

  const isPieceOfAMessage = (log) => entries.all.some((entry) => isPieceOf(entry, log));
  const firstOfEach = (items, key) => [...grouped(items, key).values()].map(([first]) => first);

  // What needs no record, for the errors that records leave unexplained. A caller that tries a name in two places has
  // one problem.
  async function withoutRecords(log, stack, { established, possible }) {
    const explained = established.flatMap((each) => each.lines);
    const checks = guards.findingsIn(log, stack).filter(({ lineNumber }) => !explained.includes(lineNumber));
    const names = await Promise.all(missing.namesIn(log, explained).map((name) => missing.fromHistory(name, log, stack)));
    const found = [...checks, ...firstOfEach(names.filter(Boolean), (each) => `${each.library} ${each.severity}`)];
    const hasLead = ({ lineNumber }) => possible.some((lead) => lead.lines.includes(lineNumber));
    return found.filter((each) => each.severity === "broken" || !hasLead(each));
  }

  // One line lacks the context that tells an error's causes apart, and may be cut short. The general causes come first.
  function otherCauses(log, stack, lackingContext, isExplained) {
    const causes = entries.all
      .filter((entry) => lackingContext.includes(entry) || (!isExplained && isPieceOf(entry, log)))
      .map((entry) => [entry, entries.judge(entry, stack)])
      .filter(([, judgement]) => judgement.truth !== false);
    const order = ([entry]) => [entry.context.length > 0, !entry.needsLog, !entry.conclusive, entry.evidence !== "reproduced"];
    return sortedBy(causes, order).map(([entry, judgement], place) => ({
      ...entries.finding(entry, judgement, "undecided", stack),
      isBrief: isExplained || place > 0,
    }));
  }

  function copiesIn(log) {
    const text = log.tracebacks.flatMap(({ frames, error }) => [...frames.map((frame) => frame.path), error]).join("\n");
    const names = unique(vendored.all(text).map(([, name]) => name));
    const note = `The traceback runs through other code's own copy of ${wording.listed(names)}, which no install changes. Update that code.`;
    return names.length ? [note] : [];
  }

  function statusOf(findings, leads, links, log) {
    if (findings.length) return `${[counted(findings.length, "finding"), leads.length && counted(leads.length, "lead")].filter(Boolean).join(", ")}.`;
    if (leads.length) return `${counted(leads.length, "possible cause")}. The text does not show which applies, if any.`;
    if (links.length) return "An operator is lacking. Its table shows the releases that have it.";
    if (installFailed.search(log.text) || pipsNotice.search(log.text)) return "This comes from an installer. The box cannot explain it, but the command below may.";
    return "No record fits this error. Its cause is unknown, and may have nothing to do with versions.";
  }

  async function answer(log) {
    const stack = stated.stackOf(log);
    const matches = ranking.matchesIn(log, stack);
    const derived = await withoutRecords(log, stack, matches);
    const isExplained = matches.established.some((each) => !each.onlyWarned) || derived.some((each) => each.severity === "broken");
    // A build has an environment of its own, which no install would reach.
    const lacking = isExplained || installFailed.search(log.text) ? [] : missing.namesIn(log);
    const plain = lacking.flatMap((name) => missing.notInstalled(name, log, stack) ?? []);
    const findingsOf = (list) => list.map((each) => each.finding);
    const findings = [...plain, ...findingsOf(matches.established), ...derived].filter((each) => each.severity === "broken");
    const leads = [...findingsOf(matches.possible), ...derived, ...plain].filter((each) => each.severity === "undecided");
    const isOneLine = !log.text.includes("\n") && !plain.length && !derived.length;
    const others = isOneLine ? otherCauses(log, stack, matches.lackingContext, findings.length + leads.length > 0) : [];
    const links = (await Promise.all((operators.namesIn(log) ?? []).map(operators.linksFor))).flat();
    const unsure = others.filter((other) => !leads.some((lead) => lead.id === other.id));
    return {
      kind: "error",
      verdict: findings.length ? "broken" : leads.length + unsure.length ? "undecided" : "not-explained",
      status: statusOf(findings, findings.length ? leads : [...leads, ...unsure], links, log),
      details: !findings.length && stack.facts.filter((fact) => fact.version).length > 1 ? [UNJUDGED] : [],
      links,
      sections: [
        { heading: "Findings", items: firstOfEach(findings, (each) => each.id) },
        { heading: "Leads: these may apply", items: firstOfEach(leads, (each) => each.id) },
        { heading: "Causes with this message: the whole traceback tells them apart", items: unsure },
      ],
      notes: { heading: "Note", lines: findings.length + leads.length ? copiesIn(log) : [] },
      next: findings.length ? ["plan"] : ["diagnose", "report"],
    };
  }

  return { answer, isError, isPieceOfAMessage };
})();
