// Tells what a text is, and answers it.
//
// An answer has a `kind`, a `status` line and perhaps a `verdict`; `links` to pages; `sections` of items; `notes`; the
// names of the steps to offer `next`; and an `address`, if the question may be shared.
compatcheck.answer = (() => {
  const { errors, lists, logs, lookup, question, verdict } = compatcheck;
  const { hasPrefix } = compatcheck.facts;
  const LONGEST_TEXT = 1_000_000;
  const LONGEST_QUESTION = 200;
  const MOST_WORDS = 4;
  const OF_A_FILE = /^[-#[]|;|@|\s(#|--hash)/;

  const tooLong = {
    kind: "refused",
    status: `That is more than the ${LONGEST_TEXT.toLocaleString("en")} characters that the box reads. Paste a part, or use the command.`,
    next: ["diagnose", "project"],
  };
  const unrecognized = {
    kind: "refused",
    status: "Nothing was checked: this is neither an error nor a list of packages that the box reads.",
    next: ["project", "diagnose"],
  };

  // The list in a text, unless an error comes with it. A comment may speak of an error, and the text is still a list.
  function listIn(pasted) {
    const listing = lists.read(pasted);
    return listing && !errors.isError(new logs.Log(listing.refused.length ? pasted : listing.content)) ? listing : null;
  }

  async function to(pasted) {
    if (pasted.length > LONGEST_TEXT) return tooLong;
    const text = pasted.trim();
    const asked = text.length <= LONGEST_QUESTION ? question.read(text) : null;
    const isOneLine = asked && !/[\r\n]/.test(text);
    const namesOnlyVersions = asked && !asked.words.length && asked.terms.some((term) => term.version);
    const listing = isOneLine && !OF_A_FILE.test(text) ? null : listIn(pasted);
    // The lines `torch 2.3` and `RTX 5090` look like `pip list`, which would take the GPU for a package.
    const namesAMachine = namesOnlyVersions && listing?.kind === "pip list" && asked.terms.some((term) => hasPrefix(term.facts[0].subject));
    if (listing && !namesAMachine) return verdict.answer(listing);
    const log = new logs.Log(text);
    if (errors.isError(log)) return errors.answer(log);
    if (!isOneLine) return namesOnlyVersions ? { ...(await lookup.answer(asked)), address: "" } : unrecognized;
    // A whole sentence is some program's message.
    const isMessage = asked.words.length > MOST_WORDS || (asked.words.length > 1 && errors.isPieceOfAMessage(log));
    return isMessage ? errors.answer(log) : lookup.answer(asked);
  }

  return { LONGEST_TEXT, to, tooLong };
})();
