import { enableActions } from "./actions.js";
import { retrySiteScript } from "./assets.js";
import { element } from "./dom.js";
import { Player } from "./player.js";
import { retryFailedMedia } from "./requests.js";
import { embeddedSource, serverSource } from "./source.js";

const config = JSON.parse(element("#config").textContent ?? "");
const embedded = document.querySelector("#recording")?.textContent;
const player = new Player(embedded ? embeddedSource(JSON.parse(embedded)) : serverSource(config), config.status);
// These are for readers without scripts, and would keep text that is later removed.
for (const unused of document.querySelectorAll("noscript, meta[property]")) unused.remove();
enableActions(player);
retrySiteScript();
retryFailedMedia();
player.start();
