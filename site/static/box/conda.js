// Conda's packages as facts under their PyPI names, and the rows of its table and pip's. See _inputs/conda.py.
compatcheck.conda = (() => {
  const { Fact, normalize } = compatcheck.facts;
  const tables = compatcheck.loading.core().lists;
  const patterns = compatcheck.tools.patterns(tables.patterns);

  function cudaBuild(subject, build) {
    const cuda = patterns.cudaBuild.search(build);
    if (cuda) return Fact.exact(subject, `${cuda[1]}.${cuda[2]}`);
    return build.includes("cpu") ? Fact.absent(subject) : Fact.unknown(subject);
  }

  function underPypiName(fact, written, build) {
    const name = written.toLowerCase();
    const isNative = tables.alwaysNative.includes(name) || (build && !build.includes("py") && patterns.native.match(name));
    const subject = tables.condaNames[normalize(name)] ?? (isNative ? "" : normalize(name));
    if (!subject) return [];
    const builds = subject in tables.cudaBuilds ? [cudaBuild(tables.cudaBuilds[subject], build)] : [];
    return [fact.with({ subject, conda: true }), ...builds];
  }

  function packageFacts(name, version, build) {
    const fact = Fact.exact(name, version);
    return build.startsWith("pypi") || build === "<pip>" ? [fact] : underPypiName(fact, name, build);
  }

  // What a match spec asks for, or null if it is none. `=1.12` is a prefix; `==` or a build string makes it exact.
  function specFacts(spec) {
    const [matched, , name, brackets, rest] = patterns.spec.fullmatch(spec.replace(/\s+/g, " ")) ?? [];
    if (!matched || brackets) return null;
    const exported = patterns.exported.fullmatch(rest);
    if (exported) return packageFacts(name, exported[1], exported[2]);
    const [version, build = ""] = rest.replace(/\s*([,|])\s*|(?<=[<>=])\s+/g, "$1").split(/(?<=[\w*])[= ]\s*/);
    const number = version.replace(/^=+/, "");
    if (/^\d[\w.+!]*$/.test(number) && (build || !/^=\d/.test(version))) return packageFacts(name, number, build);
    const specifiers = /^\d[\w.]*\*?$/.test(number) ? `==${number.replace(/[.*]+$/, "")}.*` : version;
    const fact = Fact.within(name, number === "*" ? "" : specifiers);
    if (!fact && !/^[<>=!~\d][\w.*,|<>=!~+()-]*$/.test(version)) return null;
    return underPypiName(fact ?? new Fact(name, version), name, build);
  }

  // What an address such as `…/numpy-2.0.2-py311h_0.conda#md5` shows, or null.
  function archiveFacts(address) {
    const parts = address.split("#")[0].split("/").at(-1).replace(/\.(conda|tar\.bz2|json)$/, "").split("-");
    return parts.length < 3 ? null : packageFacts(parts.slice(0, -2).join("-"), parts.at(-2), parts.at(-1));
  }

  // A row of `pip list` or `conda list`, or null. `rest` holds the words after the version.
  function parseRow(line) {
    const [matched, name, version, after = ""] = patterns.row.fullmatch(line) ?? [];
    if (!matched) return null;
    const rest = after.split(/\s+/).filter(Boolean);
    return { name, version, rest, hasBuildString: rest.length <= 2 && Boolean(patterns.buildString.fullmatch(rest[0] ?? "")) };
  }

  return { archiveFacts, packageFacts, parseRow, specFacts };
})();
