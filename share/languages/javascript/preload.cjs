// Node queues what a full pipe does not take, and would lose it at a crash or at process.exit().
for (const stream of [process.stdout, process.stderr])
  if (stream._handle && stream._handle.setBlocking) stream._handle.setBlocking(true);

// Before 20.19, Node does not see by itself that a .js file is an ES module.
const flag = "--experimental-default-type";
const file = process.argv[1] || "";
if (!process.features.require_module && process.allowedNodeEnvironmentFlags.has(flag) &&
    !process.execArgv.includes(`${flag}=module`) && file.endsWith(".js")) {
  try {
    require("vm").compileFunction(require("fs").readFileSync(file, "utf8"));
  } catch (error) {
    if (/import statement|import\.meta|token 'export'|await is only/.test(error.message)) {
      const words = [`${flag}=module`, ...process.execArgv, ...process.argv.slice(1)];
      const ran = require("child_process").spawnSync(process.execPath, words, { stdio: "inherit" });
      if (ran.signal) process.kill(process.pid, ran.signal);
      process.exit(ran.status);
    }
  }
}
