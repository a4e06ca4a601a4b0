// PEP 440. A version has a `key` that sorts as it does, and a range is a sorted list of [first key, key past the last].
compatcheck.versions = (() => {
  const VERSION = new RegExp(
    "^v?(?:(?<epoch>\\d+)!)?(?<release>\\d+(?:\\.\\d+)*)" +
      "(?:[-_.]?(?<phase>alpha|a|beta|b|preview|pre|c|rc)[-_.]?(?<pre>\\d*))?" +
      "(?:-(?<dashed>\\d+)|[-_.]?(?:post|rev|r)[-_.]?(?<post>\\d*))?(?:[-_.]?dev[-_.]?(?<dev>\\d*))?" +
      "(?:\\+(?<local>[a-z0-9]+(?:[-_.][a-z0-9]+)*))?$",
  );
  const PHASES = { alpha: "a", a: "a", beta: "b", b: "b", preview: "c", pre: "c", c: "c", rc: "c" };
  const LONGEST = 200;
  const AFTER_ALL = "~";
  const BEFORE_ALL = parse("0.dev0").key;
  const ANY = [[BEFORE_ALL, AFTER_ALL]];

  // Digits after a sign of their count, so that 10 sorts after 9. Every such sign sorts after "!" and before "~".
  function sortable(digits) {
    const plain = digits.replace(/^0+/, "");
    return `A${String(plain.length).padStart(3, "0")}${plain}`;
  }

  // Null for text that is no version.
  function parse(text) {
    const found = text.length <= LONGEST && VERSION.exec(text.trim().toLowerCase());
    if (!found) return null;
    const { epoch = "0", phase, pre, dashed, post = dashed, dev, local } = found.groups;
    const release = found.groups.release.split(".").map(BigInt);
    const significant = release.slice(0, release.findLastIndex(Boolean) + 1);
    const isBareDev = !phase && post === undefined && dev !== undefined;
    const stage = phase ? PHASES[phase] + sortable(pre) : isBareDev ? "!" : "z";
    const beforePost = `${[epoch, ...significant].map(String).map(sortable).join("")}!${stage}`;
    const publicKey = beforePost + (post === undefined ? "!" : sortable(post)) + (dev === undefined ? "z" : sortable(dev));
    const segments = local?.split(/[-_.]/).map((part) => (/^\d+$/.test(part) ? `+n${sortable(part)}` : `+a${part}`));
    return {
      key: publicKey + (segments ?? []).join(""),
      afterLocals: publicKey + AFTER_ALL,
      afterPosts: beforePost + AFTER_ALL,
      publicText: found[0].split("+")[0],
      epoch,
      release,
      local,
      isPrerelease: Boolean(phase) || dev !== undefined,
      isFinalOrPre: post === undefined && dev === undefined,
    };
  }

  const withRelease = (version, numbers, suffix = "") => parse(`${version.epoch}!${numbers.join(".")}${suffix}`);
  const final = (version) => withRelease(version, version.release);
  const nextSeries = (version, numbers) => withRelease(version, [...numbers.slice(0, -1), numbers.at(-1) + 1n], ".dev0");

  // A version just below a release: 2.0.9999 for 2.1.0.
  function justBefore(version) {
    const numbers = version.release.slice(0, version.release.findLastIndex(Boolean) + 1);
    return numbers.length ? parse([...numbers.slice(0, -1), numbers.at(-1) - 1n, 9999].join(".")) : version;
  }

  const between = (low, high) => (low < high ? [[low, high]] : []);
  const only = (version) => between(version.key, `${version.key} `);
  const contains = (range, version) => range.some(([low, high]) => low <= version.key && version.key < high);
  const both = (one, other) =>
    one.flatMap(([low, high]) => other.flatMap(([from, to]) => between(low > from ? low : from, high < to ? high : to)));
  const outside = (range) =>
    [...range, [AFTER_ALL]].flatMap(([low], number) => between(number ? range[number - 1][1] : BEFORE_ALL, low));
  const either = (one, other) => outside(both(outside(one), outside(other)));
  const without = (one, other) => both(one, outside(other));
  const isDisjoint = (one, other) => !both(one, other).length;
  const isSubset = (one, other) => !without(one, other).length;

  // `==1.9.*` leaves out 1.9's pre-releases, as in _model/clause.py.
  function series(operator, version) {
    if (version.local || version.isPrerelease || !version.isFinalOrPre) return null;
    const end = nextSeries(version, version.release).key;
    if (operator === "==") return between(version.key, end);
    return operator === "!=" ? outside(between(withRelease(version, version.release, ".dev0").key, end)) : null;
  }

  function comparison(operator, version) {
    const equal = version.local ? only(version) : between(version.key, version.afterLocals);
    if (operator === "==") return equal;
    if (operator === "!=") return outside(equal);
    if (version.local) return null;
    if (operator === ">=") return between(version.key, AFTER_ALL);
    if (operator === "<=") return between(BEFORE_ALL, version.afterLocals);
    if (operator === ">") return between(version.isFinalOrPre ? version.afterPosts : version.afterLocals, AFTER_ALL);
    if (operator === "<") return between(BEFORE_ALL, (version.isPrerelease ? version : parse(`${version.publicText}.dev0`)).key);
    return version.release.length > 1 ? between(version.key, nextSeries(version, version.release.slice(0, -1)).key) : null;
  }

  // What specifiers with commas between them accept, and the versions that they name. Null if one is not valid.
  function specified(specifiers) {
    let range = ANY;
    const edges = [];
    for (const text of specifiers.split(",").filter((part) => part.trim())) {
      const found = /^(?:=?(==)|(~=|!=|<=|>=|<|>))\s*([^\s*]{1,100}?)(\.\*)?$/.exec(text.trim());
      const version = found && parse(found[3]);
      const accepted = version && (found[4] ? series : comparison)(found[1] ?? found[2], version);
      if (!accepted) return null;
      range = both(range, accepted);
      edges.push(version);
    }
    return { range, edges };
  }

  const from = (version) => between(version.key, AFTER_ALL);
  const FAR_FUTURE = parse("99999");
  return { ANY, FAR_FUTURE, both, contains, either, final, from, isDisjoint, isSubset, justBefore, only, parse, specified, without };
})();
