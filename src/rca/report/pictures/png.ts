// Import this module only when it is needed: it loads a native library.
import { createRequire } from "node:module";
import { renderAsync } from "@resvg/resvg-js";
import { font, width } from "./canvas.ts";

const fontFiles = ["DejaVuSans", "DejaVuSans-Bold"].map((name) =>
  createRequire(import.meta.url).resolve(`dejavu-fonts-ttf/ttf/${name}.ttf`),
);

export async function toPng(svg: string): Promise<Buffer> {
  const image = await renderAsync(svg, {
    background: "white",
    fitTo: { mode: "width", value: 2 * width },
    font: { loadSystemFonts: false, fontFiles, defaultFontFamily: font },
  });
  return image.asPng();
}
