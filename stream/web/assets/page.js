// Turns a report's pages, and keeps the live overview fresh.

const REFRESH_MILLISECONDS = 15_000;
const FOCUSABLE = "a, button, summary, .chart";

function sayTrouble(text) {
  Object.assign(document.getElementById("trouble"), { textContent: text, hidden: !text });
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed.textContent), (byte) => byte.charCodeAt(0));
  const page = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const markup = await new Response(page).text();
  if (packed.isConnected) packed.outerHTML = markup;
  location.replace(location.hash); // the address now has something to point at
}

async function turnPage() {
  const id = location.hash.slice(1);
  const packed = document.getElementById(`packed-${id}`);
  if (packed) await unpack(packed);
  const page = document.getElementById(id) ?? document.querySelector(":target");
  sayTrouble(id && !page ? "This report has no page at that address, so here is its overview." : "");
  const { title } = (page?.closest(".page") ?? document.querySelector(".overview")).dataset;
  if (title) document.title = `${title} · wordtide`;
}

/** Take the new content, but leave open what the reader opened, and the focus where it is. */
function renew(part, fresh) {
  const key = (details) => details.id || details.querySelector("summary h3")?.textContent || details.querySelector("summary").textContent;
  const wasOpen = new Map([...part.querySelectorAll("details")].map((details) => [key(details), details.open]));
  for (const details of fresh.querySelectorAll("details")) details.open = wasOpen.get(key(details)) ?? details.open;
  if (part.isEqualNode(fresh)) return;
  const focused = [...part.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  if (part.contains(reading?.chart ?? null)) hideReadout();
  part.replaceWith(fresh);
  fresh.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(4 * REFRESH_MILLISECONDS) });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelectorAll("[data-fresh]");
    if (!fresh.length) throw new Error(reply.statusText);
    document.querySelectorAll("[data-fresh]").forEach((part, place) => renew(part, fresh[place]));
    findWords();
    sayTrouble("");
  } catch {
    sayTrouble("wordtide cannot be reached, so these figures may be out of date.");
  }
}

async function keepFresh() {
  for (;;) {
    await new Promise((wake) => {
      setTimeout(wake, REFRESH_MILLISECONDS);
      document.onvisibilitychange = wake;
    });
    if (!document.hidden) await refresh();
  }
}

/** The cookie has the token by now, and an address may be shared. */
function hideToken() {
  const address = new URL(location);
  address.searchParams.delete("token");
  if (location.search.includes("token=")) history.replaceState(history.state, "", address);
}

if (isLive) {
  hideToken();
  if (document.querySelector("[data-fresh]")) keepFresh();
  addEventListener("submit", (event) => {
    const question = event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });
} else {
  turnPage();
  addEventListener("hashchange", turnPage);
}
