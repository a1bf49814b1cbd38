# A whole evaluation, in the current folder.  Each file appears only when it is complete, so this can
# be interrupted, run again, and run under `make -j`.
#
#     make -f .../Makefile PROBLEMS=HumanEval.jsonl.gz MODELS='a b'           # ask these models
#     make -f .../Makefile PROBLEMS=HumanEval.jsonl.gz SAMPLES='a.jsonl b.jsonl'  # score what they gave
PROBLEMS = HumanEval.jsonl.gz
SAMPLES =
# "default" is the model of the environment.  A name cannot hold a colon here; set OPENAI_MODEL then.
MODELS = $(if $(SAMPLES),,default)
# Samples of each problem, and attempts at each sample.
N = 1
ATTEMPTS = 1
JOBS = $(shell nproc)
# For sbx-loop and sbx-exec alike, as in: -b daytona --setup 'pip install numpy'
OPTIONS =

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
SUMMARIES = $(MODELS:%=asked/%.summary.json) $(SAMPLES:%.jsonl=%.summary.json)
SHELL = bash
.SHELLFLAGS = -e -o pipefail -c
.SECONDARY:
.PHONY: report

report: $(SUMMARIES)
	@jq -r '"\(input_filename): \(.solved) of \(.samples) solved" + ([to_entries[] | select(.key | startswith("pass@"))'\
	' | ", \(.key) = \(.value * 1000 | round | "\(. / 10 | floor).\(. % 10)")%"] | add)' $^

problems.list: $(PROBLEMS)
	gzip -cdf <$< >$@.new && mv $@.new $@

# The log lets a second run go on where this one stopped.  After changing N, ATTEMPTS or OPTIONS,
# use `make -B`: the log still spares what has not changed.
asked/%.results.jsonl: problems.list
	mkdir -p $(@D)
	jq -cf $(HERE)tasks.jq --argjson n $(N) $< | sbx-loop -j $(JOBS) --attempts $(ATTEMPTS) --quiet \
	    $(patsubst %,--model %,$(filter-out default,$*)) $(OPTIONS) --log asked/$*.log --no-fail >$@.new
	mv $@.new $@

%.results.jsonl: %.jsonl problems.list
	jq -cnf $(HERE)samples.jq --slurpfile problems problems.list $< | \
	    sbx-exec --new -j $(JOBS) $(OPTIONS) --no-fail >$@.new
	mv $@.new $@

%.summary.json: %.results.jsonl
	jq -nf $(HERE)summary.jq $< >$@.new && mv $@.new $@
