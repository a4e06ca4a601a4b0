// Errors in which a package states the versions that it accepts of another. See _checks/errors/version_checks.py.
compatcheck.guards = (() => {
  const { stated, wording } = compatcheck;
  const { Fact, hasPrefix, normalize, parseClause, subjectOf } = compatcheck.facts;
  const { pattern } = compatcheck.tools;
  const tables = compatcheck.loading.core().logs;
  const [checks, refusals, foundVersion] = [tables.checks.map(pattern), tables.refusals.map(pattern), pattern(tables.patterns.found)];
  // A line that ends in a colon goes on below, as where a lazy import wraps the error that it met.
  const MESSAGE = /^(?:[^\n]{0,1000}:\n){0,4}[^\n]{0,1000}/;
  const MOST = 50;

  // "2.0 or less" admits 2.0.2.
  function rangeOf({ most, above, least, range }) {
    if (most) return `<${most.replace(/\d+$/, (last) => Number(last) + 1)}`;
    if (above) return `>${above}`;
    return least ? `>=${least}` : range.replaceAll(" ", "");
  }

  function demandsIn(message) {
    const found = foundVersion.search(message)?.groups;
    return checks.flatMap((each) => each.all(message)).map(({ groups }) => {
      const isAboutIt = found && stated.squashed(found.name ?? groups.name) === stated.squashed(groups.name);
      return { name: groups.name, accepted: rangeOf(groups), found: isAboutIt && found.version };
    });
  }

  // The place, the traceback and the demands of each exception, and of each refusal that is no warning.
  function errorsIn(log) {
    const raised = log.tracebacks.filter((traceback) => traceback.error).slice(0, MOST).map((traceback) => {
      const [message] = MESSAGE.exec(log.text.slice(traceback.position));
      return { position: traceback.position, traceback, demands: demandsIn(message) };
    });
    const refused = refusals
      .map((each) => each.search(log.text))
      .filter((found) => found && !/warn/i.test(log.searchable.line(found.index)))
      .map(({ index, groups }) => {
        const demands = [{ name: groups.name, accepted: rangeOf(groups), isRefusal: true }];
        return { position: index, traceback: log.tracebackAt(index), demands };
      });
    return [...raised, ...refused];
  }

  // A finding if the version in use is known to be refused, a lead if it is unknown, and otherwise null.
  function findingOf({ name, accepted, found, isRefusal }, traceback, stack) {
    const known = tables.names[stated.squashed(name)];
    const library = subjectOf(known?.[0] ?? normalize(name));
    const fact = found ? Fact.exact(stack.fact(library).subject, found) : stack.fact(library);
    const met = fact.satisfies(parseClause(`${library} ${accepted}`));
    if (met || fact.isAbsent || hasPrefix(library) || !(known || traceback?.error.startsWith("ImportError"))) return null;
    const caller = traceback?.caller([library]);
    return {
      id: `guard/${fact.subject}`,
      severity: met === false || isRefusal ? "broken" : "undecided",
      title: `${caller ? stack.fact(caller).subject : "The failing code"} accepts only ${fact.subject} ${accepted}`,
      cause: "It checks the version as it runs, and says so in the error. An installer does not see that check.",
      seen: fact.present ? [wording.fact(fact)] : [],
      fixes: [`Use \`${wording.installable(library, stack)} ${accepted}\`.`],
    };
  }

  // The finding of each failed version check, with its `line` and `lineNumber`.
  function findingsIn(log, stack) {
    return errorsIn(log).flatMap(({ position, traceback, demands }) => {
      const finding = demands.map((demand) => findingOf(demand, traceback, stack)).find(Boolean);
      return finding ? [{ ...finding, line: log.searchable.line(position), lineNumber: log.searchable.lineNumber(position) }] : [];
    });
  }

  const isRefused = (log) => refusals.some((each) => each.search(log.text));
  return { findingsIn, isRefused };
})();
