// Shared by the pages of runs, sweeps and projections: sortable tables and the tooltip.

// Orders the rows of `table` by the column whose heading has aria-sort, if there is one.
function sortTable(table) {
  const heading = table.querySelector("th[aria-sort]");
  if (!heading) return;
  const sign = heading.ariaSort === "ascending" ? 1 : -1;
  const rows = [...table.tBodies[0].rows].sort((leftRow, rightRow) => {
    const left = leftRow.cells[heading.cellIndex];
    const right = rightRow.cells[heading.cellIndex];
    if (left.dataset.sortKey && right.dataset.sortKey)
      return sign * (left.dataset.sortKey - right.dataset.sortKey);
    return (
      !left.textContent - !right.textContent ||
      sign * left.textContent.localeCompare(right.textContent, "en", { numeric: true })
    );
  });
  for (const row of rows) table.tBodies[0].append(row);
}

// A click on a heading sorts the table by that column; a second click reverses the order.
for (const heading of document.querySelectorAll("th:has(button)")) {
  heading.onclick = () => {
    const order = heading.ariaSort === "ascending" ? "descending" : "ascending";
    for (const sibling of heading.parentNode.children) sibling.ariaSort = null;
    heading.ariaSort = order;
    sortTable(heading.closest("table"));
  };
}

function appendElement(parent, tagName, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tagName), properties));
}

const tooltip = appendElement(document.body, "div", { id: "tooltip", hidden: true });

// Shows `text` beside the pointer of `event`, or hides the tooltip if `text` is empty.
function setTooltip(event, text) {
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  const { clientWidth, clientHeight } = document.documentElement;
  const getStart = (pointer, size, limit) =>
    Math.max(0, pointer + 14 + size > limit ? pointer - 14 - size : pointer + 14);
  tooltip.style.left = `${getStart(event.clientX, tooltip.offsetWidth, clientWidth)}px`;
  tooltip.style.top = `${getStart(event.clientY, tooltip.offsetHeight, clientHeight)}px`;
}

// SVG shapes show their <title> as a tooltip at once; the native tooltip is delayed.
for (const title of document.querySelectorAll("svg title")) {
  const shape = title.parentNode;
  shape.ariaLabel = title.textContent;
  shape.onpointermove = (event) => setTooltip(event, shape.ariaLabel);
  shape.onpointerleave = (event) => setTooltip(event, "");
  title.remove();
}
