// Which releases exist, and which of them a Python installs. See _knowledge/releases.py and _checks/installable.py.
compatcheck.releases = (() => {
  const { versions } = compatcheck;
  const { Fact, isPackage, membersOf, subjectOf } = compatcheck.facts;
  const { sortedBy } = compatcheck.tools;

  class Releases {
    #offered = new Map();

    // `python` is the one listed Python that the stack settles on, if any.
    constructor(tables, stack) {
      const stated = stack.fact("python");
      const settlesOn = (minor) => versions.isSubset(stated.versions, Fact.series("python", minor).versions);
      this.tables = tables;
      this.python = stated.present ? tables.pythons.find(settlesOn) : undefined;
      this.platform = stack.fact("host:os").word === "linux" ? "linux" : "anywhere";
    }

    // Oldest first, each with its `text`. A family's other builds follow the numbering of its usual one.
    listed(name) {
      const texts = this.tables.listed[membersOf(subjectOf(name))[0]]?.split(" ") ?? [];
      return texts.map((text) => ({ ...versions.parse(text), text }));
    }

    #spans(name) {
      return this.tables.spans[membersOf(subjectOf(name))[0]] ?? {};
    }

    // What each release of a package offers, by the release's text. Empty where its files are not listed.
    #offers(name) {
      if (!this.#offered.has(name)) {
        const runs = Object.hasOwn(this.tables.offers, name) ? this.tables.offers[name] : [];
        this.#offered.set(name, new Map(runs.flatMap((run) => run.releases.split(" ").map((text) => [text, run]))));
      }
      return this.#offered.get(name);
    }

    #isServed(name, version, python) {
      const span = this.#spans(name)[python]?.split(" ").map(versions.parse);
      return Boolean(span?.[0]) && span[0].key <= version.key && version.key <= span.at(-1).key;
    }

    // What a listed release offers a Python: "ready", "unknown", or one of the shortfalls.
    #availability(name, release, python) {
      const offer = this.#offers(name).get(release.text);
      if (offer) return offer[this.platform].split(" ")[this.tables.pythons.indexOf(python)];
      const served = this.tables.pythons.filter((each) => this.#isServed(name, release, each));
      if (!(name in this.tables.listed) || !served.length) return "unknown";
      return served.includes(python) ? "ready" : "no-wheel";
    }

    pythonsFor(name, release) {
      return this.tables.pythons.filter((python) => this.#availability(name, release, python) === "ready");
    }

    // Only a release's files show for sure which Pythons it serves: a span may have gaps.
    hasFiles(name, release) {
      return this.#offers(name).has(release.text);
    }

    // False where the Python in use can install none of the releases that would complete a lead's failure.
    isWithinReach(lead, stack) {
      if (!this.python || lead.id.startsWith("pairings/")) return true;
      return lead.unknown.every(({ subject, absent, versions: range }) => {
        const listed = this.listed(subject);
        const failing = versions.both(range, stack.fact(subject).versions);
        const hasSpans = Object.keys(this.#spans(subject)).length > 0;
        const installs = (release) => !hasSpans || this.#isServed(subject, release, this.python);
        return absent || !listed.length || listed.some((release) => versions.contains(failing, release) && installs(release));
      });
    }

    // A finding for each exact pin that the stated Python cannot install from PyPI as it is.
    uninstallablePins(stack) {
      const pins = stack.facts.filter((fact) => isPackage(fact.subject) && fact.version && !fact.conda && !fact.elsewhere);
      return this.python ? sortedBy(pins, (pin) => [pin.subject]).flatMap((pin) => this.#shortfall(pin) ?? []) : [];
    }

    #shortfall({ subject, text, version }) {
      const withFiles = [...this.#offers(subject).keys()].map((each) => ({ ...versions.parse(each), text: each }));
      const release = [...withFiles, ...this.listed(subject)].find((each) => each.key === version.key);
      const [severity, title, cause] = (release && this.tables.shortfalls[this.#availability(subject, release, this.python)]) ?? [];
      if (!severity) return null;
      const words = { pin: `${subject} ${text}`, python: this.python, requires: this.#offers(subject).get(release.text)?.requires };
      const filled = (template) => template.replace(/\{(\w+)\}/g, (_, name) => words[name]);
      const pythons = this.pythonsFor(subject, release);
      const ready = this.listed(subject).filter((each) => this.#availability(subject, each, this.python) === "ready");
      const later = ready.find((each) => each.key > version.key);
      const fixes = [
        pythons.length && `Use one of these Pythons: ${pythons.join(", ")}.`,
        ready.length && `Use \`${subject} ${later ? `>=${later.text}` : `<=${ready.at(-1).text}`}\`.`,
      ];
      return { id: `releases/${subject}`, severity, title: filled(title), cause: filled(cause), fixes: fixes.filter(Boolean) };
    }
  }

  const load = async (stack) => new Releases(await compatcheck.loading.load("releases"), stack);
  return { load };
})();
