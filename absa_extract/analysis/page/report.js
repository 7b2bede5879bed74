// Fills the page from its data. Whatever came from a review enters as text, never as markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const SENTIMENTS = ["negative", "neutral", "positive"];
const SHOWN = { ranking: 10, sentiment: 15 };
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const percent = (share) => `${Math.round(100 * share)}%`;
const plural = (count, word) => `${number(count)} ${word}${count === 1 ? "" : "s"}`;
const named = ([reviews, mentions, negative, neutral, positive, low, high]) => ({ reviews, mentions, negative, neutral, positive, low, high });
const interval = ({ negative, reviews, low, high }) => `${percent(negative / reviews)} (${percent(low)} to ${percent(high)})`;
const ranked = (topics, by) => topics.filter((topic) => named(topic.counts)[by]).sort((a, b) => named(b.counts)[by] - named(a.counts)[by]);
const currentView = () => DATA.views[Number(byId("filter").value)];

function countsTable(title, rows) {
  const cells = (counts) => [...["reviews", "mentions", ...SENTIMENTS].map((name) => number(counts[name])), interval(counts)];
  return [[title, "Reviews", "Mentions", "Negative", "Neutral", "Positive", "Share negative (95%)"], ...rows.map((row) => [row.name, ...cells(named(row.counts))])];
}

function showQuotes(topic, first, title = topic.name) {
  const counts = named(topic.counts);
  const dialog = byId("quotes");
  byId("quotes-title").textContent = title;
  dialog.querySelector(".note").textContent = `${plural(counts.mentions, "mention")} in ${plural(counts.reviews, "review")}. Negative: ${interval(counts)}.`;
  const kinds = [...new Set([first, "negative", "positive", "neutral"])].filter((kind) => topic.quotes[kind]?.length);
  byId("quote-lists").replaceChildren(...kinds.map((kind) => element("div", { className: kind },
    element("h3", {}, `${plural(counts[kind], `${kind} review`)}`),
    element("p", { className: "note" }, topic.opinions[kind].length ? `Most said: ${topic.opinions[kind].join(", ")}` : ""),
    ...topic.quotes[kind].map((index) => blockquote(DATA.quotes[index])))));
  dialog.showModal();
  dialog.scrollTop = 0;
}

function blockquote([review, ...parts]) {
  const quote = element("blockquote", { dir: "auto" });
  for (let index = 0; index < parts.length; index += 2) {
    const role = { a: "aspect", o: "opinion", e: "evidence" }[parts[index + 1]];
    quote.append(role ? element("mark", { className: role, title: role }, parts[index]) : parts[index]);
  }
  quote.append(element("cite", {}, `review ${number(review)}`));
  return quote;
}

function seriesOf(topics, sentiment) {
  const values = topics.map((topic) => named(topic.counts)[sentiment]);
  return {
    sentiment, values,
    describe: (index) => `${topics[index].name}: ${plural(values[index], `${sentiment} review`)}`,
    select: (index) => showQuotes(topics[index], sentiment),
  };
}

// Opinions without an aspect say nothing about what to fix, so they do not compete here. They have a bar further down.
function drawRanking(id, view, sentiment) {
  const topics = ranked(view.aspect.filter((topic) => !topic.placeholder), sentiment).slice(0, SHOWN.ranking);
  const series = seriesOf(topics, sentiment);
  return drawBars(byId(id), topics, [{ ...series, texts: series.values.map(number) }], countsTable("Aspect", topics));
}

function drawSentiment(id, view, level) {
  const all = ranked(view[level], "reviews");
  const topics = [...all.filter((topic) => !topic.placeholder).slice(0, SHOWN.sentiment), ...all.filter((topic) => topic.placeholder)];
  const total = view[`${level}_count`];
  const cut = total > topics.length ? ` The commonest of ${number(total)}.` : "";
  byId(id).querySelector(".note").textContent = `How its reviews divide, with their number in brackets.${cut}`;
  const labels = topics.map((topic) => ({ name: topic.name, suffix: ` (${number(named(topic.counts).reviews)})` }));
  const sums = topics.map((topic) => SENTIMENTS.reduce((sum, kind) => sum + named(topic.counts)[kind], 0));
  const shares = SENTIMENTS.map((kind) => seriesOf(topics, kind)).map((series) => ({ ...series, values: series.values.map((value, index) => value / sums[index]) }));
  return drawBars(byId(id), labels, shares, countsTable(level[0].toUpperCase() + level.slice(1), topics), { tickformat: ".0%", range: [0, 1], dtick: 0.5 });
}

// Lets the reader choose "everything" or one topic of a view, and keeps the choice if the next view has it too.
function offerTopics(select, view) {
  const chosen = select.value;
  const group = (label, level) => element("optgroup", { label },
    ...ranked(view[level], "reviews").map((topic) => element("option", { value: `${level} ${topic.key}` }, topic.name)));
  select.replaceChildren(element("option", { value: "" }, "Everything"), group("Aspects", "aspect"), group("Categories", "category"));
  select.value = [...select.options].some((option) => option.value === chosen) ? chosen : "";
}

