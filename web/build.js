// Bundles each file of entries/ into the Python package, with the font and every licence.

import { copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const VENDOR = join(HERE, "../service/cutwise_service/web/assets/vendor");
const FONT = "@fontsource-variable/inter";

async function licence(name) {
  const folder = join(HERE, "node_modules", name);
  const { version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
  const text = await readFile(join(folder, file), "utf8");
  return `== ${name} ${version} (${license}) ==\n\n${text.trim()}\n`;
}

async function writeLicences(stem, names) {
  const texts = await Promise.all([...new Set(names)].sort().map(licence));
  await writeFile(join(VENDOR, `${stem}.LICENSE.txt`), texts.join("\n"));
}

async function bundle(stem) {
  const { metafile } = await build({
    absWorkingDir: HERE,
    entryPoints: [`entries/${stem}.js`],
    outdir: VENDOR,
    banner: { js: `// Built by \`make web\`. Licences: ${stem}.LICENSE.txt` },
    bundle: true,
    format: "esm",
    legalComments: "none",
    metafile: true,
    minify: true,
    target: "es2022",
  });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/(?<=node_modules\/)(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  await writeLicences(stem, packages);
}

await rm(VENDOR, { recursive: true, force: true });
for (const entry of await readdir(join(HERE, "entries"))) await bundle(entry.replace(/\.js$/, ""));
await copyFile(
  join(HERE, "node_modules", FONT, "files/inter-latin-wght-normal.woff2"),
  join(VENDOR, "inter.woff2"),
);
await writeLicences("inter", [FONT]);
