// Narrows a long list of challengers. A ticked one stays in sight, since it will take part.
(() => {
  const search = document.querySelector("#find-challenger");
  if (!search) return;
  search.addEventListener("input", (event) => {
    event.stopPropagation();
    const words = search.value.toLowerCase().split(/\s+/);
    for (const box of document.querySelectorAll("[name=challengers]")) {
      const row = box.closest("label");
      row.hidden = !box.checked && !words.every((word) => row.textContent.toLowerCase().includes(word));
    }
  });
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") event.preventDefault();
  });
})();
