// Shows the command for the chosen installer and variant. Without JavaScript, pip's shows for every variant.
{
  const installer = document.querySelector("#installer select");

  function showChosen() {
    for (const choices of document.querySelectorAll(".choices")) {
      const chosen = choices.querySelector("select")?.value ?? "";
      for (const variant of choices.querySelectorAll("[data-variant]")) {
        variant.hidden = variant.dataset.variant !== chosen;
        variant.querySelector("code").textContent = JSON.parse(variant.dataset.commands)[installer.value];
      }
    }
    for (const remark of document.querySelectorAll("[data-installers]")) {
      remark.hidden = !remark.dataset.installers.split(" ").includes(installer.value);
    }
  }

  if (installer) {
    for (const field of document.querySelectorAll(".choice")) field.hidden = false;
    for (const name of document.querySelectorAll("[data-variant] > p")) name.hidden = true;
    addEventListener("change", showChosen);
    addEventListener("pageshow", () => setTimeout(showChosen)); // Back restores what was chosen
    showChosen();
  }
}
