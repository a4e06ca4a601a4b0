// A typed question as the subjects and versions that it names, and its other words.
compatcheck.question = (() => {
  const { stated, wording } = compatcheck;
  const { Fact, isCheckout, subjectOf } = compatcheck.facts;
  const { unique } = compatcheck.tools;
  const core = compatcheck.loading.core();
  const COMPARISON = "(?:[<>=!~]=+|[<>])\\s*v?\\d[\\w.*+!]*";
  const TOKEN = new RegExp(`${COMPARISON}(?:\\s*,\\s*${COMPARISON})*|[^\\s,<>=!~?"'\`()]+`, "g");
  const NUMBER = /^v?(\d{1,4}(?:\.\d{1,8}){0,3}(?:\.[x*]|(?:a|b|rc|\.post|\.dev)\d{1,8})?)(\+\S+)?$/;
  const PUBLIC_BUILD = /^\+(cu\d{2,3}|cpu|rocm\d\.\d)$/;
  const BRANDS = ["NVIDIA", "RTX", "GTX"];
  const FILLERS = `a and are can compatibility compatible do does for from geforce go goes gpu i import in install installed is
    need needs nvidia of on super support supports successfully the to use version versions vs what which with work works`.split(/\s+/);
  const INSTALL = /^[$!%]? ?(uv )?(pip3?|conda) install( -U| --upgrade)? /gm;
  const LONGEST_NAME = 3;

  const subjectsNamed = (name) => core.askable[stated.squashed(name)] ?? core.logs.names[stated.squashed(name)];

  // `cuda12.1`, `cu121` and `sm_120`, as two words each.
  function parted(token) {
    if (subjectsNamed(token)) return [token];
    const [, kind, major, minor] = /^(cu|sm_?)(\d\d?)(\d)$/i.exec(token) ?? [];
    if (kind) return [/cu/i.test(kind) ? "cuda" : "capability", `${major}.${minor}`];
    const [, name, number] = /^([a-z-]+?)-?(v?\d+(?:\.\d+)*)$/i.exec(token) ?? [];
    return name && subjectsNamed(name) ? [name, number] : [token];
  }

  // A version or range as it may be shown and shared, or "". A local tag that is no public build may be private.
  function versionIn(token = "") {
    const parts = token.replace(/\s/g, "").split(",").map((part) => /^([<>=!~]*)(.*)$/.exec(part));
    const plain = parts.map(([, operator, rest]) => {
      const [, number, local = ""] = NUMBER.exec(rest) ?? [];
      return number && operator + number + (PUBLIC_BUILD.test(local) ? local : "");
    });
    return plain.every(Boolean) ? plain.join(",") : "";
  }

  function checkoutFact(subject, version) {
    const marks = core.landmarks[subject] ?? [];
    const place = marks.findIndex((mark) => mark.endsWith(`v${version}`));
    return place < 0 ? null : new Fact(subject, marks[place], { reached: marks.slice(0, place + 1) });
  }

  // `torch 2.3` is the series, as in speech; `torch==2.3` is one release, as for pip.
  function factFor(subject, version) {
    if (!version) return new Fact(subject, "any version");
    if (isCheckout(subject)) return checkoutFact(subject, version);
    if (/^[<>=!~]/.test(version)) return Fact.within(subject, version);
    return subject === "gpu:capability" && version.includes(".") ? Fact.exact(subject, version) : stated.asPeopleMeanIt(subject, version);
  }

  // A family goes by its own name, unless one of its builds was named.
  function labelOf(subject, name, version) {
    const named = stated.squashed(subject) === stated.squashed(name) ? subject : subjectOf(subject);
    return version ? wording.fact({ subject: named, text: version.replace(/^==/, "") }) : wording.label(named);
  }

  // A term is one thing that is asked about. Its `address` holds only a known name and a version.
  function termAt(tokens) {
    for (let length = Math.min(LONGEST_NAME, tokens.length); length > 0; length--) {
      const name = tokens.slice(0, length).join(" ");
      const version = versionIn(tokens[length]);
      const measure = version && core.measures[stated.squashed(name)];
      const subjects = subjectsNamed(name) ?? (measure ? [measure] : []);
      const facts = subjects.flatMap((subject) => factFor(subject, version) ?? []).filter((fact) => fact.versions.length);
      if (!facts.length) continue;
      const address = `${name.toLowerCase()}${/^\d/.test(version) ? " " : ""}${version}`;
      return { facts, version, address, label: labelOf(facts[0].subject, name, version), length: length + Number(Boolean(version)) };
    }
    return null;
  }

  function gpuTerm({ name, capability }) {
    const facts = [Fact.exact("gpu:capability", capability)];
    return { facts, version: capability, address: name, label: `${name} (compute capability ${capability})`, gpu: name };
  }

  function read(line) {
    const branded = BRANDS.map((brand) => `${brand} ${line}`).find((text) => stated.gpusIn(text)[0]?.written === text);
    const text = branded ?? line.replace(INSTALL, "").replace(/\[[\w,-]*\]|:(?= +v?\d)/g, "");
    const gpus = stated.gpusIn(text);
    const tokens = (gpus.reduce((rest, gpu) => rest.replace(gpu.written, " "), text).match(TOKEN) ?? []).flatMap(parted);
    const [terms, words] = [[], []];
    while (tokens.length) {
      const term = termAt(tokens);
      const [first] = tokens.splice(0, term?.length ?? 1);
      if (term) terms.push(term);
      else if (!FILLERS.includes(first.toLowerCase())) words.push(first);
    }
    return { terms: [...terms, ...gpus.map(gpuTerm)], words: unique(words) };
  }

  return { read };
})();
