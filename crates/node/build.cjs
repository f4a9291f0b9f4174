// Fills `built/` with the native module and the command's shim. `npm pack` runs it.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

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
  const messages = log.trim().split("\n").map((line) => JSON.parse(line));
  /** @type {string[]} */
  const files = messages.findLast((it) => it.reason === "compiler-artifact").filenames;
  return files.filter((file) => /\.(so|dylib|dll)$/.test(file))[0];
}

fs.rmSync(here("built"), { recursive: true, force: true });
fs.cpSync(here("../targets/adapters/trimcheck-shim"), here("built"), { recursive: true });
fs.copyFileSync(here("../../LICENSE"), here("LICENSE"));
// A release has a package for each platform, and this one only names those.
if (!("optionalDependencies" in JSON.parse(fs.readFileSync(here("package.json"), "utf8")))) {
  fs.copyFileSync(compile(), here(`built/${process.platform}-${process.arch}.node`));
}
