// The history of a name that is typed, as `scipy.integrate.romberg` or `romberg scipy`.
compatcheck.typedNames = (() => {
  const { history } = compatcheck;
  const { Stack, subjectOf } = compatcheck.facts;
  const { grouped, sortedBy } = compatcheck.tools;
  const libraries = compatcheck.loading.core().history.libraries;
  const MOST = 8;

  // The libraries to look in, the name, and the owner if one is given. Null if the question names no such thing.
  async function target({ terms, words }) {
    const named = terms.map((term) => subjectOf(term.facts[0].subject)).filter((subject) => subject in libraries);
    const dotted = history.inFull(words.join("."));
    if (words.length > 2 || !/^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(dotted)) return null;
    const parts = dotted.split(".");
    const [name, owner] = [parts.at(-1), parts.slice(0, -1).join(".")];
    const library = history.libraryOf(dotted);
    if (library) return { libraries: [library], name, owner };
    if (named.length) return { libraries: named, name, owner };
    if (words.length > 1 || !owner) return null;
    return { libraries: /^[A-Z]/.test(owner) ? await history.librariesWith(parts[0]) : ["python"], name, owner };
  }

  // A class or a function is listed without its module, and people leave out the top of a module's name.
  const isOwner = (given, { owner }) => !given || `.${given}`.endsWith(`.${owner}`) || `.${owner}`.endsWith(`.${given}`);

  // The `findings` for the name, public and short ones first; the `libraries` that were searched; and the name as an
  // `address`, if the history holds all of it.
  async function answer(question) {
    const wanted = await target(question);
    if (!wanted) return { findings: [], libraries: [] };
    const all = (await Promise.all(wanted.libraries.map((library) => history.of(library, wanted.name)))).flat();
    const exact = all.filter((each) => each.owner === wanted.owner && wanted.owner);
    const fitting = exact.length ? exact : all.filter((each) => isOwner(wanted.owner, each));
    const inPublic = fitting.filter(({ owner }) => !/(^|\.)_[^_]/.test(owner));
    const ordered = sortedBy(inPublic.length ? inPublic : fitting, ({ owner, kind }) => [kind === "def", owner.split(".").length, owner]);
    const distinct = [...grouped(ordered, (each) => `${each.library} ${history.dottedName(each)}`).values()].map(([first]) => first);
    const stack = new Stack(question.terms.flatMap((term) => term.facts));
    const findings = distinct.slice(0, MOST).map((each, place) => ({ ...history.finding(each, stack), seen: [], isBrief: place > 0 }));
    const isListed = findings.length && (exact.length || !wanted.owner);
    return { findings, libraries: wanted.libraries, address: isListed ? history.dottedName(wanted) : undefined };
  }

  return { answer };
})();
