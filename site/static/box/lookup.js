// The answer to a typed question: a package or a GPU, perhaps with a version; a name; an operator; or plain words.
compatcheck.lookup = (() => {
  const { builds, entries, operators, releases, relevance, typedNames, versions, wording } = compatcheck;
  const { Fact, Stack, isCheckout, isPackage, parseClause, subjectOf } = compatcheck.facts;
  const { counted, unique } = compatcheck.tools;
  const core = compatcheck.loading.core();
  const companions = core.companions.map((page) => ({ ...page, clause: parseClause(page.when) }));
  const MOST_PAGES = 6;

  const subjectsOf = (term) => term.facts.map((fact) => subjectOf(fact.subject));

  // "CUDA 12.1" also asks about what was built for it.
  function withBuildsForIt(term) {
    const library = term.facts.find((fact) => fact.subject.startsWith("lib:"));
    const built = Object.keys(core.labels).filter((subject) => library && subject.startsWith("build:") && subject.endsWith(`.${library.subject.slice(4)}`));
    return { ...term, facts: [...term.facts, ...built.map((subject) => library.with({ subject }))] };
  }

  const pagesFor = (facts, isVersioned) =>
    companions.filter(({ clause }) =>
      facts.some((fact) => subjectOf(fact.subject) === clause.subject && Boolean(clause.range) === isVersioned && fact.satisfies(clause) !== false),
    );

  // Beside pandas, `append` is no operator.
  const isRuntime = (term) => pagesFor(term.facts, false).length > 0 || subjectsOf(term).includes("onnx");

  // The page of the one release that a row pairs the version with, as torch 2.3's for torchvision 0.18.
  function partnerPages(row) {
    const pages = pagesFor((row?.needs ?? []).map((need) => new Fact(need.subject, need.range, { versions: need.versions })), true);
    return row?.isOwn && pages.length === 1 ? pages : [];
  }

  function linksFor(term, rows) {
    const own = pagesFor(term.facts, Boolean(term.version)).slice(0, MOST_PAGES);
    const pages = own.length ? own : term.version ? partnerPages(rows[0]) : [];
    const withPages = unique(subjectsOf(term)).filter((subject) => subject in core.pages && !/^(build|gpu:capability)/.test(subject));
    const kindOf = (subject) => (isCheckout(subject) ? ", the repository" : term.facts.some((fact) => isCheckout(fact.subject)) ? ", the package" : "");
    const overviews = withPages.map((subject) => ({
      title: `${wording.label(subject)}${kindOf(subject)}: all failures, version by version`,
      href: core.pages[subject],
    }));
    return [...pages.map(({ title, href }) => ({ title: title.replace("this GPU", term.gpu ?? term.label), href })), ...overviews];
  }

  // What the list of releases says of a package's version: a `note`, or a `finding` if the Python installs none that fits.
  function standing(fact, known) {
    const listed = known.listed(fact.subject);
    const range = fact.version ? versions.only(versions.parse(fact.version.publicText)) : fact.versions;
    const fitting = listed.filter((release) => versions.contains(range, release));
    const newest = fitting.at(-1);
    if (!newest) return { note: listed.length && `No release ${wording.fact(fact)} is listed. The newest is ${listed.at(-1).text}.` };
    const shortfallOf = (release) => known.uninstallablePins(new Stack([Fact.exact(fact.subject, release.text)]))[0];
    if (!fact.version?.local && fitting.every(shortfallOf)) return { finding: shortfallOf(newest) };
    const pythons = known.hasFiles(fact.subject, newest) ? known.pythonsFor(fact.subject, newest) : [];
    return { note: pythons.length && `On Linux, ${fact.subject} ${newest.text} installs without a compiler on Python ${pythons.join(", ")}.` };
  }

  async function standings(terms, stack) {
    const facts = terms.filter((term) => term.version).map((term) => term.facts[0]).filter((fact) => isPackage(fact.subject));
    const known = facts.length ? await releases.load(stack) : null;
    return facts.map((fact) => standing(fact, known));
  }

  // An operator's name may have a domain, but `np.bool` is no operator.
  function operatorsNamed({ terms, words }, names) {
    const isOperator = words.length === 1 && terms.every(isRuntime) && !(words[0].includes(".") && names.findings.length);
    return isOperator ? operators.linksFor(words[0]) : [];
  }

  // Of one version people ask what goes with it, and of several whether they clash.
  function sectionsOf(items, findings, names, terms) {
    const asked = terms.filter((term) => term.version).map((term) => term.label);
    const rows = { heading: "What goes with it", items: items.rows, shownAtFirst: 4 };
    const own = { heading: asked.length ? `Failures that can strike with ${asked.join(" or ")}` : "Records", items: items.own };
    return [
      { heading: "Findings from these versions alone", items: findings, isFirst: true },
      { heading: "From the history of names", items: names.findings },
      ...(asked.length > 1 ? [own, rows] : [rows, own]),
      { heading: "Other packages that can fail with it", items: items.others },
    ];
  }

  // The question as it may go into a URL: only if each of its words is a name from the site's own tables.
  function addressOf({ terms, words }, names, operatorLinks) {
    const known = names.address ?? operatorLinks[0]?.name;
    return words.length && !known ? "" : [...terms.map((term) => term.address), known ?? ""].join(" ").trim();
  }

  // It never clears a stack: a typed question leaves most of one unknown.
  function statusOf({ terms, words }, findings, total) {
    const about = terms.length && !words.length ? ` for ${terms.map((term) => term.label).join(" and ")}` : "";
    if (findings.length) return `${counted(findings.length, "finding")}${about}.`;
    if (!total) return `No record${about || " matches"}. What is not listed is unknown.`;
    const isStack = terms.filter((term) => term.version).length > 1;
    return `${counted(total, "result")}${about}.${isStack ? " This is no verdict: each result says what else a failure takes." : ""}`;
  }

  // What to say where nothing was found.
  function hintFor(names, links) {
    const searched = wording.listed(names.libraries.map(wording.label));
    if (searched) return `The history of ${searched} lists the names that came or went, and this is none of them.`;
    return links.length ? "" : "Try a package and its version, as `pandas 2.1`, or a name with its library, as `scipy romberg`.";
  }

  async function answer(asked) {
    const question = { ...asked, terms: asked.terms.map(withBuildsForIt) };
    const { terms, words } = question;
    const stack = builds.withBuilds(new Stack(terms.flatMap((term) => term.facts)), { onLinux: false });
    const [names, listed] = await Promise.all([typedNames.answer(question), standings(terms, stack)]);
    const operatorLinks = await operatorsNamed(question, names);
    const items = relevance.itemsFor(question, stack);
    const findings = entries.ranked([...items.findings, ...listed.flatMap((each) => each.finding ?? [])]);
    const sections = sectionsOf(items, findings, names, terms);
    const total = sections.flatMap((section) => section.items).length + operatorLinks.length;
    const pages = words.length && total ? [] : terms.flatMap((term) => linksFor(term, terms.length === 1 ? items.rows : []));
    const links = [...operatorLinks, ...pages];
    return {
      kind: "lookup",
      verdict: findings[0]?.severity,
      status: statusOf(question, findings, total),
      details: [...listed.map((each) => each.note), !total && hintFor(names, links)].filter(Boolean),
      links,
      sections,
      next: total + links.length ? [] : ["diagnose", "report"],
      address: addressOf(question, names, operatorLinks),
    };
  }

  return { answer };
})();
