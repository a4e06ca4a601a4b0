// The lines of a requirements file as facts. See _inputs/lockfiles/requirements.py.
compatcheck.requirements = (() => {
  const { markers, versions } = compatcheck;
  const { Fact, normalize } = compatcheck.facts;
  const { partition } = compatcheck.tools;
  const tables = compatcheck.loading.core().lists;
  const patterns = compatcheck.tools.patterns(tables.patterns);
  const REQUIREMENT = /^([a-z\d](?:[\w.-]*[a-z\d])?) ?(?:\[[\w., -]*\])? ?(?:\(([^();]*)\) ?|([<>=!~][^;]*))?(?:;(.+))?$/i;
  const SHORT = { "-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url", "-f": "--find-links" };
  const LONG = [...Object.values(SHORT), "--extra-index-url", "--no-index"];
  const MOST_ON_ONE_PACKAGE = 50;

  // True for a line that cannot be a mistyped pin, such as `Our packages:` or `Python 3.11.7`.
  const isHeading = (text) => /^python:? \d[\d.]*$/i.test(text) || !/[<>=]\s*[\d$]|^[\w.-]+:?\s+\d+\.\d\S*$/.test(text);

  function splitOptions(line) {
    const text = line.slice(patterns.editable.match(line)?.[0].length ?? 0);
    const found = patterns.option.all(text);
    const options = found.map(([, name, value = ""]) => [
      SHORT[name] ?? LONG.find((long) => long.startsWith(name)),
      value.replace(/^["']|["']$/g, ""),
    ]);
    return { requirement: text.slice(0, found[0]?.index).trim(), options };
  }

  function direct(given, text) {
    const start = patterns.markerStart.search(text);
    const location = text.slice(0, start?.index).trim().replace(/%2b/gi, "+");
    const marker = start ? text.slice(start.index + 1) : "";
    const archive = patterns.archive.fullmatch(location.split(/[#?]/)[0].split(/[/\\]/).at(-1));
    const name = given || archive?.[1] || /[#&]egg=([\w.-]+)/.exec(location)?.[1];
    if (!name) return { marker };
    const version = archive && normalize(archive[1]) === normalize(name) ? archive[2] : "";
    return { fact: Fact.exact(name, version), marker, direct: true, hidden: !version && location.startsWith("file:") };
  }

  // What one line asks for, or null if it is no requirement. It has no `fact` if it does not name its package.
  function parseLine(text) {
    if (patterns.location.match(text)) return direct("", text);
    const [named, location] = partition(text, "@");
    const found = REQUIREMENT.exec(patterns.variable.sub(named, "0").replace(/\s+/g, " ").trim());
    const fact = found && Fact.within(found[1], (found[2] ?? found[3] ?? "").replaceAll(" ", ""));
    if (!fact) return null;
    if (location) return direct(fact.subject, location.trim());
    const hidden = Boolean(patterns.variable.search(text));
    return { fact: hidden ? Fact.exact(fact.subject, "") : fact, marker: found[4], hidden };
  }

  // What satisfies two requirements on one package, or null. A pin with no local version accepts any build.
  function both(earlier, later) {
    if (earlier.version && earlier.version.afterLocals === later.version?.afterLocals) return earlier.version.local ? earlier : later;
    const range = versions.both(earlier.versions, later.versions);
    if (!range.length) return null;
    const narrowest = [earlier, later].find((fact) => versions.isSubset(fact.versions, range));
    return narrowest ?? earlier.with({ text: `${earlier.text},${later.text}`, versions: range });
  }

  // Gathers what the lines say into a listing, which lists.js describes.
  class Reader {
    #facts = new Map();
    #counts = new Map();
    #builds = new Map();
    #direct = new Set();
    #hidden = new Set();
    #unsettled = new Set();
    #hasOtherIndex = false;

    constructor(listing, python) {
      this.listing = listing;
      this.python = python;
    }

    take(line, isFirst) {
      const { requirement, options } = splitOptions(line.text);
      for (const [option, value] of options) this.#takeOption(line, option, value);
      if (!requirement) return;
      const asked = parseLine(requirement);
      if (asked) this.#takeRequirement(line, asked);
      else if (isFirst && isHeading(requirement)) this.listing.skip(line, "a heading");
      else this.listing.refuse(line, "is not a requirement");
    }

    #takeOption(line, option, address) {
      if (option === "--requirement" || option === "--constraint") {
        this.listing.refuse(line, "includes another file; paste its lines too");
      } else if (address && ["--index-url", "--extra-index-url", "--find-links"].includes(option)) {
        this.#useIndex(address, option === "--index-url");
      }
    }

    // Take in an index that is named after a build, as PyTorch's are. Beside another index, either may serve.
    #useIndex(address, isOnly) {
      this.#hasOtherIndex = true;
      for (const [name, leader] of Object.entries(tables.leaders)) {
        const [subject, home] = [`build:${name}.cuda`, new URL(leader.index)];
        const build = new RegExp(`${home.pathname}(?:\\w+/)?(${leader.builds})`).exec(address)?.[1];
        const cuda = /^cu(\d+)(\d)$/.exec(build);
        if (build && isOnly) {
          this.#builds.set(name, cuda ? Fact.exact(subject, `${cuda[1]}.${cuda[2]}`) : Fact.absent(subject));
        } else if (build || address.includes(home.host) || address.includes(home.pathname + name)) {
          this.#builds.set(name, Fact.unknown(subject));
        }
      }
    }

    #takeRequirement(line, { fact, marker, direct: isDirect, hidden }) {
      const applies = marker ? markers.applies(marker, this.python) : true;
      if (applies === null) return this.listing.refuse(line, "has a marker that cannot be evaluated");
      if (/python_/.test(marker)) this.listing.assumedPython = this.python;
      if (/platform|os[_.]name/.test(marker)) this.listing.assumedLinux = true;
      if (!applies) return;
      if (!fact) return this.listing.skip(line, "which does not name its package");
      const name = fact.subject;
      this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1);
      const isTooOften = this.#counts.get(name) > MOST_ON_ONE_PACKAGE;
      const joined = this.#facts.has(name) && !isTooOften ? both(this.#facts.get(name), fact) : fact;
      if (isTooOften || !joined?.versions.length) {
        this.listing.refuse(line, isTooOften ? "names a package too often" : "contradicts itself or an earlier line");
        this.#unsettled.add(name);
      } else {
        this.#facts.set(name, joined);
      }
      if (isDirect) this.#direct.add(name);
      if (hidden) this.#hidden.add(name);
    }

    facts() {
      const packages = [...this.#facts.values()].filter((fact) => !this.#unsettled.has(fact.subject));
      const builds = [...this.#builds].filter(([name]) => this.#facts.has(name) && !this.#facts.get(name).version?.local);
      return [...packages, ...builds.map(([, build]) => build)].map((fact) =>
        fact.with({
          hidden: this.#hidden.has(fact.subject) && !fact.version,
          elsewhere: this.#hasOtherIndex || this.#direct.has(fact.subject),
        }),
      );
    }
  }

  // The facts of these lines. One is `hidden` if its version does not show, and `elsewhere` if PyPI may not serve it.
  function read(lines, listing, python) {
    const reader = new Reader(listing, python);
    lines.forEach((line, position) => reader.take(line, position === 0));
    return reader.facts();
  }

  return { isHeading, read };
})();
