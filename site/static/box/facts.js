// Clauses, facts and stacks, as in _model/. A truth is true, false, or null for unknown.
compatcheck.facts = (() => {
  const { versions } = compatcheck;
  const { partition, unique } = compatcheck.tools;
  const core = compatcheck.loading.core();
  const familyOf = new Map(Object.entries(core.families).flatMap(([name, members]) => members.map((each) => [each, name])));

  const hasPrefix = (subject) => subject.includes(":");
  const isPackage = (subject) => !hasPrefix(subject) && subject !== "python";
  const isCheckout = (subject) => subject.startsWith("git:");
  const normalize = (name) => (hasPrefix(name) ? name : name.replace(/[-_.]+/g, "-")).toLowerCase();
  const subjectOf = (distribution) => familyOf.get(distribution) ?? distribution;
  const membersOf = (subject) => core.families[subject] ?? [subject];

  function subjectOfModule(module) {
    const parts = module.split(".");
    return subjectOf(core.modules[parts.slice(0, 2).join(".")] ?? core.modules[parts[0]] ?? normalize(parts[0]));
  }

  function allOf(truths) {
    if (truths.includes(false)) return false;
    return truths.includes(null) ? null : true;
  }

  // A clause from what the build parsed.
  function clauseFrom({ range = "", alternatives = [], absent = false, ...rest }) {
    const parts = alternatives.map(versions.specified);
    const accepted = parts.map((part) => part.range).reduce(versions.either, []);
    return { ...rest, range, absent, versions: accepted, edges: parts.flatMap((part) => part.edges) };
  }

  // A clause from a subject and ranges of versions, such as `numpy <1 or >=2`.
  function parseClause(text) {
    const [subject, range] = partition(text, " ");
    return clauseFrom({ subject, range, alternatives: range.split(" or ") });
  }

  class Fact {
    versions = versions.ANY;
    version = null;
    word = null;
    reached = null;
    present = true;
    conda = false;

    constructor(subject, text, more = {}) {
      Object.assign(this, more, { subject: normalize(subject), text });
    }

    static exact(subject, text) {
      const version = versions.parse(text);
      return new Fact(subject, text || "version unknown", version ? { version, versions: versions.only(version) } : {});
    }

    // Null if the specifiers are not valid.
    static within(subject, specifiers) {
      const parsed = versions.specified(specifiers);
      if (!parsed) return null;
      if (/^==[^,*]*$/.test(specifiers)) return Fact.exact(subject, specifiers.replace(/^[= ]+/, ""));
      return new Fact(subject, specifiers || "any version", { versions: parsed.range });
    }

    static series = (subject, prefix) => (Fact.within(subject, `==${prefix}.*`) ?? new Fact(subject)).with({ text: prefix });
    static named = (subject, word) => new Fact(subject, word, { word: word.toLowerCase() });
    static absent = (subject, text = "not installed") => new Fact(subject, text, { versions: [], present: false });
    static unknown = (subject) => new Fact(subject, "unknown", { present: false });

    // A version as people mean it: one with fewer than `parts` numbers stands for its whole series.
    static stated(subject, text, parts = 3) {
      const numbers = partition(text, "+")[0].replace(/\.[x*]$/, "");
      const isSeries = /^\d+(\.\d+)*$/.test(numbers) && numbers.split(".").length < parts;
      return isSeries ? Fact.series(subject, numbers) : Fact.exact(subject, text);
    }

    // One subject that is in one of several states.
    static anyOf(facts) {
      const texts = unique(facts.map((fact) => fact.text));
      if (texts.length === 1) return facts[0];
      const joined = facts.map((fact) => fact.versions).reduce(versions.either);
      return facts[0].with({ text: texts.join(" or "), versions: joined, version: null });
    }

    with(changes) {
      const all = { ...this, ...changes };
      return new Fact(all.subject, all.text, all);
    }

    get isAbsent() {
      return !this.present && !this.versions.length;
    }

    // True if the clause accepts every state that the subject may be in, and false if it accepts none.
    satisfies(clause) {
      if (this.isAbsent) return clause.absent;
      const answer = this.#ifPresent(clause);
      return this.present || answer === clause.absent ? answer : null;
    }

    #ifPresent(clause) {
      if (clause.landmarks) {
        return this.reached && clause.landmarks.every(([operator, name]) => this.reached.includes(name) === (operator !== "<"));
      }
      if (clause.words) return this.word === null ? null : clause.words.includes(this.word);
      if (!this.version) {
        if (versions.isSubset(this.versions, clause.versions)) return true;
        return versions.isDisjoint(this.versions, clause.versions) ? false : null;
      }
      const accepts = (version) => versions.contains(clause.versions, version);
      if (!this.version.isPrerelease || clause.edges.some((edge) => edge.isPrerelease)) return accepts(this.version);
      // A nightly of 2.1 may have been built before or after the change that 2.1 brought.
      const final = versions.final(this.version);
      return accepts(final) === accepts(versions.justBefore(final)) ? accepts(final) : null;
    }
  }

  // What is known about one stack. A subject that is not listed is unknown. Of two facts on a subject the later counts.
  class Stack {
    constructor(facts = []) {
      this.known = new Map(facts.map((fact) => [fact.subject, fact]));
    }

    get facts() {
      return [...this.known.values()];
    }

    // The fact for each build of a subject that is present; if none is, one that says absent or unknown.
    about(subject) {
      const listed = unique([...membersOf(subject), subject]).flatMap((name) => this.known.get(name) ?? []);
      const present = listed.filter((fact) => fact.present);
      return present.length ? present : [listed[0] ?? Fact.unknown(subject)];
    }

    fact(subject) {
      return this.about(subject)[0];
    }

    holds(clause) {
      const answers = unique(this.about(clause.subject).map((fact) => fact.satisfies(clause)));
      return answers.length === 1 ? answers[0] : null;
    }

    holdsAll(clauses) {
      return allOf(clauses.map((clause) => this.holds(clause)));
    }
  }

  return {
    ...{ Fact, Stack, allOf, clauseFrom, parseClause },
    ...{ hasPrefix, isCheckout, isPackage, membersOf, normalize, subjectOf, subjectOfModule },
  };
})();
