// The table of all genes. A row is known by its rank, and only one page is ever in the document.
"use strict";

const PAGE = 15;
const { cells, columns } = JSON.parse(document.getElementById("data").textContent);
const ranks = cells.gene.codes.map((_, rank) => rank);
const cell = (name, rank) => cells[name].texts[cells[name].codes[rank]];
const remarks = (rank) =>
  [cell("status", rank), cell("flags", rank)].filter((text) => text && text !== "ok").join("; ");
const addressOf = (rank) => `#${new URLSearchParams({ gene: cell("gene", rank), mask: cell("mask", rank) })}`;

const GENE = { label: "Gene", pattern: "{gene}" };
const MASK = { label: "Mask", pattern: "{mask}" };
const COLUMNS = [GENE, MASK, ...columns];
const keyOf = (column) => column.pattern.match(/\w+/)[0];

function print(column, rank) {
  if (!cell(keyOf(column), rank)) return "–";
  return column.pattern.replace(/{(\w+)}/g, (_, name) => cell(name, rank) || "–");
}

/** On a phone the first cell also names the mask, since only that cell stays in sight. */
function tableRow(rank) {
  const name = element("th", { scope: "row" },
    element("a", { href: addressOf(rank) }, cell("gene", rank)),
    element("small", { class: "narrow" }, cell("mask", rank)),
    element("small", { class: cell("flags", rank) ? "remark caution" : "remark" }, remarks(rank)),
  );
  const rest = COLUMNS.slice(1).map((column) => element("td", {}, print(column, rank)));
  return element("tr", { "data-finding": cell("finding", rank), "data-open": addressOf(rank) }, name, ...rest);
}

function startTable(table, heading = (column) => column.label) {
  const header = COLUMNS.map((column) =>
    element("th", { class: column.label.includes(" ") ? "" : "whole" }, heading(column)),
  );
  table.createTHead().append(element("tr", {}, ...header));
  return { header, body: table.createTBody() };
}

/** Rows in the order of a column, with missing values last in either direction. */
function sortRows(column, direction) {
  const { texts, codes } = cells[keyOf(column)];
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const compare = columns.includes(column)
    ? (a, b) => codes[a] - codes[b] || a - b
    : (a, b) => byName(texts[codes[a]], texts[codes[b]]);
  const known = ranks.filter((rank) => codes[rank]).sort((a, b) => direction * compare(a, b));
  return known.concat(ranks.filter((rank) => !codes[rank]));
}

{
  const [table, search, mask, absent, shown, previous, next] = [
    "all-genes", "search", "mask", "absent", "shown", "previous", "next",
  ].map((id) => document.getElementById(id));
  let order = { column: columns[0], direction: 1, ranks };
  let found, first, filteredBy;
  const choice = () => JSON.stringify([search.value, mask.value]);

  const { header, body } = startTable(table, (column) => {
    const button = element("button", {}, column.label);
    button.onclick = () => {
      const direction = order.column === column ? -order.direction : 1;
      order = { column, direction, ranks: sortRows(column, direction) };
      filter();
    };
    return button;
  });

  function filter() {
    filteredBy = choice();
    const wanted = search.value.trim().toLowerCase();
    const matches = (text) => text.toLowerCase().includes(wanted);
    const exact = (rank) => cell("gene", rank).toLowerCase() === wanted;
    const isRemark = [...cells.status.texts, ...cells.flags.texts].some(matches);
    const isGene = cells.gene.texts.some((gene) => gene.toLowerCase() === wanted);
    absent.textContent = isRemark || isGene ? "" : `No gene named ${search.value.trim()} was in this study.`;
    found = order.ranks.filter((rank) => !mask.value || cell("mask", rank) === mask.value);
    if (wanted) {
      found = found.filter((rank) => matches(cell("gene", rank)) || (isRemark && matches(remarks(rank))));
      found.sort((a, b) => exact(b) - exact(a));
    }
    const sense = order.direction > 0 ? "ascending" : "descending";
    header.forEach((th, n) => (th.ariaSort = COLUMNS[n] === order.column ? sense : null));
    turnTo(0);
  }

  function turnTo(row) {
    first = row;
    const last = Math.min(first + PAGE, found.length);
    body.replaceChildren(...found.slice(first, last).map(tableRow));
    const [from, to, total] = [first + 1, last, found.length].map((n) => n.toLocaleString("en"));
    shown.textContent = found.length ? `Rows ${from} to ${to} of ${total}` : "Nothing matches";
    // A button that is truly disabled would lose the keyboard's focus.
    previous.ariaDisabled = first === 0;
    next.ariaDisabled = last === found.length;
    hintAtColumns();
  }

  search.oninput = mask.onchange = filter;
  previous.onclick = () => first > 0 && turnTo(first - PAGE);
  next.onclick = () => first + PAGE < found.length && turnTo(first + PAGE);
  filter();
  // A browser that comes back to the page fills the box again, and does not say so.
  addEventListener("pageshow", () => setTimeout(() => choice() === filteredBy || filter()));
}
