// Hides the rows that lack a typed word. A number is a version: 2.1 finds 2.1.4, and not 2.10.
// A row goes by its `data-name`, or by its text if that is empty, and by the `data-group` that it is in.
{
  const filter = document.getElementById("filter");
  const wordsOf = (text) => text.toLowerCase().split(/[\s,=()]+/).filter(Boolean);
  const isVersion = (typed) => /^\d/.test(typed);
  const fits = (word, typed) =>
    isVersion(typed) ? `${word}.`.replace(/^v/, "").startsWith(typed.replace(/\.?$/, ".")) : word.includes(typed);
  const rows = [...document.querySelectorAll("[data-name]")].map((element) => {
    const group = element.closest("[data-group]")?.dataset.group ?? "";
    return { element, words: wordsOf(`${group} ${element.dataset.name || element.textContent}`) };
  });

  function showMatching() {
    // A dotted name is split in a row: scipy.integrate.romberg is romberg, in scipy.integrate.
    const wanted = wordsOf(filter.querySelector("input").value).flatMap((typed) => (isVersion(typed) ? [typed] : typed.split(".")));
    for (const { element, words } of rows) {
      element.hidden = !wanted.every((typed) => words.some((word) => fits(word, typed)));
    }
    for (const group of document.querySelectorAll("[data-group]")) {
      group.hidden = !group.querySelector("[data-name]:not([hidden])");
    }
    const shown = rows.filter(({ element }) => !element.hidden).length;
    filter.querySelector("[role=status]").textContent = wanted.length ? `${shown} of ${rows.length} rows` : "";
  }

  if (filter) {
    filter.hidden = false;
    filter.addEventListener("input", showMatching);
    addEventListener("pageshow", () => setTimeout(showMatching)); // Back restores the typed text
  }
}
