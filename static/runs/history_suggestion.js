// Takes the suggested history and rounds, keeping what else was typed.
document.querySelector("[data-tips]").addEventListener("click", ({ currentTarget: { form, dataset } }) => {
  form.history_rounds.value = form.n_rounds.value = dataset.tips;
  form.dispatchEvent(new Event("input"));
});
