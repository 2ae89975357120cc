// Loaded in the head without `defer`, so that the theme is set before the first paint.
(() => {
  const root = document.documentElement;
  const systemDark = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (systemDark.matches ? "dark" : "light");
  const on = (name, handler, capture = false) => document.addEventListener(name, handler, capture);

  // Storage throws where the browser blocks it; the choice then lasts for this page.
  function storedTheme() {
    // Django's admin shares the key, and stores "auto" in it.
    try { return ["light", "dark"].find((theme) => theme === localStorage.getItem("theme")); } catch { return null; }
  }
  function storeTheme(theme) {
    try {
      if (theme === systemTheme()) localStorage.removeItem("theme");
      else localStorage.setItem("theme", theme);
    } catch {}
  }
  function showTheme(theme = storedTheme() ?? systemTheme()) {
    root.dataset.bsTheme = theme;
    document.dispatchEvent(new Event("oo:theme"));
  }
  showTheme();
  systemDark.addEventListener("change", () => showTheme());

  on("click", ({ target }) => {
    if (target.closest("[data-theme-toggle]")) {
      const theme = root.dataset.bsTheme === "dark" ? "light" : "dark";
      storeTheme(theme);
      showTheme(theme);
    }
    const menu = target.closest("[data-menu]");
    menu?.setAttribute("aria-expanded", menu.getAttribute("aria-expanded") !== "true");
  });

  // In a low window the sidebar scrolls, and every page would start it at the top.
  on("DOMContentLoaded", () => {
    const current = document.querySelector(".side li [aria-current]");
    if (!current) return;
    const list = current.closest("nav");
    list.scrollTop = current.getBoundingClientRect().bottom + 40 - list.getBoundingClientRect().bottom;
  });

  on("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.getAttribute("method") !== "post" || "repeatable" in form.dataset) return;
    if ("busy" in form.dataset) return event.preventDefault();
    form.dataset.busy = "";
    // Not at once: a disabled button's name and value would be left out of the post.
    setTimeout(() => {
      for (const button of form.elements) {
        if (button.type !== "submit" || button.disabled) continue;
        button.disabled = true;
        button.dataset.busy = "";
      }
    });
  });
  // The back button restores a page as it was left.
  addEventListener("pageshow", () => {
    for (const element of document.querySelectorAll("[data-busy]")) {
      delete element.dataset.busy;
      if (element.type === "submit") element.disabled = false;
    }
  });

  on("beforetoggle", ({ target }) => {
    if (!target.matches(".term-meaning, .menu")) return;
    const button = target.previousElementSibling.getBoundingClientRect();
    const below = button.bottom < innerHeight - (target.matches(".side .menu") ? 280 : 120);
    target.style.left = `${Math.max(8, Math.min(button.left, innerWidth - 328))}px`;
    target.style.top = below ? `${button.bottom + 6}px` : "auto";
    target.style.bottom = below ? "auto" : `${innerHeight - button.top + 6}px`;
  }, true);
  on("scroll", () => document.querySelector(":popover-open")?.hidePopover(), true);

  const localTime = new Intl.DateTimeFormat(undefined, {
    year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
  });
  function showLocalTimes() {
    for (const time of document.querySelectorAll("time[data-local]")) {
      time.textContent = localTime.format(new Date(time.dateTime));
    }
  }
  on("DOMContentLoaded", showLocalTimes);
  on("htmx:afterSwap", showLocalTimes);

  // A login in another tab replaces the CSRF token that this page was drawn with.
  const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  on("submit", ({ target }) => {
    const field = target.querySelector("[name=csrfmiddlewaretoken]");
    if (field) field.value = csrfToken() ?? field.value;
  }, true);
  on("htmx:configRequest", ({ detail }) => {
    const token = csrfToken();
    if (!token) return;
    detail.headers["X-CSRFToken"] = token;
    if (detail.formData.has("csrfmiddlewaretoken")) detail.formData.set("csrfmiddlewaretoken", token);
  });
  // htmx would leave for the login, and take with it whatever is typed here.
  on("htmx:beforeOnLoad", (event) => {
    const expired = event.detail.xhr.getResponseHeader("X-Login-Expired");
    const fields = document.querySelector("form[method=post] :is(textarea, select, input:not([type=hidden]))");
    const notice = document.querySelector(".logged-out");
    if (notice) notice.hidden = !(expired && fields);
    if (expired && fields) event.preventDefault();
  });

  on("oo:reload", () => location.reload());
  // A live page that has stopped updating must not pass for a current one.
  on("htmx:afterRequest", ({ detail }) => {
    const notice = document.querySelector(".offline");
    if (notice) notice.hidden = detail.xhr.status >= 200 && detail.xhr.status < 400;
  });
})();
