// Operators by name, as links into their tables.
compatcheck.operators = (() => {
  const { pattern, unique } = compatcheck.tools;
  const wordings = compatcheck.loading.core().logs.operators.map((each) => ({ ...each, patterns: each.patterns.map(pattern) }));
  const [MOST, REACH] = [5, 3000];

  // The links for a name in any letter case, with or without its domain.
  async function linksFor(name) {
    const table = await compatcheck.loading.load("operators");
    return table[name.split(/[:.]/).at(-1).toLowerCase().replaceAll("_", "")] ?? [];
  }

  // Null if the log does not say that an operator is lacking. Otherwise the names that it gives, which may be none.
  function namesIn(log) {
    const shown = wordings.map((each) => [each, log.searchable.find(each.signature)]).filter(([, starts]) => starts.length);
    const around = (start) => log.text.slice(Math.max(0, start - REACH), start + REACH).replaceAll("\n", " ");
    const names = shown
      .flatMap(([{ patterns }, starts]) => patterns.flatMap((each) => each.all(around(starts[0]))))
      .flatMap(({ groups }) => (groups.names ?? groups.name).split(/[,' ]+/));
    return shown.length ? unique(names.filter(Boolean)).slice(0, MOST) : null;
  }

  return { linksFor, namesIn };
})();
