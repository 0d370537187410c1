// Reads a JSON list of [formula, isDisplay] and prints a JSON list of KaTeX's complaints.
const katex = require("katex");

const complaints = [];
for (const [formula, displayMode] of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
  try {
    katex.renderToString(formula, { displayMode, strict: "error" });
  } catch (error) {
    complaints.push(`${formula}: ${error.message}`);
  }
}
console.log(JSON.stringify(complaints));
