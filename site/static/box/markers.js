// Environment markers, for the platform and the Python that `lock` assumes.
compatcheck.markers = (() => {
  const { versions } = compatcheck;
  const TOKEN = /'[^']*'|"[^"]*"|[<>=!~]=+|not\s+in\b|[\w.]+|\S/g;
  const DEEPEST = 50;

  class MarkerError extends Error {}

  const valuesFor = (python) => ({
    __proto__: null,
    extra: "",
    implementation_name: "cpython",
    implementation_version: python,
    os_name: "posix",
    platform_machine: "x86_64",
    platform_python_implementation: "CPython",
    platform_release: "6.8.0",
    platform_system: "Linux",
    platform_version: "",
    python_full_version: python,
    python_version: python.split(".", 2).join("."),
    sys_platform: "linux",
  });

  function compared(left, operator, right) {
    if (operator === "in") return right.includes(left);
    if (/^not\s/.test(operator)) return !right.includes(left);
    const [version, accepted] = [versions.parse(left), versions.specified(operator + right)];
    if (version && accepted) return versions.contains(accepted.range, version);
    if (operator !== "==" && operator !== "!=") throw new MarkerError();
    return (left === right) === (operator === "==");
  }

  // Whether a marker holds for this Python. Null if it cannot be evaluated.
  function applies(marker, python) {
    const values = valuesFor(python);
    const tokens = (marker.match(TOKEN) ?? []).reverse();
    const take = (token) => tokens.at(-1) === token && tokens.pop();

    function value() {
      const token = tokens.pop() ?? "";
      const text = /^['"]./.test(token) ? token.slice(1, -1) : values[token.replaceAll(".", "_")];
      if (text === undefined) throw new MarkerError();
      return text;
    }

    function term(depth) {
      if (!take("(")) return compared(value(), tokens.pop() ?? "", value());
      const inner = depth < DEEPEST && anyTerms(depth + 1);
      if (depth >= DEEPEST || !take(")")) throw new MarkerError();
      return inner;
    }

    function joinedBy(word, part) {
      const truths = [part()];
      while (take(word)) truths.push(part());
      return truths;
    }

    const allTerms = (depth) => joinedBy("and", () => term(depth)).every(Boolean);
    const anyTerms = (depth) => joinedBy("or", () => allTerms(depth)).some(Boolean);
    try {
      const truth = anyTerms(0);
      return tokens.length ? null : truth;
    } catch (error) {
      if (error instanceof MarkerError) return null;
      throw error;
    }
  }

  return { applies };
})();