function chosenTopic(section, view) {
  const [level, key] = section.querySelector("select").value.split(" ");
  const index = level ? view[level].findIndex((topic) => topic.key === key) : -1;
  return { level, index, topic: level ? view[level][index] : null };
}

function drawOverTime() {
  const section = byId("trend");
  const trend = (chosenTopic(section, currentView()).topic ?? currentView()).trend ?? [[], [], []];
  const undated = DATA.undated ? ` Left out: ${plural(DATA.undated, "review")} without a date.` : "";
  section.querySelector(".note").textContent = `Of the reviews with an opinion on it, the share that is negative or positive, by ${DATA.unit}.${undated}`;
  const rows = DATA.periods.map((period, index) => [period, ...trend.map((series) => number(series[index] ?? 0))]);
  return drawTrend(section, DATA.periods, trend, [["Period", "Reviews", "Negative", "Positive"], ...rows]);
}

function drawComparison(section, { column, groups, total, counts }) {
  const { level, index, topic } = chosenTopic(section, DATA.views[0]);
  const share = (group) => named(group.counts).negative / named(group.counts).reviews;
  const rows = groups
    .map((group, place) => ({ ...group, counts: topic ? counts[level][index][place] : DATA.views[group.view].overall }))
    .filter((group) => group.counts?.[0]).sort((a, b) => share(b) - share(a));
  const cut = total > groups.length ? ` These are the ${groups.length} largest of ${number(total)} groups.` : "";
  section.querySelector(".note").textContent = `Of the reviews with an opinion on it, the share that is negative, with its 95% interval.${cut}`;
  const errors = {
    array: rows.map((group) => named(group.counts).high - share(group)), arrayminus: rows.map((group) => share(group) - named(group.counts).low),
    color: "#1c2530", thickness: 1.2, width: 3,
  };
  const select = (place) => {
    const view = DATA.views[rows[place].view];
    const inGroup = topic ? view[level].find((other) => other.key === topic.key) : worstOf(view);
    if (inGroup) showQuotes(inGroup, "negative", topic ? `${topic.name}: ${rows[place].name}` : rows[place].name);
    else showQuotes(topic, "negative", `${topic.name}: all reviews`);
  };
  const describe = (place) => `${rows[place].name}: ${interval(named(rows[place].counts))} negative`;
  const series = { sentiment: "negative", values: rows.map(share), errors, describe, select };
  return drawBars(section, rows, [series], countsTable(column, rows), { tickformat: ".0%" });
}

// A group as one topic: a quote of each of its biggest complaints.
function worstOf(view) {
  const worst = ranked(view.aspect, "negative").slice(0, 6);
  return { counts: view.overall, opinions: { negative: [] }, quotes: { negative: worst.flatMap((topic) => topic.quotes.negative?.slice(0, 1) ?? []) } };
}

function drawView() {
  const view = currentView();
  const counts = named(view.overall);
  const unreadable = view.unreadable ? ` · ${number(view.unreadable)} in another language, left out` : "";
  byId("totals").textContent = `${plural(view.reviews, "review")} · ${number(counts.negative)} with a complaint · ${number(counts.positive)} with praise · ${number(view.reviews - view.unreadable - counts.reviews)} with no opinion${unreadable}`;
  offerTopics(byId("trend").querySelector("select"), view);
  return Promise.all([
    drawRanking("complaints", view, "negative"), drawRanking("praises", view, "positive"),
    drawSentiment("categories", view, "category"), drawSentiment("aspects", view, "aspect"),
    DATA.periods.length && drawOverTime(),
  ]);
}

function start() {
  const groupOptions = ({ column, groups }) => element("optgroup", { label: column }, ...groups.map((group) => element("option", { value: group.view }, group.name)));
  byId("filter").append(element("option", { value: 0 }, "All reviews"), ...DATA.groupings.map(groupOptions));
  byId("filter-label").hidden = !DATA.groupings.length;
  byId("trend").hidden = !DATA.periods.length;
  byId("filter").addEventListener("change", drawView);
  byId("trend").querySelector("select").addEventListener("change", drawOverTime);
  byId("quotes").addEventListener("click", (event) => {
    const box = byId("quotes").getBoundingClientRect();
    const outside = event.clientX < box.left || event.clientX > box.right || event.clientY < box.top || event.clientY > box.bottom;
    if (event.target === byId("quotes") && outside) byId("quotes").close();
  });

  const comparisons = DATA.groupings.map((grouping) => {
    const select = element("select");
    const heading = element("div", { className: "heading" }, element("h2", {}, `Compared by ${grouping.column}`), element("label", {}, "About ", select));
    const section = byId("comparisons").appendChild(element("section", {}, heading, element("p", { className: "note" })));
    const draw = () => drawComparison(section, grouping);
    offerTopics(select, DATA.views[0]);
    select.addEventListener("change", draw);
    return draw;
  });
  const drawAll = () => Promise.all([drawView(), ...comparisons.map((draw) => draw())]);
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) drawAll();
    width = innerWidth;
  });
  drawAll().then(() => { document.body.dataset.ready = "true"; });
}

start();
