"use strict";
// Draws the charts. Orange and blue stay apart for the colour-blind, and hatching or dashes say the same again.

const COLOURS = { negative: "#c75300", neutral: "#b4bcc6", positive: "#0069a8" };
const ROW_HEIGHT = 28;

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// FOOD#STYLE_OPTIONS reads as "Food: style options", on two lines if need be. Plotly reads tags and entities in labels.
function asLabel({ name, suffix = "" }, width) {
  const most = Math.max(16, Math.floor(width / 17));
  const plain = /^[A-Z_]+#[A-Z_]+$/.test(name) ? name[0] + name.slice(1).toLowerCase().replaceAll("_", " ").replace("#", ": ") : name;
  const lines = plain !== name && (plain + suffix).length > most ? plain.split(/(?<=:) /) : [plain];
  const shorten = (line) => ([...line].length > most ? [...line].slice(0, most - 1).join("") + "…" : line);
  const escape = (line) => line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return lines.map(shorten).map(escape).join("<br>") + suffix;
}

function newChart(section, table, hasData) {
  for (const old of section.querySelectorAll(".chart, details, .empty")) {
    if (old.classList.contains("chart")) Plotly.purge(old);
    old.remove();
  }
  if (!hasData) {
    section.append(element("p", { className: "empty" }, "None in these reviews."));
    return null;
  }
  const [head, ...rows] = table;
  const row = (cells, tag) => element("tr", {}, ...cells.map((cell, index) => element(index ? tag : "th", {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row(cells, "td")));
  const numbers = element("table", {}, element("thead", {}, row(head, "th")), body);
  const chart = element("div", { className: "chart" });
  section.append(chart, element("details", {}, element("summary", {}, "Show as a table"), numbers));
  return chart;
}

function plot(chart, traces, layout) {
  const axis = { fixedrange: true, automargin: true, zeroline: false, gridcolor: "#edf0f3" };
  return Plotly.newPlot(chart, traces, {
    font: { family: "system-ui, sans-serif", size: 13, color: "#1c2530" },
    margin: { l: 0, r: 20, t: traces.length > 1 ? 30 : 4, b: 4 },
    legend: { orientation: "h", x: 0, xref: "container", y: 1, yref: "container", yanchor: "top", traceorder: "normal", itemclick: false, itemdoubleclick: false },
    showlegend: traces.length > 1,
    dragmode: false,
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  }, { displayModeBar: false });
}

// Each series has a sentiment and, per label, a value, a description and what selecting its bar does.
async function drawBars(section, names, series, table, xaxis = {}) {
  const chart = newChart(section, table, names.length);
  if (!chart) return;
  const places = names.map((_, index) => index);
  const stacked = series.length > 1;
  const traces = series.map(({ sentiment, values, texts, errors }) => ({
    type: "bar", orientation: "h", name: sentiment, x: values, y: places, hoverinfo: "skip",
    text: texts, textposition: "outside", cliponaxis: false, error_x: errors,
    marker: { color: COLOURS[sentiment], pattern: stacked && sentiment === "negative" ? { shape: "/", bgcolor: COLOURS.negative, fgcolor: "#fff", solidity: 0.15 } : {} },
  }));
  const ticktext = names.map((name) => asLabel(name, chart.clientWidth));
  const labelled = Boolean(series[0].texts);
  await plot(chart, traces, {
    height: names.length * (ticktext.some((label) => label.includes("<br>")) ? 1.35 : 1) * ROW_HEIGHT + (labelled ? 12 : stacked ? 62 : 36), barmode: "stack", bargap: 0.25, hovermode: false,
    xaxis: labelled ? { visible: false, range: [0, 1.2 * Math.max(...series[0].values)] } : { rangemode: "tozero", nticks: 5, tickangle: 0, ...xaxis },
    yaxis: { range: [names.length - 0.5, -0.5], tickvals: places, ticktext, ticklabelstandoff: 6, showgrid: false },
  });
  chart.querySelectorAll(".barlayer .trace").forEach((trace, kind) => {
    trace.querySelectorAll(".point > path").forEach((bar, index) => {
      if (series[kind].values[index]) makeButton(bar, series[kind].describe(index), () => series[kind].select(index));
    });
  });
}

function makeButton(bar, description, select) {
  const tip = document.createElementNS(bar.namespaceURI, "title");
  tip.textContent = description;
  bar.append(tip);
  bar.setAttribute("role", "button");
  bar.setAttribute("aria-label", description);
  bar.setAttribute("tabindex", "0");
  bar.addEventListener("click", select);
  bar.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    select();
  });
}

async function drawTrend(section, periods, [reviews, negative, positive], table) {
  const chart = newChart(section, table, reviews.some(Boolean));
  if (!chart) return;
  const line = (sentiment, counts, dash, symbol) => ({
    type: "scatter", mode: "lines+markers", name: sentiment, x: periods, hoverinfo: "skip", cliponaxis: false,
    y: counts.map((count, index) => (reviews[index] ? count / reviews[index] : null)),
    line: { color: COLOURS[sentiment], dash }, marker: { symbol, size: 7 },
  });
  await plot(chart, [line("negative", negative, "solid", "circle"), line("positive", positive, "dot", "diamond")], {
    height: 280, hovermode: false,
    xaxis: { type: "category", showgrid: false, ticklabelstandoff: 8, tickangle: 0, dtick: Math.ceil(periods.length / (chart.clientWidth / 90)) },
    yaxis: { tickformat: ".0%", range: [0, 1.02], ticklabelstandoff: 6 },
  });
}
