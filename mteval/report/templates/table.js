// The table of segments. Rows are indices into columns, and only one page of them is ever in the document.
// What it shows is `view`, which lives in the address: #segments?run=ID&show=new&tag=T&q=TEXT&sort=chrf&order=-1&page=2

const PAGE = 25;
const ADDRESS = "#segments?";
const STATES = { changed: "changed", failed: "not translated", flagged: "any finding", new: "new findings",
  known: "known findings", waived: "waived findings", judged: "a judge's comments" };
const byId = (id) => document.getElementById(id);
const stored = (id) => JSON.parse(byId(id).textContent);
const folded = (text) => text.normalize("NFKC").toLowerCase();
const grouped = (count) => count.toLocaleString("en");
const label = (metric) => (metric.name === "toeic" ? "mark" : metric.name);

let view, run, sorted, shown;

function openRun(id) {
  const output = stored(`run/${id}`);
  run = { id, ...stored(output.set), ...output, remarks: new Map(output.remarks), sorters: new Map() };
  run.changed = run.states.includes("changed");
  const remarks = [...run.remarks.values()].flat();
  const present = (state) => run.states.includes(state) || remarks.some((remark) => fits(remark, state));
  const kinds = [...new Set(remarks.filter((remark) => remark.state !== "judged").map((remark) => remark.kind))];
  offer("show", [...Object.entries(STATES).filter(([state]) => present(state)), ...kinds.sort().map((kind) => [`kind:${kind}`, kind])]);
  offer("tag", [...new Set(run.tags.filter(Boolean))].map((tag) => [tag, tag]));

  const heads = [element("th", "id", sorter("Segment", (row) => row))];
  if (run.sources) {
    heads.push(element("th", "source", sorter("Source", (row) => run.sources[row].length, "length of source")));
    heads.push(element("th", "", sorter("Translation", (row) => run.hypotheses[row]?.length, "length of translation")));
  } else heads.push(element("th", "", "Findings"));
  for (const metric of run.metrics) {
    const byChange = run.changed ? sorter("change", (row) => metric.deltas[row], `change in ${label(metric)}`) : "";
    heads.push(element("th", "number", sorter(label(metric), (row) => metric.scores[row]), byChange));
  }
  byId("table").tHead.replaceChildren(element("tr", "", ...heads));
}

function offer(id, options) {
  byId(id).replaceChildren(new Option("all", ""));
  for (const [value, name] of options) byId(id).add(new Option(name, value));
  byId(id).parentElement.style.display = options.length ? "" : "none";
}

/** A column's button. */
function sorter(name, valueOf, meaning = name) {
  const button = element("button", "", name);
  button.title = button.ariaLabel = `Sort by ${meaning}`;
  button.onclick = () => choose({ sort: meaning, order: button.dataset.order === "1" ? -1 : 1 });
  run.sorters.set(meaning, { button, valueOf });
  return button;
}

/** Draws the table that `wanted` describes, with a default for whatever it lacks or this run does not have. */
function display(wanted) {
  const offered = (id, value) => [...byId(id).options].some((option) => option.value === value);
  const known = offered("run", wanted.run), id = known ? wanted.run : byId("run").options[0].value;
  byId("unknown").hidden = known || !wanted.run;
  if (run?.id !== id) openRun(id);
  // The segments that lost most come first.
  const lead = run.changed && (run.metrics.find((metric) => metric.name === "chrf") ?? run.metrics[0]);
  const [sort, order] = run.sorters.has(wanted.sort)
    ? [wanted.sort, Number(wanted.order) === -1 ? -1 : 1]
    : lead ? [`change in ${label(lead)}`, lead.higherIsBetter ? 1 : -1] : ["Segment", 1];
  const q = wanted.q ?? "", tag = offered("tag", wanted.tag) ? wanted.tag : "";
  const show = offered("show", wanted.show) ? wanted.show : run.changed && !q ? "changed" : "";
  view = { run: id, show, tag, q, sort, order };
  for (const [control, value] of Object.entries({ run: id, show, tag, search: q })) {
    if (byId(control).value !== value) byId(control).value = value;
  }
  sortRows();
  filterRows();
  turnTo(Math.floor(Number(wanted.page)) || 1);
  byId("to-segments").href = ADDRESS + new URLSearchParams(view);
}

/** Rows without a value come last in both directions. */
function sortRows() {
  const { sort, order } = view, { button, valueOf } = run.sorters.get(sort);
  if (button.dataset.order === String(order)) return;
  for (const other of run.sorters.values()) delete other.button.dataset.order;
  button.dataset.order = order;
  const keys = Float64Array.from(run.ids, (_, row) => order * (valueOf(row) ?? order * Number.MAX_VALUE));
  sorted = run.ids.map((_, row) => row).sort((a, b) => keys[a] - keys[b]);
}

const remarksOf = (row) => run.remarks.get(run.ids[row]) ?? [];
const fits = (remark, show) => show === "flagged" || remark.state === show || `kind:${remark.kind}` === show;

function searchable(row) {
  const texts = run.sources ? [run.sources[row], run.hypotheses[row], run.baselines[row], ...run.references[row]] : [];
  return folded([run.ids[row], run.tags[row], ...texts, ...remarksOf(row).map((remark) => remark.message)].join("\n"));
}

