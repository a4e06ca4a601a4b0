// The box itself: answers what is in it, and keeps that for Back.
// The text goes into the history entry's state, which stays in the browser. Only an answer's `address` goes into the URL.
(() => {
  const { answer, loading, render } = compatcheck;
  const [query, count, results] = ["query", "count", "results"].map((id) => document.getElementById(id));
  const resting = { status: count.textContent };
  const notLoaded = { status: "Nothing was checked: a part of this site could not be loaded. Try again, or use the command.", next: ["diagnose", "project"] };
  const PAUSE_MS = 150;
  let [turn, timer] = [0, 0];

  function display(found) {
    count.replaceChildren(...render.status(found));
    results.replaceChildren(...render.results(found));
    results.setAttribute("aria-busy", "false");
  }

  function remember(text, address) {
    const fragment = address ? `#${new URLSearchParams({ q: address })}` : "";
    history.replaceState({ text: text.length > answer.LONGEST_TEXT ? "" : text }, "", location.href.split("#")[0] + fragment);
  }

  // Starts a new turn, after which the answer to an earlier text is dropped.
  function begin() {
    clearTimeout(timer);
    results.setAttribute("aria-busy", "true");
    return ++turn;
  }

  async function show() {
    const [mine, text] = [begin(), query.value];
    let found = notLoaded;
    try {
      found = text.trim() ? await answer.to(text) : resting;
    } catch (error) {
      if (!(error instanceof loading.LoadError)) throw error;
    } finally {
      if (mine === turn) {
        display(found);
        remember(text, found.address);
      }
    }
  }

  function restore() {
    const text = history.state?.text ?? new URLSearchParams(location.hash.slice(1)).get("q");
    if (text !== null) query.value = text;
    show();
  }

  query.addEventListener("input", (event) => {
    begin();
    timer = setTimeout(show, event.inputType === "insertFromPaste" ? 0 : PAUSE_MS);
  });
  // Merely laying out a text of many megabytes would stall the page.
  query.addEventListener("paste", (event) => {
    if (event.clipboardData.getData("text").length <= answer.LONGEST_TEXT) return;
    event.preventDefault();
    begin();
    display(answer.tooLong);
  });
  addEventListener("popstate", restore);
  restore();
})();
