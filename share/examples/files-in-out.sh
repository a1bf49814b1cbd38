#!/bin/sh
# Files in, files out: makes out/plot.png from sales.csv, whose first lines the model may see.
exec sbx-loop --put "$(dirname "$0")/sales.csv" --peek --get plot.png --to out \
	--setup 'pip install matplotlib' "$@" \
	'Plot revenue by month from sales.csv with matplotlib, save it as plot.png, and print the totals.'
