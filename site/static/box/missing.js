// The errors that say a name is missing, explained by its history or as a module that is not installed.
// See _checks/errors/missing_names.py, history.py and not_installed.py.
compatcheck.missing = (() => {
  const { history } = compatcheck;
  const { parseClause, subjectOf } = compatcheck.facts;
  const { longestPrefix, pattern, unique } = compatcheck.tools;
  const core = compatcheck.loading.core();
  const patterns = compatcheck.tools.patterns(core.logs.patterns);
  const wordings = core.logs.missingNames.map(pattern);
  const KINDS = { source: "module", module: "module", class: "class", function: "def", constructor: "def" };
  const [MOST_OF_A_WORDING, MOST_LOOKED_UP, REACH] = [50, 12, 1200];

  // The module that the code quoted above an error takes the name from, where the error leaves that out.
  function ownerInCode(group, name, log, position) {
    const above = log.text.slice(Math.max(0, position - REACH), position).split("\n").slice(0, -1);
    const line = above.findLast((each) => /^-*> ?\d+ /.test(each)) ?? above.findLast((each) => /[^^~ ]/.test(each)) ?? "";
    if (group === "module") return new RegExp(`(?<![\\w.])([\\w.]+)\\.${name}\\b`).exec(line)?.[1];
    const found = patterns.fromImport.match(line)?.groups;
    return found?.names.split(/\W+/).includes(name) ? found.module : undefined;
  }

  // Null where the text does not say what lacks the name, or only warns of it.
  function missingName({ groups, index, 0: whole }, log) {
    const group = Object.keys(KINDS).find((each) => each in groups) ?? "package";
    const line = log.searchable.line(index);
    let owner = groups[group] ?? "";
    if (!owner && group !== "package") owner = ownerInCode(group, groups.name, log, index);
    if (owner === undefined || /warn/i.test(line.split(whole.split(" (")[0])[0])) return null;
    if (group === "module" || (group === "source" && owner.includes("."))) owner = history.inFull(owner);
    if (group === "function") owner = owner.replace(/\binit$/, "__init__");
    if (group === "constructor") owner += ".__init__";
    const [traceback, lineNumber] = [log.tracebackAt(index), log.searchable.lineNumber(index)];
    const endsTraceback = traceback?.frames.length && log.searchable.lineNumber(traceback.position) === lineNumber;
    return {
      ...{ owner, line, lineNumber, name: groups.name, kind: KINDS[group] ?? "package", position: index },
      imported: group === "source" || group === "package",
      loadedFrom: line.includes(`(${groups.file})`) || groups.file?.includes("/") ? groups.file : undefined,
      traceback: endsTraceback ? traceback : null,
    };
  }

  // The missing names in the order of the log, each once. A title repeats an error, so a traceback is preferred.
  function namesIn(log, explainedLines = []) {
    const oneLine = log.text.replaceAll("\n", " ");
    const mentions = wordings
      .flatMap((each) => each.first(oneLine, MOST_OF_A_WORDING))
      .sort((one, other) => one.index - other.index)
      .flatMap((found) => (found[0].length < REACH && missingName(found, log)) || []);
    const settled = mentions.filter((each) => explainedLines.includes(each.lineNumber)).map((each) => each.name);
    const found = new Map();
    for (const missing of mentions.filter((each) => !settled.includes(each.name))) {
      const key = `${missing.kind} ${history.dottedName(missing)}`;
      if (!found.has(key) || (missing.traceback && !found.get(key).traceback)) found.set(key, missing);
    }
    return [...found.values()].slice(0, MOST_LOOKED_UP);
  }

  // Whether the module that was loaded is a file or folder of the user's that bears a library's name.
  function isShadowed(missing, log) {
    if (missing.loadedFrom && !patterns.libraryFolder.search(missing.loadedFrom)) return true;
    const script = `/${history.dottedName(missing).split(".")[0]}.py`;
    const isOwn = (frame) => !frame.package && `/${frame.path}`.endsWith(script) && !patterns.libraryFolder.search(frame.path);
    return log.tracebacks.some((traceback) => traceback.frames.some(isOwn));
  }

  const isOfAnObject = (missing) => missing.kind === "class" || missing.kind === "def";

  // The name's histories of every kind. An error names a class or a function without its module.
  async function historiesOf(missing, log) {
    const { kind, owner, name } = missing;
    if (!isOfAnObject(missing)) {
      const library = history.libraryOf(history.dottedName(missing)) ?? "python";
      return isShadowed(missing, log) ? [] : (await history.of(library, name)).filter((each) => each.owner === owner);
    }
    const libraries = owner === "__init__" ? [] : await history.librariesWith(owner.split(".")[0]);
    const all = await Promise.all(libraries.map((library) => history.of(library, name)));
    const isBareMethod = kind === "def" && !owner.includes(".");
    return all.flat().filter((each) => each.owner === owner || (isBareMethod && each.owner.endsWith(`.${owner}`)));
  }

  // Whether a library passed the argument, and its name is several words: that is neither a typo nor chance.
  function isReleasedCall({ name, traceback }) {
    const frame = /[^_]_+[^_]/.test(name) && traceback?.frames.at(-1);
    return Boolean(frame && (frame.package || history.libraryOf(frame.path.replace(/^[./]+/, "").split("/")[0])));
  }

  // Whether the class or function in the error is this library's. Many libraries have a `Model` or a `load`.
  function ownsTheObject(missing, { library, owner }, log) {
    if (missing.traceback?.packages.includes(library)) return true;
    const mentioned = core.history.libraries[library].some(log.searchable.mentions);
    const isCompound = patterns.compound.search(owner.replace(/\.__init__$/, ""));
    const isDistinctive = isCompound || (missing.kind === "def" && missing.owner.includes(".") && (mentioned || isReleasedCall(missing)));
    if (library !== "python" && isDistinctive) return true;
    return mentioned ? null : false;
  }

  // True if the history explains the error, false if it cannot, and null if it may.
  function explains(missing, found, { isSubmodule, log, stack }) {
    const isIn = (spans) => stack.holds(parseClause(`${found.library} ${spans.map((span) => span.range).join(" or ")}`));
    const hasName = isIn(found.present);
    const isTopLevel = missing.kind === "package" && !missing.owner;
    if (hasName || (stack.fact(found.library).isAbsent && !isTopLevel)) return false;
    const mayLack = found.spans.some((span) => span.state === "-" && isIn([span]) !== false);
    if (missing.kind === "def" && hasName === false && !mayLack) return Boolean(ownsTheObject(missing, found, log));
    if (isOfAnObject(missing)) return mayLack && (hasName === false || ownsTheObject(missing, found, log));
    if (missing.imported && missing.traceback?.frames.at(-1).package === found.library) return false;
    if (isTopLevel && found.library === "python") {
      return missing.traceback?.caller([]) || (found.spans.at(-1).state !== "+" && hasName === false) ? true : null;
    }
    return hasName === false || (mayLack && (missing.imported || !isSubmodule)) ? true : null;
  }

  // A finding if exactly one history explains the error, a lead if exactly one may, and otherwise null.
  async function fromHistory(missing, log, stack) {
    const all = await historiesOf(missing, log);
    const context = { log, stack, isSubmodule: all.some((each) => each.kind === "package") };
    const judged = all.filter((each) => each.kind === missing.kind).map((each) => ({ ...each, truth: explains(missing, each, context) }));
    const countDistinct = (list) => unique(list.map((each) => `${each.library} ${each.states}`)).length;
    let best = judged.filter((each) => each.truth === (judged.some(({ truth }) => truth) ? true : null));
    if (countDistinct(best) > 1) best = best.filter((each) => each.library === missing.traceback?.packages[0]);
    if (countDistinct(best) !== 1) return null;
    const finding = history.finding(best[0], stack, missing.traceback?.caller([best[0].library]));
    const { line, lineNumber } = missing;
    return { ...finding, line, lineNumber, library: best[0].library, severity: best[0].truth ? "broken" : "undecided" };
  }

  const providersOf = (module) => core.history.providers[longestPrefix(module, core.history.providers)] ?? [];

  // The finding for a whole module whose distribution is known, or null. A lead if the run went on to another error.
  function notInstalled(missing, log, stack) {
    const module = history.dottedName(missing);
    const offered = providersOf(module);
    const isWhole = missing.kind === "package" && offered.length && `${offered}` !== `${providersOf(missing.owner)}`;
    if (!isWhole || offered.some((name) => missing.traceback?.packages.includes(subjectOf(name)))) return null;
    const listed = offered.find((name) => stack.fact(name).present);
    const caller = missing.traceback?.caller([]);
    const last = log.tracebacks.findLast((each) => each.position > missing.position && each.frames.length && each.error);
    const imported = caller ? `, and ${stack.fact(caller).subject} imports it` : "";
    const shared = {
      id: `missing/${listed ?? offered[0]}`,
      line: missing.line,
      severity: last && !log.text.includes(missing.name, last.position) ? "undecided" : "broken",
    };
    if (listed) {
      return {
        ...shared,
        title: `${listed} is not in the Python that ran${imported}`,
        cause: `${listed} is said to be installed, so another interpreter or kernel ran, or the install is damaged.`,
        fixes: ["Print `sys.executable` where it fails, and install with that Python's `-m pip`."],
      };
    }
    return {
      ...shared,
      title: `${offered[0]} is not installed${imported}`,
      cause: `It provides the module ${module}, and the Python that ran does not have it.`,
      fixes: ["Install it, or if it is installed elsewhere, run with that environment's Python."],
      command: `${core.history.install} ${offered[0]}`,
    };
  }

  return { fromHistory, namesIn, notInstalled };
})();
