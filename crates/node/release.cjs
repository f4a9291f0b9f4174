// Packs one npm package of a release into a folder.
//
//   node release.cjs platform FOLDER    this machine's native module, as `trimcheck-OS-CPU`
//   node release.cjs main FOLDER        all the rest, which names those as optional dependencies

const { execSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const { NATIVE, fill } = require("./build.cjs");

const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];

const [which, folder] = process.argv.slice(2);
const manifest = JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8"));
const { version, license } = manifest;
const stage = fs.mkdtempSync(path.join(os.tmpdir(), "trimcheck-"));

/** @returns {object} */
function stagePlatform() {
  const { platform, arch } = process;
  fill(stage, { native: true, shim: false });
  const description = "The native module of trimcheck for one platform";
  const name = `trimcheck-${platform}-${arch}`;
  return { name, version, description, license, main: NATIVE, os: [platform], cpu: [arch] };
}

/** @returns {object} */
function stageMain() {
  fill(stage, { native: false, shim: true });
  for (const name of ["lib", "README.md"]) {
    fs.cpSync(path.join(__dirname, name), path.join(stage, name), { recursive: true });
  }
  const optional = PLATFORMS.map((platform) => [`trimcheck-${platform}`, version]);
  return { ...manifest, scripts: undefined, optionalDependencies: Object.fromEntries(optional) };
}

const staged = which === "platform" ? stagePlatform() : stageMain();
fs.writeFileSync(path.join(stage, "package.json"), JSON.stringify(staged, null, 2));
const tarball = execSync("npm pack --silent", { cwd: stage, encoding: "utf8" }).trim();
fs.mkdirSync(folder, { recursive: true });
fs.copyFileSync(path.join(stage, tarball), path.join(folder, tarball));
fs.rmSync(stage, { recursive: true });
