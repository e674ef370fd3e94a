// Switches between the views of a sweep. The URL's fragment names the view, so it can be shared.
const views = [...document.querySelectorAll(".view")];
const viewButtons = [...document.querySelectorAll("nav button")];

function showSelectedView() {
  const selected = views.find((view) => `#${view.dataset.name}` === location.hash) ?? views[0];
  for (const view of views) view.hidden = view !== selected;
  for (const button of viewButtons) button.ariaPressed = button.value === selected.dataset.name;
}

for (const button of viewButtons) button.onclick = () => (location.hash = button.value);
onhashchange = showSelectedView;
showSelectedView();

// Hovering over or focusing a legend entry dims the other series; a click hides the entry's series.
for (const entry of document.querySelectorAll(".legend-entry")) {
  const shapes = [...entry.closest("figure").querySelectorAll("svg [data-series]")];
  const isOwnShape = (shape) => shape.dataset.series === entry.dataset.series;
  const dimOthers = (isDimmed) => {
    for (const shape of shapes) shape.classList.toggle("dimmed", isDimmed && !isOwnShape(shape));
  };
  entry.onpointerenter = entry.onfocus = () => dimOthers(entry.ariaPressed === "true");
  entry.onpointerleave = entry.onblur = () => dimOthers(false);
  entry.onclick = () => {
    const isShown = entry.ariaPressed === "false";
    entry.ariaPressed = isShown;
    for (const shape of shapes.filter(isOwnShape)) shape.classList.toggle("hidden", !isShown);
    dimOthers(isShown);
  };
}
