// Starts the page.

import { startCode } from "./code.js";
import { showComparison } from "./comparison.js";
import { fill, part } from "./dom.js";
import { data } from "./model.js";
import { drawOccupancy, startOverview } from "./overview.js";
import { choose, readAddress, state, watch } from "./state.js";
import { redrawWaves, startWaves } from "./waves.js";

const themes = part("theme", HTMLSelectElement);
themes.addEventListener("change", () => choose({ theme: themes.value }));
watch(["theme"], () => {
  document.documentElement.dataset.theme = state.theme;
  themes.value = ["light", "dark"].includes(state.theme) ? state.theme : "";
});
// A canvas keeps the colours that it was drawn in.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  drawOccupancy();
  redrawWaves();
});

fill("footer", `Written by sqtt ${data.version}. The address keeps what is chosen.`);
showComparison();
startOverview();
startCode();
startWaves();
addEventListener("hashchange", readAddress);
readAddress();
