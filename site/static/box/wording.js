// Subjects, facts, clauses and fixes in people's words. The build words each clause that is on no package.
compatcheck.wording = (() => {
  const { hasPrefix, isPackage, membersOf } = compatcheck.facts;
  const core = compatcheck.loading.core();

  const label = (subject) => (subject === "python" ? "Python" : (core.labels[subject] ?? subject.replace(/^git:/, "")));

  function fact({ subject, text, isAbsent }) {
    if (isAbsent && hasPrefix(subject)) return `no ${label(subject)}`;
    return core.phrases[subject]?.replace("{}", () => text) ?? `${label(subject)} ${text}`;
  }

  const clause = ({ worded, subject, range }) => worded ?? `${label(subject)} ${range}`.trim();
  const row = ({ when, needs, note = "" }) => `${condition(when, " with ")} goes with ${condition(needs)}. ${note}`.trim();

  // Clauses that all hold, without those that go without saying: that there is a GPU, or a torch beside its build.
  function condition(clauses, joint = " and ") {
    const isImplied = ({ subject, range }) =>
      !range && (subject.startsWith("gpu:") || clauses.some((other) => other.subject.startsWith(`build:${subject}.`)));
    const said = clauses.filter((each) => !isImplied(each));
    return (said.length ? said : clauses).map(clause).join(joint);
  }

  // The distribution that is in use for a subject, or else its usual one.
  function installable(subject, stack) {
    const found = stack.fact(subject);
    return found.present && membersOf(subject).includes(found.subject) ? found.subject : membersOf(subject)[0];
  }

  // The ranges, then the advice. Where there is advice, it speaks for the clauses that are on no package.
  function fix({ require = [], advice }, stack) {
    const shown = require
      .filter((each) => isPackage(each.subject) || !advice)
      .map((each) => ({ ...each, subject: installable(each.subject, stack) }));
    const removed = shown.filter((each) => isPackage(each.subject) && !each.versions.length);
    const wanted = shown.filter((each) => !removed.includes(each));
    const sentences = [
      wanted.length && `Use ${wanted.map((each) => each.worded ?? `\`${clause(each)}\``).join(" and ")}.`,
      removed.length && `Remove ${removed.map((each) => each.subject).join(" and ")}.`,
      advice,
    ];
    return sentences.filter(Boolean).join(" ");
  }

  function listed(items, most = 8) {
    return items.length > most ? `${items.slice(0, most).join(", ")} and ${items.length - most} more` : items.join(", ");
  }

  return { condition, fact, fix, installable, label, listed, row };
})();
