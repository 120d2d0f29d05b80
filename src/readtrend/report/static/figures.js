// The figures of the whole study.
"use strict";

const MINUS_LOG_P = "−log<sub>10</sub> p";
const CROWDED = 2000;
const LABELLED = 8;

/** Each gene's best row outside the control mask, or its control row if there is no other. */
function bestRows() {
  const best = new Map();
  for (const row of rows) {
    if (!best.has(row.gene) || best.get(row.gene).mask === data.control) best.set(row.gene, row);
  }
  return [...best.values()];
}

/** Where hard calls would have put the genes that only they find, the highest first. */
function misledHardCalls(points) {
  const places = new Map(points.map((point) => [point.gene, point]));
  const misled = rows
    .filter((row) => row.flags.includes("hard calls only") && places.has(row.gene))
    .sort((a, b) => a.hard_call_p - b.hard_call_p)
    .map(({ gene, rank, hard_call_p: p }) => ({
      ...places.get(gene), rank, y: minusLog(p), text: `${gene}: hard calls p = ${format.p(p)}`,
    }));
  return thin(misled, ({ x }) => [x]);
}

/** Genes stand side by side in genome order, so that a small panel fills the width too. */
figures.manhattan = () => {
  const genes = bestRows().filter((row) => row.gene_p !== null);
  genes.sort((a, b) => byName(a.chrom, b.chrom) || a.start - b.start);
  const points = genes.map((row, x) => ({
    rank: row.rank, gene: row.gene, chrom: row.chrom,
    x, y: minusLog(row.gene_p), text: `${row.gene}: p = ${format.p(row.gene_p)}`,
  }));
  const contigs = [...new Set(genes.map((row) => row.chrom))].map((chrom) =>
    points.filter((point) => point.chrom === chrom),
  );
  const threshold = minusLog(data.threshold);
  const hits = points.filter((point) => point.y > threshold).sort((a, b) => b.y - a.y);
  const misled = misledHardCalls(points);
  const top = 1.15 * largest([threshold, ...[...hits, ...misled].map(({ y }) => y)]);
  const cell = ({ x, y }) => [(300 * x) / points.length, (80 * y) / top];
  const background = ["muted", "faint"].map((shade, parity) => {
    const shaded = contigs.filter((_, index) => index % 2 === parity).flat();
    return dots(thin(shaded, cell), { color: colour(shade), size: points.length > CROWDED ? 5 : 7 });
  });
  const middle = (contig) => ({ x: (contig[0].x + contig.at(-1).x) / 2, name: contig[0].chrom });
  const ticks = thin(contigs.map(middle), ({ x }) => [(x / points.length) * (innerWidth / 45)]);
  const labelCell = ({ x, y }) => [(x / points.length) * (innerWidth / 120), (15 * y) / top];
  const labelled = thin([...hits.slice(0, LABELLED), ...misled.slice(0, LABELLED)], labelCell);
  const labels = (shown) => ({
    mode: "markers+text", textposition: "top center", cliponaxis: false,
    text: shown.map((point) => (labelled.includes(point) ? asText(point.gene) : "")),
  });
  const ring = { color: colour("hard_call_p"), size: 9, symbol: "circle-open", line: { width: 2 } };
  const stems = misled.slice(0, LABELLED).map(({ x, y }) => guide([x, points[x].y], [x, y], "dot"));
  return {
    traces: [
      ...background,
      dots(misled, ring, labels(misled)),
      dots(hits, { color: colour("good"), size: 9 }, labels(hits)),
    ],
    layout: {
      xaxis: axis("Genes in order, by chromosome", {
        range: [-0.01 * points.length - 1, 1.01 * points.length],
        tickvals: ticks.map(({ x }) => x),
        ticktext: ticks.map(({ name }) => asText(name.replace(/^chr/, ""))),
        tickangle: 0,
        showgrid: false,
      }),
      yaxis: axis(MINUS_LOG_P, { range: [-0.03 * top, top] }),
      shapes: [guide([0, threshold], [1, threshold], "dash", { xref: "paper" }), ...stems],
    },
  };
};

/** Where chance puts 95% of the k-th smallest of n p-values, by Wilson and Hilferty's rule. */
function chanceBand(n) {
  const ranks = Array.from({ length: 41 }, (_, step) => n ** (step / 40));
  const edge = (z) => (k) => {
    const gamma = k * (1 - 1 / (9 * k) + z / (3 * Math.sqrt(k))) ** 3;
    const p = (k - 0.5) / n;
    return minusLog(Math.min(1, p * (gamma / (k - 0.5)) ** Math.sqrt(1 - p)));
  };
  const back = [...ranks].reverse();
  return {
    x: [...ranks, ...back].map((k) => minusLog((k - 0.5) / n)),
    y: [...ranks.map(edge(1.96)), ...back.map(edge(-1.96))],
    mode: "none", fill: "toself", fillcolor: "#1c273314", hoverinfo: "skip",
  };
}

