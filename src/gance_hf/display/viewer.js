// Turns each `.viewer` into pages of drawn records, with a search box where there are many.

const PAGE_CHARACTERS = 60000; // a page ends early after this many, since drawing takes time by the character

function startViewer(viewer) {
  const { records, hues, pageSize } = JSON.parse(viewer.querySelector("script").textContent);
  const typeHues = new Map(hues);
  const items = (record) => [...record.entities, ...record.relations, ...record.unplaced];
  const isWrong = (record) => items(record).some(({ status }) => status === "missed" || status === "spurious");

  const controls = add(viewer, "nav");
  const search = add(controls, "input", { type: "search", placeholder: "Find text, id or type", "aria-label": "Find" });
  const filter = add(controls, "label");
  const onlyWrong = add(filter, "input", { type: "checkbox" });
  filter.append(" Only with errors");
  const position = add(controls, "span", { class: "position", role: "status" });
  const [previous, next] = ["‹ Previous", "Next ›"].map((name) => add(controls, "button", {}, name));
  const list = add(viewer, "div");
  let [found, starts, page, drawnWidth] = [[], [], 0, 0];

  function select() {
    const query = search.value.trim().toLowerCase();
    // A type's exact name finds that type alone: "Kill" is not to find "skill".
    const types = (record) => items(record).map((item) => item.type);
    const hasType = (record) => types(record).includes(search.value.trim());
    const names = (record) => [record.name, record.text, ...types(record)];
    const matches = (record) => !query || names(record).some((name) => name.toLowerCase().includes(query));
    found = records.filter(records.some(hasType) ? hasType : matches);
    found = onlyWrong.checked ? found.filter(isWrong) : found;
    starts = pageStarts(found, pageSize);
    turnTo(0);
  }

  function turnTo(number) {
    page = number;
    const [start, end = found.length] = starts.slice(page);
    const count = (value) => value.toLocaleString("en");
    const shown = found.length ? `${count(start + 1)}–${count(end)} of ${count(found.length)}` : "None";
    position.textContent = shown + (found.length < records.length ? ` found among ${count(records.length)}` : "");
    previous.disabled = page === 0;
    next.disabled = end === found.length;
    drawnWidth = list.clientWidth;
    if (!drawnWidth) return; // hidden, as in a closed tab of a notebook; it is drawn when it gets a width
    list.replaceChildren();
    for (const record of found.slice(start, end)) addCard(list, record, typeHues);
  }

  function step(pages) {
    turnTo(page + pages);
    if (viewer.getBoundingClientRect().top < 0) viewer.scrollIntoView();
  }

  search.oninput = onlyWrong.onchange = select;
  previous.onclick = () => step(-1);
  next.onclick = () => step(1);
  filter.hidden = records.every(isWrong) || !records.some(isWrong);
  controls.hidden = records.length <= Math.min(pageSize, 10) && pageStarts(records, pageSize).length === 1;
  select();
  let timer;
  new ResizeObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(() => list.clientWidth !== drawnWidth && turnTo(page), 100);
  }).observe(list);
}

function pageStarts(records, pageSize) {
  const starts = [0];
  let characters = 0;
  records.forEach((record, index) => {
    if (index - starts.at(-1) === pageSize || characters > PAGE_CHARACTERS) {
      starts.push(index);
      characters = 0;
    }
    characters += record.text.length;
  });
  return starts;
}

function addCard(list, record, hues) {
  const card = add(list, "article");
  add(add(card, "header"), "bdi", {}, record.name);
  const box = add(card, "div", { class: "drawing" });
  drawRecord(box, record, hues, Math.max(box.clientWidth, 4 * GUTTER));
  for (const { type, subject, object } of record.unplaced) {
    const note = `${MARKS.missed}Missed, and not in the text: ${subject} — ${type} → ${object}`;
    add(card, "p", { class: "unplaced missed" }, note);
  }
}

document.querySelectorAll(".viewer").forEach(startViewer);

// In a notebook the page is a frame, which takes the height of its content.
if (window.frameElement) {
  const fit = () => (frameElement.style.height = `${Math.ceil(document.body.getBoundingClientRect().height)}px`);
  fit();
  new ResizeObserver(fit).observe(document.body);
}
