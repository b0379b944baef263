// What a chart does in a browser: it follows the width of its place and the theme of its page.

import { DARK_COLORS, NARROW_WIDTH } from "./style.ts";

/**
 * The source of a function of plotly.js, an element and a figure. Below its own width, a figure
 * takes the settings in `layout.meta.narrow`, and below {@link NARROW_WIDTH} it is scaled down.
 */
export const FOLLOW_PAGE = `(Plotly, place, figure) => {
  const darkColors = ${JSON.stringify(DARK_COLORS)};
  const darken = (key, value) => /color$/.test(key) && darkColors[value] || value;
  const plot = document.createElement("div");
  plot.style.transformOrigin = "0 0";
  let drawn;
  const draw = () => {
    const room = Math.min(place.clientWidth, figure.layout.width);
    const [red, green, blue] = getComputedStyle(place).color.match(/[\\d.]+/g) ?? [];
    const isDark = (+red + +green + +blue) / 3 > 128;
    if (room === 0 || drawn === [room, isDark].join()) return;
    drawn = [room, isDark].join();
    const { data, layout, config } = JSON.parse(JSON.stringify(figure), isDark ? darken : null);
    if (room < layout.width) Object.assign(layout, layout.meta?.narrow);
    layout.width = Math.max(room, Math.min(layout.width, ${NARROW_WIDTH}));
    layout.uirevision = "keeps the zoom";
    if (layout.title?.text) {
      const size = Math.min(15, 1.8 * layout.width / layout.title.text.length);
      layout.title.font = { size, ...layout.title.font };
    }
    const scale = room / layout.width;
    Object.assign(plot.style, { width: layout.width + "px", transform: "scale(" + scale + ")" });
    place.style.height = scale * layout.height + "px";
    if (!plot.isConnected) place.replaceChildren(plot);
    Plotly.react(plot, { data, layout, config });
  };
  Object.assign(place.style, { overflow: "clip", contain: "inline-size" });
  place.redraw = () => requestAnimationFrame(draw);
  new ResizeObserver(place.redraw).observe(place);

  // One watcher serves the page, so that none keeps a cleared chart in memory.
  if (window.fewbitsWatchesTheme) return;
  window.fewbitsWatchesTheme = true;
  const redrawAll = () => document.querySelectorAll(".fewbits-live").forEach((each) => each.redraw());
  new MutationObserver(redrawAll).observe(document.body, { attributes: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawAll);
}`;
