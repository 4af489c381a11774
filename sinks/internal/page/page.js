
// Users' text reaches the page only through element and setText, as text nodes.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// Text that has not changed is left alone, and so stays selected.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const find = selector => document.querySelector(selector);
const blankRow = cells => element("tr", "", ...Array.from({length: cells}, () => element("td")));
const fillRow = (row, texts) => texts.forEach((text, i) => setText(row.cells[i], text));

// sync keeps one child of parent for each item, and hides the section around an empty list.
function sync(parent, items, make, fill) {
  items ??= [];
  parent.closest("section").hidden = !items.length;
  for (let n = parent.children.length; n > items.length; n--) parent.lastChild.remove();
  const children = [...parent.children];
  items.forEach((item, i) => fill(children[i] ?? parent.appendChild(make(item, i)), item));
}

const showTable = (selector, rows) => sync(find(selector + " tbody"), rows, row => blankRow(row.length), fillRow);
const eagerFigures = 24;

function showEstimates(estimates = []) {
  find("#estimates").classList.toggle("few", estimates.length <= 4);
  sync(find("#estimates tbody"), estimates, () => blankRow(4), (row, e) => {
    fillRow(row, [e.name, e.text, e.meaning, e.target]);
    row.cells[2].className = "quiet";
    row.cells[3].className = e.reached ? "met" : "quiet";
  });
}

function showConvergence({estimates = [], samples, unit}) {
  const make = (_, i) => {
    const figure = new Figure(convergence, i < eagerFigures);
    return Object.assign(element("div", "card", element("h3"), figure.node), {figure});
  };
  sync(find("#convergence .cards"), estimates.filter(e => e.values), make, (card, e) => {
    setText(card.firstChild, e.name);
    card.figure.show({...e, samples, unit});
  });
}

function showDistributions(descriptions) {
  const make = (_, i) => {
    const figures = [histogram, exceedance].map(kind => new Figure(kind, 2 * i < eagerFigures));
    const plots = element("div", "cards", ...figures.map(f => f.node));
    return Object.assign(element("div", "card", element("h3"), element("dl"), plots), {figures});
  };
  sync(find("#distributions > div"), descriptions, make, (card, d) => {
    const [title, list, plots] = card.children;
    setText(title, d.name);
    sync(list, d.figures, () => element("div", "", element("dt"), element("dd")),
      (pair, texts) => texts.forEach((text, i) => setText(pair.children[i], text)));
    plots.hidden = !d.bars;
    if (d.bars) card.figures.forEach(f => f.show(d));
  });
}

function showExplanations(explanations) {
  const make = () => {
    const head = element("tr", "", ...["Input", "", "Alone", "Total"].map(text => element("th", "", text)));
    return element("div", "card", element("h3"), element("table", "", element("thead", "", head), element("tbody")));
  };
  const makeRow = () => {
    const row = blankRow(4);
    row.cells[1].append(element("div", "share", element("div", "total"), element("div", "first")));
    return row;
  };
  sync(find("#explanations > div"), explanations, make, (card, e) => {
    setText(card.firstChild, e.name);
    sync(card.querySelector("tbody"), e.inputs, makeRow, (row, input) => {
      setText(row.cells[0], input.name);
      ["first", "total"].forEach((order, i) => {
        row.querySelector("." + order).style.width = 100 * input[order].share + "%";
        setText(row.cells[2 + i], input[order].text);
      });
    });
  });
}

function showCluster({members, jobs, shown, error} = {}) {
  showTable("#members", members);
  const make = job => {
    const row = blankRow(job.length);
    row.cells[0].append(element("a"));
    return row;
  };
  sync(find("#jobs tbody"), jobs, make, (row, job) => {
    const link = row.querySelector("a");
    setText(link, job[0]);
    link.href = "?job=" + encodeURIComponent(job[0]);
    row.className = job[0] === shown ? "shown" : "";
    fillRow(row, job);
  });
  setText(find("#jobs p"), error ?? "");
  if (error) find("#jobs").hidden = false;
}

function showStatus(status, text = status) {
  find("#status").className = status;
  setText(find("#status"), text);
}

// The rate comes from successive views, since a run may have begun with saved samples.
let earlier;
function rate(run) {
  if (run.status !== "running" || !run.count) return "";
  if (!earlier || earlier.key !== run.key || earlier.count > run.count) earlier = run;
  const perSecond = (run.count - earlier.count) / (run.seconds - earlier.seconds);
  return perSecond > 0 ? ` · ${compact(perSecond)} a second` : "";
}

function show({run, cluster}) {
  run ??= {title: "settle node", status: "running", outcome: "Idle", summary: "No job has run here lately."};
  find("main").hidden = false;
  setText(find("#title"), run.title);
  showStatus(run.status, run.outcome);
  setText(find("#summary"), run.summary + rate({...run, key: cluster?.shown}));
  Object.assign(find("#progress"), {hidden: !run.progress, value: run.progress ?? 0});
  showEstimates(run.estimates);
  sync(find("#notes ul"), run.notes, () => element("li"), setText);
  showConvergence(run);
  showDistributions(run.descriptions);
  showExplanations(run.explanations);
  showCluster(cluster);
  showTable("#params", run.params);
  for (const name of ["model", "command"]) {
    find("#" + name).hidden = !run[name];
    setText(find(`#${name} pre`), run[name] ?? "");
  }
}

const first = JSON.parse(find("#data").textContent);
show(first);
if (first.live) {
  const events = new EventSource("events" + location.search);
  events.onerror = () => showStatus("lost", "Not connected");
  events.onmessage = event => {
    const data = JSON.parse(event.data);
    show(data);
    if (!data.live) {
      events.close();
      if (!data.run || data.run.status === "running") showStatus("lost", "settle has exited");
    }
  };
}
