
"use strict";

// An axis maps its range to 0..1, and uPlot sees only that: it cannot place ticks on a range that is
// a few rounding errors wide, or near the ends of what a float holds.
function linearAxis(low, high, count, label) {
  if (!(high > low)) {
    const room = Math.abs(low) / 100 || 1;
    [low, high] = [low - room, low + room];
  }
  [low, high] = [Math.max(low, -Number.MAX_VALUE), Math.min(high, Number.MAX_VALUE)];
  const rough = high / count - low / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find(m => m * power >= rough) ?? 10), first = Math.ceil(low / step);
  const ticks = [...new Set(Array.from({length: count + 1}, (_, i) => (first + i) * step))].filter(x => x >= low && x <= high);
  const size = Math.max(Math.abs(low), Math.abs(high));
  const place = x => (x / 2 - low / 2) / (high / 2 - low / 2);
  return {place, ticks: ticks.map(place), labels: ticks.map(x => label ? label(x) : toStep(x, step, size))};
}

function countAxis(low, high) {
  const place = n => Math.log(n / low) / Math.log(high / low);
  const ticks = [];
  for (let power = 1; power <= high; power *= 10) {
    ticks.push(...(high / low > 300 ? [1] : [1, 2, 5]).map(m => m * power).filter(n => n >= low && n <= high));
  }
  return ticks.length < 2 ? linearAxis(low, high, 4) : {place, ticks: ticks.map(place), labels: ticks.map(compact)};
}

// toStep writes x with the digits that tell it from x + step, on an axis whose numbers reach size.
function toStep(x, step, size) {
  const last = Math.floor(Math.log10(step) + 1e-9), lead = Math.floor(Math.log10(size));
  if (x === 0) return "0";
  if (lead < -4 || lead > 14) return x.toExponential(Math.min(16, Math.max(0, Math.floor(Math.log10(Math.abs(x))) - last)));
  if (last >= 4 && lead - last < 3) return compact(x);
  const digits = Math.min(20, Math.max(0, -last));
  return x.toLocaleString("en-US", {minimumFractionDigits: digits, maximumFractionDigits: digits});
}

const compact = x => x.toLocaleString("en-US", {notation: "compact", maximumSignificantDigits: 3});
const percent = x => Number((100 * x).toPrecision(3)) + "%";
const colour = name => getComputedStyle(document.documentElement).getPropertyValue("--" + name);
const ticksIn = width => Math.max(4, Math.floor(width / 65));

// Each drawing below gives its axes, its points, and what to say of the point under the cursor.
const convergence = {
  series: [{stroke: "line", width: 2}, {}, {}],
  bands: [{series: [3, 2], fill: () => colour("band")}],
  draw({samples, values, lows, highs, unit}) {
    // Early intervals are far wider than late ones, and may leave the frame.
    const end = samples.at(-1), side = (column, i) => Math.abs(column.at(i) - values.at(i));
    const widest = lows.at(-1) === null || highs.at(-1) === null ? Infinity : 16 * Math.max(side(lows, -1), side(highs, -1));
    const late = (x, i, column) => x !== null && side(column, i) <= widest;
    const seen = [...values.filter(x => x !== null), ...lows.filter(late), ...highs.filter(late)];
    const [least, most] = seen.length ? [Math.min(...seen), Math.max(...seen)] : [0, 1];
    const room = most / 20 - least / 20;
    const x = countAxis(samples[0], end), y = linearAxis(least - room, most + room, 5);
    const placed = (column, unknown) => column.map((v, i) =>
      values[i] === null ? null : v === null ? unknown : Math.min(100, Math.max(-100, y.place(v))));
    const say = i => {
      const width = lows[i] === null || highs[i] === null ? 0 : highs[i] - lows[i];
      const text = v => v === null ? "unknown" : width > 0 ? toStep(v, width / 20, Math.abs(values[i]) || width) : String(v);
      return `${compact(samples[i])} ${unit}: ${text(values[i])} [${text(lows[i])}, ${text(highs[i])}]`;
    };
    const data = [samples.map(x.place), placed(values), placed(lows, -100), placed(highs, 100)];
    return {x, y, data, say, caption: `The estimate and its interval, by ${unit}`};
  },
};

function valueAxis({from, to}, width) {
  const room = to / 40 - from / 40, x = linearAxis(from - room, to + room, ticksIn(width));
  const text = v => Number.isInteger(v) && Math.abs(v) < 1e15 ? v.toLocaleString("en-US")
    : toStep(v, (to - from || Math.abs(v)) / 500, Math.max(Math.abs(from), Math.abs(to)));
  return {...x, text, place: v => Math.min(100, Math.max(-100, x.place(v)))};
}

