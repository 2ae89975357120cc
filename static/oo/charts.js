// Draws every {% chart %}. Plotly is large, so it is fetched only once a page holds one.
(() => {
  const plotlyUrl = document.currentScript.dataset.plotly;
  const config = { responsive: true, displaylogo: false, showSendToCloud: false, displayModeBar: false };
  // Plotly cannot parse Tabler's oklch() colours.
  const themes = {
    light: { text: "#4b5563", strong: "#111827", grid: "#eceef1", line: "#8b95a1", surface: "#ffffff" },
    dark: { text: "#c3cad4", strong: "#ffffff", grid: "rgba(255,255,255,0.08)", line: "#7d8896", surface: "#262626" },
  };
  // By description. A plot outlives the markup around it, so a poll neither blanks it nor resets its legend.
  let plots = new Map();
  let loader;

  function themed(layout) {
    const theme = themes[document.documentElement.dataset.bsTheme];
    const axis = { gridcolor: theme.grid, zerolinecolor: theme.line, linecolor: theme.grid, automargin: true };
    const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: theme.text };
    const defaults = {
      font, xaxis: axis, yaxis: axis, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
      hoverlabel: { bgcolor: theme.surface, bordercolor: theme.line, font },
    };
    const data = { heatmap: [{ textfont: { color: theme.strong, size: 12 } }] };
    // Redrawn without `autosize`, a plot would keep its width from then on.
    return { uirevision: "kept", autosize: true, template: { layout: defaults, data }, ...layout };
  }

  function drawAll(force) {
    const charts = document.querySelectorAll(".chart");
    if (!window.Plotly) {
      if (charts.length && !loader) load();
      return;
    }
    const previous = plots;
    plots = new Map();
    for (const chart of charts) {
      let key = chart.getAttribute("aria-label");
      while (plots.has(key)) key += "+";
      const plot = previous.get(key) ?? document.createElement("div");
      previous.delete(key);
      plots.set(key, plot);
      if (plot.parentNode === chart && !force) continue;
      chart.append(plot);
      const figure = JSON.parse(chart.querySelector("script").textContent);
      Plotly.react(plot, figure.data, themed(figure.layout), config);
    }
    for (const plot of previous.values()) {
      Plotly.purge(plot);
      plot.remove();
    }
  }

  function load() {
    loader = Object.assign(document.createElement("script"), { src: plotlyUrl });
    loader.onload = () => drawAll(false);
    loader.onerror = () => { loader = null; };
    document.head.append(loader);
  }

  document.addEventListener("htmx:afterSwap", () => drawAll(false));
  document.addEventListener("oo:theme", () => drawAll(true));
  drawAll(false);
})();
