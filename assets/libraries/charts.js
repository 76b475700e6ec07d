import Chart from "chart.js/auto";

export { Chart };

/** Degrees from the app's own hue, so that neighbouring series differ clearly. */
const HUE_STEPS = [0, 150, 70, 250, 200, 110, 300, 35];

const charts = new WeakMap();

/** A canvas knows no CSS variables, so an element resolves the colour. */
function resolveColour(container, colour) {
  const sample = container.appendChild(document.createElement("span"));
  sample.style.color = colour;
  const resolved = getComputedStyle(sample).color;
  sample.remove();
  return resolved;
}

function seriesColour(container, index) {
  const hue = `calc(var(--hue, 265) + ${HUE_STEPS[index % HUE_STEPS.length]})`;
  return resolveColour(container, `oklch(${Math.floor(index / HUE_STEPS.length) % 2 ? 0.78 : 0.6} 0.13 ${hue})`);
}

/** The canvas holds its figures as text, for those who cannot see it. */
function describedCanvas({ title, labels, series, format }) {
  const figures = series.map(({ label = title, data }) => {
    const points = labels.map((name, index) => `${name}: ${format(data[index] ?? 0)}`);
    return `${label}. ${points.join("; ")}.`;
  });
  const canvas = document.createElement("canvas");
  canvas.textContent = figures.join(" ");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", title);
  canvas.setAttribute("aria-description", canvas.textContent);
  return canvas;
}

/** Fills `container` with a chart in the page's colours, in place of any that it held. Returns the Chart.js chart. */
export function drawChart(container, spec) {
  const { type = "bar", title, labels, series, height = 280, format = (value) => value.toLocaleString() } = spec;
  const isRound = type === "pie" || type === "doughnut";
  const [text, line, surface] = ["--muted, gray", "--border, silver", "--surface, white"].map((name) =>
    resolveColour(container, `var(${name})`),
  );
  const datasets = series.map(({ label = title, ...dataset }, index) => {
    const fill = isRound ? labels.map((_, slice) => seriesColour(container, slice)) : seriesColour(container, index);
    const edge = isRound ? surface : fill;
    const colours = { backgroundColor: fill, hoverBackgroundColor: fill, borderColor: edge, hoverBorderColor: edge };
    return { label, ...colours, borderRadius: 4, maxBarThickness: 56, ...dataset };
  });
  const isWhole = series.every(({ data }) => data.every(Number.isInteger));
  const scales = {
    x: { ticks: { color: text }, grid: { display: false }, border: { color: line } },
    y: {
      beginAtZero: true,
      ticks: { color: text, maxTicksLimit: 6, precision: isWhole ? 0 : undefined, callback: (value) => format(value) },
      grid: { color: line },
      border: { display: false },
    },
  };

  // Chart.js takes its size from the parent, which must not in turn take its size from the canvas.
  const frame = document.createElement("div");
  Object.assign(frame.style, { position: "relative", height: `${height}px`, contain: "inline-size" });
  const canvas = frame.appendChild(describedCanvas({ title, labels, series, format }));
  charts.get(container)?.destroy();
  container.replaceChildren(frame);
  Chart.defaults.font.family = getComputedStyle(container).fontFamily;
  const chart = new Chart(canvas, {
    type,
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: isRound ? {} : scales,
      plugins: {
        legend: { display: isRound || series.length > 1, position: "bottom", labels: { color: text, boxWidth: 12 } },
        tooltip: { callbacks: { label: ({ dataset, raw }) => `${dataset.label}: ${format(raw)}` } },
      },
    },
  });
  charts.set(container, chart);
  return chart;
}