const histogram = {
  series: [{stroke: "line", fill: "band", width: 1}],
  draw(d, width) {
    const x = valueAxis(d, width), columns = d.columns ?? [];
    const spans = columns.filter(b => b.high > b.low), atoms = columns.filter(b => b.high === b.low);
    // Among columns an atom is a stem, which may go off the top. Atoms alone are the columns.
    const [bars, stems] = spans.length ? [spans, atoms] : [atoms, []];
    const y = linearAxis(0, 1.08 * Math.max(0.001, ...bars.map(b => b.share)), 5, percent);
    const gaps = atoms.slice(1).map((b, i) => x.place(b.low) - x.place(atoms[i].low));
    const half = spans.length ? 0 : Math.min(0.02, 0.35 * Math.min(...gaps));
    const data = [
      bars.flatMap(b => [x.place(b.low) - half, x.place(b.low) - half, x.place(b.high) + half, x.place(b.high) + half]),
      bars.flatMap(b => [0, y.place(b.share), y.place(b.share), 0]),
    ];
    const tell = b => `${percent(b.share)} ` + (b.low === b.high ? `exactly ${x.text(b.low)}` : `from ${x.text(b.low)} to ${x.text(b.high)}`);
    const heaviest = stems.toSorted((a, b) => b.share - a.share).slice(0, 2);
    return {
      x, y, data, stems: stems.map(b => [x.place(b.low), Math.min(1, y.place(b.share))]),
      say: i => tell(bars[i >> 2]), caption: ["Share of the samples", ...heaviest.map(tell)].join("; "),
    };
  },
};

const exceedance = {
  series: [{stroke: "line", width: 2}],
  draw(d, width) {
    const x = valueAxis(d, width), y = linearAxis(0, 1.03, 6, percent), points = [];
    let above = 0;
    for (const b of d.bars.toReversed()) {
      points.push({at: b.high, above});
      points.push({at: b.low, above: above += b.share, atom: b.low === b.high});
    }
    points.reverse();
    const say = i => `${percent(points[i].above)} ${points[i].atom ? "at or above" : "above"} ${x.text(points[i].at)}`;
    return {x, y, say, data: [points.map(p => x.place(p.at)), points.map(p => y.place(p.above))], caption: "Chance of exceeding"};
  },
};

// A Figure is a plot with a caption. It draws only while it is near the screen, unless it is eager.
class Figure {
  constructor(kind, eager) {
    this.kind = kind;
    this.caption = element("figcaption");
    this.frame = element("div", "plot");
    this.node = element("figure", "", this.caption, this.frame);
    this.near = eager;
    if (!eager) {
      new IntersectionObserver(seen => { this.near = seen.at(-1).isIntersecting; this.draw(); }, {rootMargin: "600px"}).observe(this.frame);
    }
    new ResizeObserver(() => this.draw()).observe(this.frame);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  show(source) {
    this.source = source;
    this.draw();
  }

  draw() {
    const size = {width: this.frame.clientWidth, height: this.frame.clientHeight};
    if (!this.near || !this.source || !size.width) return;
    this.drawing = this.kind.draw(this.source, size.width);
    this.plot ??= new uPlot({...size, ...this.options()}, this.drawing.data, this.frame);
    this.plot.batch(() => {
      this.plot.setData(this.drawing.data);
      this.plot.setSize(size);
    });
    this.say();
  }

  say() {
    const i = this.plot?.cursor.idx;
    this.caption.textContent = i != null && i < this.drawing.data[0].length ? this.drawing.say(i) : this.drawing.caption;
  }

  options() {
    const paint = name => name && (() => colour(name));
    const axis = (name, size) => ({
      size, stroke: paint("quiet"), font: "12px system-ui, sans-serif", ticks: {show: false}, grid: {stroke: paint("rule"), width: 1},
      splits: () => this.drawing[name].ticks, values: () => this.drawing[name].labels,
    });
    return {
      padding: [10, 16, 0, 0],
      legend: {show: false},
      cursor: {y: false, drag: {x: false, y: false}, points: {show: false}},
      scales: {x: {time: false, range: [0, 1]}, y: {range: [0, 1]}},
      axes: [axis("x", 26), axis("y", () => 12 + 7.5 * Math.max(3, ...this.drawing.y.labels.map(text => text.length)))],
      series: [{}, ...this.kind.series.map(s => ({width: s.width ?? 0, stroke: paint(s.stroke), fill: paint(s.fill), points: {show: false}}))],
      bands: this.kind.bands?.map(band => ({...band})),
      hooks: {setCursor: [() => this.say()], draw: [plot => this.drawStems(plot)]},
    };
  }

  drawStems({ctx, bbox}) {
    const thickness = 3 * devicePixelRatio;
    ctx.save();
    ctx.fillStyle = colour("atom");
    for (const [x, y] of this.drawing.stems ?? []) {
      ctx.fillRect(bbox.left + x * bbox.width - thickness / 2, bbox.top + (1 - y) * bbox.height, thickness, y * bbox.height);
    }
    ctx.restore();
  }
}
