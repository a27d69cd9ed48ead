// Each .finder holds controls, a count, and a list whose children are searched, filtered and sorted.
for (const finder of document.querySelectorAll(".finder")) {
  const list = finder.querySelector(".list");
  const items = [...list.children];
  // A question is found by its wording, and not by the labels of its scores.
  const searched = item => item.querySelector(".wording") ?? item;
  const texts = new Map(items.map(item => [item, searched(item).textContent.toLowerCase()]));
  const search = finder.querySelector("[type=search]");
  const leastBase = finder.querySelector("[type=number]");
  const order = finder.querySelector("select");
  const count = finder.querySelector("output");

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const item of items) {
      const isTooSmall = leastBase !== null && Number(item.dataset.base) < Number(leastBase.value);
      item.hidden = isTooSmall || !words.every(word => texts.get(item).includes(word));
    }
    const shown = items.filter(item => !item.hidden).length;
    count.value = `${shown.toLocaleString("en")} of ${items.length.toLocaleString("en")} ${count.dataset.noun}`;
    list.scrollTop = 0;
  };
  search.addEventListener("input", filter);
  leastBase?.addEventListener("input", filter);
  order?.addEventListener("input", () => {
    const { key, sign } = order.selectedOptions[0].dataset;
    const sorted = [...items].sort((first, second) => sign * (first.dataset[key] - second.dataset[key]));
    for (const item of sorted) list.append(item);
    list.scrollTop = 0;
  });
  filter();
}

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});
