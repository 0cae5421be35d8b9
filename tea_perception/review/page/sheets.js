// Which finds are on the sheet, and which of them is in focus.

import { ask } from "./requests.js";

const SHEET = 15;

export class Sheets {
  finds = new Map();
  shown = [];
  focus = 0;
  #waiting = [];
  #fetched = new Map();

  get current() {
    return this.finds.get(this.shown[this.focus]);
  }

  get open() {
    return this.shown.filter((number) => !this.finds.get(number).answer);
  }

  cropAddress(number, side) {
    return `finds/${number}/${side}.jpg?review=${this.review}`;
  }

  // Take in the server's state.
  update({ review, changed, waiting }) {
    this.review = review;
    for (const find of changed) this.finds.set(find.number, find);
    this.#waiting = waiting;
  }

  // Learn of the finds that wait, and fetch the crops of the next two sheets.
  async fetchAhead() {
    const unknown = this.#waiting.filter((number) => !this.finds.has(number));
    if (unknown.length) {
      for (const find of await ask(`finds?${new URLSearchParams(unknown.map((n) => ["number", n]))}`)) {
        if (!this.finds.has(find.number)) this.finds.set(find.number, find);
      }
    }
    const fetched = (n) => this.#fetched.get(n) ?? Object.assign(new Image(), { src: this.cropAddress(n, 0) });
    this.#fetched = new Map(this.#unanswered().slice(0, 3 * SHEET).map((n) => [n, fetched(n)]));
  }

  // Go to the next find without an answer: on this sheet, or on a new one of at most `allowed`.
  advance(allowed) {
    const open = allowed > 0 ? this.open : [];
    if (!open.length) this.shown = this.#unanswered().slice(0, Math.max(Math.min(SHEET, allowed), 0));
    const next = open.find((number) => this.shown.indexOf(number) > this.focus) ?? open[0];
    this.focus = Math.max(this.shown.indexOf(next), 0);
  }

  move(by) {
    if (this.shown[this.focus + by] !== undefined) this.focus += by;
  }

  // Focus on the first of these finds. Those that are not on the sheet join it there.
  bring(numbers) {
    const absent = numbers.filter((number) => !this.shown.includes(number));
    const start = Math.min(this.focus, Math.max(SHEET - absent.length, 0));
    this.shown.splice(start, 0, ...absent);
    this.shown = this.shown.slice(0, SHEET);
    this.focus = Math.max(this.shown.indexOf(numbers[0]), 0);
  }

  remove(numbers) {
    this.shown = this.shown.filter((number) => !numbers.includes(number));
    this.focus = Math.max(Math.min(this.focus, this.shown.length - 1), 0);
  }

  #unanswered() {
    return this.#waiting.filter((number) => this.finds.has(number) && !this.finds.get(number).answer);
  }
}
