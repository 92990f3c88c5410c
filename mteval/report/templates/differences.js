// Marks findings, and what differs between two translations. Users' text only ever enters the page as text nodes.

const MOST_CELLS = 4_000_000; // Past this, the whole stretch between the common start and end is marked.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return made;
}

/** With control characters spelt out, since a page would hide them. */
function visible(text) {
  const spelt = (character) => "\\x" + character.charCodeAt(0).toString(16).padStart(2, "0");
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, spelt);
}

function tokens(text, byCharacter) {
  return text.match(byCharacter ? /.\p{M}*/gsu : /[\p{L}\p{N}\p{M}]+|./gsu) ?? [];
}

/** For each of two token lists, which tokens belong to their longest common subsequence. */
function common(a, b) {
  const kept = [a.map(() => true), b.map(() => true)];
  let start = 0, n = a.length, m = b.length;
  while (start < n && start < m && a[start] === b[start]) start++;
  while (n > start && m > start && a[n - 1] === b[m - 1]) n--, m--;
  kept[0].fill(false, start, n);
  kept[1].fill(false, start, m);
  const width = m - start + 1;
  if ((n - start) * width > MOST_CELLS) return kept;

  const lengths = new Uint16Array((n - start + 1) * width);
  const at = (i, j) => (i - start) * width + j - start;
  for (let i = n - 1; i >= start; i--) {
    for (let j = m - 1; j >= start; j--) {
      // A word outweighs the spaces around it, which match anywhere.
      const matched = a[i] === b[j] ? lengths[at(i + 1, j + 1)] + (a[i] === " " ? 1 : 8) : 0;
      lengths[at(i, j)] = Math.max(matched, lengths[at(i + 1, j)], lengths[at(i, j + 1)]);
    }
  }
  for (let i = start, j = start; i < n && j < m; ) {
    if (a[i] === b[j]) kept[0][i++] = kept[1][j++] = true;
    else if (lengths[at(i + 1, j)] >= lengths[at(i, j + 1)]) i++;
    else j++;
  }
  return kept;
}

/** Where `pieces` are not `kept`, as spans. Every span counts code points, as Python does. */
function spansOf(pieces, kept) {
  const spans = [];
  let end = 0;
  pieces.forEach((piece, n) => {
    const start = end;
    end += [...piece].length;
    // A lone space between two changed words reads best as part of the change.
    if (kept[n] && !(piece === " " && kept[n - 1] === false && kept[n + 1] === false)) return;
    if (spans.at(-1)?.[1] === start) spans.at(-1)[1] = end;
    else spans.push([start, end]);
  });
  return spans;
}

/** The spans that only the old text has, and those that only the new one has. */
function differences(before, after, byCharacter) {
  const [a, b] = [before, after].map((text) => tokens(text, byCharacter));
  const kept = common(a, b);
  return [spansOf(a, kept[0]), spansOf(b, kept[1])];
}

/** Fills `target` with `text`. `layers` gives the spans to wrap by tag, outermost first; they may overlap. */
function paint(target, text, layers) {
  const characters = [...text];
  function nodes(start, end, [layer, ...inner]) {
    if (!layer) return [characters.slice(start, end).join("")];
    const [tag, spans] = layer, made = [];
    let at = start;
    for (const span of [...spans].sort((a, b) => a[0] - b[0])) {
      const from = Math.max(span[0], at), to = Math.min(span[1], end);
      if (from >= to) continue;
      made.push(...nodes(at, from, inner), element(tag, "", ...nodes(from, to, inner)));
      at = to;
    }
    return [...made, ...nodes(at, end, inner)];
  }
  const all = nodes(0, characters.length, Object.entries(layers)).filter(Boolean);
  target.replaceChildren(...element("div", "", ...all).childNodes);
  return target;
}

for (const example of document.querySelectorAll(".example")) {
  const [source, before, after] = [".source", ".old", ".new"].map((side) => example.querySelector(side));
  const marks = (side) => JSON.parse(side.dataset.spans);
  const [del, ins] = before ? differences(before.textContent, after.textContent, "byCharacter" in example.dataset) : [[], []];
  if (source) paint(source, source.textContent, { mark: marks(source) });
  if (before) paint(before, before.textContent, { del });
  if (after) paint(after, after.textContent, { mark: marks(after), ins });
}
