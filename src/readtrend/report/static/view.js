// The view of one gene or variant. The address alone decides what is open, so links and Back work.
"use strict";

const dialog = document.getElementById("gene");
const [viewName, viewPlace, viewBody, viewMasks] = ["name", "place", "view", "masks"].map((part) =>
  document.getElementById(`gene-${part}`),
);
const masksBody = startTable(viewMasks).body;
const pageTitle = document.title;
const templates = [...document.querySelectorAll("body > template")];

/** A copy of the content of each template whose data attributes are exactly these. */
function copies(wanted) {
  const matching = templates.filter(({ dataset }) => JSON.stringify({ ...dataset }) === JSON.stringify(wanted));
  return matching.map((template) => template.content.cloneNode(true));
}

/** The sentences that are true of a row, with its cells filled in. */
function sentences(rank) {
  const [text] = copies({ part: "finding" });
  const holds = {
    finding: (names) => names.split(",").includes(cell("finding", rank)),
    with: (name) => cell(name, rank),
    without: (name) => !cell(name, rank),
  };
  for (const part of text.querySelectorAll("[data-finding], [data-with], [data-without]")) {
    if (!Object.entries(part.dataset).every(([test, value]) => holds[test](value))) part.remove();
  }
  for (const slot of text.querySelectorAll("[data-cell]")) slot.textContent = cell(slot.dataset.cell, rank);
  return text;
}

function fillView({ gene, mask, variant }) {
  const named = (same) => ranks.filter((rank) => same(cell("gene", rank)));
  const exact = named((name) => name === gene);
  const ofGene = exact.length ? exact : named((name) => name.toLowerCase() === gene?.toLowerCase());
  const rank = ofGene.find((row) => cell("mask", row) === mask) ?? ofGene[0];
  let parts;
  if (rank === undefined) {
    [viewName.textContent, viewPlace.textContent] = [variant ?? gene, ""];
    parts = variant ? copies({ variant }) : [];
    if (!parts.length) parts = copies({ part: variant ? "no variant" : "no gene" });
  } else {
    [gene, mask] = [cell("gene", rank), cell("mask", rank)];
    [viewName.textContent, viewPlace.textContent] = [gene, mask];
    const [reads] = [...copies({ gene, mask }), ...copies({ part: "no reads" })];
    parts = [sentences(rank), ...copies({ gene }), reads];
  }
  viewBody.replaceChildren(...parts);
  masksBody.replaceChildren(...ofGene.map(tableRow));
  viewMasks.closest("section").hidden = rank === undefined;
}

function wantedView(address = location.href) {
  const wanted = Object.fromEntries(new URLSearchParams(new URL(address).hash.slice(1)));
  return (wanted.gene || wanted.variant) && wanted;
}

/** The address whose view is in the dialog, if there is one. */
let viewAddress;

function followAddress() {
  viewAddress = wantedView() && location.href;
  if (!viewAddress) {
    document.title = pageTitle;
    return dialog.close();
  }
  fillView(wantedView());
  document.title = `${viewName.textContent} · ${pageTitle}`;
  if (!dialog.open) dialog.showModal();
  viewName.focus();
  dialog.scrollTop = 0;
  hintAtColumns();
}

/** Each entry of the history knows how many views lie between it and the page without one. */
let depth = history.state?.depth ?? 0;
addEventListener("hashchange", ({ oldURL, newURL }) => {
  if (newURL !== location.href) return; // A later event tells of the present address.
  followAddress();
  const further = wantedView(oldURL) ? depth && depth + 1 : 1;
  depth = history.state?.depth ?? (dialog.open ? further : 0);
  history.replaceState({ depth }, "");
});

// This event comes a frame late, when Back, Forward or a link may have led elsewhere.
dialog.onclose = () => {
  if (dialog.open || location.href !== viewAddress) return;
  if (depth) return history.go(-depth);
  history.pushState({ depth }, "", location.href.split("#")[0]);
  followAddress();
};
document.getElementById("close").onclick = () => dialog.close();

// The second click of a double click lands on the view that the first one opened.
dialog.addEventListener("click", (event) => {
  if (event.detail > 1) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.target === dialog) dialog.close();
}, true);

history.replaceState({ depth }, "");
followAddress();
