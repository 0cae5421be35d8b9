// Keys and taps become answers, and the page is drawn again after each.

import { byId, element, endRings, endsOf, handles, shape, showPicture } from "./drawing.js";
import { Outbox, Refusal, ask } from "./requests.js";
import { Sheets } from "./sheets.js";
import { setUpTuning } from "./tuning.js";
import { WholeView } from "./whole.js";

const COLUMNS = 5;
const WORDS = { shoot: "shoot", other: "no shoot", unsure: "unsure" };
const KEYS = {
  y: "shoot", n: "other", u: "unsure", 0: "grade0", 1: "grade1", 2: "grade2", 3: "grade3",
  r: "rest", z: "undo", a: "add", x: "leaveOut", s: "nextSide", ",": "earlier", ".": "later",
  arrowleft: "left", arrowright: "right", arrowup: "up", arrowdown: "down", escape: "cancel",
};

const sheets = new Sheets();
const outbox = new Outbox(take, unsaved);
const whole = new WholeView((...marks) => inTurn(() => add(...marks)), choose);
const cells = new Map();
let state = await ask("state");
let judged = 0;
let side = 0;
let focused;
let turns = 0;
let lastTurn = Promise.resolve();

const allowed = () => byId("budget").valueAsNumber - judged || 0;

function complain(text) {
  Object.assign(byId("problem"), { textContent: text, hidden: !text });
}

function unsaved(error) {
  const remedy = error instanceof Refusal ? "Load the page again." : "Keep this page open, and start the server again.";
  complain(`The last answer is not saved: ${error.message}. ${remedy}`);
}

// Undo and additions wait for the server. What is pressed meanwhile waits for them.
function inTurn(action) {
  turns++;
  lastTurn = lastTurn.then(action).catch((error) => complain(error.message)).finally(() => turns--);
}

async function take(next) {
  state = next;
  outbox.review = state.review;
  judged = Object.values(state.counts).reduce((sum, count) => sum + count, 0);
  sheets.update(state);
  complain("");
  draw();
  await sheets.fetchAhead().catch((error) => complain(error.message));
  if (!sheets.shown.length) advance();
}

function advance() {
  sheets.advance(allowed());
  draw();
}

function answer(finds, change) {
  if (!finds.length) return;
  for (const find of finds) {
    judged += !find.answer;
    find.answer = { grade: null, moved: [], left_out: [], ...find.answer, ...change };
  }
  outbox.send(finds.map((find) => ({ find: find.number, ...find.answer })));
}

function judge(verdict, grade = null) {
  answer([sheets.current].filter(Boolean), { verdict, grade });
  advance();
}

function drag(point, xy) {
  const find = sheets.current;
  const others = (find.answer?.moved ?? []).filter((move) => move[0] !== side || move[1] !== point);
  find.sides[side].points[point] = xy;
  answer([find], { verdict: "shoot", moved: [...others, [side, point, xy]] });
  draw();
}

function leaveOut() {
  const find = sheets.current;
  if (!find || find.sides.length < 2) return;
  const out = new Set(find.answer?.left_out);
  if (!out.delete(side)) out.add(side);
  answer([find], { verdict: find.answer?.verdict ?? "unsure", left_out: [...out] });
  draw();
}

async function undo() {
  await outbox.emptied();
  const next = await ask("undo", { review: state.review });
  const gone = (find) => find.added && !find.answer;
  sheets.update(next);
  sheets.remove(next.changed.filter(gone).map((find) => find.number));
  const back = next.changed.filter((find) => !gone(find)).map((find) => find.number);
  if (back.length) sheets.bring(back);
  await take(next);
}

async function add(picture, tip, node) {
  await outbox.emptied();
  const next = await ask("finds", { review: state.review, picture, tip, node });
  sheets.update(next);
  sheets.bring([next.changed[0].number]);
  await take(next);
}

function choose(find, own = 0) {
  if (!sheets.finds.has(find.number)) sheets.finds.set(find.number, find);
  sheets.bring([find.number]);
  [focused, side] = [find.number, own];
  draw();
}

function move(by) {
  sheets.move(by);
  draw();
}

function showWhole(number, here) {
  whole.show(number, state.review, here).catch((error) => outbox.busy || complain(error.message));
}

