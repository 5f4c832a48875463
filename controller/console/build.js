// Bundles the console into target/, which Maven puts into the controller's jar.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { parse } from "smol-toml";

const contract = parse(readFileSync("../../protocol/contract.toml", "utf8"));

rmSync("target", { recursive: true, force: true });
cpSync("static", "target", { recursive: true });
const { metafile } = buildSync({
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/style/main.css", out: "console" },
  ],
  outdir: "target",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  legalComments: "none",
  metafile: true,
  define: { DROP_REASONS: JSON.stringify(contract.drop_reasons) },
});
for (const name of ["console.js", "console.css"]) {
  writeFileSync(`target/${name}.gz`, gzipSync(readFileSync(`target/${name}`)));
}

const bundled = Object.keys(metafile.inputs).flatMap(
  (input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const licences = [...new Set(bundled)].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
});
writeFileSync("target/licences.txt", licences.join("\n\n"));
