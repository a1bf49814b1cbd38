# shellcheck shell=sh
# usage: build.sh FILE DIRECTORY
# Compiles the file, whatever its classes are called, and leaves java's arguments in DIRECTORY/main.
file=$1 out=$2 copy=$2/source/${1##*/}

compile() {
	javac -J-Xms16m -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Duser.language=en \
		-encoding UTF-8 -nowarn -proc:none -Xmaxerrs 20 -sourcepath "$(dirname "$file")" \
		-cp "${CLASSPATH:-.}" -d "$out/classes" "$1" >"$out/errors" 2>&1
}

rm -rf "$out/classes" && mkdir -p "$out/classes" "$out/source" || exit
if ! compile "$file"; then
	# Only a public class must be named after its file, so a copy goes without that word.
	edits=$(sed -n 's/.*:\([0-9][0-9]*\): error: .* should be declared in a file named .*/\1s,public,      ,/p' "$out/errors")
	if [ -z "$edits" ] || ! { sed "$edits" "$file" >"$copy" && compile "$copy"; }; then
		sed "s,$out/source/,," "$out/errors" >&2
		exit 1
	fi
fi

# A class file holds the name of each method after the name's length.
classes=$(cd "$out/classes" && find . -name '*.class' | sort | while read -r class; do
	! tr '\0\4' '  ' <"$class" | LC_ALL=C grep -aq '  main' || echo "${class%.class}"
done | sed 's,^\./,,; s,/,.,g')
main=$classes
if [ "$(echo "$classes" | wc -l)" -gt 1 ]; then
	# Of several classes with a main method, this takes one from the file, and Main if it can.
	# shellcheck disable=SC2086 # a list of class names
	main=$(javap -J-Xms16m -J-XX:+UseSerialGC -cp "$out/classes" $classes | awk -v file="\"${file##*/}\"" '
		/^Compiled from/ { ours = index($0, file) }
		/^[^ ].*\{$/ { match($0, /(class|interface) [^ <]+/); split(substr($0, RSTART, RLENGTH), words) }
		ours && / void main\(/ && (!main || words[2] ~ /(^|\.)Main$/) { main = words[2] }
		END { print main }')
fi
[ "$main" ] || { echo "$file: error: no class has the method 'public static void main(String[] args)'" >&2 && exit 1; }
printf -- '-cp "%s"\n%s\n' "$out/classes:${CLASSPATH:-.}" "$main" >"$out/main"
