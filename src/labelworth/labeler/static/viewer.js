// Shows one image, which the wheel zooms and the pointer drags, and keeps the next ones ready.

export class Viewer {
  #loaded = new Map();
  #marks = null;
  #scale = 1;
  #shift = [0, 0];
  picture = null;

  constructor(stage) {
    this.stage = stage;
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      const box = stage.getBoundingClientRect();
      const at = [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
      this.zoom(Math.exp(-event.deltaY / 400), at);
    });
    stage.addEventListener("pointermove", (event) => {
      if (event.buttons) this.#place(this.#scale, [this.#shift[0] + event.movementX, this.#shift[1] + event.movementY]);
    });
    stage.addEventListener("dblclick", () => this.#place(1, [0, 0]));
  }

  // Resolves when the first of `digests` is on the page, so that no key labels an image unseen.
  async show(digests) {
    this.#loaded = new Map(digests.map((digest) => [digest, this.#loaded.get(digest) ?? load(digest)]));
    const next = digests.length ? await this.#loaded.get(digests[0]) : null;
    if (digests.length && !next) this.#loaded.delete(digests[0]); // to be tried again
    if (next === this.picture) return;
    this.picture?.remove();
    this.#marks?.remove();
    this.picture = next;
    if (next) this.stage.append(next);
    this.#place(1, [0, 0]);
  }

  // Draws `boxes`, by class name, on the picture, and zooms to them.
  mark(boxes) {
    const { naturalWidth: width, naturalHeight: height } = this.picture;
    const svg = (name) => document.createElementNS("http://www.w3.org/2000/svg", name);
    this.#marks?.remove();
    this.#marks = this.stage.appendChild(svg("svg"));
    this.#marks.setAttribute("viewBox", `0 0 ${width} ${height}`);
    for (const [name, [x, y, right, bottom]] of Object.entries(boxes)) {
      const outline = this.#marks.appendChild(svg("polygon"));
      outline.setAttribute("class", name);
      outline.setAttribute("points", `${x},${y} ${right},${y} ${right},${bottom} ${x},${bottom}`);
    }
    const [x, y, right, bottom] = Object.values(boxes)[0] ?? [0, 0, width, height];
    const fit = Math.min(this.stage.clientWidth / width, this.stage.clientHeight / height);
    const scale = Math.max(1, Math.min(width, height) / Math.max(4 * (right - x), 4 * (bottom - y), 64));
    this.#place(scale, [width - x - right, height - y - bottom].map((gap) => (gap / 2) * fit * scale));
  }

  zoom(factor, at = [0, 0]) {
    const scale = Math.min(Math.max(this.#scale * factor, 0.125), 32);
    this.#place(scale, at.map((value, axis) => value - ((value - this.#shift[axis]) * scale) / this.#scale));
  }

  #place(scale, shift) {
    [this.#scale, this.#shift] = [scale, scale > 1 ? shift : [0, 0]];
    for (const layer of [this.picture, this.#marks].filter(Boolean)) {
      layer.style.transform = `translate(${this.#shift[0]}px, ${this.#shift[1]}px) scale(${scale})`;
      layer.style.setProperty("--line", `${2.5 / scale}px`);
    }
  }
}

async function load(digest) {
  const picture = Object.assign(new Image(), { src: `images/${digest}`, alt: "The image to label", draggable: false });
  picture.dataset.digest = digest;
  return picture.decode().then(() => picture, () => null);
}
