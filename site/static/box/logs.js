// A cleaned text with its tracebacks. See _inputs/logs/tracebacks.py.
compatcheck.logs = (() => {
  const { match } = compatcheck;
  const { subjectOfModule } = compatcheck.facts;
  const { pattern, unique } = compatcheck.tools;
  const tables = compatcheck.loading.core().logs;
  const patterns = compatcheck.tools.patterns(tables.patterns);
  const crashes = tables.crashes.map(pattern);
  const [LONGEST_ERROR, MESSAGE_LINES] = [1000, 12];

  function frameAt(path) {
    const installed = patterns.installed.match(path);
    if (!installed) return { path, isUsers: !patterns.pythonsOwn.search(path) };
    const module = installed[1].replace(/\/__init__$/, "").replaceAll("/", ".");
    return { path, package: subjectOfModule(module.replace(/^_+/, "") || module) };
  }

  // Frames, outermost first, and the exception line that follows them. Either may be missing.
  class Traceback {
    constructor(frames, error, start, position) {
      Object.assign(this, { frames, error, start, position });
      this.packages = unique(frames.flatMap((frame) => frame.package ?? []).reverse());
    }

    // The package that called into the libraries. None if the user's own code did.
    caller(libraries) {
      return this.frames.findLast((frame) => frame.isUsers || (frame.package && !libraries.includes(frame.package)))?.package;
    }
  }

  function tracebacksIn(text) {
    const found = [];
    let [frames, start, last, messageEnd] = [[], 0, 0, 0];
    for (const { groups, index } of patterns.part.all(text)) {
      if (groups.error && index < messageEnd) continue;
      if (!frames.length) start = index;
      if (groups.path) {
        frames.push(frameAt(groups.path));
        last = index;
        continue;
      }
      if (groups.error) {
        const error = text.slice(index, index + LONGEST_ERROR).split("\n", 1)[0];
        const libraries = patterns.native.all(error).slice(-1).map(([library]) => frameAt(library));
        found.push(new Traceback([...frames, ...libraries], error, start, index));
        messageEnd = index + error.length;
      } else if (frames.length) {
        found.push(new Traceback(frames, "", start, last));
      }
      frames = [];
    }
    return frames.length ? [...found, new Traceback(frames, "", start, last)] : found;
  }

  class Log {
    #traced;

    constructor(pasted) {
      this.searchable = match.cleaned(pasted);
      this.text = this.searchable.text;
      this.tracebacks = tracebacksIn(this.text);
    }

    get showsAFailure() {
      return this.tracebacks.length > 0 || crashes.some((crash) => crash.search(this.text));
    }

    // The tracebacks alone, without the prose and the lists of packages around them.
    get traced() {
      const spans = () => this.tracebacks.map(({ start, position, error }) => this.text.slice(start, position) + error);
      return (this.#traced ??= new match.Searchable(spans().join("\n")));
    }

    // The traceback that a position lies in, or whose message it continues.
    tracebackAt(position) {
      const before = this.tracebacks.findLast((traceback) => traceback.start <= position);
      const linesAfter = before && this.searchable.lineNumber(position) - this.searchable.lineNumber(before.position);
      return before && linesAfter <= MESSAGE_LINES ? before : null;
    }
  }

  return { Log };
})();
