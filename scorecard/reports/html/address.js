// What the reader has chosen lives after the # of the page's address, so reload, Back and a shared link all work.
const state = {};
const CHOICES = ["cell", "filter", "verdict", "metric", "sort", "descending", "all"];

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of CHOICES) state[name] = given.get(name) ?? "";
}

// With `replace`, the step is not one of its own for Back, as with each letter that is typed.
function choose(changes, replace = false) {
  Object.assign(state, changes);
  const address = `#${new URLSearchParams(CHOICES.filter((name) => state[name]).map((name) => [name, state[name]]))}`;
  if (location.protocol !== "about:") history[replace ? "replaceState" : "pushState"](null, "", address); // a notebook's frame has none
  show();
}
