// Installs the package in the current folder at the versions that it has locked.
const { execFileSync, spawnSync } = require("child_process");
const { existsSync } = require("fs");

// In a workspace, the lock file is at the root.
const root = execFileSync("npm", ["prefix"], { encoding: "utf8" }).trim();
const find = (...names) => names.find((name) => existsSync(`${root}/${name}`));

const isLocked = find("package-lock.json", "npm-shrinkwrap.json");
// npm follows the lock file of Yarn 1, but none of these.
const foreign = find("pnpm-lock.yaml", "bun.lock", "bun.lockb", ".yarnrc.yml");
if (foreign && !isLocked) {
  console.error(
    `This project has ${foreign}, so npm would not install its locked versions. ` +
      "Give the gate a `setup` that runs the project's package manager, as `release-sentinel init` does.",
  );
  process.exit(1);
}
const install = isLocked ? ["ci"] : ["install", "--no-save"];
const { status } = spawnSync("npm", [...install, "--no-audit", "--no-fund"], { stdio: "inherit" });
process.exit(status === 0 ? 0 : 1);
