// The table of all genes. Only one page of it is ever in the document.
"use strict";

const PAGE = 15;

const pair = (print, ofCases, ofControls) =>
  ofCases === null ? MISSING : `${print(ofCases)} / ${print(ofControls)}`;
const interval = (row) => `(${format.odds(row.ci_lower)} to ${format.odds(row.ci_upper)})`;
const remarks = (row) => [row.status === "ok" ? "" : row.status, row.flags].filter(Boolean).join("; ");
const passes = (p) => p !== null && p < data.threshold;
const pColumn = (key, label) => ({ label, value: (row) => row[key], print: (row) => format.p(row[key]) });

const COLUMNS = [
  {
    label: "Gene",
    value: (row) => row.gene,
    print: (row) => element("div", {},
      element("button", { "data-open": row.rank }, row.gene),
      element("small", { class: row.flags ? "remark caution" : "remark" }, remarks(row)),
    ),
  },
  { label: "Mask", align: "left", value: (row) => row.mask, print: (row) => row.mask },
  pColumn("combined_p", "p"),
  pColumn("q_value", "q"),
  {
    label: "Odds ratio (95%)",
    value: (row) => row.odds_ratio,
    print: (row) => (row.odds_ratio === null ? MISSING : `${format.odds(row.odds_ratio)} ${interval(row)}`),
  },
  {
    label: "Carriers",
    value: (row) => row.case_carriers,
    print: (row) => pair(format.carriers, row.case_carriers, row.control_carriers),
  },
  ...["ltt_p", "skat_p", "cmat_p", "hard_call_p"].map((test) => pColumn(test, data.tests[test])),
  {
    label: "Covered",
    value: (row) => row.case_covered && Math.min(row.case_covered, row.control_covered),
    print: (row) => pair(format.percent, row.case_covered, row.control_covered),
  },
  {
    label: "Detectable odds ratio",
    value: (row) => row.detectable_or,
    print: (row) => format.odds(row.combined_p === null ? null : (row.detectable_or ?? Infinity)),
  },
];

/** Show rows in a table, and return its header cells. */
function fillTable(table, shown, heading = (column) => column.label) {
  const cell = (tag, column, content) => element(tag, { class: column.align ?? "" }, content);
  const line = (row) => {
    const significant = row.mask !== data.control && passes(row.combined_p) && passes(row.gene_p);
    const cells = COLUMNS.map((column) => cell("td", column, column.print(row)));
    return element("tr", { class: significant ? "significant" : "", "data-open": row.rank }, ...cells);
  };
  const header = COLUMNS.map((column) => cell("th", column, heading(column)));
  table.replaceChildren(
    element("thead", {}, element("tr", {}, ...header)),
    element("tbody", {}, ...shown.map(line)),
  );
  return header;
}

/** Rows in the order of a column, with missing values last in either direction. */
function sortRows(column, direction) {
  const keyed = rows.map((row) => ({ row, key: column.value(row) }));
  const compare = (a, b) => (typeof a === "string" ? byName(a, b) : a - b);
  const known = keyed.filter(({ key }) => key !== null);
  known.sort((a, b) => direction * compare(a.key, b.key));
  return known.concat(keyed.filter(({ key }) => key === null)).map(({ row }) => row);
}

function startTable() {
  const [table, search, mask, shown, previous, next] = [
    "all-genes", "search", "mask", "shown", "previous", "next",
  ].map((id) => document.getElementById(id));
  let order = { column: COLUMNS[2], direction: 1, rows };
  let found, first;

  function sortButton(column) {
    const button = element("button", {}, column.label);
    button.onclick = () => {
      const direction = order.column === column ? -order.direction : 1;
      order = { column, direction, rows: sortRows(column, direction) };
      filter();
      table.querySelector("[aria-sort] button").focus({ preventScroll: true });
    };
    return button;
  }

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    const matches = (text) => text.toLowerCase().includes(wanted);
    const exact = (row) => row.gene.toLowerCase() === wanted;
    found = order.rows.filter((row) => !mask.value || row.mask === mask.value);
    if (wanted) {
      found = found.filter((row) => matches(row.gene) || matches(remarks(row)));
      found.sort((a, b) => exact(b) - exact(a));
    }
    turnTo(0);
  }

  function turnTo(row) {
    first = row;
    const last = Math.min(first + PAGE, found.length);
    const header = fillTable(table, found.slice(first, last), sortButton);
    header[COLUMNS.indexOf(order.column)].ariaSort = order.direction > 0 ? "ascending" : "descending";
    const [from, to, total] = [first + 1, last, found.length].map(format.count);
    shown.textContent = found.length ? `Rows ${from} to ${to} of ${total}` : "Nothing matches";
    previous.disabled = first === 0;
    next.disabled = last === found.length;
  }

  search.oninput = mask.onchange = filter;
  previous.onclick = () => turnTo(first - PAGE);
  next.onclick = () => turnTo(first + PAGE);
  filter();
}

startTable();
