// The view of one gene.
"use strict";

figures.reads = (rank) => {
  const { depth, minor, people, verdict, case: isCase } = data.views[rank].points;
  const points = depth.map((x, i) => ({
    x,
    y: minor[i],
    arm: isCase[i] ? "case" : "control",
    verdict: verdict[i],
    people: people[i],
    text: `${minor[i]} of ${x} reads: ${people[i]} ${people[i] > 1 ? "people" : "person"}`,
  }));
  const right = 1.06 * largest(depth) + 1;
  const top = Math.max(1.1 * largest(minor), right / 2);
  const layout = { yaxis: axis("Variant reads", { range: [-0.06 * top, top] }), shapes: [], annotations: [] };
  layout.margin = { l: 46, r: 6, t: 24, b: 42 };
  const traces = [["case", "Cases", "", [0, 0.48]], ["control", "Controls", "2", [0.52, 1]]].flatMap(
    ([arm, title, panel, domain]) => {
      const xref = `x${panel}`;
      layout[`xaxis${panel}`] = axis("All reads", { domain, range: [-0.03 * right, right] });
      layout.shapes.push(guide([0, 0], [right, right / 2], "dot", { xref }));
      layout.annotations.push({
        text: `<b>${title}</b>`, font: { color: colour("ink") }, showarrow: false,
        xref: `${xref} domain`, x: 0, yref: "paper", y: 1, yanchor: "bottom",
      });
      return ["faint", "hard_call_p", "good"].map((shade, verdict) => {
        const group = points.filter((point) => point.arm === arm && point.verdict === verdict);
        const shown = thin(group, ({ x, y }) => [(80 * x) / right, (80 * y) / top]);
        const size = shown.map(({ people }) => Math.min(11, (verdict ? 6 : 4) + Math.log2(people)));
        const marker = { color: colour(shade), size, opacity: 0.8, line: { width: 0 } };
        return dots(shown, marker, { xaxis: xref });
      });
    },
  );
  return { traces, layout };
};

figures.leaveOneOut = (rank) => {
  const { without } = data.views[rank];
  const labels = ["With all", ...without.variant.map((name) => `without ${name.slice(0, 22)}`)];
  const p = [rows[rank].ltt_p, ...without.p_without];
  const [x, y] = [p.map(minusLog), p.map((_, i) => i)];
  const threshold = minusLog(data.threshold);
  return {
    traces: [{
      type: "bar", orientation: "h", x, y,
      hovertext: p.map((value) => `p = ${format.p(value)}`), hoverinfo: "text",
      marker: { color: y.map((i) => colour(i ? "faint" : "good")) },
    }],
    layout: {
      bargap: 0.35,
      xaxis: axis(`LTT ${MINUS_LOG_P}`, { range: [0, 1.05 * Math.max(threshold, largest(x))] }),
      shapes: [guide([threshold, 0], [threshold, 1], "dash", { yref: "paper" })],
      yaxis: axis("", { tickvals: y, ticktext: labels.map(asText), autorange: "reversed", showgrid: false, automargin: true }),
    },
  };
};

function openGene(rank) {
  const { gene, mask, chrom, start, gene_p } = rows[rank];
  const [dialog, name, place, view, masks] = ["", "-name", "-place", "-view", "-masks"].map((part) =>
    document.getElementById(`gene${part}`),
  );
  const template = document.getElementById(`view-${rank}`) ?? document.getElementById("no-view");
  const acrossMasks = gene_p === null ? [] : [`across masks p = ${format.p(gene_p)}`];
  name.textContent = gene;
  place.textContent = [mask, `${chrom}:${format.count(start)}`, ...acrossMasks].join(" · ");
  plotsIn(view).forEach((plot) => Plotly.purge(plot));
  view.replaceChildren(template.content.cloneNode(true));
  fillTable(masks, rows.filter((row) => row.gene === gene));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  plotsIn(view).forEach(draw);
}

addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-open]");
  if (opener) openGene(opener.dataset.open);
});
