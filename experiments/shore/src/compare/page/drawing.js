// A scene that can be moved and zoomed. Only what is near the window has elements, and from afar shapes replace text,
// so a frame costs about the same for any size of graph.

/** Text is drawn from this scale on. */
const READABLE = 0.3;
const COMFORTABLE = 0.85;
/** A graph that fits at this scale is first shown whole. */
const WHOLE = 0.55;

/** @param {string} tag @param {Object} attributes @param {...(Node | string)} children @returns {SVGElement} */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {Bounds} a @param {Bounds} b */
const overlaps = (a, b) => a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
/** @param {Bounds} outer @param {Bounds} inner */
const contains = (outer, inner) =>
  outer.left <= inner.left && inner.right <= outer.right && outer.top <= inner.top && inner.bottom <= outer.bottom;
/** @param {Bounds} bounds */
const outline = ({ left, top, right, bottom }) => `M${left} ${top}H${right}V${bottom}H${left}z`;

class Drawing {
  /** @param {(node: Operation | undefined) => void} onSelect @param {(node: Operation) => string} emphasis Its classes. */
  constructor(onSelect, emphasis) {
    this.emphasis = emphasis;
    this.group = shape("g", {});
    this.element = shape("svg", { role: "img", "aria-label": "The graph" }, this.group);
    /** The point of the scene at the top left corner, and pixels for each of its units. */
    this.camera = { x: 0, y: 0, scale: 1 };
    this.listen(onSelect);
    new ResizeObserver(() => this.scene && this.move(this.camera)).observe(this.element);
  }

