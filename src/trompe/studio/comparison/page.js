"use strict";
const stage = document.getElementById("stage");
const split = document.getElementById("split");
const all = (selector) => [...document.querySelectorAll(selector)];

function show(number) {
  for (const view of all(".view")) view.hidden = view.id !== `view-${number}`;
  for (const button of all(".thumbnails button")) {
    button.setAttribute("aria-pressed", button.dataset.view === number);
  }
}

split.addEventListener("input", () => stage.style.setProperty("--split", `${split.value}%`));

for (const link of all("[data-view]")) {
  link.addEventListener("click", () => {
    show(link.dataset.view);
    stage.scrollIntoView({ behavior: "smooth", block: "nearest" });
  });
}

for (const button of all(".choice button")) {
  button.addEventListener("click", () => {
    stage.dataset.against = button.dataset.against;
    document.getElementById("against").textContent = button.textContent;
    for (const other of all(".choice button")) other.setAttribute("aria-pressed", other === button);
  });
}

show(document.querySelector(".thumbnails button").dataset.view);
