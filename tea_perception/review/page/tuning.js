// The dialogue in which the model is tuned.

import { byId, element } from "./drawing.js";
import { ask } from "./requests.js";

const POLL_MS = 1000;
const FEW_SHOOTS = 30;
const percent = (share) => `${Math.round(100 * share)}%`;
const ROWS = {
  "Precision: the detections that are shoots": (f) => `${percent(f.precision)} of ${f.right + f.false}`,
  "Recall: the shoots that are detected": (f) => percent(f.recall),
  "Average precision": (f) => percent(f.ap),
  "Right grades": (f) => (f.graded ? `${f.right_grade} of ${f.graded}` : "–"),
  "Detections that you have not judged": (f) => f.unjudged,
  Threshold: (f) => f.threshold.toFixed(2),
};

function showResult({ before, after, worse, model }) {
  const verdict = worse
    ? "The tuned model is worse. Keep the one that you have, and judge more finds."
    : "The tuned model is at least as good.";
  const caveat = after.shoots < FEW_SHOOTS ? " With so few held-out shoots, that is not certain." : "";
  Object.assign(byId("outcome"), { textContent: verdict + caveat, className: worse ? "other" : "shoot" });
  byId("sample").textContent = `On ${after.shoots} held-out shoots`;
  byId("model").textContent = `model:=${model}`;
  const row = ([name, cell]) =>
    element("tr", {}, element("th", {}, name), ...[before, after].map((f) => element("td", {}, cell(f))));
  byId("figures").replaceChildren(...Object.entries(ROWS).map(row));
}

export function setUpTuning(saved) {
  let timer;
  async function refresh(wish) {
    clearTimeout(timer);
    const status = await ask("tuning", wish).catch((error) => ({ error: error.message }));
    const { running, stage, error, result } = status;
    byId("stage").textContent = error ? `Not tuned: ${error}` : (stage ?? "");
    byId("tuning-open").textContent = running ? "Tuning…" : "Tune…";
    const bar = Object.assign(byId("tuned"), { hidden: !running, value: status.percent ?? 0 });
    if (status.percent === null) bar.removeAttribute("value");
    byId("result").hidden = running || !result;
    if (result) showResult(result);
    byId("tuning-toggle").textContent = running ? "Stop" : "Start tuning";
    byId("tuning-toggle").onclick = () => saved().then(() => refresh({ running: !running }));
    if (running) timer = setTimeout(refresh, POLL_MS);
  }
  byId("tuning-open").onclick = () => refresh().then(() => byId("tuning").showModal());
  refresh();
}
