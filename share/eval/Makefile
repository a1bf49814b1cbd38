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
$(if $(filter-out %.jsonl,$(SAMPLES)),$(error each of SAMPLES must be a .jsonl file))
SHELL = bash
.SHELLFLAGS = -e -o pipefail -c
.SECONDARY:
.PHONY: report always
# A batch fills every core, and a second one beside it would make right programs time out.
.NOTPARALLEL:

report: $(SUMMARIES)
	@jq -r '"\(input_filename): \(.solved) of \(.samples) solved" + ([to_entries[] | select(.key | startswith("pass@"))'\
	' | ", \(.key) = \(.value * 1000 | round | "\(. / 10 | floor).\(. % 10)")%"] | add)' $^

# make does not notice a changed variable, but it does notice this file.
settings: export SETTINGS = $(PROBLEMS) $(N) $(ATTEMPTS) $(OPTIONS) $(OPENAI_MODEL) $(SBX_BACKEND)
settings: always
	@cksum <<<"$$SETTINGS" | cmp -s - $@ || cksum <<<"$$SETTINGS" >$@

# Files that were joined with cat may have a byte order mark in the middle.
READ = gzip -cdf <$< | sed 's/^\xef\xbb\xbf//'
# After a tool's error, the results so far are summed up, and the next run tries again.
KEEP = >$@.new || { jq -nf $(HERE)summary.jq $@.new && false; } && mv $@.new $@

problems.list: $(PROBLEMS) settings
	$(READ) >$@.new && mv $@.new $@

asked/%.results.jsonl: problems.list
	mkdir -p $(@D)
	jq -cf $(HERE)tasks.jq --argjson n $(N) $< | sbx-loop -j $(JOBS) --attempts $(ATTEMPTS) --quiet \
	    $(patsubst %,--model %,$(filter-out default,$*)) $(OPTIONS) --log asked/$*.log --no-fail $(KEEP)

%.results.jsonl: %.jsonl problems.list
	$(READ) | jq -cnf $(HERE)samples.jq --slurpfile problems problems.list | \
	    sbx-exec --new -j $(JOBS) $(OPTIONS) --no-fail $(KEEP)

%.summary.json: %.results.jsonl
	jq -nf $(HERE)summary.jq $< >$@.new && mv $@.new $@
