// Bundles src/ into dist/, split by command. Node takes longer to find and link 400 modules than to judge a cluster.
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, relative, sep } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { build, type Plugin } from "rolldown";
import { codeVersion } from "../src/config/code-version.ts";
import { codeCache } from "./code-cache.ts";

/** The libraries that most commands load. The rest are loaded from node_modules. */
const bundled = [
  ...["commander", "croner", "fastest-levenshtein", "ipaddr.js", "p-limit", "p-timeout"],
  ...["safe-stable-stringify", "simple-statistics", "stemmer", "yaml", "zod"],
];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys(dependencies).filter((name) => !bundled.includes(name));
const threads = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith("-thread.ts"));

/** A module finds the package's files from where it lies in src/, and a code version is that of the source. */
const asInSource: Plugin = {
  name: "as-in-source",
  transform: {
    filter: { id: /\.ts$/, code: /import\.meta\.url|= codeVersion\(/ },
    handler(code, id) {
      const place = JSON.stringify(relative("dist", id).replaceAll(sep, "/"));
      return code
        .replaceAll("import.meta.url", `new URL(${place}, import.meta.url).href`)
        .replace(
          /= codeVersion\(([^)]*?),?\s*\)/g,
          (_, names) => `= () => "${codeVersion(...JSON.parse(`[${names}]`))()}"`,
        );
    },
  },
};

await build({
  input: ["src/cli.ts", ...threads.map((name) => `src/${name}`)],
  platform: "node",
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  plugins: [asInSource, codeCache(["rca", "live"])],
  output: {
    dir: "dist",
    cleanDir: true,
    comments: { legal: true, annotation: false, jsdoc: false },
    // V8 keeps ASCII text in half the room, and Node reads it faster.
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
    // What `ongrid rca` loads lies in two files, and none of it in those that every command loads.
    codeSplitting: {
      groups: [
        { name: "input-error", test: /input-error\.ts$/ },
        { name: "rca", test: /commands.rca\.ts$/ },
        { name: "live", test: /commands.open-live\.ts$/ },
      ],
    },
  },
});
chmodSync("dist/cli.js", 0o755);

// What a first start unpacks. It takes seconds to make, so it is kept for the next build.
const { version } = JSON.parse(readFileSync("node_modules/@electric-sql/pglite/package.json", "utf8"));
const empty = `node_modules/.cache/ongrid/empty-database-${version}.tar.gz`;
if (!existsSync(empty)) {
  mkdirSync(dirname(empty), { recursive: true });
  const pglite = await PGlite.create();
  await pglite.exec("CHECKPOINT");
  writeFileSync(empty, Buffer.from(await (await pglite.dumpDataDir("gzip")).arrayBuffer()));
  await pglite.close();
}
copyFileSync(empty, "dist/empty-database.tar.gz");
