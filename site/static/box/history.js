// In which releases of a library a name exists, and that as a finding. See _knowledge/history.py and _checks/names/.
compatcheck.history = (() => {
  const { loading, versions, wording } = compatcheck;
  const { parseClause } = compatcheck.facts;
  const { longestPrefix } = compatcheck.tools;
  const core = loading.core();
  const tables = core.history;
  const LONGEST_NAME = 45;

  // Series in a row with one state: `+` has the name, `-` lacks it, `?` cannot be told, `~` lacks its owner too.
  function spansOf(states, releaseOf) {
    const [series, words] = [[...releaseOf.keys()], states.split(" ")];
    return words.map((word, number) => {
      const [state, begins, end] = [word[0], word.slice(1), words[number + 1]?.slice(1)];
      const [start, first] = [begins === series[0] ? undefined : begins, releaseOf.get(begins)];
      const bounds = [start && `>=${state === "+" ? first : start}`, end && `<${end}`];
      return {
        ...{ state, start, end, first },
        last: releaseOf.get(end ? series[series.indexOf(end) - 1] : series.at(-1)),
        isExact: Boolean(start) && versions.parse(start).key === versions.final(versions.parse(first)).key,
        range: bounds.filter(Boolean).join(","),
      };
    });
  }

  // The history of a name under each owner in which it changed.
  async function of(library, name) {
    const [heading, ...lines] = (await loading.load(`names/${library}`)).split("\n");
    const releaseOf = new Map(heading.split("\t")[1].split(" ").map((pair) => pair.split("=")));
    return lines
      .filter((line) => line.includes(name))
      .map((line) => line.split("\t"))
      .filter(([, , , names]) => names.split(" ").includes(name))
      .flatMap(([kind, owners, states]) => {
        const spans = spansOf(states, releaseOf);
        const present = spans.filter((span) => span.state === "+");
        return owners.split(" ").map((owner) => ({ library, kind, name, states, spans, present, owner: owner.replace(/^\.$/, "") }));
      });
  }

  // The libraries that have a class, function or method of this name.
  async function librariesWith(object) {
    const owners = await loading.load("owners");
    return Object.keys(owners).filter((library) => owners[library].includes(` ${object} `));
  }

  const libraryOf = (dotted) => tables.libraryByModule[longestPrefix(dotted, tables.libraryByModule)];
  const dottedName = ({ owner, name }) => (owner ? `${owner}.${name}` : name);

  // `numpy.linalg` for `np.linalg`.
  function inFull(module) {
    const prefix = longestPrefix(module, tables.short);
    return prefix ? tables.short[prefix] + module.slice(prefix.length) : module;
  }

  const isIn = (fact, range) => fact.satisfies(parseClause(`${fact.subject} ${range}`));
  const liesAhead = (span, fact) => Boolean(span.start && isIn(fact, `<${span.first}`));

  // A title and a cause, and whether the caller is older than the library rather than newer.
  function story(thing, library, { spans }, span, fact) {
    const [before, after] = [spans.slice(0, spans.indexOf(span)), spans.slice(spans.indexOf(span) + 1)];
    if (!after.length || liesAhead(span, fact)) {
      const surelyNew = before.at(-1).state !== "?";
      const known = surelyNew ? `${library} ${before.at(-1).last} lacks it and` : library;
      const when = span.isExact && surelyNew ? `in ${library} ${span.start}` : `by ${library} ${span.first}`;
      return { title: `${thing} arrived ${when}`, cause: `${known} ${span.first} has it.`, older: false };
    }
    const [gone] = after;
    const isExact = gone.isExact && gone.state !== "?";
    const returns = after.filter((later) => later.state === "+").map((later) => ` It is back in ${later.first}.`);
    const told = (title) => ({
      title,
      cause: `The last release ${isExact ? "with" : "known to have"} it is ${span.last}.${returns.join("")}`,
      older: true,
    });
    if (before.some((earlier) => "-?".includes(earlier.state)) && !isIn(fact, `>=${span.end}`)) {
      if (span.isExact && isExact) return told(`${thing} exists only from ${library} ${span.start} to ${span.last}`);
      return told(`${thing} is known only from ${library} ${span.first} to ${span.last}`);
    }
    if (gone.state === "?") return told(`${library} dropped ${thing} after ${span.last}`);
    return told(`${library} removed ${thing} ${isExact ? `in ${span.end}` : `between ${span.last} and ${gone.first}`}`);
  }

  // What to call the name in a title, and a sentence to begin the cause with if that leaves out its module.
  function described({ kind, owner, name }) {
    const dotted = dottedName({ owner, name });
    if (kind === "def") return { thing: `the argument ${name} of ${owner}()`, where: "" };
    return kind === "module" && dotted.length > LONGEST_NAME ? { thing: name, where: `The name belongs to ${owner}. ` } : { thing: dotted, where: "" };
  }

  // `caller` is the package that asked for the name, if one did.
  function finding(history, stack, caller) {
    const fact = stack.fact(history.library);
    const { thing, where } = described(history);
    // Where a name went and came back, its old releases come first: a newer caller would have asked for the new.
    const behind = history.present.filter((span) => span.end && !liesAhead(span, fact)).reverse();
    const waysOut = [...behind, ...history.present.filter((span) => !behind.includes(span))];
    const library = wording.label(wording.installable(history.library, stack));
    const { title, cause, older } = story(thing, library, history, waysOut[0], fact);
    const who = caller && stack.fact(caller).subject;
    const advice = who
      ? `Move ${who} to ${older ? "a newer" : "an older"} release, one that does without ${thing}.`
      : `Change the calling code so that it does without ${thing}.`;
    return {
      id: `api/${history.library}/${dottedName(history)}`.toLowerCase(),
      title: who ? `${title}, and ${who} ${older ? "still uses" : "needs"} it` : title,
      href: tables.removals[history.library],
      cause: where + cause,
      evidence: "derived",
      seen: fact.present ? [wording.fact(fact)] : [],
      fixes: [...waysOut.map((span) => `Use \`${library} ${span.range}\`.`), advice],
    };
  }

  return { dottedName, finding, inFull, libraryOf, librariesWith, of };
})();
