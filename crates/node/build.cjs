// Fills `built/` with the native module and the command's shim. `npm pack` runs it.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const NATIVE = `built/${process.platform}-${process.arch}.node`;
const here = (/** @type {string} */ name) => path.join(__dirname, name);

/** Compiles the library, and gives its file. */
function compile() {
  const flags = ["--release", "--locked", "--message-format=json-render-diagnostics"];
  const log = execFileSync("cargo", ["rustc", ...flags, "--", "-Cstrip=symbols"], {
    cwd: __dirname,
    encoding: "utf8",
    maxBuffer: 1 << 26,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const messages = log
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  /** @type {string[]} */
  const files = messages.findLast((it) => it.reason === "compiler-artifact").filenames;
  return files.filter((file) => /\.(so|dylib|dll)$/.test(file))[0];
}

/** @param {string} root a package's folder @param {{native: boolean, shim: boolean}} wanted */
function fill(root, { native, shim }) {
  const built = path.join(root, "built");
  fs.rmSync(built, { recursive: true, force: true });
  fs.mkdirSync(built);
  fs.copyFileSync(here("../../LICENSE"), path.join(root, "LICENSE"));
  if (shim) fs.cpSync(here("../targets/adapters/trimcheck-shim"), built, { recursive: true });
  if (native) fs.copyFileSync(compile(), path.join(root, NATIVE));
}

if (require.main === module) fill(__dirname, { native: true, shim: true });

module.exports = { NATIVE, fill };
