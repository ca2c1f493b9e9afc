// Functions for the browser-only events of events.py.
(() => {
  const STORAGE_KEY = "absa-fields";
  const CATEGORIES_DEBOUNCE_MS = 800;
  // Web storage throws if the visitor blocks it or it is full. The page works without it.
  const withStorage = (action) => {
    try {
      return action(sessionStorage);
    } catch {
      return null;
    }
  };
  const initialValues = JSON.parse(withStorage((storage) => storage.getItem(STORAGE_KEY))) ?? {};
  const currentValues = { ...initialValues };
  const serializeInputs = (values) => JSON.stringify(values.map((value) => value?.path ?? value ?? ""));
  let categoriesTimer;

  window.absa = {
    // The span whose graph the visitor requested, for frame.js.
    selectedSpan: undefined,

    saveField(id, value) {
      currentValues[id] = value;
      withStorage((storage) => storage.setItem(STORAGE_KEY, JSON.stringify(currentValues)));
    },

    restoreFields: (choicesById, defaults) =>
      Object.entries(choicesById).map(([id, choices], index) =>
        id in initialValues && (!choices || choices.includes(initialValues[id])) ? initialValues[id] : defaults[index],
      ),

    markStale(name, snapshot, values) {
      const isStale = Boolean(snapshot) && serializeInputs(JSON.parse(snapshot)) !== serializeInputs(values);
      document.body.classList.toggle(`stale-${name}`, isStale);
    },

    // Two animation frames let Gradio render the update that precedes this call.
    scrollIntoView(id) {
      requestAnimationFrame(() =>
        requestAnimationFrame(() => {
          const element = document.getElementById(id);
          if (!element?.offsetWidth) return;
          const { top } = element.getBoundingClientRect();
          if (top < 0 || top > 0.6 * innerHeight) element.scrollIntoView();
          if (document.activeElement.offsetWidth && document.activeElement !== document.body) return;
          element.tabIndex = -1; // the focused control was on another tab
          element.focus({ preventScroll: true });
        }),
      );
    },
  };

  // Gradio runs no event while it waits to reconnect, so typed text is also saved from the DOM.
  document.addEventListener("input", ({ target }) => {
    const id = target.closest(".block[id]")?.id;
    if (id && target.matches("[data-testid=textbox]")) window.absa.saveField(id, target.value);
    if (id !== "categories") return;
    clearTimeout(categoriesTimer);
    categoriesTimer = setTimeout(() => document.getElementById("update-report").click(), CATEGORIES_DEBOUNCE_MS);
  });

  // <language-name code="de"> shows "German".
  customElements.define(
    "language-name",
    class extends HTMLElement {
      static observedAttributes = ["code"];
      attributeChangedCallback(_name, _previous, code) {
        const root = this.shadowRoot ?? this.attachShadow({ mode: "open" });
        root.textContent = new Intl.DisplayNames("en", { type: "language" }).of(code);
      }
    },
  );
})();
