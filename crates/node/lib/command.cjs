#!/usr/bin/env node
// The `trimcheck` command.

const { native } = require("./native.cjs");

process.exit(native.runCommand(["trimcheck", ...process.argv.slice(2)]));
