// Shows one step at a time. The address names the step, so each can be linked to.
const steps = [...document.querySelectorAll(".step")];
const list = document.querySelector(".stepper nav");
const [previous, next, skip, position] = ["previous", "next", "skip", "position"].map((id) => document.getElementById(id));
let current = -1;

const isStop = (step) => !skip.checked || !step.classList.contains("trivial");
const neighbour = (direction) =>
  direction < 0 ? steps.slice(0, current).findLast(isStop) : steps.slice(current + 1).find(isStop);
const linkedStep = (hash) => steps.find((step) => `#${step.id}` === hash);

function show(step) {
  current = steps.indexOf(step);
  for (const other of steps) other.hidden = other !== step;
  for (const link of document.querySelectorAll(".chart a, .stepper nav a")) {
    link.ariaCurrent = link.hash === `#${step.id}` ? "step" : null;
  }
  previous.ariaDisabled = !neighbour(-1);
  next.ariaDisabled = !neighbour(1);
  position.value = `Step ${current + 1} of ${steps.length}`;

  const entry = list.querySelector("[aria-current]");
  entry.closest("details")?.setAttribute("open", "");
  const isInSight = entry.offsetTop >= list.scrollTop && entry.offsetTop + entry.offsetHeight <= list.scrollTop + list.clientHeight;
  if (!isInSight) list.scrollTop = entry.offsetTop - list.clientHeight / 2;
}

function go(step) {
  if (!step) return;
  show(step);
  history.replaceState(null, "", `#${step.id}`);
}

function followAddress() {
  const step = linkedStep(location.hash);
  if (!step) return;
  show(step);
  document.getElementById("steps").scrollIntoView();
}

previous.addEventListener("click", () => go(neighbour(-1)));
next.addEventListener("click", () => go(neighbour(1)));
skip.addEventListener("change", () => show(steps[current]));
addEventListener("hashchange", followAddress);
addEventListener("load", followAddress);
addEventListener("click", (event) => {
  const step = linkedStep(event.target.closest("a")?.hash);
  if (!step || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(step);
  document.querySelector(".controls").scrollIntoView({ block: "nearest" });
});
addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  // In a listing, the arrows scroll.
  if (!direction || event.altKey || event.ctrlKey || event.metaKey || event.target.closest(".listing, .scrolls")) return;
  event.preventDefault();
  go(neighbour(direction));
});

document.querySelector(".controls").hidden = false;
show(linkedStep(location.hash) ?? steps.find(isStop) ?? steps[0]);
