# shellcheck shell=sh
# usage: build.sh FILE DIRECTORY
# Translates the file and those that it imports, and makes DIRECTORY/program a link to the result.
# Types are not checked, because few machines have Node's own.  With --noLib, tsc stops after the syntax.
file=$1 out=$2/js
case $file in /*) whole=$file ;; *) whole=$PWD/$file ;; esac
result=$out${whole%.*}.js

# translate MODULE-KIND PACKAGE-TYPE
translate() {
	rm -rf "$out" && mkdir -p "$out$PWD" && echo "{\"type\": \"$2\"}" >"$out/package.json" || exit
	[ ! -d node_modules ] || ln -s "$PWD/node_modules" "$out$PWD/"
	said=$(tsc --noLib --pretty false --target es2022 --useDefineForClassFields false --module "$1" \
		--esModuleInterop --experimentalDecorators --rootDir / --outDir "$out" "$file" 2>&1)
	! printf '%s\n' "$said" | grep 'error TS1[0-9]*:' >&2 || exit 1
	[ -f "$result" ] || { printf '%s\n' "$said" >&2 && exit 1; }
}

translate commonjs commonjs
# Only an ES module may have import.meta, or await at its top level.
if grep -Eq 'await|import\.meta' "$result" && ! node --check "$result" 2>/dev/null; then
	translate es2022 module
fi
ln -sf "$result" "$2/program"
