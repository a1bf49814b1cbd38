// Looks up the modules that a program requires first, and runs none of them.
const fs = require("fs");
const file = require("path").resolve(process.argv[1]);
const { resolve } = require("module").createRequire(file);
const source = fs.readFileSync(fs.existsSync(file) ? file : 0, "utf8");
const step = /[\s;]+|(?:#!|\/\/).*|\/\*[^]*?\*\/|(["'])use strict\1|(?:const|let|var) [\w\s$,:{}]+= *require\((["'])([^"'\\\n]+)\2\)/y;

for (let found; (found = step.exec(source)); ) {
  try {
    // A module that is not built in may provide the later ones.
    if (found[3] && resolve(found[3]).startsWith("/")) break;
  } catch (error) {
    console.error(`Error: ${error.message.split("\n")[0]}`);
    process.exit(1);
  }
}