  listen(onSelect) {
    const svg = this.element;
    const pointOf = ({ clientX, clientY }) => [clientX - svg.getBoundingClientRect().x, clientY - svg.getBoundingClientRect().y];
    const pan = ({ x, y, scale }, right, down) => this.move({ x: x + right / scale, y: y + down / scale, scale });
    let drag;
    svg.onpointerdown = (event) => {
      drag = { event, camera: this.camera, hasMoved: false };
      svg.setPointerCapture(event.pointerId);
    };
    svg.onpointermove = ({ clientX, clientY }) => {
      if (!drag) return;
      const [right, down] = [drag.event.clientX - clientX, drag.event.clientY - clientY];
      drag.hasMoved ||= Math.hypot(right, down) > 4;
      if (drag.hasMoved) pan(drag.camera, right, down);
    };
    svg.onpointercancel = () => (drag = undefined);
    svg.onpointerup = (event) => {
      const isClick = drag && !drag.hasMoved;
      drag = undefined;
      if (!isClick) return;
      const [[left, top], { x, y, scale }] = [pointOf(event), this.camera];
      if (scale < READABLE) return this.zoom(COMFORTABLE / scale, [left, top]);
      const point = boundsOf({ x: x + left / scale, y: y + top / scale, width: 0, height: 0 });
      const hit = this.scene.cells.concat(this.scene.frames).find((cell) => contains(cell, point));
      onSelect(hit?.node ?? hit?.block.nodes.at(-1));
    };
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), pointOf(event));
      else pan(this.camera, event.deltaX, event.deltaY);
    }, { passive: false });
  }

  /** The window's width and height in pixels. */
  get size() {
    const { width, height } = this.element.getBoundingClientRect();
    return [Math.max(width, 100), Math.max(height, 100)];
  }

  /** What the window shows, and `margin` times its size around that. @returns {Bounds} */
  view(margin = 0) {
    const { x, y, scale } = this.camera;
    const [width, height] = this.size.map((pixels) => pixels / scale);
    return { left: x - margin * width, top: y - margin * height, right: x + (1 + margin) * width, bottom: y + (1 + margin) * height };
  }

  /** The scale at which all of the scene is in the window. */
  get fittingScale() {
    const [{ left, top, right, bottom }, [width, height]] = [this.scene.bounds, this.size];
    return Math.min(1, (width - 16) / (right - left), (height - 16) / (bottom - top));
  }

  /** @param {Graph} graph */
  show(graph) {
    if (this.graph === graph) return;
    this.graph = graph;
    this.scene = graph.scene ??= buildScene(graph);
    this.drawn = undefined;
    if (this.fittingScale >= WHOLE) return this.fit();
    const entry = this.scene.frames[0] ?? this.scene.cells[0];
    const x = (entry.left + entry.right - this.size[0] / COMFORTABLE) / 2;
    this.move({ x, y: entry.top - ROW_HEIGHT, scale: COMFORTABLE });
  }

  fit() {
    this.centre(this.scene.bounds, this.fittingScale);
  }

  /** @param {Bounds} bounds @param {number} scale */
  centre({ left, top, right, bottom }, scale) {
    this.move({ x: (left + right - this.size[0] / scale) / 2, y: (top + bottom - this.size[1] / scale) / 2, scale });
  }

  /** Keeps the point under a pixel where it is. @param {number} factor */
  zoom(factor, [left, top] = this.size.map((pixels) => pixels / 2)) {
    const { x, y, scale: old } = this.camera;
    const scale = Math.max(this.fittingScale / 2, Math.min(3, old * factor));
    this.move({ x: x + left / old - left / scale, y: y + top / old - top / scale, scale });
  }

  /** Where an operation is drawn; a `Goto` is only its block. @param {Operation} node @returns {Cell | undefined} */
  cell(node) {
    return this.scene.cellOf.get(node) ?? (node.label === "Goto" ? this.scene.frames.find((it) => it.block === node.block) : undefined);
  }

  /** Brings the first of `nodes` into the window, unless one is there. @param {Operation[]} nodes */
  reveal(nodes) {
    const cells = nodes.map((node) => this.cell(node)).filter(Boolean);
    const [view, isFar] = [this.view(), this.camera.scale < READABLE];
    if (cells.length && (isFar || !cells.some((cell) => contains(view, cell)))) {
      this.centre(cells[0], isFar ? COMFORTABLE : this.camera.scale);
    }
  }

  move(camera) {
    const { x, y, scale } = (this.camera = camera);
    this.group.setAttribute("transform", `scale(${scale}) translate(${-x} ${-y})`);
    const isStale = !this.drawn || !contains(this.drawn.region, this.view()) || this.drawn.isFar !== scale < READABLE;
    if (isStale) this.draw();
  }

  /** @param {Operation} [selected] Its edges stand out. */
  redraw(selected) {
    this.selected = selected;
    this.draw();
  }

  draw() {
    const [region, isFar] = [this.view(0.4), this.camera.scale < READABLE];
    this.drawn = { region, isFar };
    const [cells, frames, wires] = ["cells", "frames", "wires"].map((key) => this.scene[key].filter((it) => overlaps(it, region)));
    const path = (name, parts) => shape("path", { class: name, d: parts.join("") });
    const label = (cell, top) => shape("text", { x: cell.left + PADDING, y: top + 13 }, cell.text);
    // From afar, the edges that have no lanes would hide the rest.
    const shown = wires.filter((it) => !isFar || !it.style.endsWith("long"));
    const shapes = [...Map.groupBy(shown, (it) => it.style)].map(([style, own]) => path(`edges ${style}`, own.map((it) => it.path)));
    shapes.push(path("boxes", frames.map(outline)), path("tops", frames.map((it) => outline({ ...it, bottom: it.top + ROW_HEIGHT }))));
    shapes.push(path("edges chosen", this.chosenEdges(wires)));
    if (isFar) {
      for (const [family, own] of Map.groupBy(cells, (cell) => cell.node.family)) shapes.push(path(`specks ${family}`, own.map(outline)));
      const marked = cells.filter((cell) => this.emphasis(cell.node).includes("marked"));
      shapes.push(path("beacons", marked.map((cell) => `M${cell.left} ${cell.top}H${cell.right}`)));
    } else {
      for (const frame of frames) shapes.push(label(frame, frame.top));
      for (const cell of cells) {
        const { left, top, right, bottom, node } = cell;
        const box = shape("rect", { x: left, y: top, width: right - left, height: bottom - top, rx: this.graph.isSea ? 5 : 0 });
        shapes.push(shape("g", { class: `node ${node.family} ${this.emphasis(node)}` }, box, label(cell, (top + bottom - ROW_HEIGHT) / 2)));
      }
    }
    this.group.setAttribute("class", `${this.graph.isSea ? "sea" : "blocks"} ${isFar ? "far" : ""}`);
    this.group.replaceChildren(...shapes);
  }

  /** The paths from the selected node's inputs and to its users. Between blocks' rows they arch to the right. */
  chosenEdges(wires) {
    const { selected, scene: { cellOf } } = this;
    if (!cellOf.has(selected)) return [];
    if (this.graph.isSea) return wires.filter((it) => it.from.node === selected || it.to.node === selected).map((it) => it.path);
    const end = (cell) => [cell.right, cell.top + ROW_HEIGHT / 2];
    const [x, y] = end(cellOf.get(selected));
    const others = selected.inputs.map((input) => input.node).concat(selected.users).filter((node) => cellOf.has(node));
    return others.map((node) => end(cellOf.get(node))).map(([otherX, otherY]) => {
      const arch = Math.max(x, otherX) + Math.min(60, 12 + Math.abs(otherY - y) / 6);
      return `M${x} ${y}C${arch} ${y} ${arch} ${otherY} ${otherX} ${otherY}`;
    });
  }
}
