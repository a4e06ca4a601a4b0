// What each framework was built for, as far as a text can show it. See _inputs/builds.py.
compatcheck.builds = (() => {
  const { Fact, Stack, parseClause } = compatcheck.facts;
  const core = compatcheck.loading.core();
  const localBuild = compatcheck.tools.pattern(core.lists.patterns.localBuild);

  // A build gives the version of each of its parts that is known, and null for a part that it does without.
  function shownBuild(fact) {
    const [found, major, minor, rocm = null] = localBuild.search(fact.version.local) ?? [];
    if (!found) return {};
    const cuda = major ? `${major}.${minor}` : null;
    return { cuda, rocm, wheel: !fact.conda && /^cu\d+$/.test(fact.version.local) ? cuda : undefined };
  }

  function defaultBuild(fact, rows, stack) {
    if (fact.conda || fact.version?.isPrerelease || stack.known.has(`build:${fact.subject}.cuda`)) return {};
    const row = rows.find(({ when }) => when.startsWith(`${fact.subject} `) && fact.satisfies(parseClause(when)));
    return row ? { rocm: null, wheel: row.cuda, cuda: row.cuda, cudnn: row.cudnn ?? undefined } : {};
  }

  function buildFacts(name, rows, stack, onLinux) {
    const fact = stack.fact(name);
    if (!fact.present || !(fact.version?.local || onLinux)) return [];
    return Object.entries(fact.version?.local ? shownBuild(fact) : defaultBuild(fact, rows, stack))
      .filter(([, version]) => version !== undefined)
      .map(([part, version]) => [`build:${name}.${part}`, version])
      .map(([subject, version]) => (version === null ? Fact.absent(subject) : Fact.stated(subject, version, 2)));
  }

  // NVIDIA reserves names with empty packages that are numbered 0.
  function libraryFacts(subject, names, stack) {
    const real = names.map((name) => stack.known.get(name)).filter((fact) => fact?.present && fact.version?.release[0]);
    return real.length ? [Fact.anyOf(real.map((fact) => Fact.exact(subject, fact.version.release.join("."))))] : [];
  }

  // The stack with its builds. Only `onLinux` does a release without a local version mean the default build.
  function withBuilds(stack, { onLinux }) {
    const derived = [
      ...Object.entries(core.lists.libraries).flatMap(([subject, names]) => libraryFacts(subject, names, stack)),
      ...Object.entries(core.lists.builds).flatMap(([name, rows]) => buildFacts(name, rows, stack, onLinux)),
    ];
    return new Stack([...derived.filter((fact) => fact.subject in core.labels), ...stack.facts]);
  }

  return { withBuilds };
})();
