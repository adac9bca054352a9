// The learning curve: each model's accuracy on the test images, with its interval.

const LEFT = 34, RIGHT = 305, TOP = 8, BOTTOM = 100;

export const percent = (share) => `${Math.round(100 * share)}%`;

function shape(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

export function drawCurve(svg, points) {
  if (!points.length) return svg.replaceChildren();
  const most = points.at(-1).labels;
  const floor = Math.floor(5 * Math.min(0.8, ...points.map((point) => point.low))) / 5;
  const x = (labels) => LEFT + ((RIGHT - LEFT) * labels) / most;
  const y = (share) => BOTTOM - ((BOTTOM - TOP) * (share - floor)) / (1 - floor);
  svg.replaceChildren(
    ...[floor, (floor + 1) / 2, 1].flatMap((share) => [
      shape("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) }),
      shape("text", { x: LEFT - 4, y: y(share) + 3, "text-anchor": "end" }, percent(share)),
    ]),
    shape("text", { x: LEFT, y: BOTTOM + 15 }, "0"),
    shape("text", { x: RIGHT, y: BOTTOM + 15, "text-anchor": "end" }, `${most} training labels`),
    shape("polyline", { class: "mean", points: points.map((p) => [x(p.labels), y(p.accuracy)]).join(" ") }),
    ...points.flatMap((p) => [
      shape("line", { class: "range", x1: x(p.labels), x2: x(p.labels), y1: y(p.low), y2: y(p.high) }),
      shape("circle", { cx: x(p.labels), cy: y(p.accuracy), r: 2.5 }),
    ]),
  );
}
