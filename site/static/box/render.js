// An answer as elements. The records' text and the reader's only ever become text nodes.
compatcheck.render = (() => {
  const VERDICTS = {
    broken: "Broken",
    "at-risk": "At risk",
    undecided: "Undecided",
    "no-known-issues": "No known issues",
    "not-explained": "Not explained",
  };

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children.flat().filter(Boolean));
    return made;
  }

  const prose = (text) => text.split("`").map((part, number) => (number % 2 ? element("code", {}, part) : part));
  const badge = (className, text) => element("span", { className: `badge ${className}` }, text);
  const paragraphs = (lines = []) => lines.map((line) => element("p", {}, prose(line)));
  const field = (name, text) => (text ? [element("dt", {}, name), element("dd", {}, prose(text))] : []);

  function command(text) {
    const made = element("div", { className: "command" }, element("pre", { tabIndex: 0 }, element("code", {}, text)));
    addCopyButton(made);
    return made;
  }

  function fields({ seen = [], strikes, cause, applies, fixes = [] }) {
    const all = [
      field("Seen", seen.join(", ")),
      field("Strikes", strikes),
      field("Why", cause),
      field("If", applies),
      ...fixes.map((fix, number) => field(number ? "Or" : "Fix", fix)),
    ];
    return element("dl", {}, ...all);
  }

  function item(found) {
    const { title, href, severity, evidence, line, applies, details, isBrief } = found;
    const isFinding = severity && severity !== "undecided";
    const made = element(
      "li",
      { className: isBrief ? "brief" : `full is-${severity ?? "neutral"}` },
      element(
        "p",
        { className: "title" },
        isFinding && [badge(severity, VERDICTS[severity]), " "],
        element(href ? "a" : "strong", href ? { href } : {}, prose(title)),
        evidence && [" ", badge(evidence, evidence)],
      ),
      line && element("samp", {}, line),
      isBrief ? applies && element("p", {}, `Applies if ${applies}`) : fields(found),
      paragraphs(details),
      found.command && command(found.command),
    );
    made.dataset.id = found.id;
    return made;
  }

  function section({ heading, items, shownAtFirst = 6 }) {
    const list = (some) => element("ol", {}, some.map(item));
    const rest = items.slice(shownAtFirst);
    const more = rest.length && element("details", {}, element("summary", {}, `${rest.length} more`), list(rest));
    return [element("h2", {}, heading), list(items.slice(0, shownAtFirst)), more].filter(Boolean);
  }

  function status({ verdict, status: text }) {
    return verdict ? [element("strong", { className: `verdict ${verdict}` }, VERDICTS[verdict]), " ", text] : [text];
  }

  function results({ details, links = [], sections = [], notes, next = [] }) {
    const linked = links.map(({ title, href }) => element("li", {}, element("a", { href }, title)));
    const noted = (notes?.lines ?? []).map((line) => element("li", {}, prose(line)));
    const steps = next.map((name) => document.getElementById(`next-${name}`).content.cloneNode(true));
    for (const step of steps) step.querySelectorAll(".command").forEach((each) => addCopyButton(each));
    const shown = sections.filter((each) => each.items.length);
    return [
      ...shown.filter((each) => each.isFirst).flatMap(section),
      ...paragraphs(details),
      ...(linked.length ? [element("ul", { className: "pages" }, linked)] : []),
      ...shown.filter((each) => !each.isFirst).flatMap(section),
      ...(noted.length ? [element("h2", {}, notes.heading), element("ul", { className: "notes" }, noted)] : []),
      ...(steps.length ? [element("h2", {}, "Next"), ...steps] : []),
    ];
  }

  return { results, status };
})();
