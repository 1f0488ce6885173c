// Saves a chart as SVG or CSV, and a report's concordance as CSV, from what the page holds.

const SVG = "http://www.w3.org/2000/svg";
const PAINTS = ["fill", "stroke"];
const LOOKS = [
  "stroke-width", "stroke-dasharray", "stroke-linejoin", "vector-effect", "opacity",
  "font-size", "font-weight", "text-anchor", "dominant-baseline",
];
const MARGIN = { left: 56, top: 52, right: 32, bottom: 32, legendLine: 20 };

function csv(rows) {
  // A leading apostrophe keeps text from running as a formula.
  const text = (value) => `"${value.replace(/^(\s*[=+\-@]|[\t\r])/, "'$1").replaceAll('"', '""')}"`;
  const cell = (value) => (typeof value === "string" ? text(value) : (value ?? ""));
  return new Blob(rows.map((row) => `${row.map(cell)}\n`), { type: "text/csv" });
}

function chartFigures(chart) {
  const slices = slicesOf(chart);
  const count = `${slices[0].unit}s`;
  if (chart.querySelector(".bars")) return csv([["time", count], ...slices.map((one) => [one.time, one.uses])]);
  const rows = slices.flatMap(({ time, uses, figures }) => (
    figures.map(({ series, measure, value, ends }) => [time, uses, series, measure, value, ends[0], ends[1]])
  ));
  return csv([["time", count, "series", "measure", "value", "low", "high"], ...rows]);
}

function citations(page) {
  const rows = [...page.querySelectorAll(".lines tbody tr:not([hidden])")].map(({ dataset, cells }) => {
    const [sense, polarity] = [dataset.sense, cells[3].textContent].map((text) => (text ? Number(text) : null));
    const link = cells[0].querySelector("a")?.href;
    return [page.dataset.title, dataset.time, dataset.id, sense, polarity, cells[2].textContent, link];
  });
  return csv([["word", "time", "id", "sense", "polarity", "text", "link"], ...rows.reverse()]);
}

/** Drawing programs know none of CSS's newer ways to write a colour. */
function plainColour(colour) {
  if (colour === "none") return colour;
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  return `rgb(${canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)})`;
}

function svgElement(name, attributes, ...children) {
  const element = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** A copy that looks the same without the page's style sheet. */
function styledCopy(original, placing = {}) {
  const style = getComputedStyle(original);
  const attributes = Object.fromEntries([
    ...[...original.attributes].filter(({ name }) => !/^(class|data-|aria-|role|tabindex)/.test(name))
      .map(({ name, value }) => [name, value]),
    ...PAINTS.map((name) => [name, plainColour(style.getPropertyValue(name))]),
    ...LOOKS.map((name) => [name, style.getPropertyValue(name)]),
  ]);
  const drawn = [...original.children].filter((child) => !child.matches(".cursor") && getComputedStyle(child).display !== "none");
  const content = original.matches("text") ? [original.textContent] : drawn.map((child) => styledCopy(child));
  return svgElement(original.tagName, { ...attributes, ...placing }, ...content);
}

function legendLine(item, y) {
  const [badge, place] = [item.querySelector(".badge"), { x: MARGIN.left, y: y - 10 }];
  const fill = badge && plainColour(getComputedStyle(badge).backgroundColor);
  const swatch = badge ? svgElement("rect", { ...place, width: 30, height: 11, fill }) : styledCopy(item.querySelector("svg"), place);
  return [swatch, svgElement("text", { x: MARGIN.left + 38, y }, item.textContent.replace(/\s+/g, " ").trim())];
}

function chartImage(chart, title) {
  const box = chart.getBoundingClientRect();
  const card = getComputedStyle(chart.closest(".card"));
  const legend = [...chart.parentElement.querySelectorAll(".legend li")];
  const foot = MARGIN.top + box.height + MARGIN.bottom;
  const size = { width: MARGIN.left + box.width + MARGIN.right, height: foot + MARGIN.legendLine * legend.length + 8 };
  const image = svgElement(
    "svg",
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, fill: plainColour(card.color), "font-family": "sans-serif", "font-size": 13 },
    svgElement("rect", { ...size, fill: plainColour(card.backgroundColor) }),
    svgElement("text", { x: MARGIN.left, y: 24, "font-size": 15, "font-weight": 700 }, title),
    styledCopy(chart, { x: MARGIN.left, y: MARGIN.top, width: box.width, height: box.height, overflow: "visible" }),
    ...legend.flatMap((item, place) => legendLine(item, foot + 12 + MARGIN.legendLine * place)),
  );
  return new Blob([new XMLSerializer().serializeToString(image)], { type: "image/svg+xml" });
}

function save(blob, download) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

addEventListener("click", ({ target }) => {
  if (!target.matches("button.save")) return;
  const page = target.closest(".page");
  const about = page.matches(".word") ? page.dataset.title : "The whole stream";
  if (target.value === "citations") return save(citations(page), `${about} citations.csv`);
  const chart = target.closest("figure").querySelector(".chart");
  const name = chart.getAttribute("aria-label");
  const blob = target.value === "svg" ? chartImage(chart, `${about}: ${name}`) : chartFigures(chart);
  save(blob, `${about} - ${name}.${target.value}`);
});