function filterRows() {
  const { show, tag } = view, query = folded(view.q.trim());
  if (query) run.index ??= run.ids.map((_, row) => searchable(row));
  const inState = run.states.includes(show)
    ? (row) => run.states[row] === show
    : (row) => remarksOf(row).some((remark) => fits(remark, show));
  shown = sorted.filter(
    (row) => (!tag || run.tags[row] === tag) && (!show || inState(row)) && (!query || run.index[row].includes(query)),
  );
  if (!query) return;
  const finds = [(row) => run.ids[row] === view.q, (row) => run.index[row].startsWith(`${query}\n`)];
  const exact = finds.map((find) => shown.findIndex(find)).find((place) => place >= 0);
  if (exact) shown.unshift(...shown.splice(exact, 1));
}

function turnTo(page) {
  const pages = Math.max(1, Math.ceil(shown.length / PAGE));
  view.page = Math.min(Math.max(page, 1), pages);
  const first = (view.page - 1) * PAGE, rows = shown.slice(first, first + PAGE);
  byId("table").tBodies[0].replaceChildren(...rows.map(tableRow));
  const range = rows.length ? `${grouped(first + 1)}–${grouped(first + rows.length)} of ${grouped(shown.length)}` : "No match";
  byId("count").textContent = range + (shown.length < sorted.length ? ` (${grouped(sorted.length)} in all)` : "");
  // Not `disabled`, which would take the keyboard's focus away.
  byId("previous").setAttribute("aria-disabled", view.page === 1);
  byId("next").setAttribute("aria-disabled", view.page === pages);
}

function tableRow(row) {
  const remarks = remarksOf(row), spans = (side) => remarks.map((remark) => remark[side]).filter(Boolean);
  const link = element("a", "", element("strong", "", run.ids[row]));
  link.href = ADDRESS + new URLSearchParams({ run: run.id, q: run.ids[row] });
  const cells = [element("td", "id", link, element("div", "muted", run.tags[row] ?? ""))];
  const translation = element("td", "translation");
  if (run.sources) {
    cells.push(element("td", "source", text(run.sources[row], "", { mark: spans("source_span") }, 0)));
    translation.append(...translationOf(row, spans("span")));
  } else if (run.states[row] === "failed") translation.append(element("em", "", "Not translated"));
  if (remarks.length) translation.append(element("ul", "remarks", ...remarks.map(remarkItem)));
  const references = (run.references?.[row] ?? []).map((reference) => text(reference, "reference"));
  const summary = element("summary", "", references.length > 1 ? `${references.length} references` : "reference");
  if (references.length) translation.append(element("details", "", summary, ...references));
  const scores = run.metrics.map((metric) => scoreCell(metric, row));
  return element("tr", run.ids[row] === view.q ? "sought" : "", ...cells, translation, ...scores);
}

function text(content, className, layers = {}, side = 1) {
  const made = paint(element("div", `text ${className}`), content, layers);
  return Object.assign(made, { lang: run.languages[side], dir: "auto" });
}

function translationOf(row, mark) {
  const hypothesis = run.hypotheses[row] ?? "";
  if (run.states[row] === "failed") return [element("em", "", `Not translated: ${hypothesis}`)];
  if (run.states[row] !== "changed") return [text(hypothesis, "", { mark })];
  const [del, ins] = differences(run.baselines[row], hypothesis, run.byCharacter);
  return [text(run.baselines[row], "old", { del }), text(hypothesis, "new", { mark, ins })];
}

function remarkItem({ kind, message, state = "", standing, waiver }) {
  const item = element("li", "", element("span", "kind", standing ? `${kind}, ${standing}` : kind), ` ${message} `);
  if (waiver) item.append(element("q", "", waiver));
  item.dataset.state = state;
  return item;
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

/** A change by the controls. Only another run makes a step for Back to undo. */
function choose(changes) {
  const another = "run" in changes;
  display(another ? { ...changes, q: view.q } : { ...view, page: 1, ...changes });
  history[another ? "pushState" : "replaceState"](null, "", ADDRESS + new URLSearchParams(view));
}

function follow() {
  if (!location.hash.startsWith(ADDRESS)) return display(location.hash ? view ?? {} : {});
  display(Object.fromEntries(new URLSearchParams(location.hash.slice(ADDRESS.length))));
  byId("segments").querySelector("h2").focus({ preventScroll: true });
  byId("segments").scrollIntoView();
}

if (byId("run")) {
  for (const id of ["run", "show", "tag"]) byId(id).onchange = () => choose({ [id]: byId(id).value });
  // A search is of every segment. The filters can narrow it afterwards.
  byId("search").oninput = () => choose({ q: byId("search").value, show: "", tag: "" });
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).onclick = () => {
      choose({ page: view.page + step });
      byId("segments").scrollIntoView();
    };
  }
  addEventListener("hashchange", follow);
  // A link to the address that is already shown changes nothing, so the browser would stay where it is.
  addEventListener("click", (event) => event.target.closest("a")?.href === location.href && follow());
  follow();
}
