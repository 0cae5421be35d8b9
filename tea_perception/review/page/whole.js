// The whole view, in which a missed shoot can be added.

import { byId, endsOf, pointOf, ring, shape, showPicture } from "./drawing.js";
import { ask } from "./requests.js";

export class WholeView {
  number = 0;
  #svg = byId("whole");
  #picture = null;
  #here = null;
  #marks = null;
  #asked = 0;

  // `added` gets a picture's number, a tip and a node. `chosen` gets a judged find that is tapped.
  constructor(added, chosen) {
    this.chosen = chosen;
    this.#svg.onclick = (event) => {
      if (!this.#marks) return;
      const [tip, node] = (this.#marks = [...this.#marks, pointOf(this.#svg, event)]);
      if (node) {
        this.#marks = null;
        added(this.number, tip, node);
      }
      this.#draw();
    };
  }

  toggleAdding(on = !this.#marks) {
    this.#marks = on ? [] : null;
    this.#draw();
  }

  // `here` is the tip and the node of the find in focus, if this picture shows it.
  async show(number, review, here) {
    const asked = ++this.#asked;
    const picture = await ask(`pictures/${number}`);
    if (asked !== this.#asked) return;
    if (number !== this.number) this.#marks &&= [];
    this.number = number;
    this.#here = here;
    this.#picture = { ...picture, address: `pictures/${number}.jpg?review=${review}` };
    this.#draw();
  }

  #draw() {
    if (!this.#picture) return;
    const { name, size, judged, address } = this.#picture;
    const unit = Math.max(...size) / 100;
    const shapes = judged.flatMap((find) => {
      const side = find.sides.findIndex((own) => own.picture === this.number);
      if (find.answer.left_out.includes(side)) return [];
      const ends = endsOf(find, find.sides[side].points);
      const handle = ring(ends[1], 3 * unit, "handle");
      handle.onclick = () => this.#marks || this.chosen(find, side);
      const line = shape("polyline", { points: ends.join(" ") });
      return shape("g", { class: find.answer.verdict }, line, ring(ends[1], unit, ""), handle);
    });
    if (this.#here) {
      const [[x, y], node] = this.#here;
      shapes.unshift(ring(node, 1.2 * Math.hypot(x - node[0], y - node[1]) + unit, "here"));
    }
    shapes.push(...(this.#marks ?? []).map((xy) => ring(xy, unit, "tip")));
    showPicture(this.#svg, address, size, shapes).classList.toggle("adding", this.#marks !== null);
    const prompts = ["Tap the bud's tip", "Tap the first leaf's node"];
    byId("picture-name").textContent = this.#marks ? prompts[this.#marks.length] : name;
    document.querySelector("[data-action=add]").ariaPressed = this.#marks !== null;
  }
}
