# shellcheck shell=sh
# usage: build.sh FILE PROGRAM
errors=$(mcs -optimize+ -unsafe -warn:0 -langversion:latest -r:System.Numerics -out:"$2" "$1" 2>&1) && exit
printf '%s\n' "$errors" >&2
# The compiler's own words for newer syntax do not say what is wrong.
case $errors in *CS1525* | *CS0116* | *CS5001* | *CS1514* | *CS9010*)
	echo "note: this compiler knows only C# 7, which has no top-level statements, records or 'namespace X;'." \
		"The program needs a class with a static Main method." >&2
	;;
esac
exit 1
