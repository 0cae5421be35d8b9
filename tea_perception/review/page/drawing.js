// Pictures with a find's points on them, as SVG.

const NAMES = ["tip", "bud base", "leaf 1", "leaf 2", "leaf 3"];
const HANDLE_RADIUS = 24;

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const own = Object.assign(document.createElement(tag), properties);
  own.append(...children);
  return own;
}

export function shape(tag, attributes, ...children) {
  const own = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) own.setAttribute(name, value);
  own.append(...children);
  return own;
}

export function showPicture(svg, href, [width, height], shapes) {
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  // The same picture stays in place, or it would flicker.
  const kept = svg.firstChild?.getAttribute("href") === href;
  if (!kept) svg.replaceChildren(shape("image", { href, width, height }), shape("g", {}));
  svg.lastChild.replaceChildren(...shapes);
  return svg;
}

// Where a pointer is, in the picture's own pixels.
export function pointOf(svg, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  return [x, y];
}

export const gradeOf = (find) => find.answer?.grade ?? find.grade;
export const endsOf = (find, points) => [points[0], points[gradeOf(find) ? 2 : 1]];

const matrixOf = ({ matrix: [[a, c, e], [b, d, f]] }) => new DOMMatrix([a, b, c, d, e, f]);

function mapped(matrix, [x, y]) {
  const point = matrix.transformPoint({ x, y });
  return [point.x, point.y];
}

const inCrop = (side) => side.points.map((xy) => mapped(matrixOf(side), xy));

export const ring = ([cx, cy], r, kind) => shape("circle", { cx, cy, r, class: kind });

// Rings leave the tip and the first node themselves to be seen.
export function endRings(find, side) {
  return endsOf(find, inCrop(side)).map((xy, end) => ring(xy, 13, end ? "node" : "tip"));
}

// All five points, to be dragged. `moved` gets the point's number and its place in the picture.
export function handles(svg, find, side, size, moved) {
  const inside = (xy) => xy.map((value, axis) => Math.min(Math.max(value, 8), size[axis] - 8));
  const points = inCrop(side).map(inside);
  const count = gradeOf(find) + 2;
  const groups = points.map((xy, point) => {
    const left = point === 1;
    return shape(
      "g",
      { "data-point": point, class: point < count ? "" : "absent", transform: `translate(${xy})` },
      ring([0, 0], 8, point ? "node" : "tip"),
      shape("text", { x: left ? -30 : 30, y: 5, "text-anchor": left ? "end" : "start" }, NAMES[point]),
      ring([0, 0], HANDLE_RADIUS, "handle"),
    );
  });
  svg.onpointerdown = (down) => {
    // Handles overlap, so the nearest is taken, not the topmost.
    const from = pointOf(svg, down);
    const gaps = points.map(([x, y]) => Math.hypot(x - from[0], y - from[1]));
    const point = gaps.indexOf(Math.min(...gaps));
    if (gaps[point] > HANDLE_RADIUS) return;
    const place = (event) => inside(pointOf(svg, event).map((at, axis) => points[point][axis] + at - from[axis]));
    svg.setPointerCapture(down.pointerId);
    svg.onpointermove = (event) => groups[point].setAttribute("transform", `translate(${place(event)})`);
    svg.onpointerup = svg.onpointercancel = (event) => {
      svg.onpointermove = svg.onpointerup = svg.onpointercancel = null;
      const dragged = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 1;
      if (dragged && event.type === "pointerup") moved(point, mapped(matrixOf(side).inverse(), place(event)));
      else groups[point].setAttribute("transform", `translate(${points[point]})`);
    };
  };
  return [shape("polyline", { points: points.slice(0, count).join(" ") }), ...groups];
}
