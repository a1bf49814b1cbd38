# What the loop needs to know of a fresh solution, each followed by a NUL: the workdir, whether the
# record has a check, the imports, and the words of the command that tries them, if there are any.
(.solution.imports // "") as $imports
| .sandbox.workdir,
  (.exec | if type == "object" then .command else . end | . != null),
  $imports,
  if $imports | test("\\S") then .solution.check[]? else empty end
| tostring + "\u0000"
