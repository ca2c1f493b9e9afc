// Clicks in the answer. A highlighted mention focuses its card, "Ask" requests HIG2CN's prediction,
// and "See why" opens the card's graphs.
element.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (button.dataset.number) return element.querySelector(`article[data-number="${button.dataset.number}"]`).focus();
  const card = button.closest("article");
  const span = { start: Number(card.dataset.start), end: Number(card.dataset.end) };
  if (card.querySelector(".ask")) trigger("select", span);
  if (button.matches(".see-why")) {
    window.absa.selectedSpan = { ...span, fallbackMessage: button.dataset.fallbackMessage };
    window.dispatchEvent(new Event("span-selected"));
    trigger("click");
  }
});
