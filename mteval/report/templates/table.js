// The table of segments. Rows are indices into columns, and only one page of them is ever in the document.

const PAGE = 25;
const byId = (id) => document.getElementById(id);
const stored = (id) => JSON.parse(byId(id).textContent);
const folded = (text) => text.normalize("NFKC").toLowerCase();
const grouped = (count) => count.toLocaleString("en");

let run, sorted, shown, page;

function openRun() {
  const output = stored(`run/${byId("run").value}`);
  run = { ...stored(output.set), ...output, kinds: new Map() };
  for (const [id, kind] of run.broken) run.kinds.set(id, [...(run.kinds.get(id) ?? []), kind]);
  const changed = run.states.includes("changed");
  const states = ["changed", "failed"].filter((state) => run.states.includes(state));
  const kinds = run.broken.length ? ["broken", ...run.broken.map(([, kind]) => kind)] : [];
  offer("show", new Set([...states, ...kinds]));
  offer("tag", new Set(run.tags.filter(Boolean)));
  byId("show").value = changed ? "changed" : "";

  const lead = run.metrics.find((metric) => metric.name === "chrf") ?? run.metrics[0];
  const segment = sorter("Segment", (row) => row);
  const byChange = new Map(run.metrics.map((m) => [m, sorter("change", (row) => m.deltas[row], `change in ${label(m)}`)]));
  const heads = [element("th", "id", segment)];
  if (run.sources) {
    heads.push(element("th", "source", sorter("Source", (row) => run.sources[row].length, "length of source")));
    heads.push(element("th", "", sorter("Translation", (row) => run.hypotheses[row]?.length, "length of translation")));
  }
  for (const metric of run.metrics) {
    const byScore = sorter(label(metric), (row) => metric.scores[row]);
    heads.push(element("th", "number", byScore, changed ? byChange.get(metric) : ""));
  }
  byId("table").tHead.replaceChildren(element("tr", "", ...heads));
  // The segments that lost most come first.
  if (changed && lead) byChange.get(lead).sort(lead.higherIsBetter ? 1 : -1);
  else segment.sort(1);
}

const label = (metric) => (metric.name === "toeic" ? "mark" : metric.name);

function offer(id, values) {
  byId(id).replaceChildren(new Option("all", ""));
  for (const value of values) byId(id).add(new Option(value, value));
  byId(id).parentElement.style.display = values.size ? "" : "none";
}

/** A column's button. Rows without a value come last in both directions. */
function sorter(name, valueOf, meaning = name) {
  const button = element("button", "", name);
  button.title = button.ariaLabel = `Sort by ${meaning}`;
  button.sort = (order) => {
    for (const other of byId("table").querySelectorAll("[data-order]")) delete other.dataset.order;
    button.dataset.order = order;
    const keys = Float64Array.from(run.ids, (_, row) => order * (valueOf(row) ?? order * Number.MAX_VALUE));
    sorted = run.ids.map((_, row) => row).sort((a, b) => keys[a] - keys[b]);
    filter();
  };
  button.onclick = () => button.sort(button.dataset.order === "1" ? -1 : 1);
  return button;
}

function searchable(row) {
  const texts = run.sources ? [run.sources[row], run.hypotheses[row], run.baselines[row], ...run.references[row]] : [];
  return folded([run.ids[row], ...texts].join("\n"));
}

function filter() {
  const show = byId("show").value, tag = byId("tag").value, query = folded(byId("search").value.trim());
  if (query) run.index ??= run.ids.map((_, row) => searchable(row));
  const inState = (row, kinds) => run.states[row] === show || (kinds && (show === "broken" || kinds.includes(show)));
  shown = sorted.filter(
    (row) =>
      (!tag || run.tags[row] === tag) &&
      (!show || inState(row, run.kinds.get(run.ids[row]))) &&
      (!query || run.index[row].includes(query)),
  );
  turnTo(0);
}

function turnTo(number) {
  page = number;
  const first = page * PAGE, rows = shown.slice(first, first + PAGE);
  byId("table").tBodies[0].replaceChildren(...rows.map(tableRow));
  const range = rows.length ? `${grouped(first + 1)}–${grouped(first + rows.length)} of ${grouped(shown.length)}` : "No match";
  byId("count").textContent = range + (shown.length < sorted.length ? ` (${grouped(sorted.length)} in all)` : "");
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE >= shown.length;
}

function tableRow(row) {
  const kinds = run.kinds.get(run.ids[row]) ?? (run.states[row] === "failed" ? ["failed"] : []);
  const labels = [element("div", "muted", run.tags[row] ?? ""), ...kinds.map((k) => element("span", "badge failed", k))];
  const cells = [element("td", "id", element("strong", "", run.ids[row]), ...labels)];
  if (run.sources) cells.push(element("td", "source", text(run.sources[row], "", 0)), translationCell(row));
  return element("tr", "", ...cells, ...run.metrics.map((metric) => scoreCell(metric, row)));
}

function text(content, className, side = 1) {
  return Object.assign(element("div", `text ${className}`, content), { lang: run.languages[side], dir: "auto" });
}

function translationCell(row) {
  const cell = element("td", "translation"), hypothesis = run.hypotheses[row] ?? "";
  if (run.states[row] === "failed") cell.append(element("em", "", `Not translated: ${hypothesis}`));
  else if (run.states[row] === "changed") {
    cell.append(text(run.baselines[row], "old"), text(hypothesis, "new"));
    markDifferences(...cell.children, run.byCharacter);
  } else cell.append(text(hypothesis, ""));
  const references = run.references[row].map((reference) => text(reference, "reference"));
  const summary = element("summary", "", references.length > 1 ? `${references.length} references` : "reference");
  if (references.length) cell.append(element("details", "", summary, ...references));
  return cell;
}

function scoreCell(metric, row) {
  metric.places ??= metric.scores.some((score) => Math.abs(score) > 2) ? 1 : 3;
  const delta = metric.deltas[row];
  const cell = element("td", "number", metric.scores[row]?.toFixed(metric.places) ?? "–");
  cell.dataset.name = label(metric);
  if (delta) {
    const worse = delta < 0 === metric.higherIsBetter;
    cell.append(element("small", worse ? "bad" : "", (delta < 0 ? "−" : "+") + Math.abs(delta).toFixed(metric.places)));
  }
  return cell;
}

if (byId("run")) {
  byId("run").onchange = openRun;
  byId("show").onchange = byId("tag").onchange = byId("search").oninput = filter;
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).onclick = () => {
      turnTo(page + step);
      byId("segments").scrollIntoView();
    };
  }
  for (const link of document.querySelectorAll("a[data-run]")) {
    link.onclick = () => {
      byId("run").value = link.dataset.run;
      openRun();
    };
  }
  openRun();
}
