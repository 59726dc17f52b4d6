// A list of any length, of which only the rows near the window have elements.

const SPARE_ROWS = 20;

class List {
  /** @param {(item: any) => HTMLElement} render @param {(item: any) => void} onSelect */
  constructor(render, onSelect) {
    this.render = render;
    this.onSelect = onSelect;
    this.items = [];
    this.rows = element("div", "");
    this.element = element("div", "list", this.rows);
    this.element.onscroll = () => this.isStale() && this.draw();
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {any[]} items */
  show(items) {
    this.items = items;
    this.rows.style.height = `${items.length * ROW_HEIGHT}px`;
    this.draw();
  }

  /** The first row that is wholly in the window, and the first after those. */
  get view() {
    const { scrollTop, clientHeight } = this.element;
    return [Math.ceil(scrollTop / ROW_HEIGHT), Math.floor((scrollTop + clientHeight) / ROW_HEIGHT)];
  }

  isStale() {
    const [first, end] = this.view;
    return first <= this.drawn[0] || end >= this.drawn[1];
  }

  draw() {
    this.drawn = [this.view[0] - SPARE_ROWS, this.view[1] + SPARE_ROWS];
    const first = Math.max(0, this.drawn[0]);
    this.rows.replaceChildren(...this.items.slice(first, this.drawn[1]).map((item, index) => {
      const row = this.render(item);
      row.classList.add("row");
      row.style.top = `${(first + index) * ROW_HEIGHT}px`;
      if (!row.classList.contains("heading")) row.onclick = () => this.onSelect(item);
      return row;
    }));
  }

  /** Brings the first of `items` into the window, unless one is there. @param {any[]} items */
  reveal(items) {
    const shown = new Set(this.items.slice(...this.view));
    if (!items.length || items.some((item) => shown.has(item))) return;
    this.element.scrollTop = this.items.indexOf(items[0]) * ROW_HEIGHT - this.element.clientHeight / 3;
    this.draw();
  }
}
