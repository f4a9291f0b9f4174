// Loads the native module: the one that was packed with this file, or else the platform's package.

const fs = require("node:fs");
const path = require("node:path");

/**
 * @typedef {(start: number, end: number) => string[]} Write
 * @typedef {(start: number, end: number, keys: string[], words: string[], longest: number, deepest: number) => number | null} Find
 * @typedef {object} Run
 * @property {() => [line: string, seconds: number] | null} fetch
 * @property {(line: string | null) => void} reply
 * @property {() => [status: number, text: string, json: string | null]} finish
 * @typedef {object} Provider
 * @property {() => string} about
 * @property {() => string} requests
 * @property {() => [status: number, text: string]} finish
 * @typedef {object} Native
 * @property {(command: string, options: string, weighed: string, size: number, write: Write, find: Find) => string} answer
 * @property {(words: string[]) => number} runCommand
 * @property {new (call: string) => Run} Run
 * @property {new (options: string) => Provider} Provider
 * @property {() => string[]} providerHosts
 * @property {number} MAX_DEPTH
 * @property {number} MAX_BYTES
 */

const platform = `${process.platform}-${process.arch}`;
const packed = path.join(__dirname, `../built/${platform}.node`);

/** @type {Native} */
const native = require(fs.existsSync(packed) ? packed : `trimcheck-${platform}`);

module.exports = { native };
