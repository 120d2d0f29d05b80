// What all figures share. A figure is drawn when it first comes into view.
"use strict";

/** Functions from an element's `data-of` to traces and a layout, by `data-figure`. */
const figures = {};

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const minusLog = (p) => -Math.log10(p);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

/** Plotly reads tags in labels, so names are escaped. */
const asText = (name) => element("span", {}, name).innerHTML;

const axis = (title, more) => ({
  title: { text: title, standoff: 4 },
  gridcolor: "#edf0f3",
  zeroline: false,
  ticklabelstandoff: 3,
  ...more,
});

/** A trace of `{x, y, text, rank}` points. One with a rank opens that gene. */
const dots = (points, marker, more) => ({
  mode: "markers",
  x: points.map((point) => point.x),
  y: points.map((point) => point.y),
  hovertext: points.map((point) => asText(point.text)),
  customdata: points.map((point) => point.rank),
  hoverinfo: "text",
  marker: { size: 6, ...marker },
  ...more,
});

const guide = (from, to, dash, more) => ({
  type: "line",
  x0: from[0], y0: from[1], x1: to[0], y1: to[1],
  line: { color: colour("muted"), width: 1, dash },
  ...more,
});

/** Keep the first point in each cell of a grid, since the rest would be hidden behind it. */
function thin(points, cellOf) {
  const taken = new Set();
  return points.filter((point) => {
    const cell = cellOf(point).map(Math.round).join();
    return !taken.has(cell) && taken.add(cell);
  });
}

function draw(target) {
  if (target.hasChildNodes()) return;
  const { traces, layout } = figures[target.dataset.figure](target.dataset.of);
  const look = {
    margin: { l: 56, r: 12, t: 24, b: 42 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("muted") },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    // On a touch screen, dragging must scroll the page.
    dragmode: matchMedia("(hover: hover)").matches && "zoom",
  };
  Plotly.newPlot(target, traces, { ...look, ...layout }, {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage", "resetScale2d"]],
    toImageButtonOptions: { format: "svg", filename: target.dataset.figure },
  });
  target.on("plotly_click", ({ points: [{ customdata: rank }] }) => rank in rows && openGene(rank));
}

// Each figure is a task of its own, so that the page answers in between.
const inView = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && setTimeout(draw, 0, entry.target)),
);
const plotsIn = (parent) => parent.querySelectorAll("[data-figure]");
addEventListener("DOMContentLoaded", () => plotsIn(document).forEach((plot) => inView.observe(plot)));
addEventListener("beforeprint", () => plotsIn(document).forEach(draw));
