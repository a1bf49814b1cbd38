// usage: run-tests.cjs SUITE PROGRAM
// Runs a suite for node:test, and judges it by the report.  sbx-languages(7) has the contract.
// A PROGRAM of "." is a whole project, which is tested in place.
//
// As under `node --test`, each file gets a process.  There, this module is also the reporter.  The
// program shares that process, so a report counts only if it ends with a secret word.
"use strict";
const { spawnSync } = require("child_process");
const fs = require("fs");
const { createRequire, isBuiltin } = require("module");
const path = require("path");
const { pathToFileURL } = require("url");

const [PASSED, FAILED, UNFIT] = [0, 1, 3];
const [SECRET_FD, REPORT_FD] = [3, 4];
const SOURCE = /\.([cm]?js|ts)$/;
const TEST_PATH = /(^|\/)(tests?|__tests__|spec)\/|(^|[/._-])(test|spec)\.\w+$|(^|\/)test[-_][^/]*$/;
const PASSED_LIST = "/tmp/.sbx-passed";
const isProject = process.argv.at(-1) === ".";
const { stringify } = JSON;
const { writeSync } = fs;

// The process of one file.

let secret, loaded, reporting, suiteLines, suiteFile;

// A skip that is written out in the suite is its author's choice.  The program may cause any other.
function isMeant({ file, line }) {
  const text = file && [suiteFile, pathToFileURL(suiteFile).href].includes(file) ? suiteLines[line - 1] : "";
  return /\.(skip|todo)\)?\(|\b(skip|todo): *(true\b|["'`])/.test(text);
}

module.exports = async function* report(events) {
  reporting = true;
  for await (const { type, data } of events) {
    if (type !== "test:pass" && type !== "test:fail") continue;
    const skipped = data.skip !== undefined || data.todo !== undefined;
    const { type: kind, error } = data.details || {};
    // A project's tests often skip themselves on a condition.
    if (skipped && (isProject || isMeant(data))) continue;
    const failed = skipped || type === "test:fail";
    if (kind === "suite" && (!failed || (error && error.failureType === "subtestsFailed"))) continue;
    writeSync(REPORT_FD, `${stringify([failed, data.name + (skipped ? " (skipped)" : "")])}\n`);
  }
  if (loaded) writeSync(REPORT_FD, `${secret}\n`);
};

async function runFile(file) {
  secret = fs.readFileSync(SECRET_FD, "utf8");
  fs.closeSync(SECRET_FD);
  suiteFile = fs.realpathSync(file);
  suiteLines = fs.readFileSync(file, "utf8").split("\n");
  for (const stream of [process.stdout, process.stderr]) stream._handle?.setBlocking?.(true);
  const assert = require("assert"), test = require("node:test");
  // The program must not replace these.  Their lazy properties are read first.
  for (const shared of [assert, assert.strict, test]) Object.values(shared), Object.freeze(shared);
  require.extensions[".ts"] = (module, name) => (module.exports = require(name.replace(/ts$/, "js")));
  process.argv.splice(1, Infinity, suiteFile);
  await import(pathToFileURL(suiteFile));
  loaded = true;
  // A project's helper may use node:test and have no test, so that no reporter starts.
  if (isProject) process.once("beforeExit", () => reporting || writeSync(REPORT_FD, `${secret}\n`));
}

// The runner.

function finish(status, summary) {
  writeSync(2, `\n${summary.replace(/\s+/g, " ")}\n`);
  process.exit(status);
}

function walk(place) {
  if (!fs.statSync(place).isDirectory()) return [place];
  const isOwn = (entry) => entry.name !== "node_modules" && !(isProject && (entry.name.startsWith(".") || entry.isSymbolicLink()));
  return fs.readdirSync(place, { withFileTypes: true }).filter(isOwn).map(({ name }) => path.join(place, name)).sort().flatMap(walk);
}

function manifest() {
  try {
    return JSON.parse(fs.readFileSync("package.json", "utf8")) ?? {};
  } catch {
    return {};
  }
}

// Writes a .js file beside each .ts file, and returns the first syntax error.  Types are not checked.
function translate(files, kind = "commonjs") {
  if (!files.length) return undefined;
  const options = `--noLib --noResolve --pretty false --target es2022 --module ${kind} --esModuleInterop --useDefineForClassFields false --experimentalDecorators`;
  const ran = spawnSync("tsc", [...options.split(" "), ...files], { encoding: "utf8" });
  if (ran.error) finish(UNFIT, "the sandbox has no 'tsc'; install the package 'node-typescript'");
  return ran.stdout.split("\n").find((line) => /error TS1\d*:/.test(line));
}

const isTypeScript = (file) => file.endsWith(".ts") && !file.endsWith(".d.ts");
const translated = (file) => file.replace(/\.ts$/, ".js");

// Returns the options that the file needs.  Before 20.19, Node must be told of an ES module.
function vet(file) {
  const check = (options) => spawnSync(process.execPath, [...options, "--check", file], { encoding: "utf8" });
  const plain = check([]), asModule = ["--experimental-default-type=module"];
  const isModule = plain.status !== 0 && check(asModule).status === 0;
  if (plain.status !== 0 && !isModule && !isProject)
    finish(UNFIT, `the suite has a syntax error: ${file}: ${/^\w*Error.*/m.exec(plain.stderr)}`);
  const imports = /^(?:import [^"']*|(?:const|let|var) [^="']+= *[\w$]*\(?require\()["']([^"'./#][^"']*)["']/gm;
  for (const [, name] of fs.readFileSync(file, "utf8").matchAll(imports)) {
    try {
      if (!isBuiltin(name) && !(isProject && `${name}/`.startsWith(`${manifest().name}/`))) createRequire(path.resolve(file)).resolve(name);
    } catch (error) {
      if (error.code === "MODULE_NOT_FOUND") finish(UNFIT, `the suite needs the module '${name}'; install it with --setup`);
    }
  }
  return isModule ? asModule : [];
}

// Returns a pair for each test: whether it failed, and its name.
function judge(file, options) {
  const word = require("crypto").randomBytes(12).toString("hex");
  const reporters = ["spec", pathToFileURL(__filename).href].flatMap((name) => [`--test-reporter=${name}`, "--test-reporter-destination=stdout"]);
  const scratch = fs.mkdtempSync(path.join(require("os").tmpdir(), "suite-"));
  fs.writeFileSync(path.join(scratch, "secret"), word);
  const given = fs.openSync(path.join(scratch, "secret"));
  fs.rmSync(scratch, { recursive: true });
  const ran = spawnSync(process.execPath, [...options, ...reporters, __filename, "--file", file, ...(isProject ? ["."] : [])],
    { stdio: [0, 1, 2, given, "pipe"], maxBuffer: 1 << 28 });
  fs.closeSync(given);
  const lines = String(ran.output?.[REPORT_FD] ?? "").split("\n").slice(0, -1);
  const tests = lines.flatMap((line) => {
    try {
      const [failed, name] = JSON.parse(line);
      return [[failed !== false, String(name)]];
    } catch {
      return [];
    }
  });
  if (lines.at(-1) !== word) tests.push([true, `${file} (did not run to its end)`]);
  else if (ran.status !== 0 && !tests.some(([failed]) => failed)) tests.push([true, `${file} (ended with an error)`]);
  return tests;
}

// Returns those of the suite's sources that use node:test, without the translations of any.
function choose(suite, sources) {
  const files = sources.filter((file) => /["']node:test["']/.test(fs.readFileSync(file, "utf8")));
  if (!files.length) finish(UNFIT, `'${suite}' has no tests for node:test; --check runs any other tests`);
  const made = new Set(files.filter(isTypeScript).map(translated));
  return files.filter((file) => !made.has(file) && !file.endsWith(".d.ts"));
}

function testProgram(suite, program) {
  const isDirectory = fs.statSync(suite).isDirectory();
  // A directory's tests may look for the program beside them, where the author's own may lie.
  const beside = isDirectory ? path.join(suite, path.basename(program)) : undefined;
  const sources = walk(suite).filter((file) => SOURCE.test(file) && file !== beside);
  const fault = translate(sources.filter(isTypeScript));
  if (fault) finish(UNFIT, `the suite has a syntax error: ${fault}`);
  const files = choose(suite, sources).map(translated);
  const options = files.map(vet);

  const mistake = translate([program].filter(isTypeScript));
  if (mistake) finish(FAILED, `the program does not compile: ${mistake}`);
  if (beside) {
    fs.rmSync(translated(beside), { force: true });
    fs.symlinkSync(path.resolve(translated(program)), translated(beside));
  }
  return files.flatMap((file, index) => judge(file, options[index]));
}

function translateProject() {
  const files = walk(".").filter(isTypeScript), isModule = manifest().type === "module";
  const mistake = translate(files, isModule ? "es2022" : "commonjs");
  if (mistake) finish(FAILED, `the project does not compile: ${mistake}`);
  for (const file of isModule ? files.map(translated) : [])
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/\b((?:from|import)[ (]*["']\.[^"']*)\.ts(?=["'])/g, "$1.js"));
}

function testProject(suite) {
  fs.writeFileSync(PASSED_LIST, "");
  const files = choose(suite, walk(suite).filter((file) => SOURCE.test(file) && (file === suite || TEST_PATH.test(file))));
  if (files.some(isTypeScript)) translateProject();
  return files.flatMap((file) => {
    const tests = judge(translated(file), vet(translated(file)));
    // Tests may share a name, which then stands for them all.
    const lost = new Set(tests.filter(([failed]) => failed).map(([, name]) => name));
    const lines = tests.filter(([, name]) => !lost.has(name)).map(([, name]) => `${file}::${name.replace(/\s/g, " ")}\n`);
    fs.appendFileSync(PASSED_LIST, lines.join(""));
    return tests;
  });
}

function main(suite, program) {
  if (!process.allowedNodeEnvironmentFlags.has("--test-reporter"))
    finish(UNFIT, `suites need Node 18.19 or later, and this is ${process.version}`);
  if (!fs.existsSync(suite)) finish(UNFIT, `cannot read '${suite}'`);
  const tests = isProject ? testProject(suite) : testProgram(suite, program);
  const names = tests.filter(([failed]) => failed).map(([, name]) => name);
  if (names.length) finish(FAILED, `${names.length} of ${tests.length} tests failed: ${names.join(", ").slice(0, 2000)}`);
  finish(tests.length ? PASSED : FAILED, tests.length ? `all ${tests.length} tests passed` : "no test ran");
}

if (require.main === module) {
  if (process.argv[2] === "--file") runFile(process.argv[3]);
  else main(process.argv[2], process.argv[3]);
}
