// The page's figures are already counted. This script finds the quotes behind them and draws the chart.
// Reviews reach the page only as text nodes, never as markup.

const SIGNS = { positive: "+", neutral: "○", negative: "−" };
const SIDES = { negative: "Complaints", positive: "Praise" };
const LIST_TITLES = {
  low_rated: "Low ratings",
  without_complaint: "Low ratings with no complaint found",
  without_reason: "Low ratings with no specific complaint",
};
const PAGE_SIZE = 30;
const CONTEXT = 140; // the most characters that a quote shows on either side of a highlight

const byId = (id) => document.getElementById(id);
const formatNumber = (count) => count.toLocaleString("en");
const formatPercent = (share) => `${(100 * share).toFixed(1)}%`;
const formatReviewCount = (count) => `${formatNumber(count)} review${count === 1 ? "" : "s"}`;
const formatDay = (day) => new Date(day).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });

function createElement(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function decompress(id) {
  const binary = atob(byId(id).textContent);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const data = JSON.parse(await decompress("data"));

// Quotes

/** A quote from one item of a theme's `sentiments`. Its excerpt is taken around the mention `focus`. */
function buildQuote(polarity, [review, confidence, mentions], focus) {
  const listSpans = (index) => mentions.map((mention) => mention[index]).filter(Boolean);
  const clarity = confidence + (focus[1] ? 100 : 0);
  return { review, polarity, clarity, focus: focus.slice(0, 2).filter(Boolean), aspects: listSpans(0), opinions: listSpans(1) };
}

/** The reviews that a figure counts, with the clearest first. */
function selectQuotes({ theme, polarity, term, phrase, list, group, period, before, since, rated }) {
  const isMatch = (mention) => (term == null || mention[2] === term) && (phrase == null || mention[3] === phrase);
  const quotes = theme == null
    ? (data.lists?.[list] ?? [...data.texts.keys()]).map((review) => ({ review, clarity: 0, focus: [], aspects: [], opinions: [] }))
    : Object.entries(data.themes[theme].sentiments)
      .filter(([side]) => polarity == null || side === polarity)
      .flatMap(([side, entries]) => entries
        .filter((entry) => entry[2].some(isMatch))
        .map((entry) => buildQuote(side, entry, entry[2].find(isMatch))));
  return quotes
    .filter(({ review }) =>
      (group == null || data.group[review] === group) &&
      (period == null || data.trend.periodIndices[review] === period) &&
      (before == null || (data.date[review] && data.date[review] < before)) &&
      (since == null || (data.date[review] && data.date[review] >= since)) &&
      (!rated || data.rating[review] != null))
    .sort((one, other) => other.clarity - one.clarity);
}

/** A review's characters as Python counts them, so that an emoji does not shift the highlights. `<br>` is a line break. */
const getCharacters = (quote) => Array.from(data.texts[quote.review].replace(/<br\s*\/?>/gi, (tag) => "\n".padStart(tag.length)));

/** The sentences that hold a quote's focus, as [start, end]. */
function findExcerpt(quote, characters) {
  const [first, last] = quote.focus[0] ?? [0, Math.min(CONTEXT, characters.length)];
  const near = quote.focus.filter(([start, end]) => start > first - CONTEXT && end < last + CONTEXT).flat();
  const isSpace = (index) => /\s/.test(characters[index] ?? " ");
  const isBreak = (index) => characters[index - 1] === "\n" || (/[.!?]/.test(characters[index - 1]) && isSpace(index));
  const widen = (from, step, limit) => {
    let index = from;
    for (; index !== limit && !isBreak(index); index += step) {
      const distance = Math.abs(index - from);
      if (distance > 2 * CONTEXT || (distance > CONTEXT && isSpace(index))) break;
    }
    return index;
  };
  const within = (index) => Math.max(0, Math.min(index, characters.length));
  const start = widen(within(Math.min(first, ...near)), -1, 0);
  const end = widen(within(Math.max(last, ...near)), 1, characters.length);
  return [start, end, start > 0 && !isBreak(start), end < characters.length && !isBreak(end)];
}

function highlightSpans(quote, characters, [start, end, cutBefore, cutAfter]) {
  const edges = [...new Set([start, end, ...quote.aspects.flat(), ...quote.opinions.flat()])]
    .filter((edge) => edge >= start && edge <= end)
    .sort((one, other) => one - other);
  const segments = edges.slice(1).map((edge, index) => {
    const covers = (spans) => spans.some(([first, last]) => first < edge && edge <= last);
    const kind = covers(quote.aspects) ? "aspect" : covers(quote.opinions) ? "opinion" : null;
    const text = characters.slice(edges[index], edge).join("");
    return kind ? createElement("mark", kind, text) : index ? text : text.trimStart();
  });
  return [cutBefore ? "“…" : "“", ...segments, cutAfter ? "…”" : "”"];
}

function renderQuote(quote) {
  const { review, polarity } = quote;
  const characters = getCharacters(quote);
  const range = findExcerpt(quote, characters);
  const text = createElement("blockquote", "", ...highlightSpans(quote, characters, range));
  const facts = [
    polarity && `${SIGNS[polarity]} ${polarity}`,
    data.rating?.[review] != null && `${data.rating[review]} ★`,
    data.group?.[review],
    data.date?.[review] && formatDay(data.date[review]),
    `row ${data.rows[review]}`,
  ];
  const caption = createElement("p", "", facts.filter(Boolean).join(" · "));
  if (range[1] - range[0] < characters.length) {
    const whole = caption.appendChild(createElement("button", "figure whole", "Whole review"));
    whole.onclick = () => {
      text.replaceChildren(...highlightSpans(quote, characters, [0, characters.length]));
      whole.remove();
    };
  }
  return createElement("li", polarity ?? "", text, caption);
}

function showQuotes(query) {
  const quotes = selectQuotes(query);
  const [list, more] = [byId("quotes-list"), byId("quotes-more")];
  const scope = [
    formatReviewCount(quotes.length),
    query.polarity && `${SIGNS[query.polarity]} ${query.polarity}`,
    (query.term ?? query.phrase) && `“${query.term ?? query.phrase}”`,
    query.group,
    data.trend?.periods[query.period]?.[1],
    query.before && `before ${formatDay(query.before)}`,
    query.since && `since ${formatDay(query.since)}`,
  ];
  byId("quotes-title").textContent = data.themes[query.theme]?.name ?? LIST_TITLES[query.list] ?? "Reviews";
  byId("quotes-count").textContent = scope.filter(Boolean).join(" · ");
  list.replaceChildren();
  more.onclick = () => {
    list.append(...quotes.splice(0, PAGE_SIZE).map(renderQuote));
    more.hidden = !quotes.length;
  };
  more.onclick();
  byId("quotes").showModal();
  byId("quotes").scrollTop = 0;
}

function showExamples() {
  for (const node of document.querySelectorAll("[data-example]")) {
    const { theme, polarity, review, mention } = JSON.parse(node.dataset.example);
    const entry = data.themes[theme].sentiments[polarity].find(([index]) => index === review);
    const quote = buildQuote(polarity, entry, entry[2][mention]);
    const characters = getCharacters(quote);
    node.append(...highlightSpans(quote, characters, findExcerpt(quote, characters)));
  }
}

// The trend chart

const getColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function buildTrace(side) {
  return {
    name: `${SIGNS[side]} ${SIDES[side]}`,
    hoverinfo: "text",
    cliponaxis: false,
    marker: { color: getColor(side), size: 11, symbol: side === "positive" ? "circle" : "diamond" },
    line: { color: getColor(side), width: 2.5, dash: side === "positive" ? "dash" : "solid" },
  };
}

async function drawPlot(id, traces, { xaxis, yaxis, ...layout }) {
  const axis = { fixedrange: true, automargin: true, zeroline: false, gridcolor: getColor("rule") };
  const chart = await Plotly.react(id, traces, {
    paper_bgcolor: getColor("card"),
    plot_bgcolor: getColor("card"),
    font: { color: getColor("ink"), family: getComputedStyle(document.body).fontFamily, size: 13 },
    margin: { l: 8, r: 16, t: 36, b: 8 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ticklabelstandoff: 8, ...yaxis },
    ...layout,
  }, { displayModeBar: false, responsive: true });
  chart.removeAllListeners("plotly_click");
  chart.on("plotly_click", ({ points }) => showQuotes(points[0].customdata));
}

function renderFigureCell(text, query) {
  const button = createElement("button", `figure ${query.polarity ?? ""}`, text);
  button.dataset.quotes = JSON.stringify(query);
  return createElement("td", "", button);
}

function drawTrend() {
  const theme = Number(byId("trend-theme").value);
  const { periods, points } = data.trend;
  const x = periods.map(([start]) => start);
  const describe = ([count, total, low, high]) => `${formatPercent(count / total)} (${formatPercent(low)}–${formatPercent(high)})`;
  const traces = Object.keys(SIDES).flatMap((side) => {
    const series = points[theme][side];
    const band = {
      x: [...x, ...[...x].reverse()],
      y: [...series.map((point) => point[2]), ...series.map((point) => point[3]).reverse()],
      mode: "none", fill: "toself", fillcolor: `${getColor(side)}22`, hoverinfo: "skip", showlegend: false,
    };
    const line = {
      ...buildTrace(side), x, mode: "lines+markers",
      y: series.map(([count, total]) => count / total),
      text: series.map((point, period) => `${periods[period][1]}<br>${point[0]} of ${formatReviewCount(point[1])}<br>${describe(point)}`),
      customdata: series.map((_, period) => ({ theme, polarity: side, period })),
    };
    return [band, line];
  });
  byId("trend-table").replaceChildren(...periods.map(([, label], period) => createElement(
    "tr", "", createElement("th", "", label),
    renderFigureCell(formatNumber(points[theme].negative[period][1]), { period }),
    ...Object.keys(SIDES).map((polarity) => renderFigureCell(describe(points[theme][polarity][period]), { theme, polarity, period })),
  )));
  const step = Math.ceil(periods.length / (byId("trend-chart").clientWidth / 110));
  const ticks = periods.filter((_, index) => index % step === 0);
  return drawPlot("trend-chart", traces, {
    xaxis: { type: "date", showgrid: false, ticklabelstandoff: 8, tickvals: ticks.map(([start]) => start), ticktext: ticks.map(([, label]) => label) },
    yaxis: { rangemode: "tozero", tickformat: ".1~%" },
  });
}

document.addEventListener("click", ({ target }) => {
  const figure = target.closest("[data-quotes]");
  if (figure) showQuotes(JSON.parse(figure.dataset.quotes));
});
byId("quotes-close").onclick = () => byId("quotes").close();
byId("quotes").onmousedown = ({ target, offsetX }) => target === byId("quotes") && offsetX < 0 && target.close();
showExamples();

if (data.trend) {
  document.head.append(createElement("script", "", await decompress("library")));
  byId("trend-theme").addEventListener("change", drawTrend);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawTrend);
  await drawTrend();
}
document.body.dataset.ready = "true";
