(() => {
  const root = document.documentElement;
  const followTheme = () => root.classList.toggle("dark-mode", root.dataset.bsTheme === "dark");
  followTheme();
  document.addEventListener("oo:theme", followTheme);

  SwaggerUIBundle({
    spec: JSON.parse(document.getElementById("schema").textContent),
    dom_id: "#reference",
    defaultModelsExpandDepth: 0,
    validatorUrl: null,
  });
})();
