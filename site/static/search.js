// The box on the home page. Record text and pasted text only ever become text nodes.
(() => {
  const data = window.compatcheck;
  const [query, count, results] = ["query", "count", "results"].map((id) => document.getElementById(id));
  const resting = count.textContent;
  const MOST = 30;
  const MOST_WORDS = 14;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children.filter(Boolean));
    return made;
  }

  const prose = (text) => text.split("`").map((part, number) => (number % 2 ? element("code", {}, part) : part));
  const subjectOf = (word) => data.aliases[word] || word.replaceAll("_", "-");

  function byWords(text) {
    const words = text.replace(/^[\w.]*(Error|Exception):/, "").toLowerCase().split(/[\s,]+/).filter(Boolean);
    if (words.length > MOST_WORDS) return [];
    const named = words.map(subjectOf);
    const rank = (entry) =>
      named.includes(entry.subjects[0]) +
      named.filter((name) => entry.subjects.includes(name)).length +
      (entry.evidence === "reproduced") / 2;
    return data.entries
      .filter((entry) => {
        const all = [entry.id, entry.title, entry.when, ...entry.signatures].join(" ").toLowerCase();
        return words.every((word, number) => all.includes(word) || entry.subjects.includes(named[number]));
      })
      .sort((one, other) => rank(other) - rank(one))
      .map((entry) => ({ entry }));
  }

  // One line of an error lacks the context that tells its causes apart, so it is offered all of them.
  function byError(text) {
    const rank = ({ entry, complete, named }) => 8 * complete + 4 * named + 2 * entry.conclusive + (entry.context.length > 0);
    const found = data.match(text).sort((one, other) => rank(other) - rank(one));
    return text.includes("\n") ? found.filter(({ complete }) => complete) : found;
  }

  function item({ entry, line, complete }) {
    const standing = complete && entry.conclusive ? "Matches your error" : "A possible cause";
    return element(
      "li",
      {},
      element("a", { href: `records/${entry.id}.html` }, ...prose(entry.title)),
      " ",
      element("span", { className: `badge ${entry.evidence}` }, entry.evidence),
      line && element("samp", {}, line.slice(0, 240)),
      element(
        "p",
        {},
        line && element("strong", {}, `${standing}. `),
        entry.when && "Applies with ",
        entry.when && element("code", {}, entry.when),
      ),
    );
  }

  function show() {
    const text = query.value.trim();
    const errors = text ? byError(text) : [];
    const found = errors.length || !text ? errors : byWords(text);
    const subject = Object.hasOwn(data.subjects, subjectOf(text.toLowerCase())) && data.subjects[subjectOf(text.toLowerCase())];
    const overview = subject ? [element("li", {}, element("a", { href: subject[1] }, `${subject[0]}: all failures, version by version`))] : [];
    results.replaceChildren(...overview, ...found.slice(0, MOST).map(item));
    if (!text) count.textContent = resting;
    else if (!found.length) count.textContent = "No record matches. The diagnose command may still find the release that removed a name.";
    else count.textContent = `${found.length} found${found.length > MOST ? `; these are the first ${MOST}` : ""}.`;
  }

  query.addEventListener("input", show);
  if (query.value) show(); // the browser restores the box when the reader comes back
})();
