// A preset is a link that fills in the form. Here it does so in place, keeping what else was typed.
(() => {
  const form = document.querySelector("#new-run");
  const presets = document.querySelectorAll(".preset");
  const sizes = (preset) => ["n_users", "n_rounds"].map((name) => [form[name], new URL(preset.href).searchParams.get(name)]);

  function markCurrent() {
    for (const preset of presets) {
      preset.setAttribute("aria-current", sizes(preset).every(([field, value]) => field.value === value));
    }
  }
  for (const preset of presets) {
    preset.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      for (const [field, value] of sizes(preset)) field.value = value;
      history.replaceState(null, "", preset.href);
      form.dispatchEvent(new Event("input"));
    });
  }
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.users) return;
    form.n_users.value = target.dataset.users;
    form.dispatchEvent(new Event("input"));
  });
  form.addEventListener("input", markCurrent);
  addEventListener("pageshow", markCurrent);
  markCurrent();
  form.querySelector(".is-invalid")?.focus();
})();
