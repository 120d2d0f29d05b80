// What every page does: save figures, copy the methods, and hint at columns out of sight.
"use strict";

/** Make an element. Strings among the children stay text. */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** A figure carries the frame of its file, with title and legend, and a slot for each plot. */
function saveFigure(button) {
  const figure = button.closest("figure");
  const file = figure.querySelector("template").content.firstElementChild.cloneNode(true);
  const plots = figure.querySelectorAll(".plot > svg > g");
  file.querySelectorAll(".slot").forEach((slot, n) => slot.append(plots[n].cloneNode(true)));
  const text = new XMLSerializer().serializeToString(file);
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  element("a", { href, download: button.dataset.save }).click();
}

async function copyText(button) {
  const source = document.getElementById(button.dataset.copy);
  const said = button.nextElementSibling;
  try {
    await navigator.clipboard.writeText(source.innerText);
    said.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    said.textContent = "The browser forbids copying. The text is selected: copy it yourself.";
  }
}

function hintAtColumns() {
  for (const box of document.querySelectorAll(".scroll")) {
    box.classList.toggle("overflows", box.scrollWidth > box.clientWidth + 1);
  }
}

addEventListener("click", ({ target }) => {
  if (target.dataset.save) saveFigure(target);
  else if (target.dataset.copy) copyText(target);
  else if (!target.closest("a")) {
    const opener = target.closest("[data-open]");
    if (opener) location.assign(opener.dataset.open);
  }
});
addEventListener("resize", hintAtColumns);
addEventListener("pageshow", hintAtColumns);
