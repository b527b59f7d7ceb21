import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import type { OutputChunk, Plugin } from "rolldown";
import { parseAst } from "rolldown/parseAst";

interface Parted {
  /** A function of the chunk's imports, which returns its exports. */
  script: string;
  /** What is left of the module: it runs the script. */
  module: string;
}

function part({ code, fileName }: OutputChunk): Parted {
  const { body } = parseAst(code);
  const imports = body.filter((node) => node.type === "ImportDeclaration");
  const exports = body.filter((node) => node.type === "ExportNamedDeclaration");
  const textOf = (nodes: { start: number; end: number }[], separator: string): string =>
    nodes.map(({ start, end }) => code.slice(start, end)).join(separator);
  const namesIn = (nodes: { specifiers: { local: { start: number; end: number } }[] }[]): string => {
    const locals = nodes.flatMap(({ specifiers }) => specifiers.map(({ local }) => textOf([local], "")));
    return [...new Set(locals)].join(", ");
  };
  const statements = textOf(
    body.filter(({ type }) => type !== "ImportDeclaration" && type !== "ExportNamedDeclaration"),
    "\n",
  )
    .replaceAll("import.meta.url", "$url")
    .replaceAll('import("', '$import("');
  return {
    script: `(function ($url, $import, ${namesIn(imports)}) { "use strict";\n${statements}\nreturn { ${namesIn(exports)} };\n})`,
    module: `${textOf(imports, "\n")}
import { readFileSync as $read } from "node:fs";
import { Script as $Script } from "node:vm";
const $file = new URL("${fileName}.script", import.meta.url);
const $script = new $Script($read($file, "utf8"), { filename: $file.href, cachedData: $read(new URL($file + ".cache")) });
const { ${namesIn(exports)} } = $script.runInThisContext()(import.meta.url, (id) => import(id), ${namesIn(imports)});
${textOf(exports, "\n")}
`,
  };
}

function compiledWhole(script: string, filename: string): Buffer {
  setFlagsFromString("--no-lazy");
  const compiled = new Script(script, { filename });
  // A cache is good only under the flags that it was saved under.
  setFlagsFromString("--lazy");
  return compiled.createCachedData();
}

/**
 * Ships these chunks with V8's bytecode, which Node 20 takes for a script and not for a module. Another version of Node
 * passes the bytecode over and compiles the text. The chunks may be in no cycle, and may export no variable that changes.
 */
export function codeCache(names: string[]): Plugin {
  return {
    name: "code-cache",
    generateBundle(_options, bundle) {
      for (const chunk of Object.values(bundle)) {
        if (chunk.type !== "chunk" || chunk.isDynamicEntry || !names.includes(chunk.name)) continue;
        const { script, module } = part(chunk);
        const fileName = `${chunk.fileName}.script`;
        this.emitFile({ type: "asset", fileName, source: script });
        this.emitFile({ type: "asset", fileName: `${fileName}.cache`, source: compiledWhole(script, fileName) });
        chunk.code = module;
      }
    },
  };
}
