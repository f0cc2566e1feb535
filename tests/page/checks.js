// Checks that run inside a page. `run` leaves the verdict on the root element.
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const visible = (selector) => all(selector).filter((element) => element.checkVisibility());
const shown = () => visible(".step").map((step) => step.id).join();
const press = (key, target = document.body) => target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

function same(what, found, expected) {
  const [a, b] = [found, expected].map((value) => JSON.stringify(value));
  if (a !== b) throw new Error(`${what}: ${a}, not ${b}`);
}

function run(check) {
  const faults = [];
  addEventListener("error", (event) => faults.push(event.message ?? "a failed load"), true);
  addEventListener("securitypolicyviolation", (event) => faults.push(`a load of ${event.blockedURI}`));
  addEventListener("load", () =>
    setTimeout(async () => {
      try {
        await check();
        same("what points outside the page", all("[src], [href]:not([href^='#'])").length, 0);
        same("links to nothing", all("a").filter((link) => !one(link.hash)).length, 0);
      } catch (error) {
        faults.push(error.message);
      }
      document.documentElement.dataset.verdict = faults.join("; ") || "passed";
    }, 100),
  );
}

function walk(forward) {
  const seen = [];
  for (; seen.at(-1) !== shown(); forward()) seen.push(shown());
  return seen;
}

function stepperWalks() {
  const ids = (selector) => all(selector).map((step) => step.id);
  const main = ids(".step:not(.trivial)");
  same("several steps", main.length > 3, true);
  same("by button", walk(() => one("#next").click()), main);
  same("at the end", [one("#next").ariaDisabled, one("#previous").ariaDisabled], ["true", "false"]);
  same("by key", walk(() => press("ArrowLeft")), main.toReversed());
  press("ArrowRight", one(".listing"));
  same("a key in a listing", shown(), main[0]);
  one("#skip").click();
  walk(() => one("#previous").click());
  same("with trivial steps", walk(() => press("ArrowRight")), ids(".step"));
}

function linksChooseSteps() {
  for (const selector of [".chart a", ".stepper nav a"]) {
    same(`a link for each step in ${selector}`, all(selector).length, all(".step").length);
    all(selector).forEach((link, position) => {
      link.click();
      const id = `step-${position + 1}`;
      same(selector, [shown(), location.hash], [id, `#${id}`]);
      same("the marks", visible("[aria-current]").map((mark) => mark.hash), [`#${id}`, `#${id}`]);
    });
  }
}

async function addressChoosesStep(id) {
  same("the step in the address", shown(), id);
  location.hash = "#step-1";
  await new Promise((resolve) => addEventListener("hashchange", resolve));
  same("the step in a new address", shown(), "step-1");
}

function agreesWith({ steps, plan }) {
  const sides = all(".step").map((step) => [...step.querySelectorAll(".sides pre")].map((side) => side.textContent));
  same("the terms", sides, steps.map((step) => [step.before.trimEnd(), step.after.trimEnd()]));
  same("the plan", one("#plan pre").textContent, plan);
  const letters = (text) => text.replace(/\s/g, "");
  const marked = all(".step").map((step) => step.querySelector("del, ins") !== null);
  same("the steps with marks", marked, steps.map((step) => letters(step.before) !== letters(step.after)));
  const heights = all(".chart a").map((bar) => parseFloat(getComputedStyle(bar, "::after").height));
  const byCost = steps.map((step, position) => [step.cost, heights[position]]).sort(([a], [b]) => a - b);
  same("bars in the order of costs", byCost.map(([, height]) => height), heights.toSorted((a, b) => a - b));
}

function pictureShows(tables) {
  const picture = one(".join svg");
  same("the tables", [...picture.querySelectorAll(".name")].map((name) => name.textContent).sort(), tables);
  same("the arrows", picture.querySelectorAll("path").length, tables.length - 1);
  const boxes = [...picture.querySelectorAll("rect, .keys")].map((part) => part.getBoundingClientRect());
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  same("overlaps", boxes.some((a) => boxes.some((b) => overlap(a, b))), false);
}

function staysText(name, places) {
  same("elements made of a name", all("b").length, 0);
  same("scripts, with these checks", all("script").length, 2);
  same("places without the name", places.filter((place) => !all(place).some((part) => part.textContent.includes(name))), []);
}

function fitsItsWindow() {
  for (const link of all(".stepper nav a")) {
    link.click();
    same(`the width at ${link.hash}`, document.documentElement.scrollWidth, document.documentElement.clientWidth);
  }
}
