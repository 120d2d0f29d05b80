// The run's data, and how it is printed. A row's rank is its place in `rows`.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

/** A row reads its values from the columns when asked, which spares copying a million of them. */
class Row {
  constructor(rank) {
    this.rank = rank;
  }
}
const { by_row: columns, by_gene: geneColumns } = data.table;
for (const [name, levels] of Object.entries(geneColumns)) columns[name] = { levels, codes: columns.gene.codes };
for (const [name, column] of Object.entries(columns)) {
  Object.defineProperty(Row.prototype, name, {
    get() {
      return column.levels ? column.levels[column.codes[this.rank]] : column[this.rank];
    },
  });
}
const rows = columns.gene.codes.map((_, rank) => new Row(rank));

const MISSING = "–";
const orMissing = (print) => (value) => (value === null ? MISSING : print(value));
const twoDigits = (value) => String(Number(value.toPrecision(2)));
const format = {
  count: orMissing((value) => value.toLocaleString("en")),
  carriers: orMissing((value) => value.toFixed(1)),
  p: orMissing((p) => (p < 0.001 ? p.toExponential(1) : twoDigits(p))),
  odds: orMissing((value) => {
    if (value < 0.01) return "<0.01";
    if (value > 1000) return ">1,000";
    return value < 10 ? twoDigits(value) : value.toFixed(0);
  }),
  percent: orMissing((share) => `${(100 * share).toFixed(0)}%`),
};

const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Make an element. Strings among the children stay text. */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
