import { rm } from "node:fs/promises";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, outdir: "static/dist", target: "es2022", logLevel: "warning" };

await rm(shared.outdir, { recursive: true, force: true });
await build({ ...shared, entryPoints: { player: "static/replay/main.js" }, format: "esm", splitting: true });
// An exported file cannot fetch chunks, so its script is whole.
await build({ ...shared, entryPoints: { site: "static/replay/site.js", offline: "static/replay/main.js" } });
await build({ ...shared, entryPoints: ["static/css/site.css", "static/css/admin.css", "static/css/insight.css"] });
