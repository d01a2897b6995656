// A page is whole without this script, which adds its controls. Users' text is only ever set as text.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const dataIn = (element) => JSON.parse(element.querySelector("script").textContent);

// The reader's choices are kept in the history entry, so that Back and a reload show them again.
const choices = history.state ?? {};
const keepChoices = () => history.replaceState(choices, "");
addEventListener("hashchange", keepChoices);

function bindChoice(name, control, show) {
  const isPossible = !control.options || [...control.options].some((each) => each.value === choices[name]);
  if (name in choices && isPossible) control.value = choices[name];
  show();
  control.addEventListener("input", () => {
    choices[name] = control.value;
    show();
  });
  control.addEventListener("change", keepChoices);
}

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

// Values under the pointer, or at a tap.

const tip = document.getElementById("tip");

function nearestTip({ along, tips }, pointer) {
  const distance = ([x, y]) => Math.hypot(along.includes("x") * (x - pointer.x), along.includes("y") * (y - pointer.y));
  return tips.reduce((best, each) => (distance(each) < distance(best) ? each : best), tips[0]);
}

function cellTip({ cell, queries, keys, maps }, pointer) {
  for (const { x, y, name, weights } of maps) {
    const key = Math.floor((pointer.x - x) / cell), query = Math.floor((pointer.y - y) / cell);
    if (key in keys && query in queries) {
      const text = `${name}\n${queries[query]} attends to ${keys[key]}: ${weights[query][key]}`;
      return [x + (key + 0.5) * cell, y + (query + 0.5) * cell, text];
    }
  }
}

function showTip(svg, data, event) {
  const toScreen = svg.getScreenCTM();
  const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
  const found = data.grids ? cellTip(data.grids, pointer) : nearestTip(data, pointer);
  tip.hidden = !found || "legend" in event.target.dataset;
  if (tip.hidden) return;
  const point = new DOMPoint(found[0], found[1]).matrixTransform(toScreen);
  tip.textContent = found[2];
  const room = document.documentElement.clientWidth - tip.offsetWidth;
  const left = Math.max(4, Math.min(point.x - tip.offsetWidth / 2, room - 4));
  tip.style.left = `${scrollX + left}px`;
  tip.style.top = `${scrollY + point.y - tip.offsetHeight - 14}px`;
  tip.style.setProperty("--point", `${point.x - left}px`);
}

const hideTip = () => (tip.hidden = true);
document.addEventListener("pointerdown", hideTip, { capture: true });
addEventListener("resize", hideTip);

// Charts.

for (const view of all(".view")) {
  const svg = view.querySelector("svg");
  let data, picked;
  svg.onpointerdown = svg.onpointermove = (event) => showTip(svg, (data ??= dataIn(view)), event);
  svg.onpointercancel = hideTip;
  svg.onpointerleave = (event) => event.pointerType === "touch" || hideTip(); // a finger lifts to read
  svg.onclick = ({ target }) => {
    if (!("legend" in target.dataset)) return;
    picked = picked === target.dataset.legend ? undefined : target.dataset.legend;
    for (const each of all("[data-series]", svg)) {
      each.classList.toggle("faded", picked !== undefined && each.dataset.series !== picked);
    }
  };
}

for (const chart of all(".chart")) {
  const views = all(".view", chart), selector = chart.querySelector("select");
  if (selector) {
    bindChoice(chart.id, selector, () => views.forEach((view, at) => (view.hidden = at !== selector.selectedIndex)));
  }
  chart.querySelector("button").onclick = () => {
    const view = views.find((each) => !each.hidden);
    save(view.dataset.file, new XMLSerializer().serializeToString(view.querySelector("svg")));
  };
}

// Tables.

for (const button of all("button[data-file]")) {
  button.onclick = () => save(button.dataset.file, dataIn(button.parentElement)[button.textContent]);
}

for (const heading of all(".sortable th")) {
  const body = heading.closest("table").tBodies[0];
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const value = (row) => parseFloat(text(row).replace("−", "-").replaceAll(",", ""));
  heading.tabIndex = 0;
  heading.onkeydown = (event) => event.key === "Enter" && heading.click();
  heading.onclick = () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const byText = (a, b) => sign * text(a).localeCompare(text(b));
    const byValue = (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
    body.append(...[...body.rows].sort(heading.classList.contains("number") ? byValue : byText));
  };
}

// When each arm reached a BLEU of the reader's choosing.

for (const goal of all("#goal")) {
  const { answers, per_bleu } = dataIn(goal), [box, slider] = all("input", goal);
  const rows = document.querySelector("#time-to-goal tbody").rows;
  bindChoice("goal", box, () => {
    const step = Math.max(0, Math.round(box.valueAsNumber * per_bleu)); // NaN for an empty box
    const answer = answers[Math.min(step, answers.length - 1)];
    slider.value = box.value;
    document.getElementById("shown-goal").textContent = answer ? step / per_bleu : "…";
    [...rows].forEach((row, arm) => {
      for (const cell of [...row.cells].slice(1)) cell.textContent = answer?.[arm][cell.cellIndex] ?? "–";
    });
  });
  slider.oninput = slider.onchange = (event) => {
    box.value = slider.value;
    box.dispatchEvent(new Event(event.type));
  };
}
