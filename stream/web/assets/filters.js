// Keeps each list in step with its controls. A report filters in place; the live site is asked.

const isLive = document.body.classList.contains("live");

function findWords() {
  const search = document.querySelector("[type=search]");
  if (!search) return;
  const folded = (text) => text.trim().normalize("NFKC").toLowerCase();
  const rows = [...document.querySelectorAll(".words tbody tr")];
  for (const row of rows) row.hidden = !folded(row.querySelector("a").textContent).includes(folded(search.value));
  search.closest(".card").querySelector(".none").hidden = rows.some((row) => !row.hidden);
}

function checkPeriod(form) {
  const { since, until } = form.elements;
  const fault = since.value && until.value && since.value > until.value ? "“From” is later than “To”." : "";
  since.setCustomValidity(fault);
  form.querySelector(".fault").textContent = fault;
}

function filterItems(form) {
  const { since, until, ...chosen } = Object.fromEntries(new FormData(form));
  const listing = form.closest(".listing");
  const items = [...listing.querySelectorAll("[data-time]")];
  for (const item of items) {
    const { time, end = time } = item.dataset;
    const fits = Object.entries(chosen).every(([name, value]) => !value || item.dataset[name] === value);
    item.hidden = !(fits && end >= since && (!until || time <= until));
  }
  const shown = items.filter((item) => !item.hidden).length;
  listing.querySelector(".total span").textContent = shown < items.length ? `${shown} of ` : "";
  listing.querySelector(".none").hidden = shown > 0 || !form.checkValidity();
}

addEventListener("input", ({ target }) => {
  if (target.type === "search") {
    history.replaceState({ search: target.value }, "");
    findWords();
  } else if (target.form?.matches(".filters")) {
    checkPeriod(target.form);
    if (!isLive) filterItems(target.form);
  }
});

// After Back, a live page's controls still hold what was typed to leave it.
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll(".live form.filters")) {
    form.reset();
    checkPeriod(form);
  }
  const search = document.querySelector("[type=search]");
  if (search && history.state?.search) search.value = history.state.search;
  findWords();
});
