import { rm } from "node:fs/promises";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, outdir: "static/dist", target: "es2022", logLevel: "warning" };

await rm(shared.outdir, { recursive: true, force: true });
// The player fetches the terminal by an address that the page gives it.
await build({
  ...shared,
  entryPoints: { player: "static/replay/main.js", terminal: "static/replay/terminal.js" },
  format: "esm",
  external: ["./terminal.js"],
});
// An exported file can fetch nothing, so its script is whole.
await build({ ...shared, entryPoints: { site: "static/replay/site.js", offline: "static/replay/main.js" } });
await build({ ...shared, entryPoints: ["static/replay/admin.js"] });
await build({ ...shared, entryPoints: ["static/css/site.css", "static/css/admin.css", "static/css/insight.css"] });