const ACTIONS = {
  ...Object.fromEntries(Object.keys(WORDS).map((verdict) => [verdict, () => judge(verdict)])),
  ...Object.fromEntries(state.grades.map((_, grade) => [`grade${grade}`, () => judge("shoot", grade)])),
  rest() {
    answer(sheets.open.map((number) => sheets.finds.get(number)), { verdict: "other" });
    advance();
  },
  undo,
  leaveOut,
  add: () => whole.toggleAdding(),
  cancel: () => whole.toggleAdding(false),
  nextSide: () => sheets.current && choose(sheets.current, (side + 1) % sheets.current.sides.length),
  earlier: () => showWhole((whole.number + state.pictures - 1) % state.pictures),
  later: () => showWhole((whole.number + 1) % state.pictures),
  left: () => move(-1),
  right: () => move(1),
  up: () => move(-COLUMNS),
  down: () => move(COLUMNS),
};

function act(name) {
  if (outbox.failing) return;
  if (turns || name === "undo") inTurn(ACTIONS[name]);
  else ACTIONS[name]();
}

function thumbnail(find, own, current, label) {
  const key = `${find.number}/${own}/${label === undefined}`;
  const button = cells.get(key) ?? element("button", { tabIndex: -1 }, shape("svg", { preserveAspectRatio: "xMidYMid slice" }), element("span", {}));
  cells.set(key, button);
  showPicture(button.firstChild, sheets.cropAddress(find.number, own), state.crop, endRings(find, find.sides[own]));
  button.lastChild.textContent = label ?? "";
  button.dataset.find = find.number;
  return Object.assign(button, { ariaCurrent: current, onclick: () => choose(sheets.finds.get(find.number), own) });
}

// Children that stay are not taken out and put back, which would lose a tap on them.
function fill(parent, children) {
  if (children.length !== parent.children.length || children.some((child, n) => child !== parent.children[n])) {
    parent.replaceChildren(...children);
  }
}

function drawSheet() {
  const buttons = sheets.shown.map((number, place) => {
    const find = sheets.finds.get(number);
    const { verdict = "", grade } = find.answer ?? {};
    const label = state.grades[grade] ?? WORDS[verdict] ?? "";
    return Object.assign(thumbnail(find, 0, place === sheets.focus, label), { className: verdict });
  });
  fill(byId("sheet"), buttons);
  byId("sheet").hidden = !buttons.length;
  byId("finished").hidden = buttons.length > 0;
  byId("finished").textContent = !state.left
    ? "No find is waiting. Add the shoots that were missed, or tune the model."
    : allowed() > 0 ? "" : "The budget is spent. Tune the model, or raise the budget.";
}

function drawFocus() {
  const find = sheets.current;
  if (find?.number !== focused) [focused, side] = [find?.number, 0];
  const several = find?.sides.length > 1;
  byId("close").hidden = !find;
  byId("sides").hidden = document.querySelector("[data-action=leaveOut]").hidden = !several;
  if (!find) return showWhole(whole.number);
  const crop = byId("crop");
  const own = find.sides[side];
  showPicture(crop, sheets.cropAddress(find.number, side), state.crop, handles(crop, find, own, state.crop, drag));
  const view = (_, n) =>
    Object.assign(thumbnail(find, n, n === side), { className: find.answer?.left_out.includes(n) ? "left-out" : "" });
  fill(byId("sides"), several ? find.sides.map(view) : []);
  showWhole(own.picture, endsOf(find, own.points));
}

function draw() {
  byId("judged").textContent = judged;
  Object.assign(byId("spent"), { max: Math.max(judged + allowed(), 1), value: judged });
  const counts = Object.entries(WORDS).map(([verdict, word]) => `${state.counts[verdict] ?? 0} ${word}`);
  byId("counts").textContent = [...counts, `${state.left} waiting`].join(" · ");
  byId("saving").textContent = outbox.busy ? "Saving…" : "Saved";
  drawSheet();
  drawFocus();
  for (const [key, button] of cells) if (!button.isConnected) cells.delete(key);
}

addEventListener("keydown", (event) => {
  const name = KEYS[event.key.toLowerCase()];
  const typing = event.target.matches("input") || byId("tuning").open;
  const modified = event.altKey || ((event.ctrlKey || event.metaKey) && name !== "undo");
  // A key that is held down would judge finds that nobody has seen.
  if (!name || typing || modified || (event.repeat && !event.key.startsWith("Arrow"))) return;
  event.preventDefault();
  act(name);
});
for (const button of document.querySelectorAll("[data-action]")) button.onclick = () => act(button.dataset.action);
byId("budget").onchange = (event) => {
  event.target.blur();
  advance();
};
byId("budget").value = state.budget;
document.title = byId("name").textContent = state.name;
setUpTuning(() => outbox.emptied());
await take(state);
