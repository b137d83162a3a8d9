import { enableActions } from "./actions.js";
import { element } from "./dom.js";
import { Player } from "./player.js";
import { embeddedSource, serverSource } from "./source.js";

const config = JSON.parse(element("#config").textContent ?? "");
const embedded = document.querySelector("#recording")?.textContent;
const player = new Player(embedded ? embeddedSource(JSON.parse(embedded)) : serverSource(config), config.status);
enableActions(player);
player.start();
