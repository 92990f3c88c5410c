// Marks what differs between two translations. Users' text only ever enters the page as text nodes.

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

function fillMarked(target, pieces, kept, tag) {
  const stretches = [];
  pieces.forEach((piece, n) => {
    // A lone space between two changed words reads best as part of the change.
    const same = kept[n] && !(piece === " " && kept[n - 1] === false && kept[n + 1] === false);
    if (stretches.at(-1)?.same === same) stretches.at(-1).text += piece;
    else stretches.push({ same, text: piece });
  });
  target.replaceChildren();
  for (const { same, text } of stretches) target.append(same ? visible(text) : element(tag, "", text));
}

/** Rewrites two elements that hold plain text. */
function markDifferences(before, after, byCharacter) {
  const [a, b] = [before, after].map((side) => tokens(side.textContent, byCharacter));
  const kept = common(a, b);
  fillMarked(before, a, kept[0], "del");
  fillMarked(after, b, kept[1], "ins");
}

for (const example of document.querySelectorAll(".example:has(.old)")) {
  markDifferences(example.querySelector(".old"), example.querySelector(".new"), "byCharacter" in example.dataset);
}
