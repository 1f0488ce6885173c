"use strict";
// Reads a chart's figures back from its paths, and shows a slice's under the pointer or the keys.

const readout = document.querySelector(".readout");
let reading = null; // the chart and the x that the readout is about

/** For each x, the values that a path has there. */
function pointsOf(path) {
  const points = new Map();
  for (const [, x, y] of path.getAttribute("d").matchAll(/(-?\d+) (-?\d+)/g)) {
    points.set(Number(x), [Number(y) / 1000, ...(points.get(Number(x)) ?? [])]);
  }
  return points;
}

/** A chart's slices from left to right, each with the figures of every series that has one. */
function slicesOf(chart) {
  const holder = chart.closest("[data-slices]");
  const own = [...chart.querySelectorAll("[data-series]")];
  const others = chart.closest(".stack") ? holder.querySelectorAll(".sense [data-series]") : [];
  const series = [...others, ...own].map((one) => ({
    ...one.dataset,
    line: pointsOf(one.querySelector(".line")),
    band: pointsOf(one.querySelector(".band")),
  }));
  return Object.entries(JSON.parse(holder.dataset.slices)).map(([key, [name, time, uses, closed]]) => {
    const x = Number(key);
    const figures = series.filter(({ line }) => line.has(x)).map(({ series, measure, line, band }) => (
      { series, measure, value: line.get(x)[0], ends: band.get(x) ?? [] }
    ));
    return { x, name, time, uses, closed, figures, unit: holder.dataset.unit };
  });
}

function describeSlice({ name, uses, closed, figures, unit }) {
  const lines = figures.map(({ series, measure, value, ends }) => {
    const say = (y) => (measure === "share" ? `${Math.round(100 * y)}%` : (y < 0 ? "" : "+") + y.toFixed(2));
    return `${series}: ${say(value)}${ends.length ? ` (${ends.map(say).join(" to ")})` : ""}`;
  });
  const count = `${uses.toLocaleString("en")} ${unit}${uses === 1 ? "" : "s"}`;
  return [`${name}: ${count}${closed ? "" : " so far"}`, ...lines].join("\n");
}

function hideReadout() {
  readout.hidden = true;
  reading?.chart.querySelector(".cursor").setAttribute("visibility", "hidden");
  reading = null;
}

/** `choose` picks one of the chart's slices. */
function showReadout(chart, choose) {
  const slices = reading?.chart === chart ? reading.slices : slicesOf(chart);
  const slice = choose(slices);
  hideReadout();
  if (!slice) return;
  reading = { chart, slices, slice };
  readout.textContent = describeSlice(slice);
  readout.hidden = false;
  const across = slice.x / chart.querySelector("svg").viewBox.baseVal.width;
  const box = chart.getBoundingClientRect();
  readout.style.left = "0";
  const room = document.documentElement.clientWidth - readout.offsetWidth - 8;
  readout.style.left = `${Math.max(Math.min(box.left + across * box.width + 12, room), 0)}px`;
  readout.style.top = `${Math.max(box.top - readout.offsetHeight + 8, 0)}px`;
  const cursor = chart.querySelector(".cursor");
  for (const end of ["x1", "x2"]) cursor.setAttribute(end, `${100 * across}%`);
  cursor.setAttribute("visibility", "visible");
}

function readAtPointer({ target, clientX }) {
  const chart = target.closest?.(".chart");
  if (!chart) return hideReadout();
  const toPlot = chart.querySelector("svg").getScreenCTM().inverse();
  const x = 2 * Math.floor(new DOMPoint(clientX, 0).matrixTransform(toPlot).x / 2) + 1;
  showReadout(chart, (slices) => slices.find((slice) => slice.x === x));
}

function readByKey(event) {
  if (event.key === "Escape") return hideReadout();
  const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  if (!step || event.altKey || event.metaKey || !event.target.matches(".chart")) return;
  event.preventDefault();
  showReadout(event.target, (slices) => {
    const last = slices.length - 1;
    const from = reading?.chart === event.target ? slices.indexOf(reading.slice) : last;
    return slices[Math.min(Math.max(from + step, 0), last)];
  });
}

/** Tabbing to a chart scrolls the page, and must not lose the readout for that. */
function readFocused() {
  const chart = document.querySelector(".chart:focus-visible");
  if (!chart) return hideReadout();
  showReadout(chart, (slices) => (reading?.chart === chart ? reading.slice : slices.at(-1)));
}

addEventListener("pointermove", readAtPointer);
addEventListener("pointerdown", readAtPointer);
addEventListener("keydown", readByKey);
addEventListener("scroll", readFocused);
addEventListener("focusin", ({ target }) => target.matches?.(":focus-visible") && readFocused());
for (const leaving of ["hashchange", "pagehide", "beforeprint"]) addEventListener(leaving, hideReadout);