figures.qq = (mask) => {
  const inMask = rows.filter((row) => row.mask === mask);
  const n = inMask.filter((row) => row.combined_p !== null).length;
  const end = minusLog(0.5 / n) + 0.1;
  // A few huge values would flatten the rest, so they are drawn as triangles at the top.
  const ceiling = Math.max(8, 2 * end);
  const traces = Object.keys(data.tests).reverse().map((test) => {
    const tested = inMask.filter((row) => row[test] !== null).sort((a, b) => a[test] - b[test]);
    const all = tested.map((row, k) => ({
      x: minusLog((k + 0.5) / tested.length),
      y: Math.min(minusLog(row[test]), ceiling),
      text: `${row.gene}: ${data.tests[test]} p = ${format.p(row[test])}`,
      rank: row.rank,
    }));
    const points = thin(all, ({ x, y }) => [40 * x, 20 * y]);
    const symbol = points.map(({ y }) => (y === ceiling ? "triangle-up" : "circle"));
    const size = points.map(({ y }) => (y === ceiling ? 10 : 5));
    return dots(points, { color: colour(test), symbol, size, opacity: 0.9, line: { width: 0 } });
  });
  return {
    traces: [chanceBand(n), ...traces],
    layout: {
      xaxis: axis(`Expected ${MINUS_LOG_P}`),
      yaxis: axis(`Observed ${MINUS_LOG_P}`),
      shapes: [guide([0, 0], [end, end], "solid")],
    },
  };
};

figures.power = () => {
  const x = Array.from({ length: 61 }, (_, step) => 100 ** (step / 60));
  const traces = [...columns.mask.levels].sort().map((mask) => {
    const tested = rows.filter((row) => row.mask === mask && row.combined_p !== null);
    const detectable = tested.map((row) => row.detectable_or ?? Infinity);
    const y = x.map((ratio) => detectable.filter((least) => least <= ratio).length);
    return { x, y, name: asText(mask), mode: "lines", hovertemplate: "%{y} at %{x:.2r}" };
  });
  const most = largest(traces.map((trace) => trace.y.at(-1)));
  return {
    traces,
    layout: {
      showlegend: true,
      colorway: ["combined_p", "skat_p", "faint", "ltt_p", "cmat_p"].map(colour),
      xaxis: axis("Odds ratio", { type: "log", tickvals: [1, 2, 5, 10, 20, 50, 100] }),
      yaxis: axis("Genes", { range: [-0.03, 1.05].map((end) => end * Math.max(most, 5)) }),
    },
  };
};

figures.coverage = () => {
  const known = bestRows().filter((row) => row.case_covered !== null);
  const points = known.map((row) => ({
    x: row.control_covered, y: row.case_covered, text: row.gene, rank: row.rank,
  }));
  const share = { range: [-0.04, 1.04], tickformat: ".0%" };
  return {
    traces: [dots(thin(points, ({ x, y }) => [100 * x, 70 * y]), { color: colour("good"), opacity: 0.6 })],
    layout: {
      xaxis: axis("In controls", share),
      yaxis: axis("In cases", share),
      shapes: [guide([0, 0], [1, 1], "dot")],
    },
  };
};

figures.people = () => {
  // A log axis has no zero, so people with no error at all stand just below the rest.
  const rates = data.batches.flatMap((batch) => batch.points.error_rate).filter(Boolean);
  const floor = rates.reduce((a, b) => Math.min(a, b), 0.001) / 2;
  const traces = data.batches.flatMap(({ name, case: isCase, points: { mean_depth, error_rate, outlier } }) => {
    const all = mean_depth.map((x, i) => ({
      x, y: error_rate[i] || floor, outlier: outlier[i], text: error_rate[i] ? name : `${name}: no errors seen`,
    }));
    const usual = thin(all.filter((point) => !point.outlier), ({ x, y }) => [60 * Math.log(x), 20 * Math.log(y)]);
    const color = colour(isCase ? "case" : "control");
    return [
      dots(usual, { color, size: 6, opacity: 0.55 }),
      dots(all.filter((point) => point.outlier), { color, size: 8, symbol: "x" }),
    ];
  });
  const legend = [["Cases", "case"], ["Controls", "control"]].map(([name, arm]) => ({
    name, x: [null], y: [null], mode: "markers", marker: { color: colour(arm) },
  }));
  return {
    traces: [...traces.map((trace) => ({ ...trace, showlegend: false })), ...legend],
    layout: {
      showlegend: true,
      xaxis: axis("Mean depth", { rangemode: "tozero" }),
      yaxis: axis("Error rate", {
        type: "log", dtick: largest(rates) > 50 * floor ? 1 : "D2", tickformat: ".3~p", automargin: true,
      }),
    },
  };
};
