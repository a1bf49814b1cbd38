# A whole evaluation, in the current directory.  Each file appears only when it is complete, so this can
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
# "apart" keeps the tests out of the program's reach.  "openai" runs both in one process, as OpenAI's harness does.
METHOD = apart
# For sbx-loop and sbx-check alike, as in: -b daytona --setup 'pip install numpy'
OPTIONS =
# How SAMPLES start Python: as in "--preload numpy", or empty for a cold start.
WARM = --warm

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
SUMMARIES = $(MODELS:%=asked/%.summary.json) $(SAMPLES:%.jsonl=%.summary.json)
$(if $(filter-out %.jsonl,$(SAMPLES)),$(error each of SAMPLES must be a .jsonl file))
$(if $(filter apart openai,$(METHOD)),,$(error METHOD must be apart or openai))
SHELL = bash
.SHELLFLAGS = -e -o pipefail -c
.SECONDARY:
.PHONY: report always
# A batch fills every core, and a second one beside it would make right programs time out.
.NOTPARALLEL:

report: $(SUMMARIES)
	@jq -r '"\(input_filename): \(.solved) of \(.samples) solved" + ([to_entries[] | select(.key | startswith("pass@"))'\
	' | ", \(.key) = \(.value * 1000 | round | "\(. / 10 | floor).\(. % 10)")%"] | add)' $^

# Files that were joined with cat may have a byte order mark in the middle.
read = gzip -cdf <$(1) | sed 's/^\xef\xbb\xbf//'
# The target keeps its date unless its contents change.
UPDATE = >$@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }
# After a tool's error, the results so far are summed up, and the next run tries again.
KEEP = >$@.new || { jq -nf $(HERE)summary.jq $@.new && \
	jq -nr '[inputs.error.message | values] | unique[:5][]' $@.new >&2 && false; } && mv $@.new $@

problems.list: $(PROBLEMS) always
	$(call read,$<) $(UPDATE)

# This always runs.  sbx-loop's log skips the tasks that this model has done with these options.
asked/%.results.jsonl: problems.list always
	mkdir -p $(@D)
	jq -cf $(HERE)tasks.jq --argjson n $(N) --arg method $(METHOD) $< | sbx-loop -j $(JOBS) --attempts $(ATTEMPTS) --quiet \
	    $(patsubst %,--model %,$(filter-out default,$*)) $(OPTIONS) --log asked/$*.log --no-fail $(KEEP)

# A digest file changes with its input and settings.  make alone would miss a changed variable, or a file
# that was replaced by an older one.
%.digest: export SETTINGS = $(METHOD) $(OPTIONS) $(WARM) $(SBX_BACKEND)
%.digest: %.jsonl always
	cksum $< - <<<"$$SETTINGS" $(UPDATE)

%.results.jsonl: %.digest problems.list
	$(call read,$*.jsonl) | jq -cnf $(HERE)samples.jq --arg method $(METHOD) --slurpfile problems problems.list | \
	    sbx-check -j $(JOBS) $(OPTIONS) $(WARM) --no-fail $(KEEP)

%.summary.json: %.results.jsonl
	jq -nf $(HERE)summary.jq $< >$@.new && mv $@.new $@
